//! Restarts the saved timers and later calls, and gives objects their tick settings.

use std::collections::hash_map::Entry;

use foldhash::HashMap;

use super::restorer::Restorer;
use super::values::NamedValues;
use crate::bytecode::{MethodId, TickOverrides};
use crate::error::Error;
use crate::save::damage::damaged;
use crate::save::image;
use crate::world::{Cooldown, Handle, Schedule, State, Timer, TimerState};

/// How to decode the arguments of later calls, by their saved parameters and their present event.
type ArgumentPlans<'a> = HashMap<(u32, Option<MethodId>), NamedValues<'a>>;

impl<'a> Restorer<'a> {
    pub fn timers(&mut self) -> Result<(), Error> {
        let mut plans = ArgumentPlans::default();
        for timer in &self.decoder.image.timers {
            match timer.parameters {
                Some(parameters) => self.later_call(timer, parameters, &mut plans)?,
                None => self.timer(timer)?,
            }
        }
        Ok(())
    }

    fn timer(&mut self, timer: &image::Timer) -> Result<(), Error> {
        let program = self.decoder.program;
        let object = Handle::from(timer.object);
        let Some(class) = self.decoder.class_of(object) else { return Ok(()) };
        let method = self.decoder.method(object, timer.method, &[], None, "a timer is dropped")?;
        self.report_losses(|_| program.code.classes[class].name.clone());
        let Some(method) = method else { return Ok(()) };
        let State { timers, heap, .. } = &mut *self.decoder.world.state;
        let image::Timer { interval, looping, once_per_frame, .. } = *timer;
        let schedule = Schedule { interval, looping, once_per_frame, is_later_call: false };
        Ok(timers.add(heap.memory_mut(), timer.id, Timer::new((object, method.value()), schedule, state_of(timer)))?)
    }

    fn later_call(
        &mut self,
        timer: &image::Timer,
        parameters: u32,
        plans: &mut ArgumentPlans<'a>,
    ) -> Result<(), Error> {
        let program = self.decoder.program;
        let image = self.decoder.image;
        let saved = usize::try_from(timer.method).ok().and_then(|number| image.methods.get(number.checked_sub(1)?));
        let Some(image::Method::Declared { class: owner, name }) = saved else {
            return Err(damaged("a later call names no event"));
        };
        let object = Handle::from(timer.object);
        let class = self.decoder.class_of(object);
        let method = class.and_then(|_| self.decoder.resolver.event(*owner, name, class));
        let values = match plans.entry((parameters, method)) {
            Entry::Occupied(plan) => plan.into_mut(),
            Entry::Vacant(unplanned) => {
                let params = method.map_or(&[][..], |method| &program.code.methods[method].signature.params);
                unplanned.insert(self.plan_values(&image.parameters[parameters as usize], params, class.zip(method))?)
            }
        };
        self.decode_values(values)?;
        let Some(class) = class else {
            // The object is gone, and that has been logged already.
            self.decoder.losses.clear();
            return Ok(());
        };
        if let Some(method) = method {
            let world = &mut self.decoder.world;
            let arguments = world.arguments(method, &values.row);
            world.state.add_later_call(program, (object, timer.id), arguments, timer.interval, state_of(timer))?;
        } else {
            self.decoder.losses.clear();
            self.decoder.lose(format!("a later call is dropped, because `{name}` is gone"));
        }
        self.report_losses(|_| format!("{}.{name}", program.code.classes[class].name));
        Ok(())
    }

    pub fn tick_settings(&mut self) -> Result<(), Error> {
        let image = self.decoder.image;
        let state = &mut *self.decoder.world.state;
        for &image::TickSettings { object, group, interval, even_when_paused, time_dilation } in &image.tick_settings {
            let overrides = TickOverrides { group, interval, even_when_paused, time_dilation };
            state.override_tick_settings(object.into(), overrides)?;
        }
        for &image::Cooldown { object, elapsed, remaining } in &image.cooldowns {
            if state.objects.get(object.into()).is_some() {
                state.pacing.cooldowns.insert(object.into(), Cooldown { elapsed, remaining });
            }
        }
        Ok(())
    }
}

fn state_of(timer: &image::Timer) -> TimerState {
    match timer.pace {
        image::Pace::Running { deadline } => TimerState::Running { deadline },
        image::Pace::Paused { remaining } => TimerState::Paused { remaining },
    }
}
