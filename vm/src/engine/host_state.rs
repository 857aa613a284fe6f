//! The state that a host lends to its nodes, with its type erased.
#![allow(unsafe_code)]

use std::marker::PhantomData;

/// A borrow of the host's state, or none.
///
/// Invariant: the state is of the type that the host nodes and listeners of the world it is given to expect. They cast the
/// pointer back to that type.
#[derive(Clone, Copy)]
#[repr(transparent)]
pub struct HostState<'h> {
    state: *mut (),
    borrow: PhantomData<&'h mut ()>,
}

impl<'h> HostState<'h> {
    /// For work that must not call the host, such as evaluating a constant. A graph that tries to gets a fault.
    pub const NONE: Self = Self { state: std::ptr::null_mut(), borrow: PhantomData };

    /// # Safety
    /// The result and its copies must be given to only one world, whose host `H` has `S` as its `H::State`. The world's own
    /// `&mut` then keeps two copies from being used at once.
    #[inline(always)]
    pub unsafe fn new<S>(state: &'h mut S) -> Self {
        Self { state: std::ptr::from_mut(state).cast(), borrow: PhantomData }
    }

    /// Null for [`HostState::NONE`].
    #[inline(always)]
    pub(super) fn as_ptr(self) -> *mut () {
        self.state
    }
}
