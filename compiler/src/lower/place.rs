//! Values that have been located but not read yet, and the ops that read, write and convert them.
//!
//! The language reads a place only when the node that takes it runs, so wires are lowered to a [`Located`], and
//! making one emits nothing.

use std::rc::Rc;

use bpvm_vm::bytecode::{
    Callee, ClassId, FieldId, IfMissing, MethodId, Op, Operand, Place, Receiver, Root, SiteId, Slot, Step, Type,
    TypeId, Typed, UnaryOp, Var,
};

use super::emit::{Emitter, Registers};
use super::probes::Tap;
use crate::declare::signature::Pin;
use crate::declare::types::{NONE, NOTHING, parts};

#[derive(Clone)]
pub struct Located {
    pub ty: TypeId,
    pub at: Rc<Where>,
    /// How many others are nested in it, at most.
    pub depth: u32,
    pub tap: Option<Rc<Tap>>,
    /// For the handle, index or key of a place, the node that is to blame if it leads nowhere.
    pub wired_at: Option<SiteId>,
    /// Which of the [captures](Emitter::captures) gets the value when it is read.
    pub capture: Option<usize>,
}

pub enum Where {
    Constant(Operand),
    /// The type's default.
    Default,
    /// Nothing, on an optional pin.
    Absent,
    This,
    /// A delegate to a method of Self.
    Delegate(MethodId),
    Registers(Slot),
    /// Whatever a `ref` parameter aliases.
    Alias(Slot),
    Variable(FieldId),
    Member(Located, FieldId),
    /// So many slots into a struct.
    Field(Located, u32),
    Element(Located, Located),
    Converted(Located),
}

/// Where a value is, with every index and handle on the way to it read.
#[derive(Clone)]
pub enum Address {
    Registers(Registers),
    Memory(Place),
}

impl Located {
    pub fn new(ty: TypeId, at: Where) -> Self {
        let depth = match &at {
            Where::Member(inner, _) | Where::Field(inner, _) | Where::Converted(inner) => inner.depth + 1,
            Where::Element(container, key) => container.depth.max(key.depth) + 1,
            _ => 0,
        };
        Located { ty, at: Rc::new(at), depth, tap: None, wired_at: None, capture: None }
    }

    /// A variable of this object.
    pub fn member(&self, field: FieldId, ty: TypeId) -> Self {
        Located::new(ty, if self.is_this() { Where::Variable(field) } else { Where::Member(self.clone(), field) })
    }

    /// Whether it is Self, whose variables and functions can be reached even after it has been destroyed.
    pub fn is_this(&self) -> bool {
        match &*self.at {
            Where::Converted(inner) => self.ty != TypeId::STRING && inner.is_this(),
            at => matches!(at, Where::This),
        }
    }

    pub fn is_absent(&self) -> bool {
        matches!(*self.at, Where::Absent)
    }

    /// Whether it is in a place that was converted on the way here, so that a write could not reach it.
    pub fn is_converted_place(&self) -> bool {
        match &*self.at {
            Where::Converted(inner) => {
                !matches!(*inner.at, Where::Constant(_) | Where::Default | Where::This | Where::Delegate(_))
            }
            Where::Field(whole, _) | Where::Element(whole, _) => whole.is_converted_place(),
            _ => false,
        }
    }
}

impl From<Registers> for Located {
    fn from(registers: Registers) -> Self {
        Located::new(registers.ty, Where::Registers(registers.first))
    }
}

impl Address {
    pub fn place(self) -> Place {
        match self {
            Address::Registers(Registers { first, ty }) => Place { root: Root::Slot(first), steps: Vec::new(), ty },
            Address::Memory(place) => place,
        }
    }

    /// Whether it takes an object or an element that may not be there.
    pub fn may_be_missing(&self) -> bool {
        matches!(self, Address::Memory(place) if !place.steps.is_empty() || matches!(place.root, Root::Object(..)))
    }

    /// The field of type `ty` that is `by` slots into this struct.
    fn field(self, by: u32, ty: TypeId) -> Self {
        let mut place = match self {
            Address::Registers(Registers { first, .. }) => {
                return Address::Registers(Registers { first: Slot(first.0 + by), ty });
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
    /// The slots of a value. They may be the very registers that it lives in, so they are for immediate use.
    pub fn read(&mut self, value: &Located) -> Vec<Operand> {
        let width = self.tables.types().width(value.ty);
        self.tables.work += width / 4;
        let slots = match &*value.at {
            // A place may be a key of itself, through macro after macro, so one read can be endless.
            _ if self.tables.is_full() => return vec![Operand::ZERO; width],
            &Where::Constant(operand) => vec![operand],
            Where::Default | Where::Absent => self.default(value.ty),
            Where::This => vec![self.this()],
            Where::Delegate(method) => vec![self.this(), Operand::Constant(method.value())],
            Where::Converted(inner) => self.convert(inner, value.ty),
            _ => {
                let address = self.address_to_read(value);
                self.load(address, None)
            }
        };
        let typed = Typed { ty: value.ty, slots };
        self.show(value, &typed);
        self.capture(value, &typed);
        self.trace_origin(value.wired_at, typed.ty, typed.slots)
    }

    /// A value of one slot.
    pub fn read_one(&mut self, value: &Located) -> Operand {
        self.read(value)[0]
    }

    pub fn read_all(&mut self, values: &[Located]) -> Vec<Operand> {
        values.iter().flat_map(|value| self.read(value)).collect()
    }

    /// A value for an op that turns it into text, and so needs no conversion to `String` first.
    pub fn read_typed(&mut self, value: &Located) -> Typed {
        match &*value.at {
            Where::Converted(inner) if value.ty == TypeId::STRING && !self.tables.is_full() => {
                let typed = self.read_typed(inner);
                self.show(value, &typed);
                typed
            }
            _ => Typed { ty: value.ty, slots: self.read(value) },
        }
    }

    pub fn load(&mut self, address: Address, found: Option<Slot>) -> Vec<Operand> {
        match address {
            Address::Registers(registers) => self.operands(registers),
            Address::Memory(place) => {
                let registers = self.allocate(place.ty);
                self.op(Op::Load { dst: self.slots(registers), place, found });
                self.operands(registers)
            }
        }
    }

    pub fn store(&mut self, address: Address, src: Vec<Operand>) {
        match address {
            Address::Registers(registers) => self.assign(registers, &src),
            Address::Memory(place) => self.op(Op::Store { place, src, missing: IfMissing::Warn }),
        }
    }

    /// A property, or a value that is no place, gets a temporary one.
    pub fn address(&mut self, value: &Located) -> Address {
        if let Some(copy) = self.get_property(value) {
            return Address::Registers(copy);
        }
        let ty = value.ty;
        let root = match &*value.at {
            &Where::Registers(first) => return Address::Registers(Registers { first, ty }),
            &Where::Alias(slot) => Root::Ref(slot, 0),
            &Where::Variable(field) => Root::Var(Var { field, offset: 0 }),
            &Where::Member(ref object, field) => Root::Object(self.read_one(object), Var { field, offset: 0 }),
            Where::Field(whole, offset) => return self.address(whole).field(*offset, ty),
            Where::Element(container, key) => {
                let address = self.address(container);
                return self.element(address, key, ty);
            }
            _ => {
                let slots = self.read(value);
                return Address::Registers(self.hold(ty, &slots));
            }
        };
        Address::Memory(Place { root, steps: Vec::new(), ty })
    }

    /// Like [`Emitter::address`], but a field of a missing struct reads as that field of the struct's default.
    fn address_to_read(&mut self, value: &Located) -> Address {
        match &*value.at {
            Where::Element(container, key) => {
                let address = self.address_to_read(container);
                self.element(address, key, value.ty)
            }
            &Where::Field(ref whole, offset) => {
                let address = self.address_to_read(whole);
                if !address.may_be_missing() || self.tables.types().default_function(whole.ty).is_none() {
                    return address.field(offset, value.ty);
                }
                let slots = offset as usize..offset as usize + self.tables.types().width(value.ty);
                let field = match self.tables.constant_default(whole.ty).map(|default| default[slots.clone()].to_vec())
                {
                    default @ Some(_) if default == self.tables.constant_default(value.ty) => {
                        return address.field(offset, value.ty);
                    }
                    Some(default) => {
                        let found = self.plain();
                        let loaded = self.load(address.field(offset, value.ty), Some(found));
                        self.select(found.into(), &loaded, &default, value.ty)
                    }
                    None => self.load(address, None)[slots].to_vec(),
                };
                Address::Registers(self.hold(value.ty, &field))
            }
            _ => self.address(value),
        }
    }

    fn element(&mut self, container: Address, key: &Located, ty: TypeId) -> Address {
        let mut place = container.place();
        place.steps.push(match self.tables.types()[place.ty] {
            Type::Array(_) => Step::Index { index: self.read_one(key), offset: 0 },
            _ => Step::Key { key: self.read(key), offset: 0 },
        });
        Address::Memory(Place { ty, ..place })
    }

    /// An address that stays the same, whatever happens to the variables that gave its indices and its object.
    pub fn fixed_address(&mut self, value: &Located) -> Address {
        let mut address = self.address(value);
        if let Address::Memory(Place { root, steps, .. }) = &mut address {
            let object = if let Root::Object(object, _) = root { Some(object) } else { None };
            let keys = steps.iter_mut().flat_map(|step| match step {
                Step::Index { index, .. } => std::slice::from_mut(index),
                Step::Key { key, .. } => key,
            });
            keys.chain(object).for_each(|operand| *operand = self.freeze(*operand));
        }
        address
    }

    pub fn length(&mut self, container: &Located) -> Operand {
        let place = self.address_to_read(container).place();
        self.produce(TypeId::INT, |dst| Op::Length { dst, place })
    }

    pub fn default(&mut self, ty: TypeId) -> Vec<Operand> {
        self.tables.constant_default(ty).unwrap_or_else(|| {
            let function = self.tables.types().default_function(ty).expect("any other default is constant");
            let (registers, callee) = (self.allocate(ty), Callee::Function(function));
            self.op(Op::Call { results: self.slots(registers), callee, receiver: Receiver::This, args: Vec::new() });
            self.operands(registers)
        })
    }

    /// A parameter, and the registers that receive it.
    pub fn parameter(&mut self, pin: &Pin) -> (Located, Vec<Slot>) {
        if pin.by_ref() {
            let slot = self.alias(pin.ty);
            return (Located::new(pin.ty, Where::Alias(slot)), vec![slot]);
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

    fn convert(&mut self, value: &Located, to: TypeId) -> Vec<Operand> {
        if to == TypeId::STRING {
            let parts = vec![self.read_typed(value)];
            return vec![self.produce(to, |dst| Op::Concat { dst, parts })];
        }
        let slots = self.read(value);
        match to {
            _ if value.ty == NONE || parts(&self.tables.types()[value.ty]).contains(&NOTHING) => self.default(to),
            TypeId::FLOAT => vec![self.unary(UnaryOp::ToFloat, slots[0])],
            TypeId::NAME => vec![self.produce(to, |dst| Op::ToName { dst, text: slots[0] })],
            _ => slots,
        }
    }
}
