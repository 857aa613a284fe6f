//! The one seam through which a world gets storage. It counts every byte and enforces the budget.
//!
//! What is counted is what was asked for, so the budget trips at the same point under every [`Allocator`].

mod allocator;
mod bins;
mod checker;
mod source;

use std::alloc::Layout;
use std::ptr::NonNull;

pub use allocator::Allocator;
use bins::Bins;
use source::Source;

use crate::stats::Usage;

/// The budget is spent, or the allocator has no more to give.
#[derive(Clone, Copy, Debug)]
pub struct OutOfMemory;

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
    limit: usize,
    accounts: [Usage; Account::Timers as usize + 1],
    bins: Bins,
    source: Source,
    /// Whether the latest request to fail was within the budget.
    allocator_refused: bool,
}

impl Memory {
    pub fn new(allocator: &Allocator, limit: usize) -> Self {
        Self {
            total: Usage::default(),
            limit,
            accounts: Default::default(),
            bins: Bins::new(*allocator == Allocator::Binned),
            source: Source::new(allocator),
            allocator_refused: false,
        }
    }

    pub fn total(&self) -> Usage {
        self.total
    }

    pub fn usage(&self, account: Account) -> Usage {
        self.accounts[account as usize]
    }

    /// How many more bytes the budget allows.
    pub fn room(&self) -> usize {
        self.limit - self.total.live
    }

    /// Whether the allocator, and not the budget, was behind the failure that is being reported.
    pub fn take_refusal(&mut self) -> bool {
        std::mem::take(&mut self.allocator_refused)
    }

    /// Counts bytes that are kept elsewhere, such as an entry of the world's queue of waits.
    #[inline]
    pub fn charge(&mut self, account: Account, bytes: usize) -> Result<(), OutOfMemory> {
        self.afford(bytes)?;
        self.count(account, bytes);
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
        self.count(account, bytes);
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
            self.source.free(block, slot_aligned(bytes).unwrap_unchecked());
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
        let moved = self.source.resize(block, slot_aligned(old)?, slot_aligned(new)?);
        let moved = self.granted(moved)?;
        self.refund(account, old);
        self.count(account, new);
        Ok(moved)
    }

    /// An uninitialised block of more than zero bytes, whose parts the caller [charges](Memory::charge) as it uses them.
    pub fn reserve(&mut self, layout: Layout) -> Result<NonNull<u8>, OutOfMemory> {
        let block = self.source.allocate(layout);
        self.granted(block)
    }

    /// # Safety
    /// The block came from [`Memory::reserve`] with this layout, and is not used again.
    pub unsafe fn unreserve(&mut self, block: NonNull<u8>, layout: Layout) {
        self.source.free(block, layout);
    }

    /// Gives back the pages that hold nothing, if enough has been freed to be worth the search.
    pub fn trim(&mut self) {
        self.bins.trim(&mut self.source);
    }

    /// Fails unless the budget has room for so many more bytes.
    #[inline]
    pub fn afford(&mut self, bytes: usize) -> Result<(), OutOfMemory> {
        if bytes > self.room() {
            self.allocator_refused = false;
            return Err(OutOfMemory);
        }
        Ok(())
    }

    /// Charges bytes that were found [affordable](Memory::afford).
    #[inline]
    pub fn count(&mut self, account: Account, bytes: usize) {
        self.total.add(bytes);
        self.accounts[account as usize].add(bytes);
    }

    #[inline(never)]
    fn fetch(&mut self, bytes: usize) -> Result<NonNull<u8>, OutOfMemory> {
        if !self.bins.serve(bytes) {
            return self.reserve(slot_aligned(bytes)?);
        }
        let block = self.bins.refill(&mut self.source, bytes);
        self.granted(block)
    }

    fn granted(&mut self, block: Option<NonNull<u8>>) -> Result<NonNull<u8>, OutOfMemory> {
        self.allocator_refused = block.is_none();
        block.ok_or(OutOfMemory)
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
    Layout::from_size_align(bytes, align_of::<u64>()).map_err(|_| OutOfMemory)
}
