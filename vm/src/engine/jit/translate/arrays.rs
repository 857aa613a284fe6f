//! Makes arrays, and reaches their elements, through the registers of a [quiet loop](QuietLoop) where there is one.

use std::mem::offset_of;

use cranelift_codegen::ir::condcodes::IntCC;
use cranelift_codegen::ir::types::I64;
use cranelift_codegen::ir::{InstBuilder, Value};
use cranelift_frontend::Variable;

use super::Translator;
use super::emit::{At, Emitter, Region};
use super::places::Intent;
use crate::bytecode::{Label, Operand, Root, Slot, TypeId};
use crate::engine::jit::quiet::QuietLoop;
use crate::engine::jit::runtime;
use crate::heap::Header;

impl<'a> Translator<'a, '_, '_, '_> {
    pub fn quiet_loop(&self, label: Label) -> Option<&'a QuietLoop> {
        let loops = &self.demands.quiet_loops;
        loops.get(loops.partition_point(|quiet| *quiet.ops.end() < label)).filter(|quiet| quiet.ops.contains(&label))
    }

    /// Whether going on at `target` enters a quiet loop from the op at hand.
    pub fn enters_quiet_loop(&self, target: Label) -> bool {
        self.quiet_loop(target).is_some_and(|quiet| !quiet.ops.contains(&self.label))
    }

    /// Loads the registers of the quiet loop around an op, if there is one. A missing array counts as empty.
    pub fn pin_arrays(&mut self, label: Label) {
        for (index, &root) in self.quiet_loop(label).iter().flat_map(|quiet| &quiet.arrays).enumerate() {
            let (registers, done, zero) = (self.array_registers(index), self.emit.block_nearby(), self.emit.word(0));
            registers.iter().for_each(|&register| self.emit.builder.def_var(register, zero));
            let at = self.root(root, |_| done).first;
            let array = self.emit.load(I64, at);
            self.emit.unless(array, done, &[]);
            let (len, is_alone) = (self.emit.header(array, offset_of!(Header, len)), self.emit.is_alone(array));
            let values = [array, len, self.emit.ins().select(is_alone, len, zero)];
            registers.into_iter().zip(values).for_each(|(register, value)| self.emit.builder.def_var(register, value));
            self.emit.join(done, &[]);
        }
    }

    /// For an array's block, its length, and how many of its elements may be written: none, if it is shared.
    fn array_registers(&mut self, index: usize) -> [Variable; 3] {
        while self.arrays.len() <= index {
            self.arrays.push([(); 3].map(|()| self.emit.builder.declare_var(I64)));
        }
        self.arrays[index]
    }

    /// Of the array at a root, if a quiet loop holds that in registers.
    pub fn pinned_element(&mut self, root: Root, ty: TypeId, index: Operand, intent: Intent<'_>) -> Option<At> {
        let pinned = self.quiet_loop(self.label)?.arrays.iter().position(|&other| other == root)?;
        let ([array, len, writable], is_read) = (self.array_registers(pinned), matches!(intent, Intent::Read));
        let [array, limit] =
            [array, if is_read { len } else { writable }].map(|register| self.emit.builder.use_var(register));
        let index = self.whole(index);
        let is_inside = self.emit.ins().icmp(IntCC::UnsignedLessThan, index, limit);
        if is_read {
            self.guard(is_inside)
        } else {
            self.expect(is_inside)
        }
        Some(self.unchecked_element(array, ty, index))
    }

    /// Of an array of this type.
    pub fn element(&mut self, array: Value, ty: TypeId, index: Operand, intent: Intent<'_>) -> At {
        self.guard(array);
        let (index, len) = (self.whole(index), self.emit.header(array, offset_of!(Header, len)));
        let is_inside = self.emit.ins().icmp(IntCC::UnsignedLessThan, index, len);
        self.guard(is_inside);
        if let Intent::Change(stored) = intent {
            self.expect_unshared(array, stored);
        }
        self.unchecked_element(array, ty, index)
    }

    pub fn unchecked_element(&mut self, array: Value, ty: TypeId, index: Value) -> At {
        let entry = &self.program.shapes[ty].entry;
        let element = At::new(Region::Elements, self.emit.index(array, index, entry.size), size_of::<Header>());
        At { packing: entry.packing, ..element }
    }

    pub fn build_array(&mut self, dst: Slot, ty: TypeId, items: &[Operand]) {
        let shape = &self.program.shapes[ty];
        let (len, entry) = (self.emit.word((items.len() / shape.entry.item_width) as i64), &shape.entry);
        let args = [self.emit.context, self.emit.address(shape), len];
        let array = self.emit.call_runtime(runtime::new_array as *const (), &args);
        self.expect(array);
        for (index, &item) in items.iter().enumerate() {
            let (at, item) =
                (At::new(Region::Elements, array, size_of::<Header>() + index * entry.size.min(8)), self.counted(item));
            self.emit.store(At { packing: entry.packing, ..at }, item);
        }
        self.write(dst, array);
    }

    pub fn expect_unshared(&mut self, block: Value, stored: &[Value]) {
        let is_alone = self.emit.is_alone(block);
        self.expect(is_alone);
        for &value in stored {
            let is_other = self.emit.ins().icmp(IntCC::NotEqual, value, block);
            self.expect(is_other);
        }
    }
}

impl Emitter<'_, '_> {
    /// Whether a block has one owner.
    fn is_alone(&mut self, block: Value) -> Value {
        let count = self.load(I64, Self::count_of(block));
        self.compare(IntCC::Equal, count, 1)
    }
}
