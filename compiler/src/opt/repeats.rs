//! Branches around an op that repeats an earlier one, and stays only because it may have to warn again. A test of whether
//! the first found its place or its object costs less than a second search or call.

use bpvm_vm::bytecode::{BinaryOp, Cell, ClassId, Kind, Op, Operand};

use super::cells::result_cells;
use super::effects::may_be_missing;
use super::use_counts::counts;
use super::values::{Verdict, Verdicts};
use crate::ir::body::{BasicBlock, Body};
use crate::ir::ops::copy;
use crate::ir::simplify_cfg::simplify_cfg;

/// Makes each load say whether it found its place. A repeated one also gets a register of its own, so that an earlier result
/// can stand in for it. What goes unused is taken back by dead code elimination and by coalescing.
pub fn prepare_loads(body: &mut Body, verdicts: &Verdicts) {
    for block in body.blocks.items_mut() {
        block.expand(|op| {
            let is_repeat = verdicts.of(op).is_repeat();
            let Op::Load { dst, place, found } = op else { return None };
            if found.is_none() && may_be_missing(place) {
                *found = Some(body.registers.add(Kind::Plain));
            }
            let [result] = dst[..] else { return None };
            if !is_repeat || body.registers.is_owned(result) {
                return None;
            }
            dst[0] = body.registers.add(Kind::Plain);
            let rename = copy(result, dst[0]);
            Some(vec![op.clone(), rename])
        });
    }
}

/// The verdicts must be fresh, since they name the registers that hold the earlier answers. Returns whether it skipped any.
pub fn skip_repeats(body: &mut Body, verdicts: &Verdicts) -> bool {
    if !verdicts.has_repeats() {
        return false;
    }
    let counts = counts(body);
    let is_unused = |op: &Op| {
        let mut is_unused = true;
        result_cells(op, |cell| is_unused &= matches!(cell, Cell::Slot(slot) if counts[slot].reads == 0));
        is_unused
    };
    let blocks_before = body.blocks.len();
    for label in body.blocks.ids() {
        for index in (0..body.blocks[label].ops.len()).rev() {
            let (ref op, site) = body.blocks[label].ops[index];
            let (cast, condition) = match verdicts.of(op) {
                Verdict::SilentIf(found) if is_unused(op) => (None, found),
                Verdict::SilentIfAlive(object) if is_unused(op) => {
                    let dst = body.registers.add(Kind::Plain);
                    (Some(Op::Cast { dst, object, class: ClassId::OBJECT }), dst.into())
                }
                _ => continue,
            };
            let rest = body.blocks[label].ops.split_off(index + 1);
            let rest = body.blocks.push(BasicBlock { ops: rest });
            let mut repeat = BasicBlock::jump(rest, site);
            repeat.ops.splice(0..0, body.blocks[label].ops.pop());
            let repeat = body.blocks.push(repeat);
            let branch =
                Op::Branch { test: BinaryOp::Equal, a: condition, b: Operand::ZERO, then: repeat, otherwise: rest };
            body.blocks[label].ops.extend(cast.into_iter().chain([branch]).map(|op| (op, site)));
        }
    }
    let has_skipped = body.blocks.len() > blocks_before;
    if has_skipped {
        simplify_cfg(body);
    }
    has_skipped
}
