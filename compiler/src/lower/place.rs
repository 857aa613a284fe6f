//! Emits the ops that read, write and convert a [`LazyValue`].

use bpvm_vm::bytecode::{
    Callee, ClassId, IfMissing, Op, Operand, Place, Receiver, Root, Slot, Step, Symbol, ThinVec, Type, TypeId, Typed,
    UnaryOp, Var, thin_vec,
};

use super::emit::Emitter;
use super::value::{LazyValue, RegisterRange, ValueKind};
use crate::declare::signature::Pin;
use crate::declare::types::{NONE, NOTHING, parts};

/// Where a value is, with every index and handle on the way to it read.
#[derive(Clone)]
pub enum Address {
    Registers(RegisterRange),
    Memory(Place),
}

impl Address {
    pub fn place(self) -> Place {
        match self {
            Address::Registers(RegisterRange { first, ty }) => {
                Place { root: Root::Slot(first), steps: ThinVec::new(), ty }
            }
            Address::Memory(place) => place,
        }
    }

    /// Whether the address goes through an object or an element, which may not exist.
    pub fn may_be_missing(&self) -> bool {
        matches!(self, Address::Memory(place) if !place.steps.is_empty() || matches!(place.root, Root::Object(..)))
    }

    /// The field of type `ty` that is `by` slots into this struct.
    fn field(self, by: u32, ty: TypeId) -> Self {
        let mut place = match self {
            Address::Registers(RegisterRange { first, .. }) => {
                return Address::Registers(RegisterRange { first: Slot(first.0 + by), ty });
            }
            Address::Memory(place) => Place { ty, ..place },
        };
        match (place.steps.last_mut(), &mut place.root) {
            (Some(Step::Index { offset, .. } | Step::Key { offset, .. }), _)
            | (None, Root::Var(Var { offset, .. }) | Root::Object(_, Var { offset, .. }) | Root::Ref(_, offset)) => {
                *offset += by
            }
            (None, Root::Slot(first)) => first.0 += by,
        }
        Address::Memory(place)
    }
}

impl Emitter<'_, '_, '_> {
    /// Reads a value, and returns its slots. They may be the registers that it lives in, so use them before anything
    /// can write those.
    pub fn read(&mut self, value: &LazyValue) -> ThinVec<Operand> {
        let width = self.tables.types().width(value.ty);
        self.tables.work += width / 4;
        let slots = match &*value.kind {
            // Nested macros can use a place as its own key, which doubles the work at each level. So stop once the
            // program is too large.
            _ if self.tables.is_too_large() => return thin_vec![Operand::ZERO; width],
            &ValueKind::Constant(operand) => thin_vec![operand],
            &ValueKind::Class(class) => thin_vec![self.symbol(Symbol::Class(class))],
            &ValueKind::Named(id) => self.constant(id),
            ValueKind::Composite(parts) => self.composite(parts, value.ty),
            ValueKind::Default | ValueKind::Absent => self.default(value.ty),
            ValueKind::This => thin_vec![self.this()],
            &ValueKind::Delegate(method) => thin_vec![self.this(), self.symbol(Symbol::Method(method))],
            ValueKind::Converted(inner) => self.convert(inner, value.ty),
            _ => {
                let address = self.address_to_read(value);
                self.load(address, None)
            }
        };
        let typed = Typed { ty: value.ty, slots };
        self.observe_value(value, &typed);
        self.capture(value, &typed);
        self.trace_origin(value.wired_at, typed.ty, typed.slots)
    }

    /// Reads a value that has one slot.
    pub fn read_one(&mut self, value: &LazyValue) -> Operand {
        self.read(value)[0]
    }

    pub fn read_all(&mut self, values: &[LazyValue]) -> ThinVec<Operand> {
        values.iter().flat_map(|value| self.read(value)).collect()
    }

    /// Reads a value for an op that formats any type as text, and so skips a conversion to `String`.
    pub fn read_typed(&mut self, value: &LazyValue) -> Typed {
        match &*value.kind {
            ValueKind::Converted(inner) if value.ty == TypeId::STRING && !self.tables.is_too_large() => {
                let typed = self.read_typed(inner);
                self.observe_value(value, &typed);
                typed
            }
            _ => Typed { ty: value.ty, slots: self.read(value) },
        }
    }

    pub fn load(&mut self, address: Address, found: Option<Slot>) -> ThinVec<Operand> {
        match address {
            Address::Registers(registers) => self.operands(registers),
            Address::Memory(place) => {
                let registers = self.allocate(place.ty);
                self.op(Op::Load { dst: self.slots(registers), place, found });
                self.operands(registers)
            }
        }
    }

    pub fn store(&mut self, address: Address, src: ThinVec<Operand>) {
        match address {
            Address::Registers(registers) => self.assign(registers, &src),
            Address::Memory(place) => self.op(Op::Store { place, src, missing: IfMissing::Warn }),
        }
    }

    /// The address of a value. A host's property, or a value that is not a place, is copied to temporary registers.
    pub fn address(&mut self, value: &LazyValue) -> Address {
        if let Some(copy) = self.get_property(value) {
            return Address::Registers(copy);
        }
        let ty = value.ty;
        let root = match &*value.kind {
            &ValueKind::Registers(first) => return Address::Registers(RegisterRange { first, ty }),
            &ValueKind::Alias(slot) => Root::Ref(slot, 0),
            &ValueKind::Variable(field) => Root::Var(Var { field, offset: 0 }),
            &ValueKind::Member(ref object, field) => Root::Object(self.read_one(object), Var { field, offset: 0 }),
            ValueKind::Field(whole, offset) => return self.address(whole).field(*offset, ty),
            ValueKind::Element(container, key) => {
                let address = self.address(container);
                return self.element(address, key, ty);
            }
            _ => {
                let slots = self.read(value);
                return Address::Registers(self.copy_to_new(ty, &slots));
            }
        };
        Address::Memory(Place { root, steps: ThinVec::new(), ty })
    }

    /// Like [`Emitter::address`], but a field of a missing struct reads as that field of the struct's default.
    fn address_to_read(&mut self, value: &LazyValue) -> Address {
        match &*value.kind {
            ValueKind::Element(container, key) => {
                let address = self.address_to_read(container);
                self.element(address, key, value.ty)
            }
            &ValueKind::Field(ref whole, offset) => {
                let address = self.address_to_read(whole);
                if !address.may_be_missing() || self.tables.types().default_function(whole.ty).is_none() {
                    return address.field(offset, value.ty);
                }
                let slots = offset as usize..offset as usize + self.tables.types().width(value.ty);
                let field = match self.tables.constant_default(whole.ty).map(|default| default[slots.clone()].into()) {
                    default @ Some(_) if default == self.tables.constant_default(value.ty) => {
                        return address.field(offset, value.ty);
                    }
                    Some(default) => {
                        let found = self.plain();
                        let loaded = self.load(address.field(offset, value.ty), Some(found));
                        self.select(found.into(), &loaded, &default, value.ty)
                    }
                    None => self.load(address, None)[slots].into(),
                };
                Address::Registers(self.copy_to_new(value.ty, &field))
            }
            _ => self.address(value),
        }
    }

    fn element(&mut self, container: Address, key: &LazyValue, ty: TypeId) -> Address {
        let mut place = container.place();
        place.steps.push(match self.tables.types()[place.ty] {
            Type::Array(_) => Step::Index { index: self.read_one(key), offset: 0 },
            _ => Step::Key { key: self.read(key), offset: 0 },
        });
        Address::Memory(Place { ty, ..place })
    }

    /// An address that stays the same, whatever happens to the variables that gave its indices and its object.
    pub fn fixed_address(&mut self, value: &LazyValue) -> Address {
        let mut address = self.address(value);
        if let Address::Memory(Place { root, steps, .. }) = &mut address {
            let object = if let Root::Object(object, _) = root { Some(object) } else { None };
            let keys = steps.iter_mut().flat_map(|step| match step {
                Step::Index { index, .. } => std::slice::from_mut(index),
                Step::Key { key, .. } => key,
            });
            for operand in keys.chain(object) {
                *operand = self.snapshot_one(*operand);
            }
        }
        address
    }

    pub fn length(&mut self, container: &LazyValue) -> Operand {
        let place = self.address_to_read(container).place();
        self.produce(TypeId::INT, |dst| Op::Length { dst, place })
    }

    /// The slots of a type's default. Unless that is constant, this emits a call of the function that gives it.
    pub fn default(&mut self, ty: TypeId) -> ThinVec<Operand> {
        self.tables.constant_default(ty).unwrap_or_else(|| {
            let function = self.tables.types().default_function(ty).expect("any other default is constant");
            let registers = self.allocate(ty);
            let callee = Callee::Function(function);
            self.op(Op::Call {
                results: self.slots(registers),
                callee,
                receiver: Receiver::This,
                args: ThinVec::new(),
            });
            self.operands(registers)
        })
    }

    /// Declares a parameter. Returns its value, and the registers that receive the argument.
    pub fn parameter(&mut self, pin: &Pin) -> (LazyValue, ThinVec<Slot>) {
        if pin.by_ref() {
            let slot = self.alias(pin.ty);
            return (LazyValue::new(pin.ty, ValueKind::Alias(slot)), thin_vec![slot]);
        }
        let registers = self.allocate(pin.ty);
        (registers.into(), self.slots(registers))
    }

    pub fn this(&mut self) -> Operand {
        self.produce(TypeId::OBJECT, |dst| Op::This { dst })
    }

    /// The handle if its object is alive, and else zero.
    pub fn alive(&mut self, object: Operand) -> Operand {
        self.produce(TypeId::OBJECT, |dst| Op::Cast { dst, object, class: ClassId::OBJECT })
    }

    /// Builds a container from constant text that lists its tags, with commas between them.
    fn tag_container(&mut self, list: Operand) -> Operand {
        let Operand::Text(list) = list else { return Operand::ZERO };
        let list = self.tables.code().texts[list].clone();
        let items = list.split(',').map(|tag| self.tables.text(&tag.into())).collect();
        let ty = TypeId::GAMEPLAY_TAG_CONTAINER;
        self.produce(ty, |dst| Op::Build { dst, ty, items })
    }

    fn convert(&mut self, value: &LazyValue, to: TypeId) -> ThinVec<Operand> {
        if to == TypeId::STRING {
            let parts = thin_vec![self.read_typed(value)];
            return thin_vec![self.produce(to, |dst| Op::Concat { dst, parts })];
        }
        let slots = self.read(value);
        match to {
            _ if value.ty == NONE || parts(&self.tables.types()[value.ty]).contains(&NOTHING) => self.default(to),
            TypeId::FLOAT => thin_vec![self.unary(UnaryOp::ToFloat, slots[0])],
            TypeId::NAME => thin_vec![self.produce(to, |dst| Op::ToName { dst, text: slots[0] })],
            TypeId::GAMEPLAY_TAG_CONTAINER => thin_vec![self.tag_container(slots[0])],
            _ => slots,
        }
    }
}
