//! Value numbering, down the dominator tree.
//!
//! One walk propagates constants and copies, forwards loads and stores, reuses results that some cell still holds, and
//! fuses comparisons into branches. It remembers the outcome of each branch, which decides later ones and shows which
//! places are present. [`dead`](super::dead) then removes the ops that this leaves unused.

mod dominators;
mod expression;
mod facts;
mod naturals;
mod places;
mod results;
mod verdicts;

use bpvm_vm::bytecode::{BinaryOp, Cell, Kind, Label, Op, Operand, PartMut, Place, Root, Slot, Step, Table};
use foldhash::HashMap;

use self::dominators::Dominators;
use self::expression::{Condition, Expression, Values};
use self::facts::{Checkpoint, Value};
use self::places::Location;
use self::results::Evaluator;
pub use self::verdicts::{Verdict, Verdicts};
use super::cells::{cell_root, operand_cell, result_cells};
use super::effects::{Change, Effects};
use super::fold::{TruthTest, fold, truth_test};
use super::regions::Regions;
use crate::ir::body::{BasicBlock, Body, ENTRY};
use crate::ir::ops::copy;
use crate::ir::registers::Registers;

/// The widest place whose slots are numbered.
const MAX_WIDTH: usize = 32;

pub struct Numbered {
    /// Whether any branch became a jump.
    pub has_decided: bool,
    pub verdicts: Verdicts,
}

/// A block that is yet to be walked.
struct Visit {
    label: Label,
    /// The facts at the end of its parent.
    checkpoint: Checkpoint,
    /// What holds if its parent's branch leads straight to it.
    condition: Option<Condition>,
}

pub fn number_values(body: &mut Body, effects: &Effects) -> Numbered {
    let mut dominators = Dominators::of(body);
    let children = dominators.children();
    let mut pass = Numbering {
        registers: &body.registers,
        effects,
        naturals: naturals::naturals(body, dominators.predecessors()),
        values: Values::new(body.registers.len(), body.size()),
        tests: HashMap::default(),
        results: Vec::new(),
        verdicts: Verdicts::new(&body.registers),
    };
    let mut has_decided = false;
    let mut stack = vec![Visit { label: ENTRY, checkpoint: pass.values.facts.checkpoint(), condition: None }];
    while let Some(Visit { label, checkpoint, condition }) = stack.pop() {
        pass.values.facts.rewind(checkpoint);
        match dominators.between(label) {
            Some(between) => {
                pass.forget_blocks(between.blocks.iter().map(|&label| &body.blocks[label]));
                if let Some(condition) = condition.filter(|_| between.edges_from_parent == 1) {
                    pass.values.facts.learn(condition.value, condition.is_positive);
                }
            }
            None => pass.values.facts.forget_everything(),
        }
        if dominators.starts_loop(label) {
            pass.values.facts.start_loop();
        }
        let block = &mut body.blocks[label];
        let was_jump = block.target().is_some();
        block.ops.retain_mut(|(op, _)| pass.visit(op));
        has_decided |= !was_jump && block.target().is_some();
        let edges = pass.edges(block.exit());
        let checkpoint = pass.values.facts.checkpoint();
        stack.extend(children[label].iter().rev().map(|&child| {
            let edge = edges.iter().flatten().find(|(target, _)| *target == child);
            Visit { label: child, checkpoint, condition: edge.map(|&(_, condition)| condition) }
        }));
    }
    Numbered { has_decided, verdicts: pass.verdicts }
}

struct Numbering<'a> {
    registers: &'a Registers,
    effects: &'a Effects<'a>,
    naturals: Table<Slot, bool>,
    values: Values,
    /// The values that are the results of comparisons.
    tests: HashMap<Value, (BinaryOp, Value, Value)>,
    /// The values of the current op's results, kept for its capacity.
    results: Vec<Value>,
    verdicts: Verdicts,
}

impl Numbering<'_> {
    /// Returns whether the op is still needed.
    fn visit(&mut self, op: &mut Op) -> bool {
        self.replace_operands(op);
        fold(op);
        match op {
            Op::Move { .. } | Op::Jump { .. } => {}
            Op::Branch { .. } => self.visit_branch(op),
            Op::Store { .. } => self.visit_store(op),
            &mut Op::Select { dst, condition, a, b } if let Some(truth) = self.truth(condition) => {
                *op = copy(dst, if truth { a } else { b });
            }
            &mut Op::Binary { op: BinaryOp::Or, dst, a, b } if self.subsumes(a, b) => *op = copy(dst, a),
            Op::Load { place, .. } | Op::Length { place, .. } => {
                self.shorten(place);
                self.visit_computation(op);
            }
            _ => self.visit_computation(op),
        }
        if let Op::Move { dst, src } = *op { self.visit_move(dst, src) } else { true }
    }

    fn visit_computation(&mut self, op: &mut Op) {
        self.results.clear();
        let evaluator = Evaluator {
            values: &mut self.values,
            effects: self.effects,
            naturals: &self.naturals,
            results: &mut self.results,
        };
        let Some(verdict) = evaluator.evaluate(op) else { return self.visit_opaque(op) };
        if let Op::Binary { op: test, a, b, .. } = *op
            && test.is_test()
        {
            self.tests.insert(self.results[0], (test, self.values.facts.value(a), self.values.facts.value(b)));
        }
        match self.as_move(op).filter(|_| verdict == Verdict::Silent) {
            Some(cheaper) => *op = cheaper,
            None => {
                if !self.effects.is_pure(op) {
                    self.verdicts.record(op, verdict);
                }
                self.assign_results(op);
            }
        }
    }

    /// Visits an op whose results are not known to equal anything.
    fn visit_opaque(&mut self, op: &Op) {
        if !self.effects.is_pure(op) {
            self.verdicts.record(op, Verdict::Needed);
        }
        self.forget_changes(op);
        match *op {
            // A `Borrow` of the whole of another alias equals that alias.
            Op::Borrow { dst, place: Place { root: Root::Ref(original, 0), .. } }
                if self.registers.kinds[original] == self.registers.kinds[dst] =>
            {
                let value = self.values.facts.value(original.into());
                self.values.facts.assign(dst.into(), value);
            }
            Op::Create { dst, .. } if self.effects.always_creates(op) => {
                let handle = self.values.facts.value(dst.into());
                let alive = self.values.alive(handle);
                self.values.facts.learn(alive, true);
            }
            _ => {}
        }
    }

    fn forget_changes(&mut self, op: &Op) {
        self.effects.changes(op, self.registers, |change| self.values.facts.forget(change));
    }

    /// Forgets all that these blocks may change.
    fn forget_blocks<'b>(&mut self, blocks: impl Iterator<Item = &'b BasicBlock>) {
        let mut indirect = Regions::NONE;
        let mut anywhere = Regions::NONE;
        for (op, _) in blocks.flat_map(|block| &block.ops) {
            self.effects.changes(op, self.registers, |change| match change {
                Change::Cell(_) => self.values.facts.forget(change),
                Change::Indirect(regions) => indirect |= regions,
                Change::Anywhere(regions) => anywhere |= regions,
            });
        }
        self.values.facts.forget(Change::Indirect(indirect));
        self.values.facts.forget(Change::Anywhere(anywhere));
    }

    fn truth(&mut self, operand: Operand) -> Option<bool> {
        let value = self.values.facts.value(operand);
        self.values.facts.truth(value)
    }

    /// Whether `wide` is `x < c` and `narrow` is `x <= d`, for a smaller constant `d`.
    fn subsumes(&mut self, wide: Operand, narrow: Operand) -> bool {
        let tests = [wide, narrow].map(|operand| self.tests.get(&self.values.facts.value(operand)).copied());
        matches!(tests, [
            Some((BinaryOp::LessFloat, x, Value::Constant(Operand::Constant(c)))),
            Some((BinaryOp::LessEqualFloat, y, Value::Constant(Operand::Constant(d)))),
        ] if x == y && f64::from_bits(d) < f64::from_bits(c))
    }

    /// The oldest cell that holds the same value, or a constant.
    fn best(&mut self, operand: Operand) -> Operand {
        let facts = &mut self.values.facts;
        let value = facts.value(operand);
        match (operand, facts.operand(value)) {
            // A variable costs nothing to read, whereas a register might need a move to stay filled.
            (Operand::Var(_), Some(Operand::Slot(_))) | (_, None) => operand,
            // A copy made before a loop stays in its register, since the linker fuses more ops on registers.
            (Operand::Slot(slot), Some(Operand::Var(_))) if facts.predates_loop(slot) => operand,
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

    /// Makes a place that is read start at the last container on its way that some cell holds. A place that may be missing
    /// keeps its way, by which a warning finds the node to blame.
    fn shorten(&mut self, place: &mut Place) {
        if let Root::Slot(slot) = place.root
            && let Some(cell) = operand_cell(self.best(slot.into()))
        {
            place.root = cell_root(cell);
        }
        let mut location = Location::root(place.root, &mut self.values);
        let mut shortest = None;
        for (taken, step) in place.steps.iter().enumerate() {
            if !matches!(location, Location::Cell(_)) {
                let container = location.slot(0, &mut self.values);
                let holder = self.values.facts.operand(container).and_then(operand_cell);
                shortest = holder.map(|cell| (cell, taken)).or(shortest);
            } else if place.steps.len() == 1 {
                return;
            }
            location = location.step(step, &mut self.values, &self.naturals);
        }
        if let Some((cell, taken)) = shortest
            && location.is_present(&mut self.values)
        {
            place.root = cell_root(cell);
            place.steps.drain(..taken);
        }
    }

    fn visit_branch(&mut self, op: &mut Op) {
        self.fuse_test(op);
        let Some([(then, condition), (otherwise, _)]) = self.edges(op) else { return };
        if let Some(outcome) = self.values.outcome(condition) {
            *op = Op::Jump { target: if outcome { then } else { otherwise } };
        }
    }

    /// The two targets of a branch, each with what holds on the way to it.
    fn edges(&mut self, exit: &Op) -> Option<[(Label, Condition); 2]> {
        let Op::Branch { test, a, b, then, otherwise } = *exit else { return None };
        let a = self.values.facts.value(a);
        let b = self.values.facts.value(b);
        let condition = self.values.condition(test, a, b);
        Some([(then, condition), (otherwise, Condition { is_positive: !condition.is_positive, ..condition })])
    }

    /// Makes a branch on the result of a comparison do the comparison itself.
    fn fuse_test(&mut self, op: &mut Op) {
        let facts = &mut self.values.facts;
        // The rounds are limited, since a chain of `Not`s can be as long as the graph.
        for _ in 0..4 {
            let Some(TruthTest { condition, then, otherwise }) = truth_test(op) else { return };
            let Some(&(test, a, b)) = self.tests.get(&facts.value(condition)) else { return };
            let (Some(a), Some(b)) = (facts.operand(a), facts.operand(b)) else { return };
            *op = Op::Branch { test, a, b, then, otherwise };
        }
    }

    /// Returns whether the move changes anything.
    fn visit_move(&mut self, dst: Cell, src: Operand) -> bool {
        let value = self.values.facts.value(src);
        if self.values.facts.holds(dst, value) {
            return false;
        }
        self.assign(dst, value);
        if matches!((dst, src), (Cell::Var(_), Operand::Slot(slot)) if self.registers.is_owned(slot)) {
            // Later reads use the variable, so the register dies here and the move needs no change of refcount.
            self.values.facts.prefer(dst, value);
        }
        true
    }

    fn assign(&mut self, dst: Cell, value: Value) {
        if let Cell::Var(var) = dst {
            self.values.facts.forget(self.effects.write_to(var));
        }
        self.values.facts.assign(dst, value);
    }

    /// A store to a place that is present leaves it so, with the plain values that were stored. A store to an element that
    /// adds no key leaves the length of its container as it is.
    fn visit_store(&mut self, op: &Op) {
        let Op::Store { place, src, .. } = op else { return };
        if place.steps.len() > 1 || src.len() > MAX_WIDTH {
            return self.forget_changes(op);
        }
        // The store may change the very variables that give its handle, its key or its value, so these are read first.
        let root = Location::root(place.root, &mut self.values);
        let mut location = Location::of(place, &mut self.values, &self.naturals);
        let is_present = location.is_present(&mut self.values);
        self.results.clear();
        self.results.extend(src.iter().map(|&operand| self.values.facts.value(operand)));
        self.forget_changes(op);
        if let Location::Element { container: old, key, offset, .. } = location {
            let container = root.slot(0, &mut self.values);
            if is_present || matches!(place.steps[0], Step::Index { .. }) {
                let length = self.values.of(Expression::Length(old));
                self.values.equate(Expression::Length(container), length);
            }
            let has = self.values.of(Expression::Has(container, key));
            if is_present {
                self.values.facts.learn(has, true);
            }
            location = Location::Element { container, key, has, offset };
        }
        let kinds = self.effects.types.kinds(place.ty);
        for (index, (&value, &kind)) in (0..).zip(self.results.iter().zip(kinds)) {
            // Keeping a string or container in a register could make a later write copy it.
            if is_present
                && kind == Kind::Plain
                && let Some(expression) = location.expression(index, &self.values)
            {
                self.values.equate(expression, value);
            }
        }
    }

    /// A move that can replace the op, if some cell holds its only result. An op with several results stays, and becomes
    /// dead once its readers use the older cells.
    fn as_move(&self, op: &Op) -> Option<Op> {
        let [value] = self.results[..] else { return None };
        let src = self.values.facts.operand(value).filter(|_| !is_counter(op))?;
        let mut only = None;
        result_cells(op, |dst| only = Some(dst));
        Some(copy(only?, src))
    }

    fn assign_results(&mut self, op: &Op) {
        let mut index = 0;
        result_cells(op, |dst| {
            let value = self.results[index];
            self.assign(dst, value);
            if is_counter(op) {
                self.values.facts.prefer(dst, value);
            }
            index += 1;
        });
    }
}

/// Whether the op is `x = x + n`. That costs no more than a move, and can be fused with the test of its loop.
fn is_counter(op: &Op) -> bool {
    matches!(*op, Op::Binary { op: BinaryOp::AddInt, dst, a, .. } if a == dst.into())
}
