//! Fills a new world from an image: first the objects, then their fields, then the waits and timers.

mod defaults;
mod fields;
mod gates;

use std::collections::BTreeSet;
use std::collections::hash_map::Entry;
use std::ptr::NonNull;

use foldhash::{HashMap, HashSet};

use self::fields::ClassPlan;
use super::decode::Decoder;
use super::image::{self, Counters, Image};
use super::migration::MigrationPlan;
use super::stream::Stream;
use super::{RestoreOptions, Restored, SnapshotExtras, ensure};
use crate::bytecode::{ClassId, Code, FieldId, Role, Var, WaitId};
use crate::error::{Change, Error};
use crate::heap;
use crate::schema::Schema;
use crate::world::{Backlog, Clock, Handle, Instances, Schedule, State, Timer, TimerState, Waiter};

/// The world must be new. After an error it is fit only to be dropped.
pub fn restore(
    (program, state): (&Schema, &mut State),
    saved: (&Image, &SnapshotExtras),
    options: RestoreOptions<'_>,
) -> Result<Restored, Error> {
    // Only forged bytecode can do that, and the saved objects would take their handles.
    if state.objects.next_serial() != 0 {
        return Err(Error::Mismatch("the program's defaults make objects, so no save fits it".to_owned()));
    }
    let budget = state.heap.memory.limits.bytes;
    // A block is built before it is found to equal a constant, and a former default only to be compared with the new one.
    state.heap.memory.limits.bytes = budget.saturating_mul(2).saturating_add(budget / 8);
    state.heap.meter.set(i64::MAX);

    let mut log = Restorer::new((program, state), saved, options)?.restore_all()?;
    for earlier in options.earlier.iter().rev() {
        if !log.newly_read.is_empty() {
            Restorer::new((program, state), (earlier, &SnapshotExtras::default()), options)?.backfill(&mut log)?;
        }
    }
    state.heap.memory.limits.bytes = budget;
    let budget_slack = if options.lacks_constants { 0 } else { budget_slack(program, state) };
    if state.heap.memory.total().live > budget.saturating_add(budget_slack) {
        return Err(Error::OutOfMemory);
    }
    // The indexes come last, because the saved world may have had no room for them.
    for &(vars, dispatcher) in &log.long_dispatchers {
        // SAFETY: the instance has the dispatcher, and nothing has been freed.
        unsafe { state.bindings(program, vars, dispatcher).0.build_index() };
    }
    Ok(log.finish(&program.code))
}

/// By how many bytes a restored world may pass its budget. The same state takes a little more in another tier, or with the text
/// that the command line's flags add to a program. And the world of a version 1 save had no [`Role::SetFlags`] to pay for.
fn budget_slack(program: &Schema, state: &State) -> usize {
    let of_flags = program.layout.classes.iter().map(|(class, layout)| {
        let flags = layout.fields.iter().filter(|&&field| program.code.fields[field].role == Role::SetFlags);
        let (instances, _) = state.objects.usage(class, layout);
        instances.live * flags.count() * size_of::<u64>()
    });
    of_flags.sum::<usize>().max(state.heap.memory.limits.bytes / 8)
}

fn set_counters(state: &mut State, counters: Counters) {
    state.clock = Clock { frame: counters.frame, time: counters.time, delta: counters.delta };
    (state.random, state.quit) = (counters.random, counters.quit);
    state.objects.set_next_serial(counters.objects_made);
    (state.waits.started, state.timers.made) = (counters.waits_started, counters.timers_set);
    let collector = &mut state.collector;
    (collector.is_asked, collector.collections) = (counters.collection_asked, counters.collections);
    (collector.constructed, collector.survivors) = (counters.constructed_since as usize, counters.survivors as usize);
    collector.scanned = counters.scanned as usize;
    collector.clean_at = counters.clean_at;
}

/// The world has its clock, waits and timers already.
fn set_backlog(state: &mut State, saved: Option<&image::Backlog>) {
    let time = state.clock.time;
    state.backlog = saved.map(|saved| match saved {
        &image::Backlog::Ticks { start, end } => Backlog::Ticks(start..end),
        image::Backlog::Waits(orders) => {
            state.waits.list_again(time, |order| orders.binary_search(&order).is_ok());
            Backlog::Waits
        }
        image::Backlog::Timers(ids) => {
            state.timers.list_again(time, |id| ids.binary_search(&id).is_ok());
            Backlog::Timers
        }
    });
}

struct Restorer<'a> {
    decoder: Decoder<'a>,
    values: Stream<'a>,
    /// Whether variables may take their present defaults.
    has_defaults: bool,
    /// If the image is an [earlier](RestoreOptions::earlier) one: the only fields that take their values from it.
    backfilled: Option<HashSet<(ClassId, FieldId)>>,
    log: RestoreLog,
}

/// What is learnt while an image is read.
#[derive(Default)]
struct RestoreLog {
    changes: BTreeSet<Change>,
    has_left_out: bool,
    /// The fields of event frames that the image has no value for, with each class of instance that lacks one.
    newly_read: HashSet<(ClassId, FieldId)>,
    /// The instances and dispatchers whose bindings are yet to be indexed.
    long_dispatchers: Vec<(NonNull<u64>, FieldId)>,
}

impl RestoreLog {
    fn finish(mut self, code: &Code) -> Restored {
        for &(_, field) in &self.newly_read {
            let field = &code.fields[field];
            let place = format!("{}.graph/{}", code.classes[field.class].name, field.name);
            let message = "it is newly read, and starts at its default".to_owned();
            self.changes.insert(Change { place, message, is_loss: false });
        }
        Restored { changes: self.changes.into_iter().collect(), has_left_out: self.has_left_out }
    }
}

/// What becomes of the waits at one node, in one class.
struct WaitPlan {
    target: Result<WaitId, &'static str>,
    /// For each saved output, its plan and its first slot.
    outputs: Vec<(MigrationPlan, usize)>,
}

impl<'a> Restorer<'a> {
    fn new(
        world: (&'a Schema, &'a mut State),
        (image, extras): (&'a Image<'a>, &'a SnapshotExtras),
        options: RestoreOptions<'a>,
    ) -> Result<Self, Error> {
        Ok(Self {
            decoder: Decoder::new(world, (image, extras), options)?,
            values: Stream(&image.values),
            has_defaults: !options.lacks_constants,
            backfilled: None,
            log: RestoreLog::default(),
        })
    }

    fn restore_all(mut self) -> Result<RestoreLog, Error> {
        self.objects()?;
        self.fields()?;
        self.waits()?;
        self.timers()?;
        self.values.finish()?;
        let Decoder { state, image, .. } = &mut self.decoder;
        set_counters(state, image.counters);
        set_backlog(state, image.backlog.as_ref());
        Ok(self.log)
    }

    /// Gives the newly read fields of a restored world the values that this earlier image has for them.
    fn backfill(mut self, latest: &mut RestoreLog) -> Result<(), Error> {
        self.backfilled = Some(latest.newly_read.clone());
        self.fields()?;
        for (index, class) in (0..).zip(&self.decoder.image.classes) {
            let Some(present) = self.class(index) else { continue };
            for target in self.map_fields(Some(present), &class.fields).into_iter().flatten() {
                latest.newly_read.remove(&(present, target));
            }
        }
        Ok(())
    }

    /// Makes each object with its old handle and numbers, and its class's defaults.
    fn objects(&mut self) -> Result<(), Error> {
        let (program, image) = (self.decoder.program, self.decoder.image);
        let classes: Vec<_> = (0..image.classes.len()).map(|saved| self.class(saved as u32)).collect();
        let state = &mut *self.decoder.state;
        let (mut vacant, mut counts) = (Vec::new(), vec![0; classes.len()]);
        state.objects.instances = Instances::closed(image.objects.len() + image.vacant.len());
        for object in &image.objects {
            let handle = Handle::from(object.id);
            counts[object.class as usize] += 1;
            let Some(class) = classes[object.class as usize] else {
                vacant.push(Instances::successor(handle));
                continue;
            };
            state.objects.instances.offer(handle);
            state.objects.set_next_serial(object.serial);
            state.objects.set_next_number(class, object.number);
            state.create(program, class)?;
            state.set_tick_enabled(program, handle, object.tick_enabled);
            state.roots.extend((object.roots > 0).then_some((handle, object.roots as usize)));
            state.pinned = state.pinned.or((image.pinned == Some(object.id)).then_some(handle));
            if !object.is_alive {
                state.kill(program, handle);
            }
        }
        vacant.extend(image.vacant.iter().copied().map(Handle::from));
        state.objects.instances.set_vacant(vacant);
        for ((saved, class), count) in image.classes.iter().zip(classes).zip(counts) {
            let is_actor = class.map(|class| program.layout.classes[class].is_actor);
            if count > 0 && (saved.is_actor, is_actor) == (Some(true), Some(false)) {
                self.note(
                    &saved.name,
                    "its actors become objects, which are collected unless something holds them",
                    true,
                );
            }
            let objects = &mut self.decoder.state.objects;
            match (class, count) {
                (Some(class), _) => objects.set_next_number(class, saved.made.max(objects.next_number(class))),
                (None, 0) => {}
                (None, 1) => self.note(&saved.name, "its one object is dropped, because the class is gone", true),
                (None, _) => {
                    self.note(&saved.name, &format!("{count} objects are dropped, because the class is gone"), true);
                }
            }
        }
        Ok(())
    }

    /// The present class of a saved object.
    fn class(&self, saved: u32) -> Option<ClassId> {
        self.decoder.resolver.class(saved).filter(|&class| !self.decoder.program.code.classes[class].is_interface)
    }

    fn fields(&mut self) -> Result<(), Error> {
        let image = self.decoder.image;
        let mut plans: Vec<Option<ClassPlan<'a>>> = image.classes.iter().map(|_| None).collect();
        let mut row = Vec::new();
        for object in &image.objects {
            let plan = match &mut plans[object.class as usize] {
                Some(plan) => plan,
                unplanned => unplanned.insert(self.plan_class(object.class)?),
            };
            self.fill(object.id.into(), plan, &mut row)?;
        }
        Ok(())
    }

    fn waits(&mut self) -> Result<(), Error> {
        let (program, image) = (self.decoder.program, self.decoder.image);
        let mut plans: HashMap<(u32, Option<ClassId>, bool), WaitPlan> = HashMap::default();
        for wait in &image.waits {
            let (latent, object) = (&image.latents[wait.latent as usize], Handle::from(wait.object));
            let instance = self.decoder.state.objects.get(object).map(|instance| (instance.class, instance.vars));
            let class = instance.map(|(class, _)| class);
            let is_completed = wait.deadline.is_some() && latent.host_node.is_some();
            let plan = match plans.entry((wait.latent, class, is_completed)) {
                Entry::Occupied(plan) => plan.into_mut(),
                Entry::Vacant(unplanned) => unplanned.insert(self.plan_wait(latent, class, is_completed)?),
            };
            let outputs = is_completed.then(|| self.outputs(plan)).transpose()?;
            let Some((_, vars)) = instance else {
                self.decoder.losses.clear();
                continue;
            };
            let has_lost_target = wait.target.is_some_and(|id| self.decoder.state.objects.get(id.into()).is_none());
            let waiter = plan.target.and_then(|wait| {
                if has_lost_target {
                    return Err("its target is gone");
                }
                let offset = program.layout.offset(Var { field: program.code.waits[wait].field, offset: 0 });
                // SAFETY: `Resolver::latent` finds only a node that the object's class has.
                let is_free = unsafe { vars.add(offset).read() } == 0;
                // SAFETY: the object's class has that node, and this is the offset of its field.
                let waiter = unsafe { Waiter::new(object, wait, offset) };
                is_free.then_some(waiter).ok_or("another has taken its node")
            });
            match waiter {
                // SAFETY: as above; and the node is a host's exactly if the saved one was.
                Ok(waiter) => unsafe { self.start(waiter, wait, outputs)? },
                Err(cause) => self.decoder.losses = [format!("a wait is dropped, because {cause}").into()].into(),
            }
            self.report(|this| this.decoder.resolver.place_of_node(latent.class, &latent.path));
        }
        Ok(())
    }

    fn plan_wait(
        &mut self,
        latent: &image::Latent,
        class: Option<ClassId>,
        is_completed: bool,
    ) -> Result<WaitPlan, Error> {
        let Decoder { program, resolver, planner, .. } = &mut self.decoder;
        let outputs = if is_completed { &latent.outputs[..] } else { &[] };
        // As for a class, no plan is larger than the save.
        let width: usize = outputs.iter().map(|&(_, ty)| planner.widths[ty as usize]).sum();
        ensure(width <= self.values.0.len(), "a wait's outputs are missing")?;
        let target = class.map_or(Err("its object is gone"), |class| resolver.latent(class, latent));
        let mut pins = HashMap::default();
        let mut first = 0;
        for pin in
            target.iter().flat_map(|&wait| &program.code.functions[program.code.waits[wait].resume].signature.params)
        {
            pins.insert(&pin.name, (pin.ty, first));
            first += program.shapes[pin.ty].width();
        }
        let output = |(name, saved): &(String, u32)| match pins.get(name) {
            Some(&(ty, first)) => (planner.plan(*saved, ty), first),
            None => (planner.discard(*saved, &format!("a value is dropped, because the output `{name}` is gone")), 0),
        };
        Ok(WaitPlan { target, outputs: outputs.iter().map(output).filter(|(plan, _)| !plan.is_empty()).collect() })
    }

    /// Those that a host has completed a wait with. They hold no counts.
    fn outputs(&mut self, plan: &WaitPlan) -> Result<Vec<u64>, Error> {
        let Decoder { program, state, .. } = &self.decoder;
        let types = plan.target.iter().flat_map(|&wait| &program.resume_params[wait].types);
        let mut slots: Vec<u64> = types.flat_map(|&ty| state.heap.default_of(ty)).copied().collect();
        for (plan, first) in &plan.outputs {
            self.decoder.value(plan, &mut self.values, &mut slots[*first..])?;
        }
        Ok(slots)
    }

    /// # Safety
    /// As for [`State::open_ticket`]. There are outputs exactly if the node is a host's and the wait has a deadline.
    unsafe fn start(&mut self, waiter: Waiter, saved: &image::Wait, outputs: Option<Vec<u64>>) -> Result<(), Error> {
        let (program, state) = (self.decoder.program, &mut *self.decoder.state);
        state.waits.started = saved.order - 1;
        // SAFETY: by the caller's promise, and the outputs were decoded as the parameters of the function that resumes.
        unsafe {
            if let (Some(deadline), None) = (saved.deadline, &outputs) {
                return Ok(state.waits.start(&mut state.objects, &mut state.heap.memory, waiter, deadline)?);
            }
            let number = state.open_ticket(waiter, saved.target.map_or(0, Handle::from))?;
            let Some((deadline, outputs)) = saved.deadline.zip(outputs) else { return Ok(()) };
            let params = &program.resume_params[waiter.wait()];
            state.complete(program, number, deadline, |row| {
                heap::retain_at(outputs.as_ptr(), &params.owned);
                row.slots.copy_from_slice(&outputs);
                Ok(())
            })
        }
    }

    fn timers(&mut self) -> Result<(), Error> {
        let (program, image) = (self.decoder.program, self.decoder.image);
        for timer in &image.timers {
            let object = Handle::from(timer.object);
            let Some(class) = self.decoder.state.objects.get(object).map(|instance| instance.class) else { continue };
            let method = self.decoder.method((object, timer.method), &[], None, "a timer is dropped")?;
            self.report(|_| program.code.classes[class].name.clone());
            let Some(method) = method else { continue };
            let pace = match timer.pace {
                image::Pace::Running { deadline } => TimerState::Running { deadline },
                image::Pace::Paused { remaining } => TimerState::Paused { remaining },
            };
            let State { timers, heap, .. } = &mut *self.decoder.state;
            let image::Timer { interval, looping, once_per_frame, .. } = *timer;
            let schedule = Schedule { interval, looping, once_per_frame };
            timers.add(&mut heap.memory, timer.id, Timer::new((object, method.value()), schedule, pace))?;
        }
        Ok(())
    }

    /// Lists what the decoder has lost as changes to a place.
    #[inline]
    fn report(&mut self, place: impl FnOnce(&Self) -> String) {
        if !self.decoder.losses.is_empty() {
            let place = place(self);
            std::mem::take(&mut self.decoder.losses).iter().for_each(|loss| self.note(&place, loss, true));
        }
    }

    fn note(&mut self, place: &str, message: &str, is_loss: bool) {
        self.log.changes.insert(Change { place: place.to_owned(), message: message.to_owned(), is_loss });
    }
}
