//! Bounds a world's *footprint*: the bytes that it really holds, where the budget counts those that graphs asked for.
//!
//! Pages with few live blocks, empty lanes, the world's tables, the stack and an op's scratch space all share one ceiling, so
//! their sum is bounded however a graph combines them. Passing it is a fault, as passing the budget is.

use std::cell::Cell;

/// Under a small budget, the footprint may still take this much more.
const LEAST_MARGIN: usize = 72 << 20;

/// How many bytes the queues really take for each that the budget counts, given their spare room and stale entries.
pub(super) const WAIT_FACTOR: usize = 4;
pub(super) const TIMER_FACTOR: usize = 5;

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
    /// The bytes of the blocks that are not in pages.
    pub blocks: usize,
    pub holdings: [usize; Holding::LaneWorkspace as usize + 1],
    /// The sum of the holdings.
    pub held: usize,
    /// The bytes of scratch space in use.
    pub leased: Cell<usize>,
}

/// About what the system's allocator takes for a block.
#[inline]
pub(super) fn with_header(bytes: usize) -> usize {
    (bytes + 8).next_multiple_of(16).max(32)
}
