//! The common cases of the [intrinsic](Intrinsic) nodes: arrays inline, and sets and maps by one short call.

use std::mem::offset_of;

use cranelift_codegen::ir::condcodes::IntCC;
use cranelift_codegen::ir::types::I64;
use cranelift_codegen::ir::{InstBuilder, Value};

use super::Translator;
use super::emit::{At, Region};
use super::places::Intent;
use crate::code::{Operand, Slot, TypeId};
use crate::exec::intrinsic::{Action, Intrinsic};
use crate::exec::jit::runtime::{self, Context, UNCOMMON};
use crate::heap::{Header, Packing};

/// The instance of a function of the runtime for a set, or for a map.
macro_rules! keyed {
    ($function:ident, $is_map:expr) => {
        if $is_map { runtime::$function::<1> as *const () } else { runtime::$function::<0> as *const () }
    };
}

impl Translator<'_, '_, '_> {
    pub fn intrinsic(&mut self, Intrinsic { container, action }: Intrinsic) {
        let (ty, intent) =
            (container.ty, if let Action::Find { .. } = action { Intent::Read } else { Intent::Change(&[]) });
        let (block, is_map) = (self.container(&container, intent), self.program.shapes[ty].entry.value.is_some());
        match action {
            Action::Swap(a, b) => {
                let [a, b] = [a, b].map(|index| self.element(block, ty, index));
                self.expect_unshared(block, &[]);
                let values = [b, a].map(|at| self.emit.load(I64, at));
                [a, b].into_iter().zip(values).for_each(|(at, value)| self.emit.store(at, value));
            }
            Action::Push { item, index } => self.push(block, ty, item, index),
            Action::Find { key, value, found } => {
                let is_there = self.keyed(keyed!(find, is_map), block, &[key]);
                if let Some(dst) = value {
                    let value = self.emit.given(offset_of!(Context, found));
                    self.write(dst, value);
                }
                self.write(found, is_there);
            }
            Action::Add { key, value } => _ = self.change(keyed!(add, is_map), block, &[key, value]),
            Action::Remove { key, found } => {
                let was_there = self.change(keyed!(remove, is_map), block, &[key]);
                self.write(found, was_there);
            }
        }
    }

    fn push(&mut self, array: Value, ty: TypeId, item: Operand, index: Slot) {
        self.expect(array);
        self.expect_unshared(array, &[]);
        let [len, capacity] =
            [offset_of!(Header, len), offset_of!(Header, capacity)].map(|at| self.emit.header(array, at));
        let has_room = self.emit.ins().icmp(IntCC::UnsignedLessThan, len, capacity);
        self.expect(has_room);
        let (at, item, longer) = (self.unchecked_element(array, ty, len), self.whole(item), self.emit.add(len, 1));
        self.emit.store(at, item);
        self.emit
            .store(At { packing: Packing::Word, ..At::new(Region::Headers, array, offset_of!(Header, len)) }, longer);
        self.write(index, len);
    }

    fn keyed(&mut self, function: *const (), entries: Value, operands: &[Operand]) -> Value {
        let mut args = vec![self.emit.context, entries];
        args.extend(operands.iter().map(|&operand| self.whole(operand)));
        self.emit.call_runtime(function, &args)
    }

    fn change(&mut self, function: *const (), entries: Value, operands: &[Operand]) -> Value {
        let outcome = self.keyed(function, entries, operands);
        let is_done = self.emit.compare(IntCC::NotEqual, outcome, UNCOMMON);
        self.expect(is_done);
        outcome
    }
}
