//! Where blocks come from when no bin has one. Counts nothing.

use std::alloc::{self, GlobalAlloc, Layout};
use std::ptr::NonNull;
use std::sync::Arc;

use super::Allocator;
use super::checker::Checker;

pub enum Source {
    Global,
    Checking(Box<Checker>),
    Host(Arc<dyn GlobalAlloc + Send + Sync>),
}

impl Source {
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
    /// The block came from this source with this layout, and is not used again.
    #[inline(never)]
    pub unsafe fn free(&mut self, block: NonNull<u8>, layout: Layout) {
        match self {
            Self::Global => alloc::dealloc(block.as_ptr(), layout),
            Self::Checking(checker) => checker.free(block, layout),
            Self::Host(host) => host.dealloc(block.as_ptr(), layout),
        }
    }

    /// On failure the old block is untouched.
    ///
    /// # Safety
    /// As for [`Source::free`]. The new layout has the same alignment, and is not empty.
    pub unsafe fn resize(&mut self, block: NonNull<u8>, old: Layout, new: Layout) -> Option<NonNull<u8>> {
        match self {
            Self::Global => NonNull::new(alloc::realloc(block.as_ptr(), old, new.size())),
            // It always moves, so that a stale pointer always leads to poison.
            Self::Checking(checker) => checker.allocate(new).inspect(|moved| {
                moved.copy_from_nonoverlapping(block, old.size().min(new.size()));
                checker.free(block, old);
            }),
            Self::Host(host) => NonNull::new(host.realloc(block.as_ptr(), old, new.size())),
        }
    }
}
