//! Where blocks come from when no bin has one. Counts nothing.

#![allow(unsafe_code)]

use std::alloc::{self, GlobalAlloc, Layout};
use std::ptr::NonNull;
use std::sync::Arc;

use super::allocator::Allocator;
use super::checker::Checker;

pub enum Backend {
    Global,
    Checking(Box<Checker>),
    Host(Arc<dyn GlobalAlloc + Send + Sync>),
}

impl Backend {
    pub fn new(allocator: &Allocator) -> Self {
        match allocator {
            Allocator::System | Allocator::Binned => Self::Global,
            Allocator::Checking => Self::Checking(Box::default()),
            Allocator::Host(host) => Self::Host(Arc::clone(host)),
        }
    }

    #[inline]
    pub fn allocate(&mut self, layout: Layout) -> Option<NonNull<u8>> {
        assert!(layout.size() > 0);
        // SAFETY: the size is not zero.
        unsafe {
            match self {
                Self::Global => NonNull::new(alloc::alloc(layout)),
                Self::Checking(checker) => checker.allocate(layout),
                Self::Host(host) => NonNull::new(host.alloc(layout)),
            }
        }
    }

    /// # Safety
    /// The block must have come from this backend with this layout, and must not be used again.
    #[inline(never)]
    pub unsafe fn free(&mut self, block: NonNull<u8>, layout: Layout) {
        // SAFETY: `allocate` got the block from the same allocator, with this layout.
        unsafe {
            match self {
                Self::Global => alloc::dealloc(block.as_ptr(), layout),
                Self::Checking(checker) => checker.free(block, layout),
                Self::Host(host) => host.dealloc(block.as_ptr(), layout),
            }
        }
    }

    /// Moves a block to one of another size. On failure the old one is untouched.
    ///
    /// # Safety
    /// As for [`Backend::free`]. The new layout must have the same alignment, and must not be empty.
    pub unsafe fn resize(&mut self, block: NonNull<u8>, old: Layout, new: Layout) -> Option<NonNull<u8>> {
        debug_assert!(new.align() == old.align() && new.size() > 0);
        // SAFETY: `allocate` got the block from the same allocator, with the old layout, and the new size is valid.
        unsafe {
            match self {
                Self::Global => NonNull::new(alloc::realloc(block.as_ptr(), old, new.size())),
                Self::Checking(checker) => {
                    // It always moves, so that a stale pointer always leads to poison.
                    let moved = checker.allocate(new)?;
                    moved.copy_from_nonoverlapping(block, old.size().min(new.size()));
                    checker.free(block, old);
                    Some(moved)
                }
                Self::Host(host) => NonNull::new(host.realloc(block.as_ptr(), old, new.size())),
            }
        }
    }
}
