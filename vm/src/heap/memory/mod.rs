//! The one seam through which a world gets storage. It counts every byte and enforces the budget.
//!
//! What is counted is what was asked for, so the budget trips at the same point under every [`Allocator`].

mod allocator;
mod bins;
mod checker;
mod footprint;
mod limits;
mod source;

use std::alloc::Layout;
use std::ptr::NonNull;

pub use allocator::Allocator;
use bins::Bins;
use footprint::{Footprint, with_header};
pub use footprint::{Holding, Lease};
pub use limits::Limits;
use source::Source;

pub use crate::fault::OutOfMemory;
use crate::stats::Usage;

/// What bytes are counted as.
#[derive(Clone, Copy, Debug)]
pub enum Account {
    Objects,
    Strings,
    Arrays,
    SetsAndMaps,
    Waits,
    Timers,
}

pub struct Memory {
    total: Usage,
    pub limits: Limits,
    accounts: [Usage; Account::Timers as usize + 1],
    bins: Bins,
    source: Source,
    footprint: Footprint,
}

impl Memory {
    pub fn new(allocator: &Allocator, limits: Limits) -> Self {
        Self {
            total: Usage::default(),
            limits,
            accounts: Default::default(),
            bins: Bins::new(*allocator == Allocator::Binned),
            source: Source::new(allocator),
            footprint: Footprint::default(),
        }
    }

    pub fn total(&self) -> Usage {
        self.total
    }

    pub fn usage(&self, account: Account) -> Usage {
        self.accounts[account as usize]
    }

    /// How many more bytes the budget allows. A restored world may be a little over it.
    fn room(&self) -> usize {
        self.limits.bytes.saturating_sub(self.total.live)
    }

    /// Counts bytes that are kept elsewhere, such as an entry of the world's queue of waits.
    #[inline]
    pub fn charge(&mut self, account: Account, bytes: usize) -> Result<(), OutOfMemory> {
        self.afford(bytes)?;
        self.hold_tables(account, self.usage(account).live + bytes)?;
        self.record(account, bytes);
        Ok(())
    }

    #[inline]
    pub fn refund(&mut self, account: Account, bytes: usize) {
        self.total.live -= bytes;
        self.accounts[account as usize].live -= bytes;
    }

    /// An uninitialised block of more than zero bytes, aligned for slots.
    #[inline]
    pub fn allocate(&mut self, account: Account, bytes: usize) -> Result<NonNull<u8>, OutOfMemory> {
        debug_assert!(bytes > 0);
        self.afford(bytes)?;
        let block = match self.bins.pop(bytes) {
            Some(block) => block,
            None => self.fetch(bytes)?,
        };
        self.record(account, bytes);
        Ok(block)
    }

    /// # Safety
    /// The block came from [`Memory::allocate`] with this size, and is not used again.
    #[inline]
    pub unsafe fn free(&mut self, account: Account, block: NonNull<u8>, bytes: usize) {
        self.refund(account, bytes);
        if self.bins.serve(bytes) {
            self.bins.push(block, bytes);
        } else {
            self.unreserve(block, slot_aligned(bytes).unwrap_unchecked());
        }
    }

    /// Moves a block to one of another size. On failure the old one is untouched.
    ///
    /// # Safety
    /// As for [`Memory::free`].
    pub unsafe fn resize(
        &mut self,
        account: Account,
        block: NonNull<u8>,
        old: usize,
        new: usize,
    ) -> Result<NonNull<u8>, OutOfMemory> {
        // A small block is always copied, so that the bytes counted at once do not depend on the allocator.
        if old.min(new) <= bins::LARGEST {
            let moved = self.allocate(account, new)?;
            moved.copy_from_nonoverlapping(block, old.min(new));
            self.free(account, block, old);
            return Ok(moved);
        }
        self.afford(new.saturating_sub(old))?;
        self.make_room(new.saturating_sub(old))?;
        let moved = self.source.resize(block, slot_aligned(old)?, slot_aligned(new)?);
        let moved = moved.ok_or(OutOfMemory::Allocator)?;
        self.footprint.blocks = self.footprint.blocks - with_header(old) + with_header(new);
        self.refund(account, old);
        self.record(account, new);
        Ok(moved)
    }

    /// An uninitialised block of more than zero bytes, whose parts the caller [charges](Memory::charge) as it uses them.
    pub fn reserve(&mut self, layout: Layout) -> Result<NonNull<u8>, OutOfMemory> {
        self.make_room(layout.size())?;
        let block = self.source.allocate(layout).ok_or(OutOfMemory::Allocator)?;
        self.footprint.blocks += with_header(layout.size());
        Ok(block)
    }

    /// # Safety
    /// The block came from [`Memory::reserve`] with this layout, and is not used again.
    pub unsafe fn unreserve(&mut self, block: NonNull<u8>, layout: Layout) {
        self.footprint.blocks -= with_header(layout.size());
        self.source.free(block, layout);
    }

    /// Gives back the pages that hold nothing, if enough has been freed to be worth the search.
    pub fn trim(&mut self) {
        self.bins.trim(&mut self.source);
    }

    /// Fails unless the budget has room for so many more bytes.
    #[inline]
    pub fn afford(&self, bytes: usize) -> Result<(), OutOfMemory> {
        if bytes > self.room() { Err(OutOfMemory::Budget) } else { Ok(()) }
    }

    /// Fails unless a string may have so many bytes.
    #[inline]
    pub fn admit_text(&self, bytes: usize) -> Result<(), OutOfMemory> {
        if bytes > self.limits.text { Err(OutOfMemory::Text) } else { Ok(()) }
    }

    /// Fails unless a new string of so many bytes fits. Ask before putting a long one together outside the heap.
    #[inline]
    pub fn afford_text(&self, bytes: usize) -> Result<(), OutOfMemory> {
        self.afford(bytes)?;
        self.admit_text(bytes)?;
        // For a moment it is both outside the heap and in it.
        self.afford_scratch(bytes.saturating_mul(2))
    }

    /// Charges bytes that were found [affordable](Memory::afford).
    #[inline]
    pub fn record(&mut self, account: Account, bytes: usize) {
        self.total.add(bytes);
        self.accounts[account as usize].add(bytes);
    }

    #[inline(never)]
    fn fetch(&mut self, bytes: usize) -> Result<NonNull<u8>, OutOfMemory> {
        if !self.bins.serve(bytes) {
            return self.reserve(slot_aligned(bytes)?);
        }
        self.make_room(self.bins.bytes(1) - self.bins.bytes(0))?;
        self.bins.refill(&mut self.source, bytes).ok_or(OutOfMemory::Allocator)
    }
}

impl Drop for Memory {
    fn drop(&mut self) {
        // SAFETY: no block outlives its memory.
        unsafe { self.bins.clear(&mut self.source) };
    }
}

#[inline]
fn slot_aligned(bytes: usize) -> Result<Layout, OutOfMemory> {
    Layout::from_size_align(bytes, align_of::<u64>()).map_err(|_| OutOfMemory::Budget)
}
