//! The common cases of the [intrinsic](Intrinsic) nodes: arrays inline, and sets and maps by one short call.

use std::mem::offset_of;

use cranelift_codegen::ir::condcodes::IntCC;
use cranelift_codegen::ir::types::I64;
use cranelift_codegen::ir::{InstBuilder, Value};

use super::emit::{MemRef, Region};
use super::places::Intent;
use super::translator::Translator;
use crate::bytecode::{Operand, Place, Slot};
use crate::engine::intrinsic::{Action, Intrinsic};
use crate::engine::jit::runtime::{self, Context, NEEDS_SLOW_PATH};
use crate::heap::{Header, Packing};

/// The intent of an intrinsic that changes its container. None of them stores a string or container.
const WRITE: Intent<'_> = Intent::Write(&[]);

/// The address of a generic runtime function, instantiated for a map or for a set.
macro_rules! keyed {
    ($function:ident, $is_map:expr) => {
        if $is_map { runtime::$function::<1> as *const () } else { runtime::$function::<0> as *const () }
    };
}

impl Translator<'_, '_, '_, '_> {
    pub fn intrinsic(&mut self, intrinsic: Intrinsic) {
        let Intrinsic { container, action } = intrinsic;
        let is_map = self.program.shapes[container.ty].entry.value.is_some();
        match action {
            Action::Swap(a, b) => {
                let a = self.writable_element(&container, a);
                let b = self.writable_element(&container, b);
                let old_b = self.emit.load(I64, b);
                let old_a = self.emit.load(I64, a);
                self.emit.store(a, old_b);
                self.emit.store(b, old_a);
            }
            Action::Push { item, index } => self.push(&container, item[0], index),
            Action::Find { key, value, found } => {
                let is_there = self.call_keyed(keyed!(find, is_map), &container, Intent::Read, key);
                if let &[dst] = value {
                    let value = self.emit.context_field(offset_of!(Context, found_value));
                    self.write(dst, value);
                }
                self.write(found, is_there);
            }
            Action::Add { key, value } => {
                self.change_keyed(
                    keyed!(add, is_map),
                    &container,
                    &[key[0], value.first().copied().unwrap_or(Operand::ZERO)],
                );
            }
            Action::Remove { key, found } => {
                let was_there = self.change_keyed(keyed!(remove, is_map), &container, key);
                self.write(found, was_there);
            }
        }
    }

    fn writable_element(&mut self, array: &Place, index: Operand) -> MemRef {
        if array.steps.is_empty()
            && let Some(element) = self.hoisted_element(array.root, array.ty, index, WRITE)
        {
            return element;
        }
        let block = self.container(array, WRITE);
        self.element(block, array.ty, index, WRITE)
    }

    /// Appends to an unshared array that has spare capacity. Any other takes the slow path.
    fn push(&mut self, place: &Place, item: Operand, index: Slot) {
        let array = self.container(place, WRITE);
        self.guard_or_slow_path(array);
        self.guard_unique(array, &[]);
        let len = self.emit.header_field(array, offset_of!(Header, len));
        let capacity = self.emit.header_field(array, offset_of!(Header, capacity));
        let has_room = self.emit.ins().icmp(IntCC::UnsignedLessThan, len, capacity);
        self.guard_or_slow_path(has_room);

        let at = self.unchecked_element(array, place.ty, len);
        let item = self.read_int(item);
        let new_len = self.emit.add(len, 1);
        self.emit.store(at, item);
        let len_field = MemRef::new(Region::Headers, array, offset_of!(Header, len)).packed(Packing::Word);
        self.emit.store(len_field, new_len);
        self.write(index, len);
    }

    /// Calls a runtime function on the set or map at a place.
    fn call_keyed(&mut self, function: *const (), entries: &Place, intent: Intent<'_>, operands: &[Operand]) -> Value {
        let mut args = vec![self.emit.context, self.container(entries, intent)];
        args.extend(operands.iter().map(|&operand| self.read_int(operand)));
        self.emit.call_runtime(function, &args)
    }

    /// Calls a runtime function that changes a set or map, and takes the slow path if the function asks for that.
    fn change_keyed(&mut self, function: *const (), entries: &Place, operands: &[Operand]) -> Value {
        let outcome = self.call_keyed(function, entries, WRITE, operands);
        let is_done = self.emit.compare(IntCC::NotEqual, outcome, NEEDS_SLOW_PATH);
        self.guard_or_slow_path(is_done);
        outcome
    }
}
