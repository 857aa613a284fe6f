//! Follows places through variables, `ref`s and containers, and reads and writes them.

use std::mem::offset_of;

use cranelift_codegen::ir::{Block, InstBuilder, Value};

use super::emit::{Emitter, MemRef, Region};
use super::translator::Translator;
use crate::bytecode::{IfMissing, Kind, Operand, Place, Root, Slot, TypeId};
use crate::engine::jit::facts::element_fact;
use crate::engine::jit::liveness::bit;
use crate::engine::jit::route::{Selector, final_offset};
use crate::heap::{Form, Header};
use crate::layout::COLUMN;

/// Where a value's slots are.
#[derive(Clone, Copy)]
pub struct ValueAddress {
    pub first: MemRef,
    stride: Stride,
}

impl ValueAddress {
    pub fn contiguous(first: MemRef) -> Self {
        Self { first, stride: Stride::Known(1) }
    }
}

/// The distance between a value's slots, in words. It is more than 1 for an instance that is stored in columns.
#[derive(Clone, Copy)]
enum Stride {
    Known(usize),
    /// The stride is known only at run time: the lowest bit of this alias is set if it points into columns.
    OfAlias(Value),
}

/// What an op will do to the value at a place.
#[derive(Clone, Copy)]
pub enum Intent<'a> {
    Read,
    /// Every container on the way must be unshared, and be none of these, which are about to be stored.
    Write(&'a [Value]),
}

impl Emitter<'_, '_> {
    /// The memory of one slot of a value.
    fn part(&mut self, address: ValueAddress, slot: usize) -> MemRef {
        let ValueAddress { first, stride } = address;
        match stride {
            Stride::Known(stride) => first.plus_words((slot * stride) as isize),
            Stride::OfAlias(_) if slot == 0 => first,
            Stride::OfAlias(alias) => {
                let one = self.word(1);
                let is_in_columns = self.ins().band(alias, one);
                let base = self.index(first.base, is_in_columns, slot * (COLUMN - 1) * 8);
                MemRef { base, ..first.plus_words(slot as isize) }
            }
        }
    }
}

impl Translator<'_, '_, '_, '_> {
    pub fn load(&mut self, place: &Place, dst: &[Slot], found: Option<Slot>) {
        let address = self.follow(place, Intent::Read);
        self.copy_out(address, dst);
        if let Some(found) = found {
            let one = self.emit.word(1);
            self.write(found, one);
        }
    }

    /// Copies a value into slots.
    pub fn copy_out(&mut self, address: ValueAddress, dst: &[Slot]) {
        // A destination may be the last owner of the container that is being read, so all are read and retained first.
        let mut values = Vec::new();
        for (index, &slot) in dst.iter().enumerate() {
            if self.analysis.registers.is_promoted(slot) && self.live_after.in_any_register() & bit(slot) == 0 {
                continue;
            }
            let at = self.emit.part(address, index);
            let value = self.load_for(slot, at);
            if self.is_owned(slot) {
                self.emit.retain(value);
            }
            values.push((slot, value));
        }
        for (slot, value) in values {
            self.write(slot, value);
        }
    }

    pub fn store(&mut self, place: &Place, src: &[Operand], missing: IfMissing) {
        let shapes = &*self.program.shapes;
        let value_ty = self.route().hops.last().and_then(|hop| shapes[hop.container].entry.value);
        if missing == IfMissing::Warn && value_ty.is_some_and(|ty| shapes[ty].width() == src.len()) {
            return self.put(Some(place.ty), src);
        }
        let stored = self.read_containers(src);
        let address = self.follow(place, Intent::Write(&stored));
        self.copy_in(address, place.ty, src);
    }

    /// Overwrites a value of type `ty`.
    pub fn copy_in(&mut self, address: ValueAddress, ty: TypeId, src: &[Operand]) {
        // A source may be a part of the old value, so all are read and retained first.
        let values: Vec<Value> = src.iter().map(|&operand| self.read_retained(operand)).collect();
        for (index, (value, &kind)) in values.into_iter().zip(self.program.code.types.kinds(ty)).enumerate() {
            let at = self.emit.part(address, index);
            if kind == Kind::Plain { self.emit.store(at, value) } else { self.emit.replace(at, value) }
        }
    }

    pub fn length(&mut self, place: &Place, dst: Slot) {
        let is_text = matches!(self.program.shapes[place.ty].form, Form::String | Form::Name);
        let block = self.container(place, Intent::Read);
        let length = self.emit.or_zero(|emit, empty| {
            emit.jump_unless(block, empty, &[]);
            emit.header_field(block, if is_text { offset_of!(Header, characters) } else { offset_of!(Header, len) })
        });
        self.write(dst, length);
    }

    pub fn borrow(&mut self, place: &Place, dst: Slot) {
        let ValueAddress { first, stride } = self.root(place.root, None);
        let is_in_columns = match stride {
            Stride::Known(stride) => self.emit.word((stride != 1).into()),
            Stride::OfAlias(alias) => {
                let one = self.emit.word(1);
                self.emit.ins().band(alias, one)
            }
        };
        let address = self.emit.address_of(first);
        let alias = self.emit.ins().bor(address, is_in_columns);
        self.write(dst, alias);
    }

    /// Loads the string or container at a place, without taking a reference.
    pub fn container(&mut self, place: &Place, intent: Intent<'_>) -> Value {
        let at = self.follow(place, intent).first;
        self.emit.load_word(at)
    }

    /// Computes the address of the current op's place. If the place is missing, the interpreter runs the op.
    pub fn follow(&mut self, place: &Place, intent: Intent<'_>) -> ValueAddress {
        self.reach(place.steps.len(), final_offset(place), intent)
    }

    /// Loads the container in which the last of the route's first `count` hops is made.
    pub fn container_of_hop(&mut self, count: usize, intent: Intent<'_>) -> Value {
        let at = self.reach(count - 1, self.route().hops[count - 1].offset, intent).first;
        self.emit.load_word(at)
    }

    /// The address that is `offset` slots into the element which the route's first `count` hops lead to.
    fn reach(&mut self, count: usize, offset: u32, intent: Intent<'_>) -> ValueAddress {
        let route = self.route();
        let Some(hop) = route.hops[..count].last() else { return self.root(route.root, None) };
        let element = match hop.selector {
            Selector::Index(index) => self.array_element(count, index, intent),
            Selector::Key(_) => self.map_value(count, intent),
        };
        ValueAddress::contiguous(element.plus_words(offset as isize))
    }

    /// The element that the route's first `count` hops lead to, of which the last is by `index`.
    fn array_element(&mut self, count: usize, index: Operand, intent: Intent<'_>) -> MemRef {
        if let (Intent::Read, Some(known)) = (intent, self.known_element(count)) {
            return MemRef::new(Region::Elements, known, 0);
        }
        let route = self.route();
        let ty = route.hops[count - 1].container;
        let hoisted = if count == 1 { self.hoisted_element(route.root, ty, index, intent) } else { None };
        let element = hoisted.unwrap_or_else(|| {
            let array = self.container_of_hop(count, intent);
            self.element(array, ty, index, intent)
        });
        let address = self.emit.address_of(element);
        self.record_element(count, address);
        element
    }

    /// What an earlier op found at the end of the route's first `count` hops, if that still holds.
    pub fn known_element(&mut self, count: usize) -> Option<Value> {
        let fact = element_fact(self.program, self.route(), count)?;
        let [register, _] = self.fact_registers[self.analysis.facts.available(self.label, &fact)?];
        Some(self.emit.builder.use_var(register))
    }

    pub fn record_element(&mut self, count: usize, address: Value) {
        if let Some(index) =
            element_fact(self.program, self.route(), count).and_then(|fact| self.analysis.facts.index(&fact))
        {
            self.emit.builder.def_var(self.fact_registers[index][0], address);
        }
    }

    /// Computes the address of a root. If that is a missing `ref`, jumps to `missing` or else takes a side exit. A missing object
    /// always takes one.
    pub fn root(&mut self, root: Root, missing: Option<Block>) -> ValueAddress {
        let (vars, var) = match root {
            Root::Slot(slot) => return ValueAddress::contiguous(self.slot(slot)),
            Root::Ref(slot, offset) => {
                let alias = self.read_int(slot.into());
                let address_mask = self.emit.word(!1);
                let missing = missing.unwrap_or_else(|| self.side_exit_block());
                self.emit.jump_unless(alias, missing, &[]);
                let base = self.emit.ins().band(alias, address_mask);
                let stride = Stride::OfAlias(alias);
                let whole = ValueAddress { first: MemRef::new(Region::Places, base, 0), stride };
                return ValueAddress { first: self.emit.part(whole, offset as usize), stride };
            }
            Root::Var(var) => (self.this, var),
            Root::Object(object, var) => {
                let base = self.program.code.fields[var.field].class;
                (self.object_or_exit(object, Some(base)).vars, var)
            }
        };
        ValueAddress { first: self.variable(vars, var), stride: Stride::Known(self.program.layout.stride(var.field)) }
    }
}
