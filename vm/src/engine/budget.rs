//! Charges entries to the budget that they share, such as that of a frame.
#![forbid(unsafe_code)]

use super::machine::Machine;
use crate::bytecode::FunctionId;
use crate::fault::{Location, Report};
use crate::heap::Meter;
use crate::world::Output;

impl Machine<'_> {
    /// Takes the work of the entry that has just ended out of the budget.
    #[inline(always)]
    pub fn pay_for_entry(&mut self, function: FunctionId, has_faulted: bool) {
        // An entry that a host node makes is part of the one around it.
        if self.state.budget.is_set() && self.state.stack.is_empty() {
            self.take_from_budget(function, has_faulted);
        }
    }

    fn take_from_budget(&mut self, function: FunctionId, has_faulted: bool) {
        let budget = self.state.budget;
        let left = self.state.heap.meter.left();
        // An entry that itself ran out of the budget has said so in its own fault.
        let is_reported = has_faulted && self.state.ran_out && budget.exhaustion_message().is_some();
        if self.state.budget.take(budget.per_entry.saturating_sub(left)) && !is_reported {
            self.report_spent_budget(Some(function));
        }
    }

    /// Charges steps that were taken outside any entry, as in the lanes. If they spend the budget, the fault names `function`.
    pub fn pay_steps(&mut self, steps: u64, function: Option<FunctionId>) {
        if self.state.budget.is_set() && self.state.budget.take((steps * Meter::STEP as u64) as i64) {
            self.report_spent_budget(function);
        }
    }

    /// Reports a fault at the first node of the function that has spent the budget.
    #[cold]
    fn report_spent_budget(&mut self, function: Option<FunctionId>) {
        let code = &self.program.code;
        let start = function.and_then(|function| code.functions[function].sites.items().first());
        let stack = start.map(|&site| Location::of(code, site)).into_iter().collect();
        let report = Report { stack, ..Report::new(self.state.budget.message(), self.state.clock.frame) };
        self.state.emit(self.program, Output::Fault(report));
    }
}
