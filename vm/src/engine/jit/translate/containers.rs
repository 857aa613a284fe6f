//! The common cases of the [intrinsic](Intrinsic) nodes. Those on arrays are inline, and the rest are in [`maps`](super::maps).

use std::mem::offset_of;

use cranelift_codegen::ir::condcodes::IntCC;
use cranelift_codegen::ir::{InstBuilder, Value};

use super::emit::{MemRef, Region};
use super::nodes::NodeCall;
use super::places::Intent;
use super::translator::Translator;
use crate::bytecode::{Operand, Place, Slot};
use crate::engine::intrinsic::{Action, Intrinsic};
use crate::heap::{Header, Packing};

impl Translator<'_, '_, '_, '_> {
    pub fn intrinsic(&mut self, Intrinsic { container, action }: Intrinsic<'_>, call: NodeCall<'_>) {
        match action {
            Action::Swap(a, b) => {
                let a = self.writable_element(&container, a);
                let b = self.writable_element(&container, b);
                let old_b = self.emit.load_word(b);
                let old_a = self.emit.load_word(a);
                self.emit.store(a, old_b);
                self.emit.store(b, old_a);
            }
            Action::Push { item, index } => self.push(&container, item, index, call),
            Action::Find { value, found, .. } => self.find(container.ty, value, found),
            Action::Add { value, .. } => self.put(self.program.shapes[container.ty].entry.value, value),
            Action::Remove { key, found } => self.remove(&container, key, found),
        }
    }

    fn writable_element(&mut self, array: &Place, index: Operand) -> MemRef {
        let intent = Intent::Write(&[]);
        if array.steps.is_empty()
            && let Some(element) = self.hoisted_element(array.root, array.ty, index, intent)
        {
            return element;
        }
        let block = self.container(array, intent);
        self.element(block, array.ty, index, intent)
    }

    /// Appends to an unshared array that has spare capacity. For any other it calls the node.
    fn push(&mut self, place: &Place, item: &[Operand], index: Slot, call: NodeCall<'_>) {
        let stored = self.read_containers(item);
        let subject = self.follow(place, Intent::Write(&stored)).first;
        let array = self.emit.load_word(subject);
        let grow = self.emit.cold_block();
        self.emit.jump_unless(array, grow, &[]);
        self.emit.jump_if_shared(array, &stored, grow);
        let len = self.emit.header_field(array, offset_of!(Header, len));
        let capacity = self.emit.header_field(array, offset_of!(Header, capacity));
        let has_room = self.emit.ins().icmp(IntCC::UnsignedLessThan, len, capacity);
        self.emit.jump_unless(has_room, grow, &[]);

        let element = self.unchecked_element(array, place.ty, len);
        self.store_retained(item, element);
        let new_len = self.emit.add(len, 1);
        self.emit.store(len_field(array), new_len);
        self.write(index, len);
        let done = self.emit.block();
        self.emit.ins().jump(done, &[]);

        self.emit.enter(grow);
        self.call_node(call, Some(subject));
        self.emit.join(done, &[]);
    }

    /// Removes the last element of an unshared array. For any other it calls the node.
    pub fn remove_index(&mut self, place: &Place, index: Operand, call: NodeCall<'_>) {
        let subject = self.follow(place, Intent::Write(&[])).first;
        let array = self.emit.load_word(subject);
        let other = self.emit.block();
        self.emit.jump_unless(array, other, &[]);
        self.emit.jump_if_shared(array, &[], other);
        let len = self.emit.header_field(array, offset_of!(Header, len));
        self.emit.jump_unless(len, other, &[]);
        let last = self.emit.add(len, -1);
        let index = self.read_int(index);
        let is_last = self.emit.ins().icmp(IntCC::Equal, index, last);
        self.emit.jump_unless(is_last, other, &[]);

        self.emit.store(len_field(array), last);
        let element = self.unchecked_element(array, place.ty, last);
        for &slot in &self.program.shapes[place.ty].entry.owned {
            let owned = self.emit.load_word(element.plus_words(slot as isize));
            self.emit.release(owned);
        }
        let done = self.emit.block();
        self.emit.ins().jump(done, &[]);

        self.emit.enter(other);
        self.call_node(call, Some(subject));
        self.emit.join(done, &[]);
    }
}

fn len_field(array: Value) -> MemRef {
    MemRef::new(Region::Headers, array, offset_of!(Header, len)).packed(Packing::Word)
}
