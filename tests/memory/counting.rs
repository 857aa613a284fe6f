//! The global allocator of these tests. It counts for each thread, since they run side by side.

use std::alloc::{GlobalAlloc, Layout, System};
use std::cell::Cell;

#[global_allocator]
static COUNTING: Counting = Counting;

thread_local! {
    static REQUESTS: Cell<usize> = const { Cell::new(0) };
    static HELD: Cell<isize> = const { Cell::new(0) };
    static PEAK: Cell<isize> = const { Cell::new(0) };
}

pub fn requests() -> usize {
    REQUESTS.get()
}

/// The bytes that this thread has taken, less those that it has given back.
pub fn held() -> isize {
    HELD.get()
}

/// The most that this thread has [held] since the last [`reset_peak`].
pub fn peak() -> isize {
    PEAK.get()
}

pub fn reset_peak() {
    PEAK.set(HELD.get());
}

struct Counting;

// SAFETY: every request goes to `System` unchanged.
unsafe impl GlobalAlloc for Counting {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        REQUESTS.set(REQUESTS.get() + 1);
        HELD.set(HELD.get() + layout.size() as isize);
        PEAK.set(PEAK.get().max(HELD.get()));
        // SAFETY: the caller makes the promises that `System` needs.
        unsafe { System.alloc(layout) }
    }

    unsafe fn dealloc(&self, block: *mut u8, layout: Layout) {
        HELD.set(HELD.get() - layout.size() as isize);
        // SAFETY: the block came from `alloc`, and so from `System`.
        unsafe { System.dealloc(block, layout) }
    }
}
