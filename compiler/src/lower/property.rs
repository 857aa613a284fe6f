//! Lowers the properties of the host's classes, which graphs use as variables.
//!
//! A property has no address. What changes a part of one, or takes one on a `ref` pin, changes a copy, which is then set.

use bpvm_vm::bytecode::{Extern, ExternKind, FieldId, Op, Operand, Slot, TypeId};

use super::emit::{Emitter, Registers};
use super::place::{Located, Where};
use super::tables::Used;
use crate::check::graph::{Action, Node};
use crate::declare::builtin::Flow;
use crate::declare::signature::{Pin, PinRole};
use crate::declare::symbols::{Home, machine_signature};

/// A copy of a property that is being changed.
pub struct Loan {
    field: FieldId,
    object: Operand,
    copy: Registers,
    /// The value as it was, if it is to be set only once it differs.
    original: Option<Registers>,
}

impl Emitter<'_, '_, '_> {
    /// The property that this is, and its object.
    fn property(&self, value: &Located) -> Option<(FieldId, Located)> {
        let (field, object) = match *value.at {
            Where::Variable(field) => (field, Located::new(TypeId::OBJECT, Where::This)),
            Where::Member(ref object, field) => (field, object.clone()),
            _ => return None,
        };
        self.tables.symbols.fields[field].property.map(|_| (field, object))
    }

    /// The property that this is, or is a part of.
    fn whole_property(&self, value: &Located) -> Option<(FieldId, Located)> {
        match &*value.at {
            Where::Field(whole, _) | Where::Element(whole, _) => self.whole_property(whole),
            _ => self.property(value),
        }
    }

    /// The full name of the property that this is or is a part of, if graphs may not write it.
    pub fn read_only(&self, value: &Located) -> Option<String> {
        let field = &self.tables.symbols.fields[self.whole_property(value)?.0];
        let property = field.property.filter(|property| !property.syntax.writable)?;
        Some(self.tables.symbols.full_name(Home::Class(property.class), &field.pin.name))
    }

    /// A copy of the value, if it is a property.
    pub fn get_property(&mut self, value: &Located) -> Option<Registers> {
        let (field, object) = self.property(value)?;
        let object = self.read_one(&object);
        Some(self.get(field, object))
    }

    pub fn write(&mut self, place: &Located, value: Vec<Operand>) {
        if let Some((field, object)) = self.property(place) {
            let object = self.read_one(&object);
            return self.access(field, ExternKind::Setter, Vec::new(), [vec![object], value].concat());
        }
        let mut place = place.clone();
        let loan = self.lend(&mut place, false);
        let address = self.address(&place);
        self.store(address, value);
        self.settle(loan);
    }

    /// Puts a copy in place of each property that the node may change through a pin.
    pub fn lend_properties(&mut self, node: &Node, inputs: &mut [Located]) -> Vec<Loan> {
        let mut loans = Vec::new();
        for (pin, input) in node.pins().iter().zip(inputs) {
            // `Assign` needs no copy of what it replaces.
            if pin.by_ref() && !matches!(node.action, Action::Flow(Flow::Assign)) && self.read_only(input).is_none() {
                loans.extend(self.lend(input, pin.role == PinRole::Array));
            }
        }
        loans
    }

    /// Sets each property from its copy. If its object is `None`, getting it has warned already.
    pub fn settle(&mut self, loans: impl IntoIterator<Item = Loan>) {
        for Loan { field, object, copy, original } in loans {
            let mut wanted = self.alive(object);
            if let Some(original) = original {
                let differs = self.equal(copy.ty, self.operands(original), self.operands(copy), true);
                wanted = self.select(differs, &[wanted], &[Operand::ZERO], TypeId::OBJECT)[0];
            }
            let skip = self.guard(wanted);
            self.access(field, ExternKind::Setter, Vec::new(), [vec![object], self.operands(copy)].concat());
            self.rejoin(skip);
        }
    }

    /// Zero in place of the number if the object of a loan is `None`.
    pub fn unless_missing(&mut self, loans: &[Loan], number: Operand) -> Operand {
        loans.iter().fold(number, |number, loan| {
            let alive = self.alive(loan.object);
            self.select(alive, &[number], &[Operand::ZERO], TypeId::INT64)[0]
        })
    }

    fn lend(&mut self, place: &mut Located, only_if_changed: bool) -> Option<Loan> {
        let (field, object) = self.whole_property(place)?;
        let object = self.read_one(&object);
        let object = self.freeze(object);
        let copy = self.get(field, object);
        let original = only_if_changed.then(|| self.hold(copy.ty, &self.operands(copy)));
        *place = within(place, copy);
        Some(Loan { field, object, copy, original })
    }

    fn get(&mut self, field: FieldId, object: Operand) -> Registers {
        let copy = self.allocate(self.tables.symbols.fields[field].pin.ty);
        self.access(field, ExternKind::Getter, self.slots(copy), vec![object]);
        copy
    }

    fn access(&mut self, field: FieldId, kind: ExternKind, results: Vec<Slot>, args: Vec<Operand>) {
        let site = self.site;
        let node = self.tables.used_extern(Used::Property(field, kind), site, |symbols| {
            let declared = &symbols.fields[field];
            let (property, ty) = (declared.property.expect("the field is a property"), declared.pin.ty);
            let name = symbols.full_name(Home::Class(property.class), &declared.pin.name);
            let target = Pin::new("Target", symbols.types.object(property.class));
            let signature = match kind {
                ExternKind::Getter => machine_signature(&[target], &[Pin::new("ReturnValue", ty)]),
                _ => machine_signature(&[target, Pin::new("Value", ty)], &[]),
            };
            let (class, calls_back) = (Some(property.class), property.syntax.calls_back);
            Extern { name, kind, class, signature, exits: Vec::new(), calls_back, site }
        });
        self.op(Op::Host { results, node, wait: None, args });
    }
}

/// The same part of the copy as `place` is of its property.
fn within(place: &Located, copy: Registers) -> Located {
    match &*place.at {
        Where::Field(whole, offset) => Located::new(place.ty, Where::Field(within(whole, copy), *offset)),
        Where::Element(whole, key) => Located::new(place.ty, Where::Element(within(whole, copy), key.clone())),
        _ => copy.into(),
    }
}
