//! The checking allocator, which turns the VM's own mistakes with memory into panics.
//!
//! A block lies between two guards. Once freed, all three are poisoned and wait in quarantine, so that a stale read gets
//! nonsense and a stale write is found when the block leaves.

#![allow(unsafe_code)]

use std::alloc::{self, Layout};
use std::collections::VecDeque;
use std::ptr::NonNull;

/// The least bytes in a guard.
const GUARD_SIZE: usize = 16;
const GUARD: u8 = 0xFD;
/// Fills a new block. Like `POISON`, it makes a huge length and an address that cannot be read.
const UNWRITTEN: u8 = 0xCD;
const POISON: u8 = 0xDD;
/// How many bytes must be freed after a block before it leaves the quarantine.
const QUARANTINE: usize = 4 << 20;

#[derive(Default)]
pub struct Checker {
    /// Freed blocks, oldest first, each with its guards.
    quarantine: VecDeque<(NonNull<u8>, Layout)>,
    quarantined: usize,
}

// SAFETY: the pointers lead only to storage that this value owns.
unsafe impl Send for Checker {}

impl Checker {
    pub fn allocate(&mut self, layout: Layout) -> Option<NonNull<u8>> {
        let (guarded, guard) = with_guards(layout)?;
        // SAFETY: the guards make the size more than zero, and each write is within it.
        unsafe {
            let start = NonNull::new(alloc::alloc(guarded))?;
            start.write_bytes(GUARD, guard);
            start.add(guard).write_bytes(UNWRITTEN, layout.size());
            start.add(guard + layout.size()).write_bytes(GUARD, guard);
            Some(start.add(guard))
        }
    }

    /// # Safety
    /// The block must have come from this checker with this layout, and must not have left the quarantine.
    pub unsafe fn free(&mut self, block: NonNull<u8>, layout: Layout) {
        let size = layout.size();
        let (guarded, guard) = with_guards(layout).expect("the layout of a block that was allocated");
        // SAFETY: `allocate` put a guard on each side of the block, and wrote both.
        let start = unsafe {
            let start = block.sub(guard);
            check(!is_all(start, guard, POISON), size, "was freed twice");
            check(is_all(start, guard, GUARD), size, "was written before its start");
            check(is_all(block.add(size), guard, GUARD), size, "was written past its end");
            start.write_bytes(POISON, guarded.size());
            start
        };
        self.quarantine.push_back((start, guarded));
        self.quarantined += guarded.size();
        while self.quarantine.front().is_some_and(|(_, oldest)| self.quarantined - oldest.size() >= QUARANTINE) {
            self.evict_oldest();
        }
    }

    /// Frees the oldest block for good.
    fn evict_oldest(&mut self) {
        let Some((start, guarded)) = self.quarantine.pop_front() else { return };
        self.quarantined -= guarded.size();
        // SAFETY: `free` took the block over, and wrote all of it.
        unsafe {
            let is_intact = is_all(start, guarded.size(), POISON);
            alloc::dealloc(start.as_ptr(), guarded);
            check(is_intact, guarded.size() - 2 * guard_size(guarded), "was written after it was freed");
        }
    }
}

impl Drop for Checker {
    fn drop(&mut self) {
        while !self.quarantine.is_empty() {
            self.evict_oldest();
        }
    }
}

/// The layout of a block and both its guards, and the size of one guard.
fn with_guards(layout: Layout) -> Option<(Layout, usize)> {
    let guard = guard_size(layout);
    Some((Layout::from_size_align(layout.size().checked_add(2 * guard)?, layout.align()).ok()?, guard))
}

fn guard_size(layout: Layout) -> usize {
    layout.align().max(GUARD_SIZE)
}

/// Whether all the bytes are `byte`. It compares them with themselves, shifted by one: that is a `memcmp`, and so quick in a
/// debug build too.
///
/// # Safety
/// The `len` bytes from `start` must be allocated and written.
unsafe fn is_all(start: NonNull<u8>, len: usize, byte: u8) -> bool {
    // SAFETY: the caller vouches for the bytes.
    let bytes = unsafe { std::slice::from_raw_parts(start.as_ptr(), len) };
    bytes[0] == byte && bytes[1..] == bytes[..len - 1]
}

/// Panics unless `holds`, or unless a panic is under way. A second, while the first drops the world, would abort the process.
fn check(holds: bool, size: usize, mistake: &str) {
    assert!(holds || std::thread::panicking(), "the heap is damaged: a block of {size} bytes {mistake}");
}

#[cfg(test)]
mod tests {
    use super::*;

    const BLOCK: Layout = Layout::new::<[u8; 21]>();

    /// Writes one byte at this offset from a block, before or after freeing it.
    fn scribble(offset: isize, when_freed: bool) -> Checker {
        let mut checker = Checker::default();
        let block = checker.allocate(BLOCK).unwrap();
        // SAFETY: the offset is within the guards, which the checker holds until the block leaves its quarantine.
        unsafe {
            if !when_freed {
                block.offset(offset).write(0);
            }
            checker.free(block, BLOCK);
            if when_freed {
                block.offset(offset).write(0);
            }
        }
        checker
    }

    #[test]
    fn a_block_may_be_written_from_end_to_end() {
        scribble(0, false);
        scribble(20, false);
    }

    #[test]
    #[should_panic = "a block of 21 bytes was written before its start"]
    fn notices_a_write_before_the_start() {
        scribble(-1, false);
    }

    #[test]
    #[should_panic = "a block of 21 bytes was written past its end"]
    fn notices_a_write_past_the_end() {
        scribble(21, false);
    }

    #[test]
    #[should_panic = "a block of 21 bytes was written after it was freed"]
    fn notices_a_late_write_when_dropped() {
        scribble(20, true);
    }

    #[test]
    #[should_panic = "a block of 21 bytes was written after it was freed"]
    fn notices_a_late_write_when_the_quarantine_is_full() {
        let mut checker = scribble(0, true);
        let large = Layout::new::<[u8; QUARANTINE]>();
        let block = checker.allocate(large).unwrap();
        // SAFETY: the block is the checker's.
        unsafe { checker.free(block, large) };
        std::mem::forget(checker);
    }

    #[test]
    #[should_panic = "a block of 21 bytes was freed twice"]
    fn notices_a_second_free() {
        let mut checker = Checker::default();
        let block = checker.allocate(BLOCK).unwrap();
        // SAFETY: the block is still in quarantine the second time.
        unsafe {
            checker.free(block, BLOCK);
            checker.free(block, BLOCK);
        }
    }

    #[test]
    fn a_block_is_aligned_and_reads_as_nonsense_unless_written() {
        let mut checker = Checker::default();
        let layout = Layout::from_size_align(100, 64).unwrap();
        let block = checker.allocate(layout).unwrap();
        assert!(block.addr().get().is_multiple_of(64));
        // SAFETY: the block is in use, and then in quarantine.
        unsafe {
            assert!(is_all(block, 100, UNWRITTEN));
            checker.free(block, layout);
            assert!(is_all(block, 100, POISON));
        }
    }
}
