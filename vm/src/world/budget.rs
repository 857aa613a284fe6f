//! A budget of steps that many entries share: all those of one frame, or all those that make a world's constants. An
//! *entry* is one call into graphs from outside, such as a `Tick` or a resumed wait.
//!
//! An entry that has begun is not cut short because of what the others took, since its chain would be lost. It may take
//! the whole budget itself, so all of them together take at most twice the budget.

use std::ops::Range;

use crate::bytecode::TickGroup;
use crate::heap::Meter;

/// What a budget is for, which decides the message when it is spent.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Scope {
    Frame,
    Constants,
}

/// Where a frame ran out of steps, which is where the next one starts.
#[derive(Clone)]
pub enum Backlog {
    /// The actors of this group with these serials have missed their ticks.
    Ticks(TickGroup, Range<u64>),
    Waits,
    Timers,
}

#[derive(Clone, Copy)]
pub struct Budget {
    /// The limit on all entries together, or 0 for none.
    steps: u64,
    scope: Scope,
    /// What remains, in a [`Meter`]'s units of work.
    left: i64,
    /// What the meter is set to as each entry starts.
    pub per_entry: i64,
}

impl Budget {
    /// No shared limit: each entry just has `max_steps`.
    pub fn none(max_steps: u64) -> Self {
        Self::new(Scope::Frame, 0, max_steps)
    }

    /// `steps` limits all entries together, and `max_steps` each one. Either may be 0, for no limit.
    pub fn new(scope: Scope, steps: u64, max_steps: u64) -> Self {
        let left = Meter::allowance(steps);
        Self { steps, scope, left, per_entry: left.min(Meter::allowance(max_steps)) }
    }

    #[inline]
    pub fn is_set(&self) -> bool {
        self.steps != 0
    }

    #[inline]
    pub fn is_spent(&self) -> bool {
        self.left < 0
    }

    /// How many steps each entry can have if `entries` of them share what remains equally.
    pub fn share(&self, entries: usize) -> u64 {
        let wanted = self.per_entry.saturating_mul(entries as i64);
        let available = self.left.min(wanted).max(0) as u64;
        available / (Meter::STEP * entries) as u64
    }

    /// The message for an entry that has run out of steps, if this budget cut it short and not the limit on one entry.
    pub fn exhaustion_message(&self) -> Option<String> {
        (self.is_set() && self.per_entry == Meter::allowance(self.steps)).then(|| self.message())
    }

    /// Charges work to the budget. Returns whether this charge is the one that spent it.
    pub fn take(&mut self, elements: i64) -> bool {
        let was_spent = self.is_spent();
        self.left = self.left.saturating_sub(elements);
        self.is_spent() && !was_spent
    }

    pub fn message(&self) -> String {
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
