//! The one seam through which a world gets storage. It counts every byte and enforces the budget.

use std::alloc::{self, Layout};
use std::ptr::NonNull;

/// The budget is spent, or the system has no more to give.
#[derive(Clone, Copy, Debug)]
pub struct OutOfMemory;

/// Small blocks come in multiples of this many bytes.
const GRAIN: usize = 16;
/// Sizes up to `GRAIN * BINS` are recycled.
const BINS: usize = 16;
/// The most bytes that wait in the bins; any more go back to the system.
const MAX_SPARE: usize = 4 << 20;

pub struct Memory {
    used: usize,
    limit: usize,
    /// For each small size, a list of freed blocks, linked through their first words.
    bins: [Option<NonNull<Spare>>; BINS],
    spare: usize,
}

struct Spare(Option<NonNull<Spare>>);

// SAFETY: the spare blocks belong to this value alone.
unsafe impl Send for Memory {}

impl Memory {
    pub fn new(limit: usize) -> Self {
        Self { used: 0, limit, bins: [None; BINS], spare: 0 }
    }

    pub fn used(&self) -> usize {
        self.used
    }

    /// How many more bytes the budget allows.
    pub fn room(&self) -> usize {
        self.limit.saturating_sub(self.used)
    }

    /// Counts bytes that are kept elsewhere, such as an entry of the world's queue of waits.
    #[inline]
    pub fn charge(&mut self, bytes: usize) -> Result<(), OutOfMemory> {
        if bytes > self.room() {
            return Err(OutOfMemory);
        }
        self.used += bytes;
        Ok(())
    }

    #[inline]
    pub fn refund(&mut self, bytes: usize) {
        self.used -= bytes;
    }

    /// An uninitialised block of more than zero bytes, aligned for slots.
    #[inline]
    pub fn allocate(&mut self, bytes: usize) -> Result<NonNull<u8>, OutOfMemory> {
        debug_assert!(bytes > 0);
        self.charge(bytes)?;
        if let Some(bin) = self.bins.get_mut((bytes - 1) / GRAIN)
            && let Some(block) = *bin
        {
            // SAFETY: `free` wrote the link, and nothing has touched the block since.
            *bin = unsafe { block.read().0 };
            self.spare -= bytes.next_multiple_of(GRAIN);
            return Ok(block.cast());
        }
        // SAFETY: the size is not zero.
        let block = layout(bytes).and_then(|layout| NonNull::new(unsafe { alloc::alloc(layout) }));
        block.ok_or_else(|| {
            self.refund(bytes);
            OutOfMemory
        })
    }

    /// # Safety
    /// The block came from this memory, with this size, and is not used again.
    #[inline]
    pub unsafe fn free(&mut self, block: NonNull<u8>, bytes: usize) {
        self.refund(bytes);
        match self.bins.get_mut((bytes - 1) / GRAIN) {
            Some(bin) if self.spare < MAX_SPARE => {
                block.cast().write(Spare(bin.replace(block.cast())));
                self.spare += bytes.next_multiple_of(GRAIN);
            }
            _ => alloc::dealloc(block.as_ptr(), layout(bytes).unwrap_unchecked()),
        }
    }

    /// Moves a block to one of another size. On failure the old one is untouched.
    ///
    /// # Safety
    /// As for [`Memory::free`].
    pub unsafe fn resize(&mut self, block: NonNull<u8>, old: usize, new: usize) -> Result<NonNull<u8>, OutOfMemory> {
        if old.min(new) <= GRAIN * BINS {
            let moved = self.allocate(new)?;
            moved.copy_from_nonoverlapping(block, old.min(new));
            self.free(block, old);
            return Ok(moved);
        }
        let size = layout(new).filter(|_| new.saturating_sub(old) <= self.room()).ok_or(OutOfMemory)?.size();
        let moved = NonNull::new(alloc::realloc(block.as_ptr(), layout(old).unwrap_unchecked(), size));
        let moved = moved.ok_or(OutOfMemory)?;
        self.used = self.used - old + new;
        Ok(moved)
    }
}

impl Drop for Memory {
    fn drop(&mut self) {
        for (index, mut next) in self.bins.into_iter().enumerate() {
            while let Some(block) = next {
                // SAFETY: every block of this bin was allocated with this layout, and holds the link to the next.
                unsafe {
                    next = block.read().0;
                    alloc::dealloc(block.as_ptr().cast(), layout((index + 1) * GRAIN).unwrap_unchecked());
                }
            }
        }
    }
}

#[inline]
fn layout(bytes: usize) -> Option<Layout> {
    Layout::from_size_align(bytes.checked_next_multiple_of(GRAIN)?, align_of::<u64>()).ok()
}
