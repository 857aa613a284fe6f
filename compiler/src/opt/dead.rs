//! Dead code elimination: removes the pure ops whose results are never read.

use bpvm_vm::bytecode::{Cell, Op, Slot, Table};

use super::effects::{Change, Effects};
use super::use_counts::mark_reachable;
use crate::ir::body::Body;
use crate::ir::liveness::Liveness;
use crate::ir::registers::Registers;

/// Returns whether a block was left with nothing but its exit.
pub fn remove_dead_ops(body: &mut Body, effects: &Effects) -> bool {
    let needed = needed(body, effects);
    let liveness = Liveness::of(body);
    let mut cursor = liveness.cursor();
    let mut emptied = false;
    let mut kept = Vec::new();
    for label in body.blocks.ids() {
        let ops = &mut body.blocks[label].ops;
        cursor.go_to_end(label);
        for (op, _) in ops.iter().rev() {
            let is_kept = matters(op, &body.registers, effects, |slot| needed[slot] && cursor.is_live(slot));
            if is_kept {
                cursor.step_back(op, &body.registers);
            }
            kept.push(is_kept);
        }
        let before = ops.len();
        ops.retain(|_| kept.pop() == Some(true));
        emptied |= ops.len() == 1 && before > 1;
    }
    emptied
}

/// Whether the op must stay: it is impure, writes a variable, or writes a register for which `is_wanted` is true.
fn matters(op: &Op, registers: &Registers, effects: &Effects, mut is_wanted: impl FnMut(Slot) -> bool) -> bool {
    let mut matters = !effects.is_pure(op);
    if !matters {
        effects.changes(op, registers, |change| {
            matters |= !matches!(change, Change::Cell(Cell::Slot(slot)) if !is_wanted(slot));
        });
    }
    matters
}

/// Marks the registers on which some visible effect depends. Unlike liveness, this leaves out a counter that only feeds
/// itself.
fn needed(body: &Body, effects: &Effects) -> Table<Slot, bool> {
    let mut seeds = Vec::with_capacity(body.size());
    let mut edges = Vec::with_capacity(body.size());
    let mut results = Vec::new();
    for op in body.ops() {
        results.clear();
        let matters = matters(op, &body.registers, effects, |slot| {
            results.push(slot);
            false
        });
        match results[..] {
            [result] if !matters => body.registers.reads(op, |slot| edges.push((result, slot))),
            _ => body.registers.reads(op, |slot| seeds.push(slot)),
        }
    }
    mark_reachable(body, seeds, edges)
}
