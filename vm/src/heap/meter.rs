//! Counts down the work that one entry from outside may still do.

use std::cell::Cell;

use crate::fault::{Cause, Stop};

/// Its unit is the element: up to a nanosecond, such as comparing two numbers or copying one cache line.
#[derive(Default)]
pub struct Meter {
    left: Cell<i64>,
}

impl Meter {
    /// The elements of work that count as one step.
    pub const STEP: usize = 1024;
    /// About what the processor's caches hold. Bytes past these take three times as long to copy.
    const CACHED_BYTES: usize = 4 << 20;

    /// The elements in so many steps, where 0 is no limit.
    #[inline]
    pub fn allowance(steps: u64) -> i64 {
        i64::try_from(steps.saturating_mul(Self::STEP as u64)).ok().filter(|_| steps != 0).unwrap_or(i64::MAX)
    }

    #[inline]
    pub fn left(&self) -> i64 {
        self.left.get()
    }

    #[inline]
    pub fn set(&self, left: i64) {
        self.left.set(left);
    }

    /// For work that cannot stop halfway. The op that it is part of faults afterwards, if it was too much.
    #[inline]
    pub fn charge(&self, elements: usize) {
        self.left.set(self.left.get().saturating_sub_unsigned(elements as u64));
    }

    /// Likewise, for copying or clearing.
    #[inline]
    pub fn charge_bytes(&self, bytes: usize) {
        let uncached = bytes.saturating_sub(Self::CACHED_BYTES);
        self.charge(bytes / 64 + uncached / 32);
    }

    /// Charges, and stops if that was too much.
    #[inline]
    pub fn spend(&self, elements: usize) -> Result<(), Stop> {
        self.charge(elements);
        self.check()
    }

    #[inline]
    pub fn check(&self) -> Result<(), Stop> {
        if self.left.get() < 0 { Err(Cause::Steps.into()) } else { Ok(()) }
    }
}
