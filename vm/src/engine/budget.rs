//! Charges entries from outside to the budget that they share.

use super::machine::Machine;
use crate::bytecode::FunctionId;
use crate::fault::{Location, Report};
use crate::heap::Meter;
use crate::world::{Output, State};

impl Machine<'_> {
    /// Like [`Machine::enter`], but does nothing once the budget is spent.
    ///
    /// # Safety
    /// As for that.
    #[inline]
    pub unsafe fn enter_on_budget<T>(
        &mut self,
        function: FunctionId,
        this: *mut u64,
        args: &[u64],
        take: impl FnOnce(&State, &[u64]) -> T,
    ) -> Option<T> {
        if self.state.budget.is_spent() {
            return None;
        }
        // SAFETY: by the caller's promise.
        let outcome = unsafe { self.enter(function, this, args, take) };
        self.pay_for_entry(function, outcome.is_err());
        outcome.ok()
    }

    /// Takes the work of the entry that has just ended out of the budget.
    #[inline]
    pub fn pay_for_entry(&mut self, function: FunctionId, has_faulted: bool) {
        // An entry that a host node makes is part of the one around it.
        if self.state.budget.is_set() && self.state.stack.is_empty() {
            let (budget, left) = (self.state.budget, self.state.heap.meter.left());
            let has_told = has_faulted && self.state.ran_out && budget.exhaustion_message().is_some();
            if self.state.budget.take(budget.per_entry.saturating_sub(left)) && !has_told {
                self.complain(Some(function));
            }
        }
    }

    /// Counts steps that were taken outside any entry, perhaps by a function.
    pub fn pay_steps(&mut self, steps: u64, function: Option<FunctionId>) {
        if self.state.budget.is_set() && self.state.budget.take((steps * Meter::STEP as u64) as i64) {
            self.complain(function);
        }
    }

    /// Faults at the start of the function that has spent the budget.
    #[cold]
    fn complain(&mut self, function: Option<FunctionId>) {
        let code = &self.program.code;
        let start = function.and_then(|function| code.functions[function].sites.items().first());
        let stack = start.map(|&site| Location::of(code, site)).into_iter().collect();
        let report = Report { stack, ..Report::new(self.state.budget.message(), self.state.clock.frame) };
        self.state.emit(self.program, Output::Fault(report));
    }
}
