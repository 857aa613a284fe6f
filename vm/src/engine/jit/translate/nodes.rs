//! Calls library nodes directly. Inline code reaches the subject, and puts the arguments in the scratch area.

use std::mem::offset_of;

use cranelift_codegen::ir::Value;

use super::emit::{MemRef, below_link, table_field};
use super::places::Intent;
use super::translator::Translator;
use crate::bytecode::{NativeId, Operand, Place, Slot};
use crate::engine::jit::routines;
use crate::engine::jit::runtime::Context;
use crate::node_table::NodeTag;

/// The fields of an [`Op::Native`](crate::bytecode::Op::Native), other than its subject.
#[derive(Clone, Copy)]
pub struct NodeCall<'op> {
    pub native: NativeId,
    pub args: &'op [Operand],
    pub results: &'op [Slot],
}

impl Translator<'_, '_, '_, '_> {
    pub fn node(&mut self, call: NodeCall<'_>, subject: Option<&Place>) {
        match (self.program.executable.natives[call.native].tag, subject, call.args, call.results) {
            (Some(NodeTag::ArrayRemoveIndex), Some(place), &[index], []) if self.has_few_owned_slots(place) => {
                self.remove_index(place, index, call)
            }
            (Some(NodeTag::GetGameTime), None, [], &[dst]) => {
                let time = self.load_for(dst, table_field(self.emit.context, offset_of!(Context, time)));
                self.write(dst, time);
            }
            (_, Some(place), ..) => {
                let stored = self.read_containers(call.args);
                let subject = self.follow(place, Intent::Write(&stored)).first;
                self.call_node(call, Some(subject));
            }
            (_, None, ..) => self.call_node(call, None),
        }
    }

    /// Whether the code to release one element of the array at a place is short.
    fn has_few_owned_slots(&self, array: &Place) -> bool {
        self.program.shapes[array.ty].entry.owned.len() <= 4
    }

    /// Calls a node whose subject, if it has one, has been reached and may be written.
    pub fn call_node(&mut self, NodeCall { native, args, results }: NodeCall<'_>, subject: Option<MemRef>) {
        let outputs = below_link(self.frame, results.len() + args.len());
        let input = |index: usize| outputs.plus_words((results.len() + index) as isize);
        let zero = self.emit.word(0);
        for index in 0..results.len() {
            self.emit.store(outputs.plus_words(index as isize), zero);
        }
        // A node that changes its subject could otherwise free its own arguments.
        let is_retained = |this: &Self, arg| subject.is_some() && this.is_owned(arg);
        for (index, &arg) in args.iter().enumerate() {
            let value = if is_retained(self, arg) { self.read_retained(arg) } else { self.read_any(arg) };
            self.emit.store(input(index), value);
        }

        let operands: [Value; 6] = [
            self.emit.context,
            self.emit.builder.use_var(self.fuel),
            self.emit.address(self.decoded()),
            self.emit.address(&raw const self.program.executable.natives[native]),
            subject.map_or(zero, |at| self.emit.address_of(at)),
            self.emit.address_of(outputs),
        ];
        let result = self.emit.call_runtime(routines::call_node as *const (), &operands);
        for (index, &arg) in args.iter().enumerate() {
            if is_retained(self, arg) {
                let value = self.emit.load_word(input(index));
                self.emit.release(value);
            }
        }
        self.take_fuel_or_fault(result);
        self.take_outputs(results, outputs);
    }
}
