//! Turns a branch on `a && b` or `a || b` into a branch on each. Both operands are still evaluated, but a comparison
//! among them can then be fused into its branch.

use bpvm_vm::bytecode::{BinaryOp, Cell, Label, Op, Operand, SiteId, Slot, Table, TypeId};
use foldhash::HashMap;

use super::change_times::ChangeTimes;
use super::effects::Effects;
use super::fold::truth_test;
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
    let (mut time, blocks) = (0, body.blocks.len());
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
        let (junctions, site) = (junctions.collect(), block.exit_site());
        split(&mut body.blocks, label, test, junctions, site);
    }
    body.blocks.len() > blocks
}

/// `junctions` are the registers that hold the `And` or `Or` of operands that are unchanged at the end of the block.
fn split(
    blocks: &mut Table<Label, BasicBlock>,
    label: Label,
    test: (Operand, Label, Label),
    mut junctions: HashMap<Slot, (BinaryOp, Operand, Operand)>,
    site: SiteId,
) {
    let mut work = vec![(label, test)];
    while let Some((label, (condition, then, otherwise))) = work.pop() {
        let Some((operator, a, b)) = register(condition).and_then(|slot| junctions.remove(&slot)) else {
            let branch = Op::Branch { test: BinaryOp::NotEqual, a: condition, b: Operand::ZERO, then, otherwise };
            *blocks[label].exit_mut() = (branch, site);
            continue;
        };
        let second = blocks.push(BasicBlock::jump(then, site));
        work.push((second, (b, then, otherwise)));
        work.push((label, if operator == BinaryOp::And { (a, second, otherwise) } else { (a, then, second) }));
    }
}

/// Tells the operands that are always 0 or 1, since `And` also serves the bits of whole numbers.
struct Bools<'a> {
    effects: &'a Effects<'a>,
    non_bools: Table<Slot, bool>,
}

impl<'a> Bools<'a> {
    fn of(body: &Body, effects: &'a Effects) -> Self {
        let assumed = Self { effects, non_bools: body.registers.table(false) };
        let (mut non_bools, mut edges) = (body.params.clone(), Vec::new());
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
