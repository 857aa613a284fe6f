//! Turns a branch on `a && b` or `a || b` into a branch on each. Both operands are still evaluated, but a comparison
//! among them can then be fused into its branch.

use bpvm_vm::bytecode::{BinaryOp, Cell, Label, Op, Operand, SiteId, Slot, Table, TypeId};
use foldhash::HashMap;

use super::change_times::ChangeTimes;
use super::effects::Effects;
use super::fold::{TruthTest, truth_test};
use super::use_counts::mark_reachable;
use crate::ir::body::{BasicBlock, Body};
use crate::ir::ops::register;

/// Returns whether it split any.
pub fn split_conditions(body: &mut Body, effects: &Effects) -> bool {
    if !body.ops().any(|op| matches!(op, Op::Binary { op: BinaryOp::And | BinaryOp::Or, .. })) {
        return false;
    }
    let bools = Bools::of(body, effects);
    let mut changed = ChangeTimes::new(&body.registers);
    let mut time = 0;
    let blocks_before = body.blocks.len();
    for label in body.blocks.ids() {
        let block = &body.blocks[label];
        let Some(test) = truth_test(block.exit()) else { continue };
        let start = time + 1;
        for (op, _) in &block.ops {
            time += 1;
            effects.changes(op, &body.registers, |change| changed.note(change, time));
        }
        let junctions = block.ops.iter().zip(start..).filter_map(|((op, _), time)| {
            let &Op::Binary { op: operator, dst: dst @ Cell::Slot(slot), a, b } = op else { return None };
            let splits = operator == BinaryOp::Or || operator == BinaryOp::And && bools.has(a) && bools.has(b);
            let is_current = changed.last(dst) == time && changed.sources_unchanged_since(op, time);
            (splits && is_current).then_some((slot, (operator, a, b)))
        });
        let junctions = junctions.collect();
        let site = block.exit_site();
        split(&mut body.blocks, label, test, junctions, site);
    }
    body.blocks.len() > blocks_before
}

/// Replaces the exit of a block with a tree of branches. `junctions` maps each register that holds an `And` or `Or` to
/// that op's operands, which must be unchanged at the end of the block.
fn split(
    blocks: &mut Table<Label, BasicBlock>,
    label: Label,
    test: TruthTest,
    mut junctions: HashMap<Slot, (BinaryOp, Operand, Operand)>,
    site: SiteId,
) {
    let mut work = vec![(label, test)];
    while let Some((label, TruthTest { condition, then, otherwise })) = work.pop() {
        let Some((operator, a, b)) = register(condition).and_then(|slot| junctions.remove(&slot)) else {
            let branch = Op::Branch { test: BinaryOp::NotEqual, a: condition, b: Operand::ZERO, then, otherwise };
            *blocks[label].exit_mut() = (branch, site);
            continue;
        };
        let second = blocks.push(BasicBlock::jump(then, site));
        work.push((second, TruthTest { condition: b, then, otherwise }));
        let first = match operator {
            BinaryOp::And => TruthTest { condition: a, then: second, otherwise },
            _ => TruthTest { condition: a, then, otherwise: second },
        };
        work.push((label, first));
    }
}

/// Knows which operands are always 0 or 1. `And` is also the bitwise operator of integers, and only a logical one can
/// be split.
struct Bools<'a> {
    effects: &'a Effects<'a>,
    non_bools: Table<Slot, bool>,
}

impl<'a> Bools<'a> {
    fn of(body: &Body, effects: &'a Effects) -> Self {
        // Assume that every register is a bool. Then mark those that some op disproves, and all that are computed from
        // them.
        let assumed = Self { effects, non_bools: body.registers.table(false) };
        let mut non_bools = body.params.clone();
        let mut edges = Vec::new();
        for op in body.ops() {
            let inputs = match *op {
                Op::Binary { op, .. } if op.is_test() => continue,
                Op::Equal { .. } => continue,
                Op::Load { ref place, .. } if place.ty == TypeId::BOOL => continue,
                Op::Move { src, .. } => Some([src; 2]),
                Op::Binary { op: BinaryOp::And | BinaryOp::Or | BinaryOp::Xor, a, b, .. } | Op::Select { a, b, .. } => {
                    Some([a, b])
                }
                _ => None,
            };
            body.registers.changes(op, |dst| match inputs.filter(|inputs| inputs.iter().all(|&a| assumed.has(a))) {
                Some(inputs) => edges.extend(inputs.into_iter().filter_map(register).map(|input| (input, dst))),
                None => non_bools.push(dst),
            });
        }
        Self { effects, non_bools: mark_reachable(body, non_bools, edges) }
    }

    fn has(&self, operand: Operand) -> bool {
        match operand {
            Operand::Slot(slot) => !self.non_bools[slot],
            Operand::Var(var) => self.effects.is_bool(var),
            Operand::Constant(bits) => bits <= 1,
            Operand::Text(_) => false,
        }
    }
}
