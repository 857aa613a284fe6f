//! Dead code elimination: removes the ops that only give results which are never read.

use bpvm_vm::bytecode::{Cell, Op, Slot, Table};

use super::effects::{Change, Effects};
use super::narrow::narrow_load;
use super::use_counts::mark_reachable;
use super::values::{Verdict, Verdicts};
use crate::ir::body::Body;
use crate::ir::liveness::Liveness;
use crate::ir::registers::Registers;

/// Returns whether a block was left with nothing but its exit.
pub fn remove_dead_ops(body: &mut Body, effects: &Effects, verdicts: &Verdicts) -> bool {
    let judge = Judge { registers: &body.registers, effects, verdicts };
    let needed = needed(body, &judge);
    let liveness = Liveness::of(body);
    let mut cursor = liveness.cursor();
    let mut emptied = false;
    let mut kept = Vec::new();
    for label in body.blocks.ids() {
        let ops = &mut body.blocks[label].ops;
        cursor.go_to_end(label);
        for (op, _) in ops.iter_mut().rev() {
            let is_wanted = |slot| needed[slot] && cursor.is_live(slot);
            let is_kept = judge.matters(op, is_wanted);
            if is_kept {
                if let Op::Load { .. } = op {
                    narrow_load(op, judge.is_silent(op), effects.types, is_wanted);
                }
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

struct Judge<'a> {
    registers: &'a Registers,
    effects: &'a Effects<'a>,
    verdicts: &'a Verdicts,
}

impl Judge<'_> {
    fn is_silent(&self, op: &Op) -> bool {
        self.effects.is_pure(op) || self.verdicts.of(op) == Verdict::Silent
    }

    /// Whether the op must stay: it may warn, or it changes anything but registers for which `is_wanted` is false.
    fn matters(&self, op: &Op, mut is_wanted: impl FnMut(Slot) -> bool) -> bool {
        let mut matters = !self.is_silent(op);
        if !matters {
            self.effects.changes(op, self.registers, |change| {
                matters |= !matches!(change, Change::Cell(Cell::Slot(slot)) if !is_wanted(slot));
            });
        }
        matters
    }
}

/// Marks the registers on which some visible effect depends. Unlike liveness, this leaves out a counter that only feeds
/// itself.
fn needed(body: &Body, judge: &Judge) -> Table<Slot, bool> {
    let mut seeds = Vec::with_capacity(body.size());
    let mut edges = Vec::with_capacity(body.size());
    let mut results = Vec::new();
    for op in body.ops() {
        results.clear();
        let matters = judge.matters(op, |slot| {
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
