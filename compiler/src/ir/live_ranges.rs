//! Lays a body's ops on one line, and finds the stretches of it over which each register is in use.

use bpvm_vm::bytecode::Slot;

use super::body::{Body, ENTRY};
use super::liveness::Liveness;
use super::registers::Use;
use super::tables::Lists;

/// A point on the line. Each op has two: it reads at the first and writes at the second.
pub type ProgramPoint = usize;

/// Where the parameters are written, before any op.
pub const START: ProgramPoint = 0;

/// Where the op with this index in [`Body::ops`] reads.
pub fn read_point(index: usize) -> ProgramPoint {
    2 * index + 2
}

/// From a write or the start of a block, to a read or the end of that block. Both ends are included.
#[derive(Clone, Copy, Debug)]
pub struct LiveRange {
    pub start: ProgramPoint,
    pub end: ProgramPoint,
}

/// Each register's ranges, from the last to the first.
pub fn live_ranges(body: &Body) -> Lists<Slot, LiveRange> {
    let liveness = Liveness::of(body);
    let mut ranges = Vec::with_capacity(body.size() * 2);
    // The end of the range that each register is in, as the walk goes backward.
    let mut ends = body.registers.table(None);
    let mut index = body.size();
    for (label, block) in body.blocks.iter().rev() {
        liveness.live_out[label].iter().for_each(|&slot| ends[slot] = Some(read_point(index) - 1));
        for (op, _) in block.ops.iter().rev() {
            index -= 1;
            let (read, write) = (read_point(index), read_point(index) + 1);
            body.registers.uses(op, |slot, usage| match usage {
                Use::Write => ranges.push((slot, LiveRange { start: write, end: ends[slot].take().unwrap_or(write) })),
                Use::Update => _ = ends[slot].get_or_insert(write),
                Use::Read => {}
            });
            body.registers.reads(op, |slot| _ = ends[slot].get_or_insert(read));
        }
        let start = if label == ENTRY { START } else { read_point(index) };
        let params = if label == ENTRY { &body.params[..] } else { &[] };
        params.iter().for_each(|&param| _ = ends[param].get_or_insert(START));
        let open = liveness.live_in[label].iter().chain(params);
        ranges.extend(open.filter_map(|&slot| Some((slot, LiveRange { start, end: ends[slot].take()? }))));
    }
    ranges.retain(|&(slot, _)| !liveness.everywhere[slot]);
    let everywhere = ends.ids().filter(|&slot| liveness.everywhere[slot]);
    ranges.extend(everywhere.map(|slot| (slot, LiveRange { start: START, end: ProgramPoint::MAX })));
    Lists::new(body.registers.len(), ranges)
}
