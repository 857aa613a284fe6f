//! Hands out a world's storage, and counts it against the budget and the footprint.
#![allow(unsafe_code)]

use std::alloc::Layout;
use std::ops::Deref;
use std::ptr::NonNull;

use super::allocator::Allocator;
use super::backend::Backend;
use super::bins::{self, Bins};
use super::footprint::{Footprint, Holding, TIMER_FACTOR, WAIT_FACTOR, with_header};
use super::limits::Limits;
use crate::fault::OutOfMemory;
use crate::stats::Usage;

/// The category under which the statistics count some bytes.
#[derive(Clone, Copy, Debug)]
pub enum Account {
    Objects,
    Strings,
    Arrays,
    SetsAndMaps,
    Waits,
    Timers,
}

/// A world's allocator. Invariant: every page of `bins` came from `backend`.
pub struct Memory {
    total: Usage,
    pub limits: Limits,
    accounts: [Usage; Account::Timers as usize + 1],
    bins: Bins,
    backend: Backend,
    pub(super) footprint: Footprint,
}

impl Memory {
    pub(in crate::heap) fn new(allocator: &Allocator, limits: Limits) -> Self {
        Self {
            total: Usage::default(),
            limits,
            accounts: Default::default(),
            bins: Bins::new(*allocator == Allocator::Binned),
            backend: Backend::new(allocator),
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
    /// The block must have come from this memory's [`Memory::allocate`] with this size, and must not be used again.
    #[inline]
    pub unsafe fn free(&mut self, account: Account, block: NonNull<u8>, bytes: usize) {
        self.refund(account, bytes);
        if self.bins.serve(bytes) {
            // SAFETY: `allocate` took a block of this size from the bins.
            unsafe { self.bins.push(block, bytes) };
        } else {
            // SAFETY: `allocate` reserved a block of this size, with this very layout.
            unsafe { self.unreserve(block, slot_aligned(bytes).unwrap_unchecked()) };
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
            // SAFETY: the blocks differ, each has that many bytes, and the caller gives up the old one.
            unsafe {
                moved.copy_from_nonoverlapping(block, old.min(new));
                self.free(account, block, old);
            }
            return Ok(moved);
        }
        self.afford(new.saturating_sub(old))?;
        self.make_room(new.saturating_sub(old))?;
        // SAFETY: a block too large for the bins came from the backend, with this layout. The new size is large too.
        let moved = unsafe { self.backend.resize(block, slot_aligned(old)?, slot_aligned(new)?) };
        let moved = moved.ok_or(OutOfMemory::Allocator)?;
        self.footprint.blocks = self.footprint.blocks - with_header(old) + with_header(new);
        self.refund(account, old);
        self.record(account, new);
        Ok(moved)
    }

    /// An uninitialised block of more than zero bytes, whose parts the caller [charges](Memory::charge) as it uses them.
    pub fn reserve(&mut self, layout: Layout) -> Result<NonNull<u8>, OutOfMemory> {
        self.make_room(layout.size())?;
        let block = self.backend.allocate(layout).ok_or(OutOfMemory::Allocator)?;
        self.footprint.blocks += with_header(layout.size());
        Ok(block)
    }

    /// # Safety
    /// The block must have come from this memory's [`Memory::reserve`] with this layout, and must not be used again.
    pub unsafe fn unreserve(&mut self, block: NonNull<u8>, layout: Layout) {
        self.footprint.blocks -= with_header(layout.size());
        // SAFETY: `reserve` got the block from the backend, with this layout.
        unsafe { self.backend.free(block, layout) };
    }

    /// Gives back the pages that hold nothing, if enough has been freed to be worth the search.
    pub fn trim(&mut self) {
        // SAFETY: the pages came from this backend, by the type's invariant.
        unsafe { self.bins.trim(&mut self.backend) };
    }

    /// Fails unless the budget has room for this many more bytes.
    #[inline]
    pub fn afford(&self, bytes: usize) -> Result<(), OutOfMemory> {
        if bytes > self.room() { Err(OutOfMemory::Budget) } else { Ok(()) }
    }

    /// Fails unless a string may have this many bytes.
    #[inline]
    pub fn admit_text(&self, bytes: usize) -> Result<(), OutOfMemory> {
        if bytes > self.limits.text { Err(OutOfMemory::Text) } else { Ok(()) }
    }

    /// Charges bytes that were found [affordable](Memory::afford).
    #[inline]
    pub fn record(&mut self, account: Account, bytes: usize) {
        self.total.add(bytes);
        self.accounts[account as usize].add(bytes);
    }

    /// The slow path of [`Memory::allocate`], for when no bin has a free block of this size.
    #[inline(never)]
    fn fetch(&mut self, bytes: usize) -> Result<NonNull<u8>, OutOfMemory> {
        if !self.bins.serve(bytes) {
            return self.reserve(slot_aligned(bytes)?);
        }
        self.make_room(self.bins.bytes(1) - self.bins.bytes(0))?;
        // SAFETY: the bins serve this size, and their pages came from this backend, by the type's invariant.
        unsafe { self.bins.refill(&mut self.backend, bytes) }.ok_or(OutOfMemory::Allocator)
    }
}

/// The footprint's side of the ledger.
impl Memory {
    /// Raises what is counted for a holding to this many bytes, unless it is that large already.
    #[inline]
    pub fn hold(&mut self, holding: Holding, bytes: usize) -> Result<(), OutOfMemory> {
        if bytes <= self.footprint.holdings[holding as usize] { Ok(()) } else { self.raise(holding, bytes) }
    }

    /// Like [`Memory::hold`], for storage that only saves time. It is refused unless the whole budget could still be used.
    #[inline]
    pub fn hold_if_spare(&mut self, holding: Holding, bytes: usize) -> bool {
        let more = bytes.saturating_sub(self.footprint.holdings[holding as usize]);
        more == 0 || (self.fits(more.saturating_add(self.room())) && self.raise(holding, bytes).is_ok())
    }

    /// Stops counting a holding that has been freed.
    pub fn release_holding(&mut self, holding: Holding) {
        self.footprint.held -= std::mem::take(&mut self.footprint.holdings[holding as usize]);
    }

    /// Raises the holding for the tables behind an account, which is about to count this many bytes.
    #[inline]
    fn hold_tables(&mut self, account: Account, bytes: usize) -> Result<(), OutOfMemory> {
        match account {
            Account::Waits => self.hold(Holding::WaitQueue, bytes.saturating_mul(WAIT_FACTOR)),
            Account::Timers => self.hold(Holding::TimerTables, bytes.saturating_mul(TIMER_FACTOR)),
            _ => Ok(()),
        }
    }

    /// Fails unless the footprint may grow by this many bytes, perhaps once empty pages have been given back.
    #[inline]
    fn make_room(&mut self, bytes: usize) -> Result<(), OutOfMemory> {
        if !self.fits(bytes) {
            self.trim();
        }
        if self.fits(bytes) { Ok(()) } else { Err(OutOfMemory::Budget) }
    }

    #[inline]
    pub(super) fn fits(&self, bytes: usize) -> bool {
        let Footprint { blocks, held, leased, .. } = &self.footprint;
        (self.bins.bytes(0) + blocks + held + leased.get()).saturating_add(bytes) <= self.limits.footprint
    }

    #[inline(never)]
    fn raise(&mut self, holding: Holding, bytes: usize) -> Result<(), OutOfMemory> {
        let more = bytes - self.footprint.holdings[holding as usize];
        let is_too_large = match holding {
            Holding::WideFrames => bytes > self.limits.wide_frames,
            // Tables never shrink, so they must leave a whole budget's room for when their entries are gone.
            _ => self.footprint.held + more > self.limits.holdings,
        };
        if is_too_large {
            return Err(OutOfMemory::Budget);
        }
        self.make_room(more)?;
        self.footprint.holdings[holding as usize] = bytes;
        self.footprint.held += more;
        Ok(())
    }
}

/// An exclusive borrow of a heap's [`Memory`], with the same methods. Unlike a `&mut Memory`, it cannot swap the memory with
/// another heap's, which would leave the blocks of both to dangle.
#[repr(transparent)]
pub struct MemoryMut<'a>(pub(in crate::heap) &'a mut Memory);

impl MemoryMut<'_> {
    /// A shorter borrow, to pass to a function.
    #[inline(always)]
    pub fn reborrow(&mut self) -> MemoryMut<'_> {
        MemoryMut(self.0)
    }

    #[inline(always)]
    pub fn set_budget(&mut self, bytes: usize) {
        self.0.limits.bytes = bytes;
    }

    #[inline(always)]
    pub fn charge(&mut self, account: Account, bytes: usize) -> Result<(), OutOfMemory> {
        self.0.charge(account, bytes)
    }

    #[inline(always)]
    pub fn record(&mut self, account: Account, bytes: usize) {
        self.0.record(account, bytes);
    }

    #[inline(always)]
    pub fn refund(&mut self, account: Account, bytes: usize) {
        self.0.refund(account, bytes);
    }

    #[inline(always)]
    pub fn allocate(&mut self, account: Account, bytes: usize) -> Result<NonNull<u8>, OutOfMemory> {
        self.0.allocate(account, bytes)
    }

    /// # Safety
    /// As for [`Memory::free`].
    #[inline(always)]
    pub unsafe fn free(&mut self, account: Account, block: NonNull<u8>, bytes: usize) {
        // SAFETY: the caller makes the same promise.
        unsafe { self.0.free(account, block, bytes) };
    }

    #[inline(always)]
    pub fn reserve(&mut self, layout: Layout) -> Result<NonNull<u8>, OutOfMemory> {
        self.0.reserve(layout)
    }

    /// # Safety
    /// As for [`Memory::unreserve`].
    #[inline(always)]
    pub unsafe fn unreserve(&mut self, block: NonNull<u8>, layout: Layout) {
        // SAFETY: the caller makes the same promise.
        unsafe { self.0.unreserve(block, layout) };
    }

    #[inline(always)]
    pub fn trim(&mut self) {
        self.0.trim();
    }

    #[inline(always)]
    pub fn hold(&mut self, holding: Holding, bytes: usize) -> Result<(), OutOfMemory> {
        self.0.hold(holding, bytes)
    }

    #[inline(always)]
    pub fn hold_if_spare(&mut self, holding: Holding, bytes: usize) -> bool {
        self.0.hold_if_spare(holding, bytes)
    }

    #[inline(always)]
    pub fn release_holding(&mut self, holding: Holding) {
        self.0.release_holding(holding);
    }
}

impl Deref for MemoryMut<'_> {
    type Target = Memory;

    #[inline(always)]
    fn deref(&self) -> &Memory {
        self.0
    }
}

impl Drop for Memory {
    fn drop(&mut self) {
        // SAFETY: the pages came from this backend, and a world drops its memory only with all that points into it.
        unsafe { self.bins.clear(&mut self.backend) };
    }
}

#[inline]
fn slot_aligned(bytes: usize) -> Result<Layout, OutOfMemory> {
    Layout::from_size_align(bytes, align_of::<u64>()).map_err(|_| OutOfMemory::Budget)
}
