//! Follows places through variables, `ref`s and arrays, and reads and writes them.

use std::mem::offset_of;

use cranelift_codegen::ir::types::I64;
use cranelift_codegen::ir::{Block, InstBuilder, Value};

use super::Translator;
use super::emit::{At, Emitter, Region};
use crate::bytecode::{Id, Kind, Operand, Place, Root, Slot, Step};
use crate::engine::jit::compiler::Relation;
use crate::heap::{Form, Header};
use crate::layout::COLUMN;
use crate::world::Life;

/// Where a value's slots are.
#[derive(Clone, Copy)]
pub struct Address {
    pub first: At,
    stride: Stride,
}

/// In slots.
#[derive(Clone, Copy)]
enum Stride {
    Known(usize),
    /// What the lowest bit of this alias says.
    OfAlias(Value),
}

/// What is to be done at the end of a place.
#[derive(Clone, Copy)]
pub enum Intent<'a> {
    Read,
    /// No array on the way may be shared, not even with these strings and containers, which are about to be stored.
    Change(&'a [Value]),
}

impl Emitter<'_, '_> {
    /// One of a value's slots.
    fn part(&mut self, Address { first, stride }: Address, slot: usize) -> At {
        match stride {
            Stride::Known(stride) => first.skip((slot * stride) as isize),
            Stride::OfAlias(_) if slot == 0 => first,
            Stride::OfAlias(alias) => {
                let one = self.word(1);
                let is_in_columns = self.ins().band(alias, one);
                At { base: self.index(first.base, is_in_columns, slot * (COLUMN - 1) * 8), ..first.skip(slot as isize) }
            }
        }
    }
}

impl Translator<'_, '_, '_, '_> {
    pub fn load(&mut self, place: &Place, dst: &[Slot], found: Option<Slot>) {
        let address = self.follow(place, Intent::Read);
        // A destination may be the last owner of the container that is being read, so all are read and counted first.
        let read = |(index, &slot): (usize, &Slot)| {
            let at = self.emit.part(address, index);
            let value = self.emit.load(self.after.class_for(slot.into()).ty(), at);
            self.is_owned(slot).then(|| self.emit.retain(value));
            value
        };
        let values: Vec<Value> = dst.iter().enumerate().map(read).collect();
        dst.iter().zip(values).for_each(|(&slot, value)| self.write(slot, value));
        if let Some(found) = found {
            let one = self.emit.word(1);
            self.write(found, one);
        }
    }

    pub fn store(&mut self, place: &Place, src: &[Operand]) {
        let values: Vec<Value> = src.iter().map(|&operand| self.whole(operand)).collect();
        let counted = src.iter().zip(&values).filter(|&(&operand, _)| self.is_owned(operand));
        let counted: Vec<Value> = counted.map(|(_, &value)| value).collect();
        let address = self.follow(place, Intent::Change(&counted));
        counted.iter().for_each(|&value| self.emit.retain(value));
        for (index, (value, &kind)) in values.into_iter().zip(self.program.code.types.kinds(place.ty)).enumerate() {
            let at = self.emit.part(address, index);
            if kind == Kind::Plain { self.emit.store(at, value) } else { self.emit.replace(at, value) }
        }
    }

    pub fn length(&mut self, place: &Place, dst: Slot) {
        let is_text = matches!(self.program.shapes[place.ty].form, Form::String | Form::Name);
        let block = self.container(place, Intent::Read);
        let length = self.emit.or_zero(|emit, empty| {
            emit.unless(block, empty, &[]);
            emit.header(block, if is_text { offset_of!(Header, characters) } else { offset_of!(Header, len) })
        });
        self.write(dst, length);
    }

    pub fn borrow(&mut self, place: &Place, dst: Slot) {
        let Address { first, stride } = self.present_root(place.root);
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

    /// The slot of the string or container at a place.
    pub fn container(&mut self, place: &Place, intent: Intent<'_>) -> Value {
        let at = self.follow(place, intent).first;
        self.emit.load(I64, at)
    }

    /// Leaves if the place is missing.
    fn follow(&mut self, place: &Place, intent: Intent<'_>) -> Address {
        let shapes = &*self.program.shapes;
        let decoded = &self.program.executable.decoded[self.routine.entry + self.label.index()];
        let mut ty = if let Kind::Owned(ty) = decoded.kind { ty } else { place.ty };
        let mut reached: Option<At> = None;
        for step in &place.steps {
            let &Step::Index { index, offset } = step else { unreachable!("a place with a key is performed") };
            let pinned = reached.is_none().then(|| self.pinned_element(place.root, ty, index, intent)).flatten();
            let element = pinned.unwrap_or_else(|| {
                let at = reached.unwrap_or_else(|| self.present_root(place.root).first);
                let array = self.emit.load(I64, at);
                self.element(array, ty, index, intent)
            });
            reached = Some(element.skip(offset as isize));
            ty = shapes[shapes[ty].entry.item].leaves.get(offset as usize).copied().unwrap_or(ty);
        }
        reached.map_or_else(|| self.present_root(place.root), |first| Address { first, stride: Stride::Known(1) })
    }

    /// Leaves if it is missing.
    fn present_root(&mut self, root: Root) -> Address {
        self.root(root, Self::leaving)
    }

    pub fn root(&mut self, root: Root, missing: impl FnOnce(&mut Self) -> Block) -> Address {
        let (instance, var) = match root {
            Root::Slot(slot) => return Address { first: self.slot(slot), stride: Stride::Known(1) },
            Root::Ref(slot, offset) => {
                let (alias, mask) = (self.whole(slot.into()), self.emit.word(!1));
                let missing = missing(self);
                self.emit.unless(alias, missing, &[]);
                let (base, stride) = (self.emit.ins().band(alias, mask), Stride::OfAlias(alias));
                let whole = Address { first: At::new(Region::Places, base, 0), stride };
                return Address { first: self.emit.part(whole, offset as usize), stride };
            }
            Root::Var(var) => (self.this, var),
            Root::Object(object, var) => {
                let filter = self.filter(Relation::Descends(self.program.code.fields[var.field].class));
                let (handle, missing) = (self.whole(object), missing(self));
                let instance = self.emit.instance(handle, Life::Ending, filter, missing);
                (self.emit.vars(instance), var)
            }
        };
        Address { first: self.variable(instance, var), stride: Stride::Known(self.program.layout.stride(var.field)) }
    }
}
