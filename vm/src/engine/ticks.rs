//! Calls the events that a frame raises: each actor's `Tick`, and others with plain parameters.
#![allow(unsafe_code)]

use super::machine::Machine;
use crate::bytecode::MethodId;
use crate::world::{Handle, Ticker};

impl Machine<'_> {
    /// Ticks these actors one by one, until the budget is spent.
    ///
    /// # Safety
    /// The actors must come from this world's tick list, since native code trusts their classes.
    #[inline]
    pub unsafe fn tick_each(&mut self, tickers: &[Ticker]) {
        #[cfg(feature = "jit")]
        if let Some(jit) = self.program.jit.get().filter(|_| !self.state.budget.is_set()) {
            // SAFETY: `jit` is this program's own, and the caller vouches for the actors.
            return unsafe { self.tick_with(jit, tickers) };
        }
        for &ticker in tickers {
            if self.state.budget.is_spent() {
                break;
            }
            self.tick(ticker);
        }
    }

    /// Ticks one actor, after any earlier actors whose ticks were enabled during this frame.
    #[inline]
    pub fn tick(&mut self, ticker: Ticker) {
        self.tick_late_before(ticker.serial);
        self.take_turn(ticker);
    }

    /// Ticks the actors before `serial` whose ticks were enabled during this frame.
    #[inline]
    pub fn tick_late_before(&mut self, serial: u64) {
        while let Some(late) = self.state.tick_list.late_before(serial) {
            self.take_turn(late);
        }
    }

    #[inline]
    fn take_turn(&mut self, ticker: Ticker) {
        if !self.state.budget.is_spent() && self.state.begin_turn(ticker).is_some() {
            self.notify(ticker.handle, MethodId::TICK, &[self.state.clock.delta.to_bits()]);
        }
    }

    /// Calls a method, if the object is alive and has a body for it that takes exactly `args.len()` plain slots.
    #[inline]
    pub fn notify(&mut self, object: Handle, method: MethodId, args: &[u64]) -> Notified {
        let Some((function, this)) = self.delegate(object, method.value()) else { return Notified::Skipped };
        if self.program.executable.functions[function].plain_params != Some(args.len()) {
            return Notified::Skipped;
        }
        // SAFETY: the function is the object's own, and any bits suit a plain parameter.
        match unsafe { self.enter_on_budget(function, this, args, |_, _| ()) } {
            Some(()) => Notified::Returned,
            None => Notified::Faulted,
        }
    }

    /// Calls a timer's event, and returns whether it ran. If a test set the timer, the call counts as that test's.
    #[inline]
    pub fn notify_of_timer(&mut self, object: Handle, method: MethodId) -> bool {
        if let Some(audit) = &mut self.state.audit {
            audit.enter_timer(object, method);
        }
        let has_run = self.notify(object, method, &[]) != Notified::Skipped;
        if let Some(audit) = &mut self.state.audit {
            audit.leave();
        }
        has_run
    }
}

/// What became of a call by [`Machine::notify`].
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Notified {
    Skipped,
    Returned,
    Faulted,
}
