//! Tells one world's handles and tickets from another's, as far as that can be known.

use std::sync::atomic::{AtomicU64, Ordering};

/// It is no part of a world's state, so no save holds it, and handles compare without it.
#[derive(Clone, Copy, Debug)]
pub struct WorldId(u64);

impl WorldId {
    /// Of a world that was restored, and of a handle or ticket that was deserialised: either may belong with anything.
    pub fn unknown() -> Self {
        Self(0)
    }

    pub fn unique() -> Self {
        static MADE: AtomicU64 = AtomicU64::new(1);
        Self(MADE.fetch_add(1, Ordering::Relaxed))
    }

    #[inline]
    pub fn admits(self, other: Self) -> bool {
        self.0 == other.0 || self.0 == 0 || other.0 == 0
    }

    /// One that admits all that either does.
    pub fn or(self, other: Self) -> Self {
        if self.0 == other.0 { self } else { Self::unknown() }
    }
}
