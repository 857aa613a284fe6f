//! The common cases of the [intrinsic](Intrinsic) nodes: arrays inline, and sets and maps by one short call.

use std::mem::offset_of;

use cranelift_codegen::ir::condcodes::IntCC;
use cranelift_codegen::ir::types::I64;
use cranelift_codegen::ir::{InstBuilder, Value};

use super::Translator;
use super::emit::{At, Region};
use super::places::Intent;
use crate::bytecode::{Operand, Place, Slot};
use crate::engine::intrinsic::{Action, Intrinsic};
use crate::engine::jit::runtime::{self, Context, UNCOMMON};
use crate::heap::{Header, Packing};

/// No intrinsic stores a string or container.
const CHANGE: Intent<'_> = Intent::Change(&[]);

/// The instance of a function of the runtime for a set, or for a map.
macro_rules! keyed {
    ($function:ident, $is_map:expr) => {
        if $is_map { runtime::$function::<1> as *const () } else { runtime::$function::<0> as *const () }
    };
}

impl Translator<'_, '_, '_, '_> {
    pub fn intrinsic(&mut self, Intrinsic { container, action }: Intrinsic) {
        let is_map = self.program.shapes[container.ty].entry.value.is_some();
        match action {
            Action::Swap(a, b) => {
                let [a, b] = [a, b].map(|index| self.changeable_element(&container, index));
                let values = [b, a].map(|at| self.emit.load(I64, at));
                [a, b].into_iter().zip(values).for_each(|(at, value)| self.emit.store(at, value));
            }
            Action::Push { item, index } => self.push(&container, item, index),
            Action::Find { key, value, found } => {
                let is_there = self.keyed(keyed!(find, is_map), (&container, Intent::Read), &[key]);
                if let Some(dst) = value {
                    let value = self.emit.given(offset_of!(Context, found));
                    self.write(dst, value);
                }
                self.write(found, is_there);
            }
            Action::Add { key, value } => _ = self.change(keyed!(add, is_map), &container, &[key, value]),
            Action::Remove { key, found } => {
                let was_there = self.change(keyed!(remove, is_map), &container, &[key]);
                self.write(found, was_there);
            }
        }
    }

    fn changeable_element(&mut self, array: &Place, index: Operand) -> At {
        let pinned = array.steps.is_empty().then(|| self.pinned_element(array.root, array.ty, index, CHANGE));
        pinned.flatten().unwrap_or_else(|| {
            let block = self.container(array, CHANGE);
            self.element(block, array.ty, index, CHANGE)
        })
    }

    fn push(&mut self, place: &Place, item: Operand, index: Slot) {
        let (array, ty) = (self.container(place, CHANGE), place.ty);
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

    fn keyed(&mut self, function: *const (), (entries, intent): (&Place, Intent<'_>), operands: &[Operand]) -> Value {
        let mut args = vec![self.emit.context, self.container(entries, intent)];
        args.extend(operands.iter().map(|&operand| self.whole(operand)));
        self.emit.call_runtime(function, &args)
    }

    fn change(&mut self, function: *const (), entries: &Place, operands: &[Operand]) -> Value {
        let outcome = self.keyed(function, (entries, CHANGE), operands);
        let is_done = self.emit.compare(IntCC::NotEqual, outcome, UNCOMMON);
        self.expect(is_done);
        outcome
    }
}
