//! Calls the events that a frame raises: each actor's `Tick`, and others with plain parameters.
#![forbid(unsafe_code)]

use super::machine::IdleMachine;
use super::prepared::PreparedCall;
use crate::bytecode::MethodId;
use crate::world::{Handle, Ticker};

impl IdleMachine<'_> {
    /// Ticks one actor, after any earlier actors whose ticks were enabled during this frame.
    #[inline(always)]
    pub fn tick(&mut self, ticker: Ticker) {
        self.tick_late_before(ticker.serial);
        self.take_turn(ticker, self.state.tick_delta);
    }

    /// Ticks the actors before `serial` whose ticks were enabled during this frame.
    #[inline(always)]
    pub fn tick_late_before(&mut self, serial: u64) {
        if self.state.tick_list.has_late_before(serial) {
            self.take_late_turns(serial);
        }
    }

    #[inline(never)]
    fn take_late_turns(&mut self, serial: u64) {
        let program = self.program;
        while let Some(late) = self.state.tick_list.late_before(serial) {
            if !self.is_budget_spent()
                && let Some(delta) = self.state.begin_late_turn(program, late)
            {
                self.take_turn(late, delta);
            }
        }
    }

    #[inline(always)]
    fn take_turn(&mut self, ticker: Ticker, delta: f64) {
        if self.is_budget_spent() {
            return;
        }
        let delta = [delta.to_bits()];
        if let Some(call) = PreparedCall::of_turn(self, ticker, &delta) {
            call.run(|_, _| ());
        }
    }

    /// Calls a method, if the object is alive and has a body for it that takes exactly `args.len()` plain slots.
    #[inline]
    pub fn notify(&mut self, object: Handle, method: MethodId, args: &[u64]) -> Notified {
        let Some(call) = PreparedCall::of_method(self, object, method, args) else { return Notified::Skipped };
        match call.run(|_, _| ()) {
            Some(()) => Notified::Returned,
            None => Notified::Faulted,
        }
    }

    /// Calls a timer's event, and returns whether it ran. If a test set the timer, the call counts as that test's.
    #[inline]
    pub fn notify_of_timer(&mut self, object: Handle, method: MethodId) -> bool {
        #[cfg(feature = "testing")]
        if let Some(audit) = &mut self.state.audit {
            audit.enter_timer(object, method);
        }
        let has_run = self.notify(object, method, &[]) != Notified::Skipped;
        #[cfg(feature = "testing")]
        if let Some(audit) = &mut self.state.audit {
            audit.leave();
        }
        has_run
    }
}

/// What became of a call by [`IdleMachine::notify`].
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Notified {
    Skipped,
    Returned,
    Faulted,
}
