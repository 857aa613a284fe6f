//! Weighs what a batch did in lanes against what a loop around its native `Tick` would have done.
//!
//! It counts work and reads no clock, so that a run goes the same way every time. Costs are in tenths of a nanosecond, fitted
//! to ticks that are straight, branch many ways, loop unevenly or read arrays, on a processor with AVX-512.

use super::Mask;
use super::kernel::{Action, End, Stretch};
use super::loops::FEW;

/// Starting on a stretch, or on one of its actions.
const DISPATCH: u64 = 90;
/// An action's loop over a whole block, and one that must keep some of its lanes as they are.
const SWEEP: u64 = 180;
const BLEND: u64 = 300;
/// An action in one lane, where it takes no vector.
const SINGLE: u64 = 22;
/// A native call of a `Tick`, and one of its ops.
const ENTRY: u64 = 40;
const OP: u64 = 4;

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
        self.native += ENTRY * u64::from(lanes.count_ones());
    }

    #[inline]
    pub fn add(&mut self, stretch: &Stretch, mask: Mask) {
        let tests = if let End::Split { tests, .. } = &stretch.end { tests.len() } else { 0 };
        let (lanes, actions, single) =
            (u64::from(mask.count_ones()), (stretch.actions.len() + tests) as u64, singles(stretch));
        let each_sweep = match mask.count_ones() {
            ..=FEW => lanes * SINGLE / 2,
            Mask::BITS => SWEEP,
            _ => BLEND,
        };
        self.lanes += (actions + 1) * DISPATCH + (actions - single) * each_sweep + single * lanes * SINGLE;
        self.native += (actions + single * 2) * lanes * OP;
    }

    /// Only the lanes can use more threads than one.
    #[cfg(feature = "threads")]
    pub fn share_among(&mut self, threads: usize) {
        self.lanes /= threads as u64;
    }

    pub fn favour_native_code(&self) -> bool {
        self.native < self.lanes
    }
}

/// How many of its actions go lane by lane.
#[inline]
fn singles(stretch: &Stretch) -> u64 {
    let is_single = |action: &Action| match action {
        Action::Map(map) => map.operator.is_some_and(|operator| operator.is_slow()),
        action => !matches!(action, Action::Guard { .. }),
    };
    stretch.actions.iter().filter(|(action, _)| is_single(action)).count() as u64
}
