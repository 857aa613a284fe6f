//! Lowers `Text`, `FormatText` and `PluralText`: a constant message, and a `WithArgument` for each argument.

use std::ops::Range;

use bpvm_vm::bytecode::{Native, Op, Operand, TypeId, thin_vec};

use super::emit::Emitter;
use super::value::LazyValue;
use crate::check::graph::Node;
use crate::names::Name;

impl Emitter<'_, '_, '_> {
    pub fn text(&mut self, message: &Name, arguments: Range<usize>, node: &Node, inputs: &[LazyValue]) -> Operand {
        let mut text = self.tables.text(message);
        for (pin, input) in node.pins()[arguments.clone()].iter().zip(&inputs[arguments]) {
            let (form, ty, value) = match input.ty {
                TypeId::TEXT => (1, TypeId::TEXT, self.read_one(input)),
                TypeId::STRING => (0, TypeId::STRING, self.read_one(input)),
                _ => (0, TypeId::STRING, self.concat(std::slice::from_ref(input))),
            };
            let native = self.tables.native(Native {
                node: "WithArgument".to_owned(),
                form,
                params: Vec::new(),
                inputs: vec![TypeId::TEXT, TypeId::STRING, ty],
                outputs: vec![TypeId::TEXT],
            });
            let args = thin_vec![text, self.tables.text(&pin.name), value];
            text =
                self.produce(TypeId::TEXT, |dst| Op::Native { results: thin_vec![dst], native, subject: None, args });
        }
        text
    }
}
