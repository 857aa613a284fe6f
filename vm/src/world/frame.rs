//! One frame, in its fixed order: time, ticks, waits, timers, collection.

use std::ptr::NonNull;

use super::budget::{Budget, Scope};
use super::{Clock, Handle, State, Ticker};
use crate::code::MethodId;
use crate::exec::Machine;
use crate::lanes::Crowd;
use crate::program::Linked;

/// What running frames keeps from one to the next, so as not to work it out or allocate it again.
#[derive(Default)]
pub struct Frames {
    crowd: Crowd,
}

impl Frames {
    pub fn run(&mut self, program: &Linked, state: &mut State, host: *mut (), seconds: f64) {
        // Frame 0 is all that the host did before its first tick, and it too ends with a collection.
        if state.clock.frame == 0 {
            end(program, state);
        }
        let (before, time) = (state.clock.time, state.clock.time + seconds);
        state.budget = Budget::new(Scope::Frame, state.settings.max_frame_steps, state.settings.max_steps);
        state.clock = Clock { frame: state.clock.frame + 1, time, delta: seconds };
        // Choosing them first leaves out every wait and timer that this frame starts.
        state.waits.begin_frame(&state.objects, time);
        state.timers.begin_frame(time);

        let (tickers, changed) = state.roster.begin_frame(&mut state.objects);
        let mut machine = Machine::new(program, state, host);
        self.crowd.tick(&mut machine, &tickers, changed);
        machine.tick_late_before(u64::MAX);
        machine.state.roster.end_frame(tickers);
        machine.resume_waits();
        machine.fire_timers(before, time);
        state.budget = Budget::none(state.settings.max_steps);

        end(program, state);
    }
}

fn end(program: &Linked, state: &mut State) {
    state.bury(program);
    if state.collector.is_due() {
        state.collect(program);
    }
}

impl State {
    /// Gives the actor's slots, if it is to tick.
    #[inline]
    pub fn begin_turn(&mut self, ticker: Ticker) -> Option<NonNull<u64>> {
        self.roster.begin_turn(ticker.serial);
        self.objects.get(ticker.handle).filter(|instance| instance.tick_enabled).map(|instance| instance.vars)
    }
}

impl Machine<'_> {
    fn resume_waits(&mut self) {
        while let State { waits, objects, heap, budget, .. } = &mut *self.state
            && !budget.is_spent()
            && let Some((entry, this)) = waits.finish_next(objects, &mut heap.memory)
        {
            let ticket = self.state.take_ticket(entry.order);
            let args = ticket.as_ref().and_then(|ticket| ticket.outputs.as_deref()).unwrap_or_default();
            // SAFETY: the object has the wait's field, so it is of the class that the verifier holds `resume` to. That
            // has parameters only if a host node started the wait, and then the ticket was completed with them.
            unsafe { self.enter_on_budget(self.program.code.waits[entry.what.wait].resume, this, args, |_, _| ()) };
            ticket.inspect(|ticket| self.state.release_ticket(self.program, ticket));
        }
    }

    /// In a frame from one time to another.
    fn fire_timers(&mut self, before: f64, now: f64) {
        while !self.state.budget.is_spent()
            && let Some((object, method)) = self.state.timers.next_firing(&mut self.state.heap.memory, before, now)
        {
            if !MethodId::of_value(method).is_some_and(|method| self.notify(object, method, &[])) {
                self.pay_steps(1, None);
            }
        }
    }

    /// The turns of these actors, one by one.
    #[inline]
    pub fn tick_each(&mut self, tickers: &[Ticker]) {
        #[cfg(feature = "jit")]
        if let Some(jit) = self.program.jit.get().filter(|_| !self.state.budget.is_set()) {
            return self.tick_with(jit, tickers);
        }
        for &ticker in tickers {
            if self.state.budget.is_spent() {
                break;
            }
            self.tick(ticker);
        }
    }

    /// One actor's turn, and those of any that were enabled in this frame and come before it.
    #[inline]
    pub fn tick(&mut self, ticker: Ticker) {
        self.tick_late_before(ticker.serial);
        self.take_turn(ticker);
    }

    #[inline]
    pub fn tick_late_before(&mut self, serial: u64) {
        while let Some(late) = self.state.roster.late_before(serial) {
            self.take_turn(late);
        }
    }

    #[inline]
    fn take_turn(&mut self, ticker: Ticker) {
        if self.state.begin_turn(ticker).is_some() {
            self.notify(ticker.handle, MethodId::TICK, &[self.state.clock.delta.to_bits()]);
        }
    }

    /// Calls a method, if the object is alive and has a body for it that takes so many plain slots. Says whether so.
    #[inline]
    pub fn notify(&mut self, object: Handle, method: MethodId, args: &[u64]) -> bool {
        let Some((function, this)) = self.delegate(object, method.value()) else { return false };
        let fits = self.program.executable.functions[function].plain_params == Some(args.len());
        if fits {
            // SAFETY: the function is the object's own, and any bits suit a plain parameter.
            unsafe { self.enter_on_budget(function, this, args, |_, _| ()) };
        }
        fits
    }
}
