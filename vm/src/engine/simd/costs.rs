//! Estimates what a batch cost in lanes, and what a loop around its native `Tick` would have cost.
//!
//! It counts work and reads no clock, so that a run goes the same way every time. Costs are in tenths of a nanosecond,
//! fitted to ticks that are straight, branch many ways, loop unevenly or read arrays, on a processor with AVX-512.
#![forbid(unsafe_code)]

use super::kernel::{BasicBlock, KernelOp, Terminator};
use super::loops::MAX_SCALAR_LANES;
use super::mask::Mask;

/// Starting a basic block, or one of its ops.
const DISPATCH: u64 = 90;
/// A vector loop over all the lanes of a block.
const FULL_LOOP: u64 = 180;
/// A vector loop that must preserve some lanes.
const MASKED_LOOP: u64 = 300;
/// One lane of an op that has no vector loop.
const SCALAR_LANE: u64 = 22;
/// Calling a native `Tick`.
const NATIVE_CALL: u64 = 40;
/// One op of native code.
const NATIVE_OP: u64 = 4;

#[derive(Default)]
pub struct Costs {
    lanes: u64,
    native: u64,
}

impl Costs {
    pub fn clear(&mut self) {
        *self = Self::default();
    }

    #[inline]
    pub fn add_actors(&mut self, lanes: Mask) {
        self.native += NATIVE_CALL * u64::from(lanes.count_ones());
    }

    #[inline]
    pub fn add_basic_block(&mut self, basic_block: &BasicBlock, mask: Mask) {
        let tests = if let Terminator::Branch { cases, .. } = &basic_block.terminator { cases.len() } else { 0 };
        let lanes = u64::from(mask.count_ones());
        let ops = (basic_block.ops.len() + tests) as u64;
        let scalar_ops = scalar_ops(basic_block);
        let per_loop = match mask.count_ones() {
            ..=MAX_SCALAR_LANES => lanes * SCALAR_LANE / 2,
            Mask::BITS => FULL_LOOP,
            _ => MASKED_LOOP,
        };
        self.lanes += (ops + 1) * DISPATCH + (ops - scalar_ops) * per_loop + scalar_ops * lanes * SCALAR_LANE;
        self.native += (ops + scalar_ops * 2) * lanes * NATIVE_OP;
    }

    /// Divides the cost of the lanes among threads. Native code would run on only one.
    #[cfg(feature = "threads")]
    pub fn share_among(&mut self, threads: usize) {
        self.lanes /= threads as u64;
    }

    pub fn favour_native_code(&self) -> bool {
        self.native < self.lanes
    }
}

/// How many of a basic block's ops run one lane at a time.
#[inline]
fn scalar_ops(basic_block: &BasicBlock) -> u64 {
    let is_scalar = |op: &KernelOp| match op {
        KernelOp::Map(map) => map.operator.is_some_and(|operator| operator.is_slow()),
        op => !matches!(op, KernelOp::Guard { .. }),
    };
    basic_block.ops.iter().filter(|(op, _)| is_scalar(op)).count() as u64
}
