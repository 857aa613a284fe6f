//! The steps that many entries from outside share: those of one frame, or those that make a world's constants.
//!
//! An entry that has begun is not cut short for what the others took, since its chain would be lost. It may take the whole
//! budget itself, so all of them together take at most twice that.

use std::ops::Range;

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
    pub per_entry: i64,
}

impl Budget {
    /// Each entry has so many steps, and together they have no limit.
    pub fn none(max_steps: u64) -> Self {
        Self::new(Scope::Frame, 0, max_steps)
    }

    /// Either number may be 0, for no limit.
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

    /// How many steps each of so many entries can have.
    pub fn share(&self, entries: usize) -> u64 {
        (self.left.min(self.per_entry.saturating_mul(entries as i64)).max(0) as u64) / (Meter::STEP * entries) as u64
    }

    /// The fault of an entry that has run out of steps, if it was this budget that cut it short.
    pub fn exhaustion_message(&self) -> Option<String> {
        (self.is_set() && self.per_entry == Meter::allowance(self.steps)).then(|| self.message())
    }

    /// Says whether that has just spent it.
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
