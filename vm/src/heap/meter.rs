//! Counts down the work that one call from the host into graphs may still do.

use std::cell::Cell;

use crate::fault::{Cause, Stop};

/// The fuel that is left. One unit of *work* takes up to a nanosecond, such as comparing two numbers or copying a cache line.
#[derive(Default)]
pub struct Meter {
    left: Cell<i64>,
}

impl Meter {
    /// The units of work that count as one step.
    pub const STEP: usize = 1024;
    /// About what the processor's caches hold. Bytes past these take three times as long to copy.
    const CACHED_BYTES: usize = 4 << 20;

    /// The work that a limit on steps allows. A limit of 0 is no limit.
    #[inline]
    pub fn allowance(steps: u64) -> i64 {
        if steps == 0 {
            return i64::MAX;
        }
        i64::try_from(steps.saturating_mul(Self::STEP as u64)).unwrap_or(i64::MAX)
    }

    #[inline]
    pub fn left(&self) -> i64 {
        self.left.get()
    }

    #[inline]
    pub fn set(&self, left: i64) {
        self.left.set(left);
    }

    /// Charges for work that cannot stop halfway. The op that it is part of faults afterwards, if it was too much.
    #[inline]
    pub fn charge(&self, work: usize) {
        self.left.set(self.left.get().saturating_sub_unsigned(work as u64));
    }

    /// Charges for copying or clearing bytes.
    #[inline]
    pub fn charge_bytes(&self, bytes: usize) {
        let uncached = bytes.saturating_sub(Self::CACHED_BYTES);
        self.charge(bytes / 64 + uncached / 32);
    }

    /// Charges, and stops if that was too much.
    #[inline]
    pub fn spend(&self, work: usize) -> Result<(), Stop> {
        self.charge(work);
        self.check()
    }

    #[inline]
    pub fn check(&self) -> Result<(), Stop> {
        if self.left.get() < 0 { Err(Cause::Steps.into()) } else { Ok(()) }
    }
}
