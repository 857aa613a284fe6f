//! Counts the bytes that this process holds, so that memory figures do not rest on the VM's own accounting.

use std::alloc::{GlobalAlloc, Layout, System};
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

/// Bytes asked for and not yet freed, spare capacity included.
pub fn live_bytes() -> usize {
    ALLOCATOR.live.load(Relaxed)
}

#[global_allocator]
static ALLOCATOR: Counting = Counting { live: AtomicUsize::new(0) };

/// Exact only while one thread allocates: a locked addition would slow the programs that are timed in this process.
struct Counting {
    live: AtomicUsize,
}

// SAFETY: every request goes to `System` unchanged.
unsafe impl GlobalAlloc for Counting {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        self.live.store(live_bytes().wrapping_add(layout.size()), Relaxed);
        // SAFETY: the caller makes the promises that `System` needs.
        unsafe { System.alloc(layout) }
    }

    unsafe fn dealloc(&self, block: *mut u8, layout: Layout) {
        self.live.store(live_bytes().wrapping_sub(layout.size()), Relaxed);
        // SAFETY: the block came from `alloc`, and so from `System`.
        unsafe { System.dealloc(block, layout) }
    }
}
