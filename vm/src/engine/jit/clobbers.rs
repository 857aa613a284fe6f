//! Works out what an op may change, from its declared effects, and so which [facts](Fact) it makes stale.
//!
//! Aliasing is judged by field and by type: a write to a variable counts for that variable of every object, and a change to
//! a container counts for every container of its type.
#![forbid(unsafe_code)]

use super::facts::Fact;
use super::liveness::{SlotSet, bit};
use super::route::Route;
use crate::bytecode::{
    Access, CallEffect, Callee, Cell, FieldId, Function, FunctionId, Kind, Op, Operand, Part, Root, Slot, TypeId,
};
use crate::engine::linked::Linked;

/// A call of a longer function is taken to change everything.
const MAX_CALLEE_OPS: usize = 80;

#[derive(Default)]
pub struct Clobbers {
    everything: bool,
    /// Whether it writes to whatever a `ref` may alias: any variable, or any slot that is not promoted.
    aliased: bool,
    slots: Vec<Slot>,
    fields: Vec<FieldId>,
    /// The erased types of the strings and containers that it may change, move or free.
    blocks: Vec<TypeId>,
}

impl Clobbers {
    /// `route` is the op's own.
    pub fn of(program: &Linked, function: &Function, op: &Op, route: Option<&Route>) -> Self {
        let mut clobbers = match op.calls() {
            CallEffect::Nothing => Self::default(),
            CallEffect::Graph(Callee::Function(callee)) => Self::of_call(program, callee),
            _ => Self { everything: true, ..Self::default() },
        };
        clobbers.add(program, function, op, route);
        clobbers
    }

    /// What a call of a function may change, as its caller sees it.
    pub fn of_call(program: &Linked, id: FunctionId) -> Self {
        let function = &program.code.functions[id];
        let ops = function.ops.items();
        if ops.len() > MAX_CALLEE_OPS || ops.iter().any(|op| op.calls() != CallEffect::Nothing) {
            return Self { everything: true, ..Self::default() };
        }
        let mut clobbers = Self::default();
        for (op, route) in ops.iter().zip(Route::of_all(program, id).items()) {
            clobbers.add(program, function, op, route.as_ref());
        }
        clobbers.slots.clear();
        clobbers
    }

    /// Adds what an op changes by itself, and not through what it calls.
    fn add(&mut self, program: &Linked, function: &Function, op: &Op, route: Option<&Route>) {
        // Ending a loan puts old values back wherever they came from.
        self.everything |= op.objects().may_destroy() || matches!(op, Op::Recall { .. } | Op::GiveBack { .. });
        // A hook may replace any container in the new object.
        self.everything |= matches!(op, Op::AnnounceSpawn { .. });
        op.parts(&mut |part| match part {
            Part::Out(&slot) => self.add_cell(program, function, slot.into()),
            Part::Cell(&cell) => self.add_cell(program, function, cell),
            _ => {}
        });
        let (Some((place, Access::Write | Access::Update)), Some(route)) = (op.place(), route) else { return };
        let shape = &program.shapes[place.ty];
        let replaced = shape.owned.iter().map(|&slot| shape.leaves[slot as usize]);
        let passed = route.hops.iter().map(|hop| hop.container);
        self.blocks.extend(replaced.chain(passed).map(|ty| program.shapes[ty].erased));
        match place.root {
            Root::Var(var) | Root::Object(_, var) => self.fields.push(var.field),
            Root::Slot(slot) if shape.width() == 1 || !place.steps.is_empty() => self.slots.push(slot),
            Root::Slot(_) | Root::Ref(..) => self.aliased = true,
        }
    }

    fn add_cell(&mut self, program: &Linked, function: &Function, cell: Cell) {
        match cell {
            Cell::Slot(slot) => self.slots.push(slot),
            Cell::Var(var) => self.fields.push(var.field),
        }
        if let Kind::Owned(ty) = program.code.kind_of(function, cell.into()) {
            self.blocks.push(program.shapes[ty].erased);
        }
    }

    pub fn may_change(&self, program: &Linked, fact: &Fact, promoted: SlotSet) -> bool {
        let may_write = |operand| self.may_write(operand, promoted);
        match *fact {
            _ if self.everything => true,
            Fact::Alive(object) | Fact::Descends(object, _) => may_write(object),
            Fact::Element(Root::Object(object, _), _) if may_write(object) => true,
            Fact::Element(Root::Ref(slot, _), _) if self.slots.contains(&slot) => true,
            Fact::Element(_, ref hops) => hops.iter().any(|hop| {
                self.blocks.contains(&program.shapes[hop.container].erased)
                    || hop.operands().iter().copied().any(may_write)
            }),
        }
    }

    pub fn may_write(&self, operand: Operand, promoted: SlotSet) -> bool {
        let is_indirect = self.everything || self.aliased;
        match operand {
            Operand::Slot(slot) => self.slots.contains(&slot) || (is_indirect && promoted & bit(slot) == 0),
            Operand::Var(var) => is_indirect || self.fields.contains(&var.field),
            Operand::Constant(_) | Operand::Text(_) => false,
        }
    }
}
