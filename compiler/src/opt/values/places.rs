//! Numbers what lies at a place, and finds out whether the place is *present*: known not to be missing.

use bpvm_vm::bytecode::{BinaryOp, Cell, Operand, Place, Root, Slot, Step, Table};

use super::expression::{Expression, Values, is_natural_constant};
use super::facts::Value;
use crate::opt::cells::{after, root_cell};
use crate::opt::effects::regions_behind;
use crate::opt::regions::Regions;

/// Where a place, or the first part of one, leads.
#[derive(Clone, Copy)]
pub enum Location {
    Cell(Cell),
    /// At a root that is no cell, with the value of its handle or `ref`.
    Behind(Root, Value),
    /// At an offset into an element. `has` says whether the container has that index or key.
    Element {
        container: Value,
        key: Value,
        has: Value,
        offset: u32,
    },
}

impl Location {
    /// Follows a whole place. `naturals` marks the registers that are never negative.
    pub fn of(place: &Place, values: &mut Values, naturals: &Table<Slot, bool>) -> Self {
        let root = Self::root(place.root, values);
        place.steps.iter().fold(root, |location, step| location.step(step, values, naturals))
    }

    pub fn root(root: Root, values: &mut Values) -> Self {
        match root {
            Root::Object(handle, _) => Self::Behind(root, values.facts.value(handle)),
            Root::Ref(slot, _) => Self::Behind(root, values.facts.value(slot.into())),
            Root::Slot(_) | Root::Var(_) => Self::Cell(root_cell(root).expect("the root is a cell")),
        }
    }

    /// Goes from the container at this location to one of its elements.
    pub fn step(self, step: &Step, values: &mut Values, naturals: &Table<Slot, bool>) -> Self {
        let container = self.slot(0, values);
        match *step {
            Step::Key { ref key, offset } => Self::entry(container, key, offset, values),
            Step::Index { index, offset } => {
                let is_natural = matches!(index, Operand::Slot(slot) if naturals[slot]);
                let index = values.facts.value(index);
                let has = values.of(Expression::Has(container, index));
                if !values.facts.is_true(has) && is_in_bounds(index, is_natural, container, values) {
                    values.facts.learn(has, true);
                }
                Self::Element { container, key: index, has, offset }
            }
        }
    }

    /// The location at an offset into the value that a map has for a key.
    pub fn entry(map: Value, key: &[Operand], offset: u32, values: &mut Values) -> Self {
        let key = match key.split_first() {
            Some((&first, rest)) => {
                let first = values.facts.value(first);
                values.join(first, rest)
            }
            None => Value::ZERO,
        };
        Self::Element { container: map, key, has: values.of(Expression::Has(map, key)), offset }
    }

    /// The value that is `index` slots on from here. It is zero if the place is missing.
    pub fn slot(self, index: u32, values: &mut Values) -> Value {
        match self {
            Self::Cell(cell) => values.facts.value(after(cell, index).into()),
            _ => values.of(self.expression(index, values).expect("only a cell has no expression")),
        }
    }

    /// The expression behind [`Location::slot`], unless that is a cell.
    pub fn expression(self, index: u32, values: &Values) -> Option<Expression> {
        Some(match self {
            Self::Behind(root @ Root::Object(_, mut var), handle) => {
                var.offset += index;
                Expression::Field(handle, var, values.facts.epoch(regions_behind(root)))
            }
            Self::Behind(Root::Ref(_, offset), alias) => {
                Expression::Aliased(alias, offset + index, values.facts.epoch(Regions::ALIASED))
            }
            Self::Element { has, offset, .. } => Expression::Element(has, offset + index),
            Self::Cell(_) | Self::Behind(..) => return None,
        })
    }

    /// The `Bool` that says whether the place is there.
    pub fn found(self, values: &mut Values) -> Value {
        let (found, evidence) = match self {
            Self::Behind(Root::Object(..), handle) => {
                let alive = values.alive(handle);
                (values.of(Expression::Binary(BinaryOp::NotEqual, alive, Value::ZERO)), alive)
            }
            Self::Element { has, .. } => (has, has),
            Self::Cell(_) | Self::Behind(..) => return Value::TRUE,
        };
        if values.facts.is_true(evidence) { Value::TRUE } else { found }
    }

    pub fn is_present(self, values: &mut Values) -> bool {
        self.found(values) == Value::TRUE
    }
}

/// Whether the branches on the way here have shown that an array has this index.
fn is_in_bounds(index: Value, is_natural: bool, array: Value, values: &mut Values) -> bool {
    if index == Value::ZERO && values.facts.is_true(array) {
        return true;
    }
    if !(is_natural || is_natural_constant(index) || values.holds(BinaryOp::GreaterEqual, index, Value::ZERO)) {
        return false;
    }
    let length = values.of(Expression::Length(array));
    let last = values.of(Expression::Binary(BinaryOp::AddInt, length, Value::Constant(Operand::constant(-1))));
    values.holds(BinaryOp::Less, index, length) || values.holds(BinaryOp::LessEqual, index, last)
}
