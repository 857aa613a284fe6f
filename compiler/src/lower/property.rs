//! Lowers the properties of the host's classes, which graphs use as variables.
//!
//! A property has a getter and a setter, but no address. To change a part of one, or to pass one on a `ref` pin, the
//! code gets a copy, changes that, and writes it back.

use bpvm_vm::bytecode::{Extern, ExternKind, FieldId, Op, Operand, Slot, ThinVec, TypeId, thin_vec};

use super::emit::Emitter;
use super::tables::ExternKey;
use super::value::{LazyValue, RegisterRange, ValueKind};
use crate::check::graph::{Action, Node};
use crate::declare::builtin::Flow;
use crate::declare::signature::{Pin, PinRole};
use crate::declare::symbols::{Home, machine_signature};

/// A copy of a property that is being changed.
pub struct PropertyCopy {
    field: FieldId,
    object: Operand,
    copy: RegisterRange,
    /// The original value, if the copy is to be written back only when it differs.
    original: Option<RegisterRange>,
}

impl Emitter<'_, '_, '_> {
    /// If the value is a property: its field and its object.
    fn property(&self, value: &LazyValue) -> Option<(FieldId, LazyValue)> {
        let is_property = |field: FieldId| self.tables.symbols.fields[field].property.is_some();
        match *value.kind {
            ValueKind::Variable(field) if is_property(field) => {
                Some((field, LazyValue::new(TypeId::OBJECT, ValueKind::This)))
            }
            ValueKind::Member(ref object, field) if is_property(field) => Some((field, object.clone())),
            _ => None,
        }
    }

    /// Like [`Emitter::property`], but also for a field or element of a property.
    fn whole_property(&self, value: &LazyValue) -> Option<(FieldId, LazyValue)> {
        match &*value.kind {
            ValueKind::Field(whole, _) | ValueKind::Element(whole, _) => self.whole_property(whole),
            _ => self.property(value),
        }
    }

    /// If the value is a read-only property or a part of one, the property's full name.
    pub fn read_only(&self, value: &LazyValue) -> Option<String> {
        let field = &self.tables.symbols.fields[self.whole_property(value)?.0];
        let property = field.property.filter(|property| !property.syntax.writable)?;
        Some(self.tables.symbols.full_name(Home::Class(property.class), &field.pin.name))
    }

    /// A copy of the value, if it is a property.
    pub fn get_property(&mut self, value: &LazyValue) -> Option<RegisterRange> {
        let (field, object) = self.property(value)?;
        let object = self.read_one(&object);
        Some(self.get(field, object))
    }

    /// Writes a value to any place, including a property or a part of one.
    pub fn write(&mut self, place: &LazyValue, value: ThinVec<Operand>) {
        if let Some((field, object)) = self.property(place) {
            let object = self.read_one(&object);
            return self.set(field, object, value);
        }
        let mut place = place.clone();
        let property = self.copy_property(&mut place, false);
        let address = self.address(&place);
        self.store(address, value);
        self.write_back(property);
    }

    /// Replaces each property that the node may change through a pin with a copy. Pass the result to
    /// [`Emitter::write_back`].
    pub fn copy_properties(&mut self, node: &Node, inputs: &mut [LazyValue]) -> Vec<PropertyCopy> {
        let mut copies = Vec::new();
        for (pin, input) in node.pins().iter().zip(inputs) {
            // `Assign` needs no copy of what it replaces.
            if pin.by_ref() && !matches!(node.action, Action::Flow(Flow::Assign)) && self.read_only(input).is_none() {
                let only_if_changed = pin.role == PinRole::Array;
                if let Some(copy) = self.copy_property(input, only_if_changed) {
                    copies.push(copy);
                }
            }
        }
        copies
    }

    /// Sets each property from its copy. One whose object is `None` is skipped, since the getter has warned already.
    pub fn write_back(&mut self, copies: impl IntoIterator<Item = PropertyCopy>) {
        for PropertyCopy { field, object, copy, original } in copies {
            let mut wanted = self.alive(object);
            if let Some(original) = original {
                let differs = self.equal(copy.ty, self.operands(original), self.operands(copy), true);
                wanted = self.select(differs, &[wanted], &[Operand::ZERO], TypeId::OBJECT)[0];
            }
            let skip = self.guard(wanted);
            self.set(field, object, self.operands(copy));
            self.rejoin(skip);
        }
    }

    /// Returns `number`, or zero if the object of any of the copies is `None`.
    pub fn unless_missing(&mut self, copies: &[PropertyCopy], number: Operand) -> Operand {
        let mut result = number;
        for property in copies {
            let alive = self.alive(property.object);
            result = self.select(alive, &[result], &[Operand::ZERO], TypeId::INT64)[0];
        }
        result
    }

    fn copy_property(&mut self, place: &mut LazyValue, only_if_changed: bool) -> Option<PropertyCopy> {
        let (field, object) = self.whole_property(place)?;
        let object = self.read_one(&object);
        let object = self.snapshot_one(object);
        let copy = self.get(field, object);
        let original = if only_if_changed { Some(self.copy_to_new(copy.ty, &self.operands(copy))) } else { None };
        *place = within(place, copy);
        Some(PropertyCopy { field, object, copy, original })
    }

    fn get(&mut self, field: FieldId, object: Operand) -> RegisterRange {
        let copy = self.allocate(self.tables.symbols.fields[field].pin.ty);
        self.access(field, ExternKind::Getter, self.slots(copy), thin_vec![object]);
        copy
    }

    fn set(&mut self, field: FieldId, object: Operand, value: ThinVec<Operand>) {
        self.access(field, ExternKind::Setter, ThinVec::new(), [object].into_iter().chain(value).collect());
    }

    /// Emits a call of a property's getter or setter.
    fn access(&mut self, field: FieldId, kind: ExternKind, results: ThinVec<Slot>, args: ThinVec<Operand>) {
        let site = self.site;
        let node = self.tables.used_extern(ExternKey::Property(field, kind), site, |symbols| {
            let declared = &symbols.fields[field];
            let property = declared.property.expect("the field is a property");
            let ty = declared.pin.ty;
            let name = symbols.full_name(Home::Class(property.class), &declared.pin.name);
            let target = Pin::new("Target", symbols.types.object(property.class));
            let signature = match kind {
                ExternKind::Getter => machine_signature(&[target], &[Pin::new("ReturnValue", ty)]),
                _ => machine_signature(&[target, Pin::new("Value", ty)], &[]),
            };
            let class = Some(property.class);
            let calls_back = property.syntax.calls_back;
            Extern { name, kind, class, signature, exits: Vec::new(), rules: Default::default(), calls_back, site }
        });
        self.op(Op::Host { results, node, wait: None, args });
    }
}

/// The same part of the copy as `place` is of its property.
fn within(place: &LazyValue, copy: RegisterRange) -> LazyValue {
    match &*place.kind {
        ValueKind::Field(whole, offset) => LazyValue::new(place.ty, ValueKind::Field(within(whole, copy), *offset)),
        ValueKind::Element(whole, key) => {
            LazyValue::new(place.ty, ValueKind::Element(within(whole, copy), key.clone()))
        }
        _ => copy.into(),
    }
}
