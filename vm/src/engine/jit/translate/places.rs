//! Follows places through variables, `ref`s and arrays, and reads and writes them.

use std::mem::offset_of;

use cranelift_codegen::ir::types::I64;
use cranelift_codegen::ir::{Block, InstBuilder, Value};

use super::emit::{Emitter, MemRef, Region, register_type};
use super::translator::Translator;
use crate::bytecode::{Kind, Operand, Place, Root, Slot, Step, TypeId};
use crate::engine::jit::tables::ClassPredicate;
use crate::heap::{Form, Header};
use crate::layout::COLUMN;
use crate::world::Life;

/// Where a value's slots are.
#[derive(Clone, Copy)]
pub struct ValueAddress {
    pub first: MemRef,
    stride: Stride,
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
    /// Every array on the way must be unshared, and be none of these strings and containers, which are about to be
    /// stored.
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
        // A destination may be the last owner of the container that is being read, so all are read and retained first.
        let mut values = Vec::new();
        for (index, &slot) in dst.iter().enumerate() {
            let at = self.emit.part(address, index);
            let value = self.emit.load(register_type(self.live_after.class_for(slot.into())), at);
            if self.is_owned(slot) {
                self.emit.retain(value);
            }
            values.push(value);
        }
        for (&slot, value) in dst.iter().zip(values) {
            self.write(slot, value);
        }
        if let Some(found) = found {
            let one = self.emit.word(1);
            self.write(found, one);
        }
    }

    pub fn store(&mut self, place: &Place, src: &[Operand]) {
        let values: Vec<Value> = src.iter().map(|&operand| self.read_int(operand)).collect();
        let mut owned = Vec::new();
        for (&operand, &value) in src.iter().zip(&values) {
            if self.is_owned(operand) {
                owned.push(value);
            }
        }
        let address = self.follow(place, Intent::Write(&owned));
        for &value in &owned {
            self.emit.retain(value);
        }
        for (index, (value, &kind)) in values.into_iter().zip(self.program.code.types.kinds(place.ty)).enumerate() {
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
        let ValueAddress { first, stride } = self.root_or_exit(place.root);
        let is_in_columns = match stride {
            Stride::Known(stride) => self.emit.word((stride != 1).into()),
            Stride::OfAlias(alias) => {
                let one = self.emit.word(1);
                self.emit.ins().band(alias, one)
            }
        };
        let address = self.emit.add(first.base, first.offset.into());
        let alias = self.emit.ins().bor(address, is_in_columns);
        self.write(dst, alias);
    }

    /// Loads the string or container at a place, without taking a reference.
    pub fn container(&mut self, place: &Place, intent: Intent<'_>) -> Value {
        let at = self.follow(place, intent).first;
        self.emit.load(I64, at)
    }

    /// Computes the address of a place. Takes a side exit if the place is missing.
    fn follow(&mut self, place: &Place, intent: Intent<'_>) -> ValueAddress {
        let shapes = &*self.program.shapes;
        // The type of the array that the next step indexes.
        let mut ty = if let Kind::Owned(ty) = self.decoded().kind { ty } else { place.ty };
        let mut reached: Option<MemRef> = None;
        for step in &place.steps {
            let &Step::Index { index, offset } = step else { unreachable!("a place with a key takes the slow path") };
            let element = match reached {
                None => self.element_of_root(place.root, ty, index, intent),
                Some(at) => {
                    let array = self.emit.load(I64, at);
                    self.element(array, ty, index, intent)
                }
            };
            reached = Some(element.plus_words(offset as isize));
            ty = shapes[shapes[ty].entry.item].leaves.get(offset as usize).copied().unwrap_or(ty);
        }
        match reached {
            Some(first) => ValueAddress { first, stride: Stride::Known(1) },
            None => self.root_or_exit(place.root),
        }
    }

    /// Indexes the array at a root, through its registers if it is hoisted.
    fn element_of_root(&mut self, root: Root, ty: TypeId, index: Operand, intent: Intent<'_>) -> MemRef {
        if let Some(element) = self.hoisted_element(root, ty, index, intent) {
            return element;
        }
        let at = self.root_or_exit(root).first;
        let array = self.emit.load(I64, at);
        self.element(array, ty, index, intent)
    }

    fn root_or_exit(&mut self, root: Root) -> ValueAddress {
        self.root(root, Self::side_exit_block)
    }

    /// Computes the address of a root. If the root can be missing, `missing` is asked for the block to jump to then.
    pub fn root(&mut self, root: Root, missing: impl FnOnce(&mut Self) -> Block) -> ValueAddress {
        let (vars, var) = match root {
            Root::Slot(slot) => return ValueAddress { first: self.slot(slot), stride: Stride::Known(1) },
            Root::Ref(slot, offset) => {
                let alias = self.read_int(slot.into());
                let address_mask = self.emit.word(!1);
                let missing = missing(self);
                self.emit.jump_unless(alias, missing, &[]);
                let base = self.emit.ins().band(alias, address_mask);
                let stride = Stride::OfAlias(alias);
                let whole = ValueAddress { first: MemRef::new(Region::Places, base, 0), stride };
                return ValueAddress { first: self.emit.part(whole, offset as usize), stride };
            }
            Root::Var(var) => (self.this, var),
            Root::Object(object, var) => {
                let filter = self.class_filter(ClassPredicate::Descends(self.program.code.fields[var.field].class));
                let handle = self.read_int(object);
                let missing = missing(self);
                let instance = self.emit.instance(handle, Life::Ending, filter, missing);
                (self.emit.vars(instance), var)
            }
        };
        ValueAddress { first: self.variable(vars, var), stride: Stride::Known(self.program.layout.stride(var.field)) }
    }
}
