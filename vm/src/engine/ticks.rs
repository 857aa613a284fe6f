//! Calls the events that a frame raises: each actor's `Tick`, and others with plain parameters.

use super::machine::Machine;
use crate::bytecode::MethodId;
use crate::world::{Handle, Ticker};

impl Machine<'_> {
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

    /// Calls a method, if the object is alive and has a body for it that takes so many plain slots.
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
}

/// What became of a call by [`Machine::notify`].
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Notified {
    Skipped,
    Returned,
    Faulted,
}
