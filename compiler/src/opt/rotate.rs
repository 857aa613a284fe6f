//! Loop rotation: copies the test at the top of a loop to its bottom, so that an iteration takes one jump instead of
//! two.

use bpvm_vm::bytecode::{Label, Op};

use super::loops::{Loop, loops};
use crate::ir::body::Body;
use crate::ir::tables::{Lists, filled};

/// The most ops that a copied test may have.
const MAX_HEADER_OPS: usize = 12;

/// Returns whether it rotated any loop.
pub fn rotate(body: &mut Body) -> bool {
    let predecessors = body.predecessors();
    let labels = body.blocks.ids();
    let mut copies = filled(body.blocks.len(), None);
    for found in loops(body) {
        if is_tested_at_top(body, found, &predecessors) {
            copies[found.header] = Some(body.blocks.push(body.blocks[found.header].clone()));
        }
    }
    for label in labels {
        body.blocks[label].redirect(|target| match copies[target] {
            Some(copy) if target <= label => copy,
            _ => target,
        });
    }
    body.blocks.len() > copies.len()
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
