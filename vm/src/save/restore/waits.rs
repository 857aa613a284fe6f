//! Restarts the saved waits and timers.

use std::collections::hash_map::Entry;

use foldhash::HashMap;

use super::restorer::Restorer;
use crate::bytecode::{ClassId, WaitId};
use crate::error::Error;
use crate::save::damage::ensure;
use crate::save::decode::Decoder;
use crate::save::image;
use crate::save::migration::MigrationPlan;
use crate::save::slots::Row;
use crate::world::{Handle, Schedule, State, Timer, TimerState};

/// How to restore the waits at one node, in one class.
struct WaitPlan<'a> {
    /// The present node, or why there is none.
    node: Result<WaitId, &'static str>,
    /// For each saved output, its plan and its first slot.
    outputs: Vec<(MigrationPlan, usize)>,
    /// Where the outputs are decoded.
    row: Row<'a>,
}

impl<'a> Restorer<'a> {
    pub fn waits(&mut self) -> Result<(), Error> {
        let image = self.decoder.image;
        let mut plans: HashMap<(u32, Option<ClassId>, bool), WaitPlan> = HashMap::default();
        for wait in &image.waits {
            let latent = &image.latents[wait.latent as usize];
            let class = self.decoder.class_of(wait.object.into());
            let is_completed = wait.deadline.is_some() && latent.host_node.is_some();
            let plan = match plans.entry((wait.latent, class, is_completed)) {
                Entry::Occupied(plan) => plan.into_mut(),
                Entry::Vacant(unplanned) => unplanned.insert(self.plan_wait(latent, class, is_completed)?),
            };
            if is_completed {
                plan.row.reset();
                for (output, first) in &plan.outputs {
                    self.decoder.value(output, &mut self.values, &mut plan.row, *first)?;
                }
            }
            if class.is_none() {
                // The object is gone, and that has been logged already.
                self.decoder.losses.clear();
                continue;
            }
            match plan.node.and_then(|node| self.check_can_wait(wait, node)) {
                Ok(node) => self.start_wait(wait, node, &plan.row)?,
                Err(cause) => {
                    self.decoder.losses.clear();
                    self.decoder.lose(format!("a wait is dropped, because {cause}"));
                }
            }
            self.report_losses(|this| this.decoder.resolver.place_of_node(latent.class, &latent.path));
        }
        Ok(())
    }

    fn plan_wait(
        &mut self,
        latent: &image::Latent,
        class: Option<ClassId>,
        is_completed: bool,
    ) -> Result<WaitPlan<'a>, Error> {
        let Decoder { program, world, resolver, planner, .. } = &mut self.decoder;
        let saved_outputs = if is_completed { &latent.outputs[..] } else { &[] };
        // Each leaf takes at least a byte, so this keeps a forged image from making a plan larger than itself.
        let width: usize = saved_outputs.iter().map(|&(_, ty)| planner.widths[ty as usize]).sum();
        ensure(width <= self.values.0.len(), "a wait's outputs are missing")?;

        let node = class.map_or(Err("its object is gone"), |class| resolver.latent(class, latent));
        let mut pins = HashMap::default();
        if let Ok(node) = node {
            let mut first = 0;
            for pin in &program.code.functions[program.code.waits[node].resume].signature.params {
                pins.insert(&pin.name, (pin.ty, first));
                first += program.shapes[pin.ty].width();
            }
        }
        let plan_output = |(name, saved): &(String, u32)| match pins.get(name) {
            Some(&(ty, first)) => (planner.plan(*saved, ty), first),
            None => (planner.discard(*saved, &format!("a value is dropped, because the output `{name}` is gone")), 0),
        };
        let outputs = saved_outputs.iter().map(plan_output).filter(|(plan, _)| !plan.is_empty()).collect();
        let row = match node {
            Ok(node) if is_completed => world.row_of_values(&program.resume_params[node].types),
            _ => world.row_of_values(&[]),
        };
        Ok(WaitPlan { node, outputs, row })
    }

    /// Returns `node` if the wait can go on there, and else why it must be dropped.
    fn check_can_wait(&self, wait: &image::Wait, node: WaitId) -> Result<WaitId, &'static str> {
        if wait.target.is_some_and(|target| self.decoder.class_of(target.into()).is_none()) {
            return Err("its target is gone");
        }
        if self.decoder.world.is_waiting(wait.object.into(), node) {
            return Err("another has taken its node");
        }
        Ok(node)
    }

    /// `outputs` are used only if the wait is at a host node, and has been completed.
    fn start_wait(&mut self, wait: &image::Wait, node: WaitId, outputs: &Row<'a>) -> Result<(), Error> {
        let world = &mut self.decoder.world;
        let object = Handle::from(wait.object);
        // The next wait to start then gets the saved order.
        world.state.waits.started = wait.order - 1;
        if let Some(deadline) = wait.deadline
            && world.program.code.waits[node].node.is_none()
        {
            return world.start_delay(object, node, deadline);
        }
        let ticket = world.open_ticket(object, node, wait.target.map_or(0, Handle::from))?;
        match wait.deadline {
            Some(deadline) => world.complete_ticket(ticket, deadline, outputs),
            None => Ok(()),
        }
    }

    pub fn timers(&mut self) -> Result<(), Error> {
        let program = self.decoder.program;
        for timer in &self.decoder.image.timers {
            let object = Handle::from(timer.object);
            let Some(class) = self.decoder.class_of(object) else { continue };
            let method = self.decoder.method(object, timer.method, &[], None, "a timer is dropped")?;
            self.report_losses(|_| program.code.classes[class].name.clone());
            let Some(method) = method else { continue };
            let pace = match timer.pace {
                image::Pace::Running { deadline } => TimerState::Running { deadline },
                image::Pace::Paused { remaining } => TimerState::Paused { remaining },
            };
            let State { timers, heap, .. } = &mut *self.decoder.world.state;
            let image::Timer { interval, looping, once_per_frame, .. } = *timer;
            let schedule = Schedule { interval, looping, once_per_frame };
            timers.add(heap.memory_mut(), timer.id, Timer::new((object, method.value()), schedule, pace))?;
        }
        Ok(())
    }
}
