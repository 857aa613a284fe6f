//! The steps that many entries from outside share: those of one frame, or those that make a world's constants.
//!
//! An entry that has begun is not cut short for what the others took, since its chain would be lost. It may take the whole
//! budget itself, so all of them together take at most twice that.

use std::ops::Range;

use super::{Output, State};
use crate::bytecode::FunctionId;
use crate::exec::Machine;
use crate::fault::{Location, Report};
use crate::heap::Meter;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Scope {
    Frame,
    Constants,
}

/// Where a frame ran out of steps, which is where the next one starts.
#[derive(Clone)]
pub enum Backlog {
    /// The actors with these serials have missed their ticks.
    Ticks(Range<u64>),
    Waits,
    Timers,
}

#[derive(Clone, Copy)]
pub struct Budget {
    /// 0 if there is none.
    steps: u64,
    scope: Scope,
    /// In a [`Meter`]'s elements, like the next.
    left: i64,
    /// What each entry starts with.
    pub each: i64,
}

impl Budget {
    /// Each entry has so many steps, and together they have no limit.
    pub fn none(max_steps: u64) -> Self {
        Self::new(Scope::Frame, 0, max_steps)
    }

    /// Either number may be 0, for no limit.
    pub fn new(scope: Scope, steps: u64, max_steps: u64) -> Self {
        let left = Meter::allowance(steps);
        Self { steps, scope, left, each: left.min(Meter::allowance(max_steps)) }
    }

    #[inline]
    pub fn is_set(&self) -> bool {
        self.steps != 0
    }

    #[inline]
    pub fn is_spent(&self) -> bool {
        self.left < 0
    }

    /// How many steps each of so many entries can have.
    pub fn share(&self, entries: usize) -> u64 {
        (self.left.min(self.each.saturating_mul(entries as i64)).max(0) as u64) / (Meter::STEP * entries) as u64
    }

    /// The fault of an entry that has run out of steps, if it was this budget that cut it short.
    pub fn complaint(&self) -> Option<String> {
        (self.is_set() && self.each == Meter::allowance(self.steps)).then(|| self.message())
    }

    /// Says whether that has just spent it.
    fn take(&mut self, elements: i64) -> bool {
        let was_spent = self.is_spent();
        self.left = self.left.saturating_sub(elements);
        self.is_spent() && !was_spent
    }

    fn message(&self) -> String {
        let steps = self.steps;
        match self.scope {
            Scope::Frame => {
                format!(
                    "runaway frame: more than {steps} steps in one frame; the rest of its work goes first in the next"
                )
            }
            Scope::Constants => format!("runaway defaults: more than {steps} steps in all; the rest are left empty"),
        }
    }
}

impl State {
    /// Starts the count of steps afresh, unless the host is asking from inside one of its nodes.
    #[inline]
    pub fn begin_request(&self) {
        if self.stack.is_empty() {
            self.heap.meter.set(self.budget.each);
        }
    }
}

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
            let has_told = has_faulted && self.state.ran_out && budget.complaint().is_some();
            if self.state.budget.take(budget.each.saturating_sub(left)) && !has_told {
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
