//! If-conversion: turns a branch whose two arms only move into the same cell into an [`Op::Select`].

use bpvm_vm::bytecode::{Cell, Kind, Label, Op, Operand};

use super::fold::truth_test;
use crate::ir::body::{BasicBlock, Body};

/// Returns whether it replaced any branch.
pub fn select_moves(body: &mut Body) -> bool {
    let mut replaced = false;
    for label in body.blocks.ids() {
        let exit = body.blocks[label].exit();
        let site = body.blocks[label].exit_site();
        let Op::Branch { test, a, b, then, otherwise } = *exit else { continue };
        let (condition, then, otherwise) = match truth_test(exit) {
            Some(truth) => (Some(truth.condition), truth.then, truth.otherwise),
            None => (None, then, otherwise),
        };
        let (Some(first), Some(second)) = (Arm::of(&body.blocks[then]), Arm::of(&body.blocks[otherwise])) else {
            continue;
        };
        // A back edge is left alone, since its site names the loop.
        if (first.dst, first.join) != (second.dst, second.join) || first.join <= label {
            continue;
        }
        let mut ops = Vec::new();
        let condition = condition.unwrap_or_else(|| {
            let dst = body.registers.add(Kind::Plain);
            ops.push(Op::Binary { op: test, dst: dst.into(), a, b });
            dst.into()
        });
        ops.push(Op::Select { dst: first.dst, condition, a: first.src, b: second.src });
        ops.push(Op::Jump { target: first.join });
        body.blocks[label].continue_with(ops.into_iter().map(|op| (op, site)));
        replaced = true;
    }
    replaced
}

/// A block of one move.
struct Arm {
    dst: Cell,
    src: Operand,
    join: Label,
}

impl Arm {
    fn of(block: &BasicBlock) -> Option<Self> {
        let [(Op::Move { dst, src }, _), (Op::Jump { target }, _)] = block.ops[..] else { return None };
        Some(Self { dst, src, join: target })
    }
}
