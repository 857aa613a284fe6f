//! Combines the effects that an op declares with what the program says of its natives and externs. The result decides
//! how far the op may be moved, merged or removed.

use bpvm_vm::bytecode::{
    Access, CallEffect, Cell, Extern, ExternId, Field, FieldId, Native, NativeId, Op, Part, Place, Purity, Root, Table,
    TypeId, Types, Var,
};
use bpvm_vm::catalog::{Body as NodeBody, Catalog, Effect};

use super::cells::{after, direct};
use crate::ir::registers::Registers;

pub struct Effects<'a> {
    types: &'a Types,
    fields: &'a Table<FieldId, Field>,
    natives: Table<NativeId, Effect>,
    externs: &'a Table<ExternId, Extern>,
}

/// Something that an op may change.
#[derive(Clone, Copy, Debug)]
pub enum Change {
    Cell(Cell),
    /// A variable of an object that may be other than Self.
    Others,
    /// Any variable of any object, and which objects are alive.
    World,
}

impl<'a> Effects<'a> {
    pub fn new(
        types: &'a Types,
        fields: &'a Table<FieldId, Field>,
        natives: &Table<NativeId, Native>,
        externs: &'a Table<ExternId, Extern>,
        catalog: &Catalog,
    ) -> Self {
        let effect = |native: &Native| match catalog.get(&native.node)?.forms.get(native.form as usize)?.body {
            NodeBody::Native { effect, .. } => Some(effect),
            NodeBody::Inline(_) => None,
        };
        let natives = natives.items().iter().map(|native| effect(native).unwrap_or(Effect::ChangesWorld)).collect();
        Self { types, fields, natives, externs }
    }

    /// Whether the op never warns, faults only at a limit, and changes only the cells that it names.
    pub fn is_pure(&self, op: &Op) -> bool {
        match op.purity() {
            Purity::Pure => true,
            Purity::PureIfPresent => op.place().is_some_and(|(place, _)| direct(place).is_some()),
            Purity::PureIfNodeIs(native) => self.natives[native] < Effect::Warns,
            Purity::Impure => false,
        }
    }

    /// Whether the same arguments give the same results for as long as a call lasts.
    pub fn is_repeatable(&self, native: NativeId) -> bool {
        self.natives[native] <= Effect::ReadsClock
    }

    /// Visits everything that the op may change.
    pub fn changes(&self, op: &Op, registers: &Registers, mut visit: impl FnMut(Change)) {
        registers.changes(op, |slot| visit(Change::Cell(slot.into())));
        op.parts(&mut |part| {
            if let Part::Cell(&cell @ Cell::Var(_)) = part {
                visit(Change::Cell(cell));
            }
        });
        let runs_graphs = match op.calls() {
            CallEffect::Nothing => false,
            CallEffect::Graph(_) | CallEffect::Delegate(_) => true,
            CallEffect::Host(node) => self.externs[node].calls_back,
        };
        if runs_graphs || op.objects().may_destroy() {
            visit(Change::World);
        }
        if let Some((place, Access::Write | Access::Update)) = op.place() {
            if let Root::Object(..) = place.root {
                visit(Change::Others);
            }
            match place.root {
                // The other object may be Self.
                Root::Var(first) | Root::Object(_, first) => {
                    for cell in self.reached(place, first) {
                        visit(Change::Cell(cell));
                    }
                }
                Root::Ref(..) => visit(Change::World),
                Root::Slot(_) => {}
            }
        }
    }

    /// The cells that a place covers if its root is the variable `first` of Self.
    pub fn reached(&self, place: &Place, first: Var) -> impl Iterator<Item = Cell> + use<> {
        let width = if place.steps.is_empty() { self.types.width(place.ty) } else { 1 };
        (0..width as u32).map(move |offset| after(Cell::Var(first), offset))
    }

    pub fn is_bool(&self, var: Var) -> bool {
        self.types.leaves(self.fields[var.field].ty)[var.offset as usize] == TypeId::BOOL
    }
}
