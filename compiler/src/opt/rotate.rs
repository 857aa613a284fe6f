//! Loop rotation: copies the test at the top of a loop to its bottom, so that an iteration takes one jump instead of
//! two.
//!
//! The original then runs only on the way in. So the copy can keep the original's invariant results, even those of ops that
//! may warn and cannot be hoisted. Such an op is copied only for its warning, and goes if it proves to have none.

use bpvm_vm::bytecode::{Cell, Label, Op, PartMut};

use super::effects::Effects;
use super::invariants::Invariants;
use super::loops::{Loop, loops};
use crate::ir::body::{BasicBlock, Body};
use crate::ir::budget::Budget;
use crate::ir::registers::Registers;
use crate::ir::tables::{Lists, filled};

/// The most ops that a copied test may have.
const MAX_HEADER_OPS: usize = 12;

/// Returns whether it rotated any loop.
pub fn rotate(body: &mut Body, effects: &Effects) -> bool {
    let loops = loops(body);
    if loops.is_empty() {
        return false;
    }
    let predecessors = body.predecessors();
    let labels = body.blocks.ids();
    let mut invariants = Invariants::new(body, effects);
    let mut budget = Budget::for_size(body.size());
    let mut copies = filled(body.blocks.len(), None);
    for found in loops {
        if !is_tested_at_top(body, found, &predecessors) {
            continue;
        }
        let mut copy = body.blocks[found.header].clone();
        if copy.ops.len() > 1 && budget.search(|allowance| found.entrances(body, &predecessors, allowance)).is_some() {
            invariants.enter(body, found);
            keep_invariants(&mut copy, &mut invariants, &mut body.registers);
        }
        copies[found.header] = Some(body.blocks.push(copy));
    }
    for label in labels {
        body.blocks[label].redirect(|target| match copies[target] {
            Some(copy) if target <= label => copy,
            _ => target,
        });
    }
    body.blocks.len() > copies.len()
}

/// Sends the results of the copy's invariant ops to new registers, which nothing reads.
fn keep_invariants(copy: &mut BasicBlock, invariants: &mut Invariants, registers: &mut Registers) {
    for (op, _) in &mut copy.ops {
        if invariants.claim(op) {
            op.parts_mut(&mut |part| {
                if let PartMut::Out(slot) | PartMut::Cell(Cell::Slot(slot)) = part {
                    *slot = registers.add_like(*slot);
                }
            });
        }
    }
}

fn is_tested_at_top(body: &Body, found: Loop, predecessors: &Lists<Label, Label>) -> bool {
    let may_leave = |label: Label| match *body.blocks[label].exit() {
        Op::Branch { then, otherwise, .. } => !found.contains(then) || !found.contains(otherwise),
        _ => false,
    };
    let ends_in_test = |latch: Label| match predecessors[latch] {
        [only] if body.blocks[latch].ops.len() == 1 => may_leave(only),
        _ => may_leave(latch),
    };
    body.blocks[found.header].ops.len() <= MAX_HEADER_OPS && may_leave(found.header) && !ends_in_test(found.last)
}
