//! The state that a host lends to its nodes, with its type erased.
#![allow(unsafe_code)]

use std::marker::PhantomData;
use std::panic::{AssertUnwindSafe, catch_unwind};

use crate::world::{LentHost, State};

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

    /// Calls the host's hook for each stale ticket that it is yet to hear of. With no host, the news stays queued. A panic is
    /// kept for later.
    #[inline(always)]
    pub fn tell_of_stale(self, world: &mut State) {
        if !world.stale.untold.is_empty() {
            self.call_stale_hook(world);
        }
    }

    #[cold]
    fn call_stale_hook(self, world: &mut State) {
        while !self.state.is_null()
            && let Some(hook) = &mut world.stale.hook
            && let Some((wait, why)) = world.stale.untold.pop_front()
        {
            // SAFETY: by the type's invariant, this is the state that the world's closures expect. The hook gets no world, so
            // nothing else uses the state until it returns.
            let host = unsafe { LentHost::new(self.state) };
            if let Err(panic) = catch_unwind(AssertUnwindSafe(|| hook(host, wait, why))) {
                world.keep_panic(panic);
            }
        }
    }

    /// Null for [`HostState::NONE`].
    #[inline(always)]
    pub(super) fn as_ptr(self) -> *mut () {
        self.state
    }
}
