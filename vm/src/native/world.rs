//! What a library node may ask of its world, or do to it: output, time, random numbers, objects and timers.
#![forbid(unsafe_code)]

use super::call::Call;
use crate::bytecode::ClassId;
#[cfg(feature = "testing")]
use crate::bytecode::MethodId;
use crate::fault::Stop;
use crate::heap::{self, View};
use crate::world::{Clock, Handle, Output, Schedule, Timer, TimerState, Timers};

/// The work that the meter is charged for setting, pausing or clearing a timer.
const TIMER_WORK: usize = 128;
/// The most bytes of scratch space that listing actors takes for each one.
const LISTING_BYTES: usize = 48;
/// The work of listing one actor.
const LISTING_WORK: usize = 24;

impl Call<'_> {
    pub fn print(&mut self, text: &str) -> Result<(), Stop> {
        // The host gets a copy, and is likely to make another.
        self.need_scratch(text.len() * 2)?;
        self.state.heap.meter.charge(text.len());
        let frame = self.clock().frame;
        self.state.emit(self.program, Output::Line { frame, text: text.to_owned() });
        Ok(())
    }

    #[inline]
    pub fn clock(&self) -> Clock {
        self.state.clock
    }

    /// The next 64 bits from the world's generator.
    #[inline]
    pub fn random(&mut self) -> u64 {
        self.state.random()
    }

    pub fn quit(&mut self) {
        self.state.quit = true;
    }

    pub fn ask_for_collection(&mut self) {
        self.state.collector.is_asked = true;
    }

    /// Whether `class` is `base`, descends from it or implements it.
    #[inline]
    pub fn is_a(&self, class: ClassId, base: ClassId) -> bool {
        self.program.layout.is_a(class, base)
    }

    /// The object's class, unless the handle reads as `None`.
    #[inline]
    pub fn class_of(&self, handle: u64) -> Option<ClassId> {
        self.state.objects.get(handle).map(|instance| instance.class)
    }

    pub fn display_name(&self, handle: u64) -> String {
        self.state.display_name(self.program, handle)
    }

    /// Sets an output to the live actors of a class or interface, in spawn order.
    pub fn set_actors(&mut self, pin: usize, base: ClassId) -> Result<(), Stop> {
        let mut list = self.state.actor_lists.take(&self.state.objects, base);
        self.meter().charge(self.program.code.classes.len() * 8);
        if !list.is_complete(&self.state.objects) {
            let candidates = list.candidates(self.program, &self.state.objects);
            self.need_scratch(candidates * LISTING_BYTES)?;
            list.extend(self.program, &self.state.objects);
            // The rest are dead, and not freed yet.
            self.meter().charge(candidates - list.actors.len());
        }
        self.work(list.actors.len() * LISTING_WORK)?;
        let mut output = self.output_array(pin);
        output.set_capacity(list.actors.len())?;
        output.extend_plain(&list.actors)?;
        self.state.actor_lists.keep(list);
        Ok(())
    }

    /// Sets or replaces the timer of a delegate, to fire first after `first` seconds. Returns what its `TimerHandle`
    /// holds, which is 0 if the delegate is `None`.
    #[inline]
    pub fn set_timer(&mut self, delegate: View<'_>, schedule: Schedule, first: f64) -> Result<u64, Stop> {
        let state = &*self.state;
        let object = delegate.slots()[0];
        let method = delegate.slots()[1];
        if state.objects.get(object).is_none() {
            self.audit_timer((object, method), 0, schedule.looping);
            return Ok(0);
        }
        let timer = Timer::new((object, method), schedule, TimerState::Running { deadline: state.clock.time + first });
        let id = self.change_timers(|timers, memory| timers.set(memory, timer))?;
        self.audit_timer((object, method), id, schedule.looping);
        Ok(id)
    }

    pub fn pause_timer(&mut self, id: u64) {
        if !self.state.may_change_timer(self.program, id) {
            return;
        }
        let now = self.clock().time;
        self.change_timers(|timers, memory| timers.pause(memory, id, now));
        #[cfg(feature = "testing")]
        if let Some(audit) = &mut self.state.audit
            && let Some(timer) = self.state.timers.get(id)
        {
            audit.pause_timer(&self.state.objects, (timer.object, timer.method));
        }
    }

    /// Resumes a paused timer. A test's audit treats that as setting it.
    pub fn unpause_timer(&mut self, id: u64) {
        if !self.state.may_change_timer(self.program, id) {
            return;
        }
        let state = &mut *self.state;
        let Some(&Timer { object, method, schedule, state: TimerState::Paused { .. }, .. }) = state.timers.get(id)
        else {
            return;
        };
        state.timers.unpause(id, state.clock.time);
        self.audit_timer((object, method), id, schedule.looping);
    }

    pub fn clear_timer(&mut self, id: u64) {
        if !self.state.may_change_timer(self.program, id) {
            return;
        }
        self.state.drop_arguments(self.program, id);
        self.change_timers(|timers, memory| timers.clear(memory, id));
        #[cfg(feature = "testing")]
        if let Some(audit) = &mut self.state.audit {
            audit.clear_timer(id);
        }
    }

    /// Tells the audit, if there is one, that the running node has set a delegate's timer. The id is 0 if its object is
    /// dead.
    #[cfg(feature = "testing")]
    #[inline]
    fn audit_timer(&mut self, (object, method): (Handle, u64), id: u64, is_looping: bool) {
        if self.state.audit.is_none() {
            return;
        }
        let site = self.site();
        if let (Some(audit), Some(method)) = (&mut self.state.audit, MethodId::of_value(method)) {
            audit.set_timer(&self.state.objects, site, (object, method), id, is_looping);
        }
    }

    #[cfg(not(feature = "testing"))]
    fn audit_timer(&mut self, _: (Handle, u64), _: u64, _: bool) {}

    /// Applies a change to the timers, and charges its work to the meter.
    #[inline]
    fn change_timers<T>(&mut self, change: impl FnOnce(&mut Timers, heap::MemoryMut<'_>) -> T) -> T {
        let state = &mut *self.state;
        let outcome = change(&mut state.timers, state.heap.memory_mut());
        state.heap.meter.charge(TIMER_WORK);
        state.heap.meter.charge_bytes(state.timers.take_shifted());
        outcome
    }

    /// The timers, for queries. Changes go through the methods above, which charge their work.
    #[inline]
    pub fn timers(&self) -> &Timers {
        &self.state.timers
    }
}
