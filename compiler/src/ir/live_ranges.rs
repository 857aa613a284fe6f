//! Numbers a body's ops in order, and finds the live ranges of each register in that numbering.

use bpvm_vm::bytecode::{Slot, Table};

use super::body::{Body, ENTRY};
use super::liveness::Liveness;
use super::registers::Use;
use super::tables::Lists;

/// A position in the numbering. Each op has two: it reads at the first and writes at the second.
pub type ProgramPoint = u32;

/// Where the parameters are written, before any op.
pub const START: ProgramPoint = 0;

/// Where the op with this index in [`Body::ops`] reads.
pub fn read_point(index: usize) -> ProgramPoint {
    2 * index as ProgramPoint + 2
}

/// A range of points at which a register is live. Both ends are included.
#[derive(Clone, Copy, Debug)]
pub struct LiveRange {
    pub start: ProgramPoint,
    pub end: ProgramPoint,
}

impl LiveRange {
    const EVERYWHERE: Self = Self { start: START, end: ProgramPoint::MAX };
}

/// Each register's ranges, from the last to the first. A range is within one block: from a write or the block's start,
/// to a read or the block's end.
pub fn live_ranges(body: &Body) -> Lists<Slot, LiveRange> {
    let liveness = Liveness::of(body);
    let mut ranges = Vec::with_capacity(body.size() * 2);
    // The end of the range that each register is in, as the walk goes backward.
    let mut ends = body.registers.table(None);
    let mut index = body.size();
    for (label, block) in body.blocks.iter().rev() {
        for &slot in &liveness.live_out[label] {
            ends[slot] = Some(read_point(index) - 1);
        }
        for (op, _) in block.ops.iter().rev() {
            index -= 1;
            let read = read_point(index);
            let write = read_point(index) + 1;
            body.registers.uses(op, |slot, usage| match usage {
                Use::Write => ranges.push((slot, LiveRange { start: write, end: ends[slot].take().unwrap_or(write) })),
                Use::Update => _ = ends[slot].get_or_insert(write),
                Use::Read => {}
            });
            body.registers.reads(op, |slot| _ = ends[slot].get_or_insert(read));
        }
        let start = if label == ENTRY { START } else { read_point(index) };
        let params = if label == ENTRY { &body.params[..] } else { &[] };
        for &param in params {
            ends[param].get_or_insert(START);
        }
        let open = liveness.live_in[label].iter().chain(params);
        ranges.extend(open.filter_map(|&slot| Some((slot, LiveRange { start, end: ends[slot].take()? }))));
    }
    ranges.retain(|&(slot, _)| !liveness.everywhere[slot]);
    let everywhere = ends.ids().filter(|&slot| liveness.everywhere[slot]);
    ranges.extend(everywhere.map(|slot| (slot, LiveRange::EVERYWHERE)));
    Lists::new(body.registers.len(), ranges)
}

/// For each register that the body names, the shortest range that covers all of its [`live_ranges`].
pub fn live_intervals(body: &Body) -> Table<Slot, Option<LiveRange>> {
    let liveness = Liveness::of(body);
    let everywhere = liveness.everywhere.items().iter();
    let mut intervals: Table<Slot, _> = everywhere.map(|&is_live| is_live.then_some(LiveRange::EVERYWHERE)).collect();
    let mut cover = |slot: Slot, point: ProgramPoint| {
        let interval = intervals[slot].get_or_insert(LiveRange { start: point, end: point });
        interval.start = interval.start.min(point);
        interval.end = interval.end.max(point);
    };
    for &slot in body.params.iter().chain(&liveness.live_in[ENTRY]) {
        cover(slot, START);
    }
    let mut index = 0;
    for (label, block) in body.blocks.iter() {
        for &slot in &liveness.live_in[label] {
            cover(slot, read_point(index));
        }
        for (op, _) in &block.ops {
            body.registers.uses(op, |slot, usage| cover(slot, read_point(index) + u32::from(usage != Use::Read)));
            index += 1;
        }
        for &slot in &liveness.live_out[label] {
            cover(slot, read_point(index) - 1);
        }
    }
    intervals
}
