//! Linear-scan allocation of registers to the slots of the frame. Only registers of one kind share a slot, so a slot's
//! kind never changes.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use bpvm_vm::bytecode::{Kind, Slot, Table};
use foldhash::HashMap;

use crate::ir::body::Body;
use crate::ir::live_ranges::{LiveRange, ProgramPoint, live_intervals};
use crate::ir::registers::Registers;

/// Afterwards the body's registers are its slots.
pub fn assign(body: &mut Body) {
    let intervals = live_intervals(body);
    let kinds = &body.registers.kinds;
    let mut slots: Table<Slot, Kind> = Table::default();
    let mut names = body.registers.table(None);
    let contiguous = body.registers.contiguous();
    // Parameters take the first slots, where a call puts its arguments. Registers that must be consecutive come next.
    for register in body.params.iter().copied().chain(kinds.ids().filter(|&register| contiguous[register])) {
        names[register] = Some(slots.push(kinds[register]));
    }

    // Parameters sort before the other registers that are live from the start.
    let spans = kinds.ids().filter(|&register| !contiguous[register]).filter_map(|register| {
        let LiveRange { start, end } = intervals[register]?;
        Some((start, names[register].is_none(), end, register))
    });
    let mut spans: Vec<_> = spans.collect();
    spans.sort_unstable();

    // For each kind, a min-heap of its slots, ordered by the last point at which each is in use.
    let mut pools: HashMap<Kind, BinaryHeap<Reverse<(ProgramPoint, Slot)>>> = HashMap::default();
    for (start, _, end, register) in spans {
        let pool = pools.entry(kinds[register]).or_default();
        let slot = *names[register].get_or_insert_with(|| match pool.peek() {
            Some(&Reverse((busy_until, slot))) if busy_until < start => {
                pool.pop();
                slot
            }
            _ => slots.push(kinds[register]),
        });
        pool.push(Reverse((end, slot)));
    }
    // No op names a register that has no interval.
    body.rename(&names.ids().map(|register| names[register].unwrap_or(register)).collect());
    body.registers = Registers::new(slots);
}
