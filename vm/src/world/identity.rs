//! Tells one world's handles and tickets from another's, as far as that can be known.

use std::sync::atomic::{AtomicU64, Ordering};

/// Identifies a world within this process. It is no part of the world's state, so no save holds it, and handles compare
/// without it.
#[derive(Clone, Copy, Debug)]
pub struct WorldId(u64);

impl WorldId {
    /// The id of a restored world, and of a deserialised handle or ticket. It matches every other id.
    pub fn unknown() -> Self {
        Self(0)
    }

    pub fn unique() -> Self {
        static MADE: AtomicU64 = AtomicU64::new(1);
        Self(MADE.fetch_add(1, Ordering::Relaxed))
    }

    /// Whether the two may be the same world.
    #[inline]
    pub fn admits(self, other: Self) -> bool {
        self.0 == other.0 || self.0 == 0 || other.0 == 0
    }

    /// An id that admits every id that either of these does.
    pub fn or(self, other: Self) -> Self {
        if self.0 == other.0 { self } else { Self::unknown() }
    }
}
