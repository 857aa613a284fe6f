//! The host's state, as a world hands it to the host's nodes and listeners.
#![allow(unsafe_code)]

use std::marker::PhantomData;

/// A pointer that a node or listener may cast back to the state of its host.
///
/// Invariant: it points to that state, and nothing else uses the state until the node or listener returns.
#[repr(transparent)]
pub struct LentHost<'h> {
    state: *mut (),
    borrow: PhantomData<&'h mut ()>,
}

impl LentHost<'_> {
    /// # Safety
    /// `state` must be what the host has lent to a world, and the result must go to one node or listener of that world.
    #[inline(always)]
    pub unsafe fn new(state: *mut ()) -> Self {
        debug_assert!(!state.is_null());
        Self { state, borrow: PhantomData }
    }

    #[inline(always)]
    pub fn cast<S>(self) -> *mut S {
        self.state.cast()
    }
}
