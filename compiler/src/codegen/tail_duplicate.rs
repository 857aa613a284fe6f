//! Tail duplication: replaces a jump to a short block with a copy of that block. It runs last, after slots are
//! assigned.

use bpvm_vm::bytecode::{Label, Op};

use crate::ir::block_order::order_blocks;
use crate::ir::body::Body;

/// The most ops that a copied block may have.
const MAX_COPIED_OPS: usize = 3;

/// With `keep_joins`, only bare returns are copied, since lanes that diverged at a branch need a block at which to
/// reconverge.
pub fn duplicate_tails(body: &mut Body, keep_joins: bool) {
    for label in body.blocks.ids() {
        if let Some(target) = body.blocks[label].target().filter(|target| target.0 > label.0 + 1) {
            let block = &body.blocks[target];
            let is_worth_it = match block.exit() {
                Op::Return { .. } => !keep_joins || block.ops.len() == 1,
                Op::Jump { target: next } => !keep_joins && *next <= label,
                Op::Branch { .. } => !keep_joins,
                _ => false,
            };
            if is_worth_it && block.ops.len() <= MAX_COPIED_OPS {
                let ops = block.ops.clone();
                body.blocks[label].continue_with(ops);
            }
        }
        if !keep_joins {
            branch_back_directly(body, label);
        }
    }
    order_blocks(body);
}

/// If a branch leads to a block that only jumps back, makes the branch the back edge. It takes that jump's site, which
/// names the loop in a fault.
fn branch_back_directly(body: &mut Body, label: Label) {
    let Op::Branch { then, otherwise, .. } = *body.blocks[label].exit() else { return };
    let latch = [then, otherwise].into_iter().find_map(|latch| match body.blocks[latch].ops[..] {
        [(Op::Jump { target }, site)] if target <= label => Some((latch, target, site)),
        _ => None,
    });
    if let Some((latch, header, site)) = latch
        && then.min(otherwise) > label
    {
        body.blocks[label].redirect(|target| if target == latch { header } else { target });
        body.blocks[label].exit_mut().1 = site;
    }
}
