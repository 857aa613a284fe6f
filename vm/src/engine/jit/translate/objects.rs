//! Looks up handles and classes.

use std::mem::offset_of;

use cranelift_codegen::ir::condcodes::IntCC;
use cranelift_codegen::ir::types::{I8, I32, I64};
use cranelift_codegen::ir::{Block, InstBuilder, Value};

use super::Translator;
use super::emit::{At, Emitter, Region};
use crate::bytecode::{ClassId, Id, Operand, Slot};
use crate::engine::jit::compiler::Relation;
use crate::engine::jit::runtime::{self, Context};
use crate::world::{Instance, Life};

/// Which classes an object may have.
#[derive(Clone, Copy)]
pub enum Filter {
    Any,
    Only(ClassId),
    /// A `bool` for each.
    Among(*const bool),
}

impl Emitter<'_, '_> {
    /// The address of a handle's [`Instance`], as [`Instances::get`](crate::world::Instances::get) finds it.
    pub fn instance(&mut self, handle: Value, until: Life, filter: Filter, otherwise: Block) -> Value {
        let index = self.ins().ireduce(I32, handle);
        let (index, count) = (self.ins().uextend(I64, index), self.given(offset_of!(Context, instance_count)));
        let is_inside = self.ins().icmp(IntCC::UnsignedLessThan, index, count);
        self.unless(is_inside, otherwise, &[]);
        let first = self.given(offset_of!(Context, instances));
        let (instance, half) = (self.index(first, index, size_of::<Instance>()), self.word(32));
        let generation = self.load_unsigned(I32, field(instance, offset_of!(Instance, generation)));
        let wanted = self.ins().ushr(handle, half);
        let is_same = self.ins().icmp(IntCC::Equal, generation, wanted);
        self.unless(is_same, otherwise, &[]);
        let life = self.load(I8, field(instance, offset_of!(Instance, life)));
        let is_there = self.compare(IntCC::UnsignedLessThanOrEqual, life, until as i64);
        self.unless(is_there, otherwise, &[]);
        self.sift_class(instance, filter, otherwise);
        instance
    }

    /// Goes on only if the instance's class passes.
    pub fn sift_class(&mut self, instance: Value, filter: Filter, otherwise: Block) {
        let fits = match filter {
            Filter::Any => return,
            Filter::Only(only) => {
                let class = self.class(instance);
                self.compare(IntCC::Equal, class, only.0.into())
            }
            Filter::Among(members) => {
                let (members, class) = (self.address(members), self.class(instance));
                let member = self.index(members, class, 1);
                self.load(I8, field(member, 0))
            }
        };
        self.unless(fits, otherwise, &[]);
    }

    pub fn class(&mut self, instance: Value) -> Value {
        self.load_unsigned(I32, field(instance, offset_of!(Instance, class)))
    }

    /// The address of its slots.
    pub fn vars(&mut self, instance: Value) -> Value {
        self.load(I64, field(instance, offset_of!(Instance, vars)))
    }

    /// The handle, or `None` if it is dead or fails the filter.
    fn sift(&mut self, handle: Value, filter: Filter) -> Value {
        self.or_zero(|this, otherwise| {
            this.instance(handle, Life::Ending, filter, otherwise);
            handle
        })
    }
}

pub fn field(of: Value, offset: usize) -> At {
    At::new(Region::Tables, of, offset)
}

impl Translator<'_, '_, '_, '_> {
    pub fn filter(&mut self, relation: Relation) -> Filter {
        let members = self.tables.members(&self.program.layout, relation);
        let mut classes = self.program.layout.classes.ids().filter(|class| members[class.index()]);
        match (classes.next(), classes.next()) {
            _ if !members.contains(&false) => Filter::Any,
            (Some(only), None) => Filter::Only(only),
            _ => Filter::Among(members.as_ptr()),
        }
    }

    /// Alive or not.
    pub fn own_handle(&mut self) -> Value {
        self.emit.load(I64, At::new(Region::Places, self.this, 0))
    }

    pub fn this_value(&mut self, dst: Slot) {
        let handle = self.own_handle();
        self.write(dst, handle);
    }

    pub fn cast(&mut self, dst: Slot, object: Operand, class: ClassId) {
        let (handle, filter) = (self.whole(object), self.filter(Relation::IsA(class)));
        let value = self.emit.sift(handle, filter);
        self.write(dst, value);
    }

    /// Of a constant class, which may be made.
    pub fn create(&mut self, dst: Slot, class: Operand) {
        let class = self.whole(class);
        let args = [self.emit.context, self.emit.add(class, -1)];
        let handle = self.emit.call_runtime(runtime::create as *const (), &args);
        self.expect(handle);
        self.write(dst, handle);
    }
}
