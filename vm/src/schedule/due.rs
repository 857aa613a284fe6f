//! Runs the waits and timers that are due, until the frame's budget is spent.

use crate::bytecode::MethodId;
use crate::engine::IdleMachine;
use crate::world::Firing;

impl IdleMachine<'_> {
    /// Resumes the listed waits, in order.
    pub(super) fn resume_waits(&mut self) {
        while !self.is_budget_spent() && self.resume_next_wait() {}
    }

    /// Fires the listed timers, in the frame that began at `before`. With `catches_up`, a looping timer fires again for
    /// as long as it is due.
    pub(super) fn fire_timers(&mut self, before: f64, catches_up: bool) {
        while !self.is_budget_spent()
            && let Some(Firing { object, method, later_call }) = self.begin_firing(before)
        {
            let has_run = match later_call {
                Some(id) => self.run_later_call(object, id),
                None => MethodId::of_value(method).is_some_and(|method| self.notify_of_timer(object, method)),
            };
            if !has_run {
                // A firing that runs nothing still costs a step, so that the budget bounds this loop.
                self.pay_steps(1, None);
                self.charge_empty_firing(method);
            }
            self.end_firing();
            // The timer that has spent the budget was not passed over, so it does not go first next time.
            if catches_up && !self.is_budget_spent() {
                self.list_due_timers();
            }
        }
    }
}
