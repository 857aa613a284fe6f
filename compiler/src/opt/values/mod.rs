//! Value numbering, down the dominator tree.
//!
//! One walk propagates constants and copies, forwards loads and stores of variables, reuses results that some cell
//! still holds, and fuses comparisons into branches. [`dead`](super::dead) then removes the ops that this leaves
//! unused.

mod dominators;
mod expression;
mod facts;

use bpvm_vm::bytecode::{BinaryOp, Cell, Label, Op, Operand, Part, PartMut, Root};
use foldhash::HashMap;

use self::dominators::Dominators;
use self::expression::Expression;
use self::facts::{Facts, Value, ValueNumber};
use super::cells::{cell_root, operand_cell};
use super::effects::{Change, Effects};
use super::fold::{TruthTest, fold, truth_test};
use crate::ir::body::{Body, ENTRY};
use crate::ir::ops::copy;
use crate::ir::registers::Registers;

/// Returns whether any branch became a jump.
pub fn number_values(body: &mut Body, effects: &Effects) -> bool {
    let mut dominators = Dominators::of(body);
    let children = dominators.children();
    let registers = &body.registers;
    let facts = Facts::new(body.registers.len(), body.size());
    let computed = HashMap::with_capacity_and_hasher(body.size() / 2, Default::default());
    let mut pass = Numbering { registers, effects, facts, computed, tests: HashMap::default() };
    let mut decided = false;
    let mut stack: Vec<(Label, _)> = vec![(ENTRY, pass.facts.checkpoint())];
    while let Some((label, checkpoint)) = stack.pop() {
        pass.facts.rewind(checkpoint);
        match dominators.between(label) {
            Some(between) => {
                for (op, _) in between.iter().flat_map(|&label| &body.blocks[label].ops) {
                    pass.forget_changes(op);
                }
            }
            None => pass.facts.forget_everything(),
        }
        if dominators.starts_loop(label) {
            // A copy made before the loop stays in its register, since the linker fuses more ops on registers.
            pass.facts.forget(Change::World);
        }
        let block = &mut body.blocks[label];
        let was_jump = block.target().is_some();
        block.ops.retain_mut(|(op, _)| pass.visit(op));
        decided |= !was_jump && block.target().is_some();
        stack.extend(children[label].iter().rev().map(|&child| (child, pass.facts.checkpoint())));
    }
    decided
}

struct Numbering<'a> {
    registers: &'a Registers,
    effects: &'a Effects<'a>,
    facts: Facts,
    /// The number of each expression's first result. Those of the others follow it.
    computed: HashMap<Expression, ValueNumber>,
    /// The values that are the results of comparisons.
    tests: HashMap<Value, (BinaryOp, Value, Value)>,
}

impl Numbering<'_> {
    /// Returns whether the op is still needed.
    fn visit(&mut self, op: &mut Op) -> bool {
        self.replace_operands(op);
        self.replace_root(op);
        fold(op);
        self.fuse_test(op);
        if let Some(expression) = Expression::of(op, &mut self.facts, self.effects) {
            let first = self.number(expression, op);
            match self.as_move(op, first) {
                Some(cheaper) => *op = cheaper,
                None => self.assign_results(op, first),
            }
        } else if !matches!(op, Op::Move { .. }) {
            self.forget_changes(op);
            self.note_alias(op);
        }
        if let Op::Move { dst, src } = *op { self.visit_move(dst, src) } else { true }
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
        // The rounds are limited, since a chain of `Not`s can be as long as the graph.
        for _ in 0..4 {
            let Some(TruthTest { condition, then, otherwise }) = truth_test(op) else { return };
            let Some(&(test, a, b)) = self.tests.get(&self.facts.value(condition)) else { return };
            let (Some(a), Some(b)) = (self.facts.operand(a), self.facts.operand(b)) else { return };
            *op = Op::Branch { test, a, b, then, otherwise };
        }
    }

    /// Returns whether the move changes anything.
    fn visit_move(&mut self, dst: Cell, src: Operand) -> bool {
        let value = self.facts.value(src);
        if self.facts.holds(dst, value) {
            return false;
        }
        self.facts.assign(dst, value);
        if matches!((dst, src), (Cell::Var(_), Operand::Slot(slot)) if self.registers.is_owned(slot)) {
            // Later reads use the variable, so the register dies here and the move needs no change of refcount.
            self.facts.prefer(dst, value);
        }
        true
    }

    /// Records that a `Borrow` of the whole of another alias equals that alias.
    fn note_alias(&mut self, op: &Op) {
        if let Op::Borrow { dst, place } = op
            && let Root::Ref(original, 0) = place.root
            && self.registers.kinds[original] == self.registers.kinds[*dst]
        {
            let value = self.facts.value(original.into());
            self.facts.assign((*dst).into(), value);
        }
    }

    /// The number of the op's first result.
    fn number(&mut self, expression: Expression, op: &Op) -> ValueNumber {
        *self.computed.entry(expression).or_insert_with_key(|expression| {
            let first = self.facts.new_number();
            results(op, |index, _| {
                if index > 0 {
                    self.facts.new_number();
                }
            });
            if let Expression::Binary(test, a, b) = *expression
                && test.is_test()
            {
                self.tests.insert(Value::Number(first), (test, a, b));
            }
            first
        })
    }

    /// A move that can replace the op, if the op is pure and some cell holds its only result. An op with several
    /// results stays; if it is pure, it becomes dead once its readers use the older cells.
    fn as_move(&self, op: &Op, first: ValueNumber) -> Option<Op> {
        let src = self.facts.operand(Value::Number(first))?;
        let mut only = None;
        results(op, |index, dst| only = (index == 0).then_some(dst));
        if !self.effects.is_pure(op) || is_counter(op) {
            return None;
        }
        Some(copy(only?, src))
    }

    fn assign_results(&mut self, op: &Op, first: ValueNumber) {
        results(op, |index, dst| {
            let value = Value::Number(ValueNumber(first.0 + index));
            self.facts.assign(dst, value);
            if is_counter(op) {
                self.facts.prefer(dst, value);
            }
        });
    }
}

/// Whether the op is `x = x + n`. That costs no more than a move, and can be fused with the test of its loop.
fn is_counter(op: &Op) -> bool {
    matches!(*op, Op::Binary { op: BinaryOp::AddInt, dst, a, .. } if a == dst.into())
}

/// Visits each cell that the op names as a result, with its index among them.
fn results(op: &Op, mut visit: impl FnMut(u32, Cell)) {
    let mut index = 0;
    op.parts(&mut |part| {
        match part {
            Part::Out(&slot) => visit(index, slot.into()),
            Part::Cell(&cell) => visit(index, cell),
            _ => return,
        }
        index += 1;
    });
}
