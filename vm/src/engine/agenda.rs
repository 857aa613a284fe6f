//! The few parts of a running world that the scheduler may use. It never gets the [`State`](crate::world::State) itself,
//! which it could replace with one of another program.
#![forbid(unsafe_code)]

use super::machine::Machine;
use crate::world::{Backlog, Firing};

impl Machine<'_> {
    #[inline(always)]
    pub fn is_budget_spent(&self) -> bool {
        self.state.budget.is_spent()
    }

    /// Records where the next frame must start.
    #[inline(always)]
    pub fn set_backlog(&mut self, backlog: Backlog) {
        self.state.backlog = Some(backlog);
    }

    /// Records the time at which the frame began while its ticks run, and `None` after them.
    #[inline(always)]
    pub fn set_ticking_since(&mut self, time: Option<f64>) {
        self.state.ticking_since = time;
    }

    #[inline(always)]
    pub fn list_due_waits(&mut self) {
        self.state.waits.list_due(&self.program.code.waits, self.state.pacing.is_paused);
    }

    #[inline(always)]
    pub fn list_due_timers(&mut self) {
        self.state.timers.list_due();
    }

    /// Starts to fire the next listed timer, in the frame that began at `before`. Returns what it calls.
    #[inline(always)]
    pub fn begin_firing(&mut self, before: f64) -> Option<Firing> {
        self.state.timers.begin_firing(before, self.state.clock.time)
    }

    #[inline(always)]
    pub fn end_firing(&mut self) {
        self.state.timers.end_firing(self.state.heap.memory_mut());
    }
}
