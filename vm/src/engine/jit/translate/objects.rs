//! Resolves handles to instances, tests their classes, and creates objects.

use std::mem::offset_of;

use cranelift_codegen::ir::condcodes::IntCC;
use cranelift_codegen::ir::types::{I8, I32, I64};
use cranelift_codegen::ir::{Block, InstBuilder, Value};

use super::emit::{Emitter, MemRef, Region, table_field};
use super::translator::Translator;
use crate::bytecode::{ClassId, Operand, Slot};
use crate::engine::jit::facts::Fact;
use crate::engine::jit::routines;
use crate::engine::jit::runtime::Context;
use crate::engine::jit::tables::ClassPredicate;
use crate::world::{Instance, Life};

/// What a handle resolves to. Neither part changes while the object lives.
#[derive(Clone, Copy)]
pub struct Object {
    /// The address of its slots.
    pub vars: Value,
    pub class: Value,
}

impl Emitter<'_, '_> {
    /// Resolves a handle, or jumps to `otherwise` if it is stale or its object is past `latest_life`.
    pub fn object(&mut self, handle: Value, latest_life: Life, otherwise: Block) -> Object {
        let instance = self.instance(handle, latest_life, otherwise);
        self.object_at(instance)
    }

    /// The address of a handle's [`Instance`], as [`Instances::get`](crate::world::Instances::get) finds it.
    fn instance(&mut self, handle: Value, latest_life: Life, otherwise: Block) -> Value {
        let index = self.index_of(handle);
        let count = self.context_field(offset_of!(Context, instance_count));
        let is_inside = self.ins().icmp(IntCC::UnsignedLessThan, index, count);
        self.jump_unless(is_inside, otherwise, &[]);
        let instance = self.instance_at(index);
        let generation_shift = self.word(32);
        let generation = self.load_unsigned(I32, table_field(instance, offset_of!(Instance, generation)));
        let wanted = self.ins().ushr(handle, generation_shift);
        let is_same = self.ins().icmp(IntCC::Equal, generation, wanted);
        self.jump_unless(is_same, otherwise, &[]);
        let life = self.load(I8, table_field(instance, offset_of!(Instance, life)));
        let is_there = self.compare(IntCC::UnsignedLessThanOrEqual, life, latest_life as i64);
        self.jump_unless(is_there, otherwise, &[]);
        instance
    }

    fn index_of(&mut self, handle: Value) -> Value {
        let index = self.ins().ireduce(I32, handle);
        self.ins().uextend(I64, index)
    }

    fn instance_at(&mut self, index: Value) -> Value {
        let first = self.context_field(offset_of!(Context, instances));
        self.index(first, index, size_of::<Instance>())
    }

    fn object_at(&mut self, instance: Value) -> Object {
        Object { vars: self.load_word(table_field(instance, offset_of!(Instance, vars))), class: self.class(instance) }
    }

    fn class(&mut self, instance: Value) -> Value {
        self.load_unsigned(I32, table_field(instance, offset_of!(Instance, class)))
    }

    /// Jumps to `otherwise` unless a class is one of `members`, by the cheapest test that tells.
    fn check_class(&mut self, class: Value, members: &[bool], otherwise: Block) {
        let first = members.iter().take_while(|&&is_member| !is_member).count();
        let count = members[first..].iter().take_while(|&&is_member| is_member).count();
        let fits = if members[first + count..].contains(&true) {
            let members = self.address(members.as_ptr());
            let member = self.index(members, class, 1);
            self.load(I8, table_field(member, 0))
        } else if count == members.len() {
            return;
        } else if count == 1 {
            self.compare(IntCC::Equal, class, first as i64)
        } else {
            let position = self.add(class, -(first as i64));
            self.compare(IntCC::UnsignedLessThan, position, count as i64)
        };
        self.jump_unless(fits, otherwise, &[]);
    }
}

impl Translator<'_, '_, '_, '_> {
    /// Like [`Self::object_or`] with a side exit, so that later ops can reuse the result.
    pub fn object_or_exit(&mut self, handle: Operand, base: Option<ClassId>) -> Object {
        let side_exit = self.side_exit_block();
        let object = self.object_or(handle, base, side_exit);
        self.record_object(handle, object);
        object
    }

    /// Resolves a handle, or jumps to `otherwise` if it is dead or its class does not descend from `base`. It makes only the
    /// checks that no earlier op has made.
    pub fn object_or(&mut self, handle: Operand, base: Option<ClassId>, otherwise: Block) -> Object {
        let facts = &self.analysis.facts;
        let object = if let Some(index) = facts.available(self.label, &Fact::Alive(handle)) {
            let [vars, class] = self.fact_registers[index].map(|register| self.emit.builder.use_var(register));
            Object { vars, class }
        } else {
            let handle = self.read_int(handle);
            self.emit.object(handle, Life::Ending, otherwise)
        };
        if let Some(base) = base
            && facts.available(self.label, &Fact::Descends(handle, base)).is_none()
        {
            let members = self.tables.truth_table(&self.program.layout, ClassPredicate::Descends(base));
            self.emit.check_class(object.class, members, otherwise);
        }
        object
    }

    fn record_object(&mut self, handle: Operand, object: Object) {
        if let Some(index) = self.analysis.facts.index(&Fact::Alive(handle)) {
            let [vars, class] = self.fact_registers[index];
            self.emit.builder.def_var(vars, object.vars);
            self.emit.builder.def_var(class, object.class);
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
        let members = self.tables.truth_table(&self.program.layout, ClassPredicate::IsA(class));
        let value = self.emit.or_zero(|emit, otherwise| {
            let instance = emit.instance(handle, Life::Ending, otherwise);
            let class = emit.class(instance);
            emit.check_class(class, members, otherwise);
            handle
        });
        self.write(dst, value);
    }

    pub fn create(&mut self, dst: Slot, class: Operand, base: ClassId) {
        let fuel = self.emit.builder.use_var(self.fuel);
        let class = self.read_int(class);
        let base = self.emit.word(base.0.into());
        let handle = self.emit.call_runtime(routines::create as *const (), &[self.emit.context, fuel, class, base]);
        self.guard_or_exit(handle);
        let fuel = self.emit.context_field(offset_of!(Context, fuel));
        self.emit.builder.def_var(self.fuel, fuel);
        self.write(dst, handle);
        let index = self.emit.index_of(handle);
        let instance = self.emit.instance_at(index);
        let object = self.emit.object_at(instance);
        self.record_object(dst.into(), object);
    }
}
