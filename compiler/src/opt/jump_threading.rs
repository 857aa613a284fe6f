//! Jump threading: a block that sets a flag jumps straight to where a later branch on that flag would go, with a copy
//! of the few ops on the way. This removes the test of `broken` from a loop with a break.

use bpvm_vm::bytecode::{Cell, Label, Op, Operand, PartMut, SiteId, Slot, Table};
use foldhash::HashMap;

use super::fold::fold;
use super::loops::loops;
use crate::ir::body::Body;
use crate::ir::registers::Registers;
use crate::ir::tables::filled;

/// The most ops that are copied for one jump.
const MAX_COPIED_OPS: usize = 10;

/// Returns whether it changed any jump.
pub fn thread_jumps(body: &mut Body) -> bool {
    let mut is_header = filled(body.blocks.len(), false);
    for found in loops(body) {
        is_header[found.header] = true;
    }
    let mut threaded = false;
    for label in body.blocks.ids() {
        if let Some(ops) = follow(body, label, &is_header) {
            body.blocks[label].continue_with(ops);
            threaded = true;
        }
    }
    threaded
}

/// Follows a block's jump to a branch that the block's constants decide. Returns the ops on the way, ending in a jump
/// to the branch's outcome.
fn follow(body: &Body, mut label: Label, is_header: &Table<Label, bool>) -> Option<Vec<(Op, SiteId)>> {
    let mut next = body.blocks[label].target()?;
    let mut constants = Constants { registers: &body.registers, known: HashMap::default() };
    for (op, _) in body.blocks[label].ops.iter().rev().take(MAX_COPIED_OPS).rev() {
        constants.learn(op);
    }
    let mut copied = Vec::new();
    let mut length = 0;
    // Threading into a loop would peel its first iteration, or give it a second way in.
    while !(constants.known.is_empty() || is_header[next] && next > label) {
        let block = &body.blocks[next];
        length += block.ops.len();
        if let Op::Switch { cases, .. } = block.exit() {
            length += cases.len() / 8;
        }
        if length > MAX_COPIED_OPS {
            return None;
        }
        copied.extend(block.ops.iter().map(|(op, site)| (constants.run(op.clone()), *site)));
        let Some(&(Op::Jump { target }, _)) = copied.last() else { return None };
        if block.target().is_none() {
            return Some(copied);
        }
        copied.pop();
        label = next;
        next = target;
    }
    None
}

/// The registers that are known to hold constants, along one path.
struct Constants<'a> {
    registers: &'a Registers,
    known: HashMap<Slot, u64>,
}

impl Constants<'_> {
    /// Returns the op, simplified by what is known.
    fn run(&mut self, mut op: Op) -> Op {
        op.parts_mut(&mut |part| {
            if let PartMut::In(operand) = part
                && let Operand::Slot(slot) = operand
                && let Some(&bits) = self.known.get(slot)
            {
                *operand = Operand::Constant(bits);
            }
        });
        fold(&mut op);
        self.learn(&op);
        op
    }

    fn learn(&mut self, op: &Op) {
        self.registers.changes(op, |slot| _ = self.known.remove(&slot));
        if let Op::Move { dst: Cell::Slot(dst), src: Operand::Constant(bits) } = *op {
            self.known.insert(dst, bits);
        }
    }
}
