//! Resolves handles to instances, tests their classes, and creates objects.

use std::mem::offset_of;

use cranelift_codegen::ir::condcodes::IntCC;
use cranelift_codegen::ir::types::{I8, I32, I64};
use cranelift_codegen::ir::{Block, InstBuilder, Value};

use super::emit::{Emitter, MemRef, Region, table_field};
use super::translator::Translator;
use crate::bytecode::{ClassId, Id, Operand, Slot};
use crate::engine::jit::runtime::{self, Context};
use crate::engine::jit::tables::ClassPredicate;
use crate::world::{Instance, Life};

/// The cheapest test for a [`ClassPredicate`], given the classes that the program has.
#[derive(Clone, Copy)]
pub enum ClassFilter {
    Any,
    Only(ClassId),
    /// A table with a `bool` for each class.
    Among(*const bool),
}

impl Emitter<'_, '_> {
    /// The address of a handle's [`Instance`], as [`Instances::get`](crate::world::Instances::get) finds it. Jumps to
    /// `otherwise` if the handle is stale, the object is past `latest_life`, or its class fails the filter.
    pub fn instance(&mut self, handle: Value, latest_life: Life, filter: ClassFilter, otherwise: Block) -> Value {
        let index = self.ins().ireduce(I32, handle);
        let index = self.ins().uextend(I64, index);
        let count = self.context_field(offset_of!(Context, instance_count));
        let is_inside = self.ins().icmp(IntCC::UnsignedLessThan, index, count);
        self.jump_unless(is_inside, otherwise, &[]);
        let first = self.context_field(offset_of!(Context, instances));
        let instance = self.index(first, index, size_of::<Instance>());
        let generation_shift = self.word(32);
        let generation = self.load_unsigned(I32, table_field(instance, offset_of!(Instance, generation)));
        let wanted = self.ins().ushr(handle, generation_shift);
        let is_same = self.ins().icmp(IntCC::Equal, generation, wanted);
        self.jump_unless(is_same, otherwise, &[]);
        let life = self.load(I8, table_field(instance, offset_of!(Instance, life)));
        let is_there = self.compare(IntCC::UnsignedLessThanOrEqual, life, latest_life as i64);
        self.jump_unless(is_there, otherwise, &[]);
        self.check_class(instance, filter, otherwise);
        instance
    }

    /// Jumps to `otherwise` if the instance's class fails the filter.
    pub fn check_class(&mut self, instance: Value, filter: ClassFilter, otherwise: Block) {
        let fits = match filter {
            ClassFilter::Any => return,
            ClassFilter::Only(only) => {
                let class = self.class(instance);
                self.compare(IntCC::Equal, class, only.0.into())
            }
            ClassFilter::Among(members) => {
                let members = self.address(members);
                let class = self.class(instance);
                let member = self.index(members, class, 1);
                self.load(I8, table_field(member, 0))
            }
        };
        self.jump_unless(fits, otherwise, &[]);
    }

    pub fn class(&mut self, instance: Value) -> Value {
        self.load_unsigned(I32, table_field(instance, offset_of!(Instance, class)))
    }

    /// The address of an instance's slots.
    pub fn vars(&mut self, instance: Value) -> Value {
        self.load(I64, table_field(instance, offset_of!(Instance, vars)))
    }

    /// The handle, or `None` if it is dead or fails the filter.
    fn handle_or_none(&mut self, handle: Value, filter: ClassFilter) -> Value {
        self.or_zero(|this, otherwise| {
            this.instance(handle, Life::Ending, filter, otherwise);
            handle
        })
    }
}

impl Translator<'_, '_, '_, '_> {
    pub fn class_filter(&mut self, predicate: ClassPredicate) -> ClassFilter {
        let members = self.tables.truth_table(&self.program.layout, predicate);
        if !members.contains(&false) {
            return ClassFilter::Any;
        }
        let mut classes = self.program.layout.classes.ids().filter(|class| members[class.index()]);
        match (classes.next(), classes.next()) {
            (Some(only), None) => ClassFilter::Only(only),
            _ => ClassFilter::Among(members.as_ptr()),
        }
    }

    /// The handle of Self, alive or not. An instance keeps it in its first slot.
    pub fn own_handle(&mut self) -> Value {
        self.emit.load(I64, MemRef::new(Region::Places, self.this, 0))
    }

    pub fn this_value(&mut self, dst: Slot) {
        let handle = self.own_handle();
        self.write(dst, handle);
    }

    pub fn cast(&mut self, dst: Slot, object: Operand, class: ClassId) {
        let handle = self.read_int(object);
        let filter = self.class_filter(ClassPredicate::IsA(class));
        let value = self.emit.handle_or_none(handle, filter);
        self.write(dst, value);
    }

    /// Creates an object. `class` is a constant, which is known to name a class that may be instantiated.
    pub fn create(&mut self, dst: Slot, class: Operand) {
        let class = self.read_int(class);
        // A class value is the class's index plus one, since 0 is `None`.
        let index = self.emit.add(class, -1);
        let handle = self.emit.call_runtime(runtime::create as *const (), &[self.emit.context, index]);
        self.guard_or_slow_path(handle);
        self.write(dst, handle);
    }
}
