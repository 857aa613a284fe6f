//! Builds arrays and indexes them. In an [`InvariantLoop`], an array's address and length come from registers.

use std::mem::offset_of;

use cranelift_codegen::ir::condcodes::IntCC;
use cranelift_codegen::ir::types::I64;
use cranelift_codegen::ir::{InstBuilder, Value};

use super::emit::{MemRef, Region};
use super::places::Intent;
use super::translator::{HoistedArray, Translator};
use crate::bytecode::{Label, Operand, Root, Slot, TypeId};
use crate::engine::jit::invariant_arrays::InvariantLoop;
use crate::engine::jit::routines;
use crate::heap::Header;

impl<'a> Translator<'a, '_, '_, '_> {
    fn invariant_loop_at(&self, label: Label) -> Option<&'a InvariantLoop> {
        let loops = &self.analysis.invariant_loops;
        let candidate = loops.get(loops.partition_point(|other| *other.ops.end() < label))?;
        candidate.ops.contains(&label).then_some(candidate)
    }

    /// Whether the edge from the current op to `target` enters an [`InvariantLoop`] from outside.
    pub fn enters_invariant_loop(&self, target: Label) -> bool {
        self.invariant_loop_at(target).is_some_and(|entered| !entered.ops.contains(&self.label))
    }

    /// Loads the arrays of the [`InvariantLoop`] around an op, if there is one. A missing array counts as empty.
    pub fn hoist_arrays(&mut self, label: Label) {
        let Some(invariant_loop) = self.invariant_loop_at(label) else { return };
        for (index, &root) in invariant_loop.arrays.iter().enumerate() {
            let registers = self.array_registers(index);
            let done = self.emit.block_nearby();
            let zero = self.emit.word(0);
            self.emit.builder.def_var(registers.block, zero);
            self.emit.builder.def_var(registers.len, zero);
            self.emit.builder.def_var(registers.writable_len, zero);

            let at = self.root(root, Some(done)).first;
            let array = self.emit.load(I64, at);
            self.emit.jump_unless(array, done, &[]);
            let len = self.emit.header_field(array, offset_of!(Header, len));
            let is_unique = self.emit.is_unique(array);
            let writable_len = self.emit.ins().select(is_unique, len, zero);
            self.emit.builder.def_var(registers.block, array);
            self.emit.builder.def_var(registers.len, len);
            self.emit.builder.def_var(registers.writable_len, writable_len);
            self.emit.join(done, &[]);
        }
    }

    /// The registers for a loop's array with this index. They are declared on first use.
    fn array_registers(&mut self, index: usize) -> HoistedArray {
        while self.hoisted_arrays.len() <= index {
            let [block, len, writable_len] = [(); 3].map(|()| self.emit.builder.declare_var(I64));
            self.hoisted_arrays.push(HoistedArray { block, len, writable_len });
        }
        self.hoisted_arrays[index]
    }

    /// Indexes the array at `root` through its registers. Emits nothing and returns `None` if it is not hoisted.
    pub fn hoisted_element(&mut self, root: Root, ty: TypeId, index: Operand, intent: Intent<'_>) -> Option<MemRef> {
        let position = self.invariant_loop_at(self.label)?.arrays.iter().position(|&other| other == root)?;
        let registers = self.array_registers(position);
        let is_read = matches!(intent, Intent::Read);
        let array = self.emit.builder.use_var(registers.block);
        let bound = self.emit.builder.use_var(if is_read { registers.len } else { registers.writable_len });
        let index = self.read_int(index);
        let is_in_bounds = self.emit.ins().icmp(IntCC::UnsignedLessThan, index, bound);
        if is_read {
            self.guard_or_exit(is_in_bounds);
        } else {
            self.guard_or_slow_path(is_in_bounds);
        }
        Some(self.unchecked_element(array, ty, index))
    }

    /// Indexes an array of type `ty`, with a bounds check.
    pub fn element(&mut self, array: Value, ty: TypeId, index: Operand, intent: Intent<'_>) -> MemRef {
        self.guard_or_exit(array);
        let index = self.read_int(index);
        let len = self.emit.header_field(array, offset_of!(Header, len));
        let is_in_bounds = self.emit.ins().icmp(IntCC::UnsignedLessThan, index, len);
        self.guard_or_exit(is_in_bounds);
        if let Intent::Write(stored) = intent {
            self.guard_unique(array, stored);
        }
        self.unchecked_element(array, ty, index)
    }

    pub fn unchecked_element(&mut self, array: Value, ty: TypeId, index: Value) -> MemRef {
        let entry = &self.program.shapes[ty].entry;
        let base = self.emit.index(array, index, entry.size);
        MemRef::new(Region::Elements, base, size_of::<Header>()).packed(entry.packing)
    }

    pub fn build_array(&mut self, dst: Slot, ty: TypeId, items: &[Operand]) {
        let shape = &self.program.shapes[ty];
        let entry = &shape.entry;
        let len = self.emit.word((items.len() / entry.item_width) as i64);
        let shape = self.emit.address(shape);
        let array = self.emit.call_runtime(routines::new_array as *const (), &[self.emit.context, shape, len]);
        self.guard_or_slow_path(array);
        for (index, &item) in items.iter().enumerate() {
            // Each item is one slot, or a whole packed element.
            let offset = size_of::<Header>() + index * entry.size.min(8);
            let item = self.read_retained(item);
            self.emit.store(MemRef::new(Region::Elements, array, offset).packed(entry.packing), item);
        }
        self.write(dst, array);
    }

    /// Takes the slow path if a block is shared, or is among the values that are about to be stored in it.
    pub fn guard_unique(&mut self, block: Value, stored: &[Value]) {
        let slow_path = self.slow_path_block();
        self.emit.jump_if_shared(block, stored, slow_path);
    }
}
