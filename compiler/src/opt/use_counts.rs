//! Facts about registers that hold across a whole body, on every path.

use bpvm_vm::bytecode::{Slot, Table};

use crate::ir::body::Body;
use crate::ir::registers::Use;
use crate::ir::tables::Lists;

/// How often a register is read and written. Every path to a read passes a write, so a sole write comes before all of
/// the reads.
#[derive(Clone, Copy, Default)]
pub struct UseCount {
    pub reads: u32,
    pub writes: u32,
}

pub fn counts(body: &Body) -> Table<Slot, UseCount> {
    let mut counts = body.registers.table(UseCount::default());
    for &param in &body.params {
        counts[param].writes += 1;
    }
    for op in body.ops() {
        body.registers.uses(op, |slot, usage| {
            counts[slot].reads += u32::from(usage != Use::Write);
            counts[slot].writes += u32::from(usage != Use::Read);
        });
    }
    counts
}

/// Marks the `seeds`, and every register that `edges` lead to from a marked one.
pub fn mark_reachable(body: &Body, mut seeds: Vec<Slot>, edges: Vec<(Slot, Slot)>) -> Table<Slot, bool> {
    let edges = Lists::new(body.registers.len(), edges);
    let mut marked = body.registers.table(false);
    while let Some(slot) = seeds.pop() {
        if !std::mem::replace(&mut marked[slot], true) {
            seeds.extend(&edges[slot]);
        }
    }
    marked
}
