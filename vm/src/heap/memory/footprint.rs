//! Bounds a world's *footprint*: the bytes that it really holds, where the budget counts those that graphs asked for.
//!
//! Pages with few live blocks, empty lanes, the world's tables, the stack and an op's scratch space all share one ceiling, so
//! their sum is bounded however a graph combines them. Passing it is a fault, as passing the budget is.

use std::cell::Cell;

use super::{Account, Memory, OutOfMemory};

/// Under a small budget, the footprint may still take this much more.
const LEAST_MARGIN: usize = 72 << 20;
/// Scratch space up to this size is not worth checking.
const SMALL_SCRATCH: usize = 64 << 10;

/// The bytes that the queues take for each that the budget counts, with their spare room and their stale entries.
const WAIT_FACTOR: usize = 4;
const TIMER_FACTOR: usize = 5;

/// By how much the footprint may pass the budget.
pub(super) fn margin(budget: usize) -> usize {
    (budget / 2).saturating_mul(3).max(LEAST_MARGIN)
}

/// Storage outside the heap, which keeps the largest size that it has had.
#[derive(Clone, Copy)]
pub enum Holding {
    ObjectTables,
    TickLists,
    WaitQueue,
    TimerTables,
    WideFrames,
    LaneWorkspace,
}

#[derive(Default)]
pub(super) struct Footprint {
    /// Those that are not in pages.
    pub blocks: usize,
    holdings: [usize; Holding::LaneWorkspace as usize + 1],
    /// The sum of the holdings.
    held: usize,
    leased: Cell<usize>,
}

/// About what the system's allocator takes for a block.
#[inline]
pub(super) fn with_header(bytes: usize) -> usize {
    (bytes + 8).next_multiple_of(16).max(32)
}

impl Memory {
    /// Raises what is counted for a holding to so many bytes, unless it is that large already.
    #[inline]
    pub fn hold(&mut self, holding: Holding, bytes: usize) -> Result<(), OutOfMemory> {
        if bytes <= self.footprint.holdings[holding as usize] { Ok(()) } else { self.raise(holding, bytes) }
    }

    /// Likewise, for what only saves time: it is refused unless the whole budget could still be used.
    #[inline]
    pub fn hold_if_spare(&mut self, holding: Holding, bytes: usize) -> bool {
        let more = bytes.saturating_sub(self.footprint.holdings[holding as usize]);
        more == 0 || (self.fits(more.saturating_add(self.room())) && self.raise(holding, bytes).is_ok())
    }

    /// For a holding that has been freed.
    pub fn release_holding(&mut self, holding: Holding) {
        self.footprint.held -= std::mem::take(&mut self.footprint.holdings[holding as usize]);
    }

    /// Fails unless an op may take so many bytes outside the heap while it runs.
    #[inline]
    pub fn afford_scratch(&self, bytes: usize) -> Result<(), OutOfMemory> {
        if bytes <= SMALL_SCRATCH || self.fits(bytes) { Ok(()) } else { Err(OutOfMemory::Budget) }
    }

    /// For scratch space that grows, and is still in use while more is asked for.
    #[inline]
    pub fn lease(&self) -> Lease<'_> {
        Lease { memory: self, bytes: 0 }
    }

    /// For an account that is about to count so many bytes.
    #[inline]
    pub(super) fn hold_tables(&mut self, account: Account, bytes: usize) -> Result<(), OutOfMemory> {
        match account {
            Account::Waits => self.hold(Holding::WaitQueue, bytes.saturating_mul(WAIT_FACTOR)),
            Account::Timers => self.hold(Holding::TimerTables, bytes.saturating_mul(TIMER_FACTOR)),
            _ => Ok(()),
        }
    }

    /// Fails unless the footprint may grow by so many bytes, perhaps once empty pages have been given back.
    #[inline]
    pub(super) fn make_room(&mut self, bytes: usize) -> Result<(), OutOfMemory> {
        if !self.fits(bytes) {
            self.trim();
        }
        if self.fits(bytes) { Ok(()) } else { Err(OutOfMemory::Budget) }
    }

    #[inline]
    fn fits(&self, bytes: usize) -> bool {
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

/// Counts an op's scratch space toward the footprint until it is dropped.
pub struct Lease<'a> {
    memory: &'a Memory,
    bytes: usize,
}

impl Lease<'_> {
    /// Fails unless lists that have taken so many bytes may grow to twice that.
    #[inline]
    pub fn cover(&mut self, bytes: usize) -> Result<(), OutOfMemory> {
        let wanted = bytes * 2;
        if wanted > self.bytes.max(SMALL_SCRATCH) {
            let leased = &self.memory.footprint.leased;
            if !self.memory.fits(wanted - self.bytes) {
                return Err(OutOfMemory::Budget);
            }
            leased.set(leased.get() + wanted - self.bytes);
            self.bytes = wanted;
        }
        Ok(())
    }
}

impl Drop for Lease<'_> {
    #[inline]
    fn drop(&mut self) {
        let leased = &self.memory.footprint.leased;
        leased.set(leased.get() - self.bytes);
    }
}
