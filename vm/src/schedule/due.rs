//! Runs the waits and timers that are due, until the frame's budget is spent.
#![forbid(unsafe_code)]

use crate::bytecode::MethodId;
use crate::engine::Machine;

impl Machine<'_> {
    /// Resumes the listed waits, in order.
    pub(super) fn resume_waits(&mut self) {
        while !self.state.budget.is_spent() && self.resume_next_wait() {}
    }

    /// Fires the listed timers, in the frame that began at `before`. With `catches_up`, a looping timer fires again for
    /// as long as it is due.
    pub(super) fn fire_timers(&mut self, before: f64, catches_up: bool) {
        while !self.state.budget.is_spent()
            && let Some((object, method)) = self.state.timers.begin_firing(before, self.state.clock.time)
        {
            let has_run = MethodId::of_value(method).is_some_and(|method| self.notify_of_timer(object, method));
            if !has_run {
                // A firing that runs nothing still costs a step, so that the budget bounds this loop.
                self.pay_steps(1, None);
            }
            self.state.timers.end_firing(&mut self.state.heap.memory);
            // The timer that has spent the budget was not passed over, so it does not go first next time.
            if catches_up && !self.state.budget.is_spent() {
                self.state.timers.list_due();
            }
        }
    }
}
