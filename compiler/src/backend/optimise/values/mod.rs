//! Numbers the values that cells hold, down the dominator tree.
//!
//! One walk propagates constants and copies, forwards loads and stores of variables, reuses results that are still at
//! hand, and fuses comparisons into branches. It leaves the ops that this makes needless to [`dead`](super::dead).

mod dominators;
mod expression;
mod facts;

use bpvm_vm::code::{BinaryOp, Cell, Label, Op, Operand, PartMut, Root, SiteId};
use foldhash::HashMap;

use self::dominators::Dominators;
use self::expression::Expression;
use self::facts::{Facts, Number, Value};
use super::cells::{cell_root, operand_cell};
use super::effects::Effects;
use super::fold::{fold, truth_test};
use crate::backend::body::{Body, ENTRY, Registers, copy};

/// Returns whether any branch became a jump.
pub fn number_values(body: &mut Body, effects: &Effects) -> bool {
    let mut dominators = Dominators::of(body);
    let children = dominators.children();
    let (registers, facts) = (&body.registers, Facts::new(body.registers.len()));
    let mut pass = Numbering { registers, effects, facts, computed: HashMap::default(), tests: HashMap::default() };
    let mut decided = false;
    let mut stack: Vec<(Label, _)> = vec![(ENTRY, pass.facts.mark())];
    while let Some((label, mark)) = stack.pop() {
        pass.facts.rewind(mark);
        match dominators.between(label) {
            Some(between) => {
                for (op, _) in between.iter().flat_map(|&label| &body.blocks[label].ops) {
                    pass.forget_changes(op);
                }
            }
            None => pass.facts.forget_everything(),
        }
        let block = &mut body.blocks[label];
        let was_jump = block.target().is_some();
        let room = Vec::with_capacity(block.ops.len());
        for (op, site) in std::mem::replace(&mut block.ops, room) {
            pass.visit(op, site, &mut block.ops);
        }
        decided |= !was_jump && block.target().is_some();
        stack.extend(children[label].iter().rev().map(|&child| (child, pass.facts.mark())));
    }
    decided
}

struct Numbering<'a> {
    registers: &'a Registers,
    effects: &'a Effects<'a>,
    facts: Facts,
    /// The number of each expression's first result. Those of the others follow it.
    computed: HashMap<Expression, Number>,
    /// The values that are the results of comparisons.
    tests: HashMap<Value, (BinaryOp, Value, Value)>,
}

impl Numbering<'_> {
    fn visit(&mut self, mut op: Op, site: SiteId, ops: &mut Vec<(Op, SiteId)>) {
        self.replace_operands(&mut op);
        self.replace_root(&mut op);
        fold(&mut op);
        self.fuse_test(&mut op);
        if let Op::Move { dst, src } = op {
            ops.extend(self.visit_move(dst, src).map(|op| (op, site)));
        } else if let Some((expression, results)) = Expression::of(&op, &mut self.facts, self.effects) {
            self.visit_expression(op, expression, &results, |op| ops.push((op, site)));
        } else {
            self.forget_changes(&op);
            self.note_alias(&op);
            ops.push((op, site));
        }
    }

    fn forget_changes(&mut self, op: &Op) {
        self.effects.changes(op, self.registers, |change| self.facts.forget(change));
    }

    /// The oldest cell that holds the same value, or a constant.
    fn best(&mut self, operand: Operand) -> Operand {
        let value = self.facts.value(operand);
        match (operand, self.facts.operand(value)) {
            // A variable costs nothing to read, whereas a register might need a move to stay filled.
            (Operand::Var(_), Some(Operand::Slot(_))) | (_, None) => operand,
            (_, Some(best)) => best,
        }
    }

    fn replace_operands(&mut self, op: &mut Op) {
        op.parts_mut(&mut |part| {
            if let PartMut::In(operand) = part {
                *operand = self.best(*operand);
            }
        });
    }

    fn replace_root(&mut self, op: &mut Op) {
        if let Op::Load { place, .. } | Op::Length { place, .. } = op
            && let Root::Slot(slot) = place.root
            && let Some(cell) = operand_cell(self.best(slot.into()))
        {
            place.root = cell_root(cell);
        }
    }

    /// Makes a branch on the result of a comparison do the comparison itself.
    fn fuse_test(&mut self, op: &mut Op) {
        // A chain of `Not`s can be as long as the graph.
        for _ in 0..4 {
            let Some((condition, then, otherwise)) = truth_test(op) else { return };
            let Some(&(test, a, b)) = self.tests.get(&self.facts.value(condition)) else { return };
            let (Some(a), Some(b)) = (self.facts.operand(a), self.facts.operand(b)) else { return };
            *op = Op::Branch { test, a, b, then, otherwise };
        }
    }

    /// Returns the move, unless it changes nothing.
    fn visit_move(&mut self, dst: Cell, src: Operand) -> Option<Op> {
        let value = self.facts.value(src);
        if self.facts.holds(dst, value) {
            return None;
        }
        self.facts.assign(dst, value);
        if matches!((dst, src), (Cell::Var(_), Operand::Slot(slot)) if self.registers.is_owned(slot)) {
            // So that the register dies here, and hands its count over.
            self.facts.prefer(dst, value);
        }
        Some(copy(dst, src))
    }

    /// An alias of all that another alias reaches can be replaced by that one.
    fn note_alias(&mut self, op: &Op) {
        if let Op::Borrow { dst, place } = op
            && let Root::Ref(original, 0) = place.root
            && self.registers.kinds[original] == self.registers.kinds[*dst]
        {
            let value = self.facts.value(original.into());
            self.facts.assign((*dst).into(), value);
        }
    }

    fn visit_expression(&mut self, op: Op, expression: Expression, results: &[Cell], mut emit: impl FnMut(Op)) {
        let first = *self.computed.entry(expression).or_insert_with_key(|expression| {
            let first = self.facts.new_number();
            results.iter().skip(1).for_each(|_| _ = self.facts.new_number());
            if let Expression::Binary(test, a, b) = *expression
                && test.is_test()
            {
                self.tests.insert(Value::Number(first), (test, a, b));
            }
            first
        });
        let values = || results.iter().copied().zip((first.0..).map(|number| Value::Number(Number(number))));
        if let Op::Binary { op: BinaryOp::AddInt, dst, a, .. } = op
            && a == dst.into()
        {
            // A counter that steps in place costs no more than a move, and can be fused with the test of its loop.
            self.facts.assign(dst, Value::Number(first));
            self.facts.prefer(dst, Value::Number(first));
            return emit(op);
        }
        // A move must not overwrite what a later one reads.
        let source = |(dst, value)| {
            let src = self.facts.operand(value)?;
            operand_cell(src).is_none_or(|cell| cell == dst || !results.contains(&cell)).then_some((dst, src))
        };
        // An op that may warn has to stay, though what reads its results can use the earlier ones.
        match self.effects.is_silent(&op).then(|| values().map(source).collect::<Option<Vec<_>>>()).flatten() {
            Some(moves) => moves.into_iter().filter_map(|(dst, src)| self.visit_move(dst, src)).for_each(emit),
            None => {
                values().for_each(|(dst, value)| self.facts.assign(dst, value));
                emit(op);
            }
        }
    }
}
