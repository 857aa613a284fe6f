//! Threads a branch past a later one on the same register, where their arms join only to part again.

use bpvm_vm::bytecode::{Label, Op, Operand, Slot};

use super::fold::{TruthTest, truth_test};
use crate::ir::body::Body;

/// The most ops that an arm may have.
const MAX_ARM_OPS: usize = 4;

/// Returns whether it changed any jump.
pub fn thread_branches(body: &mut Body) -> bool {
    let mut known_predecessors = None;
    let mut threaded = false;
    // An arm may gain a predecessor from the threading of an earlier branch, so later ones go first.
    for label in body.blocks.ids().rev() {
        let Some(TruthTest { condition: Operand::Slot(condition), then, otherwise }) =
            truth_test(body.blocks[label].exit())
        else {
            continue;
        };
        // One arm is the join itself, and the other leads straight to it.
        for (arm, join, arm_truth) in [(then, otherwise, true), (otherwise, then, false)] {
            if label < arm
                && arm < join
                && let Some(second) = lone_test(body, join, condition)
                && body.blocks[arm].target() == Some(join)
                && keeps(body, arm, condition)
                && known_predecessors.get_or_insert_with(|| body.predecessors())[arm] == [label]
            {
                let outcome = |truth| if truth { second.then } else { second.otherwise };
                body.blocks[arm].redirect(|_| outcome(arm_truth));
                body.blocks[label].redirect(|target| if target == join { outcome(!arm_truth) } else { target });
                threaded = true;
            }
        }
    }
    threaded
}

/// The block's test, if it does nothing but branch forward on this register. A back edge stays, since its site names the loop.
fn lone_test(body: &Body, label: Label, condition: Slot) -> Option<TruthTest> {
    let [(exit @ Op::Branch { .. }, _)] = &body.blocks[label].ops[..] else { return None };
    truth_test(exit).filter(|test| test.condition == condition.into() && test.then.min(test.otherwise) > label)
}

/// Whether the block is short, and leaves the register as it is.
fn keeps(body: &Body, label: Label, register: Slot) -> bool {
    let ops = &body.blocks[label].ops;
    let mut keeps = ops.len() <= MAX_ARM_OPS;
    for (op, _) in ops.iter().take(MAX_ARM_OPS) {
        body.registers.changes(op, |slot| keeps &= slot != register);
    }
    keeps
}
