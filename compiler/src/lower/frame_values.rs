//! Allocates registers for the values that outlive a node: stored outputs and locals. Each gets them when it is first
//! needed.

use bpvm_vm::bytecode::{Operand, Slot, ThinVec, TypeId};

use super::value::{LazyValue, RegisterRange};
use super::wires::WireLowerer;
use crate::check::graph::{self, Action, Input, LocalId};
use crate::expand::{At, InstanceId};
use crate::ir::FrameValue;

impl<'w> WireLowerer<'w, '_, '_> {
    /// Declares a function's input, and gives the registers that receive it.
    pub fn parameter(&mut self, id: LocalId) -> ThinVec<Slot> {
        let (lazy, slots) = self.emitter.parameter(&self.expansion.root().locals[id].pin);
        self.locals.insert((InstanceId::ROOT, id), lazy);
        slots
    }

    pub fn uses_local(&self, instance: InstanceId, id: LocalId) -> bool {
        self.locals.contains_key(&(instance, id))
    }

    /// A local of the graph, or of one instance of a macro.
    pub fn local(&mut self, instance: InstanceId, id: LocalId) -> LazyValue {
        if let Some(lazy) = self.locals.get(&(instance, id)) {
            return lazy.clone();
        }
        let graph::Local { pin, initial } = &self.expansion.instances[instance].graph.locals[id];
        // A path may be long, and nothing reads it once the program is too large.
        let name =
            if self.emitter.tables.is_too_large() { String::new() } else { self.expansion.local_path(instance, id) };
        let lazy = LazyValue::from(self.keep(name, pin.ty, initial.as_ref().map(|initial| (instance, initial))));
        self.locals.insert((instance, id), lazy.clone());
        lazy
    }

    /// Where an impure node stores an output.
    pub fn output(&mut self, at: At, pin: usize) -> RegisterRange {
        let node = self.expansion.node(at);
        let name =
            if let Action::SetMember(_) = node.action { "Target" } else { &node.signature.form().outputs[pin].name };
        self.state(at, name, node.outputs[pin])
    }

    /// Where a node keeps the value with this name between its runs.
    pub fn state(&mut self, at: At, name: &'w str, ty: TypeId) -> RegisterRange {
        if let Some(&registers) = self.stored.get(&(at, name)) {
            return registers;
        }
        let path = if self.emitter.tables.is_too_large() { String::new() } else { self.expansion.path(at) };
        let registers = self.keep(format!("{path}.{name}"), ty, None);
        self.stored.insert((at, name), registers);
        registers
    }

    /// Stores the slots of a node's first outputs.
    pub fn store_outputs(&mut self, at: At, mut slots: &[Operand]) {
        for pin in 0..self.expansion.node(at).outputs.len() {
            let width = self.emitter.tables.types().width(self.expansion.node(at).outputs[pin]);
            let Some(value) = slots.split_off(..width) else { break };
            self.observe_output(at, pin, value);
            let registers = self.output(at, pin);
            self.emitter.assign(registers, value);
        }
    }

    /// Allocates a new frame value. `initial` is the default that it was declared with, if any.
    fn keep(&mut self, name: String, ty: TypeId, initial: Option<(InstanceId, &'w Input)>) -> RegisterRange {
        self.emitter.tables.count_name(&name);
        let registers = self.emitter.allocate(ty);
        self.frame_values.push((FrameValue { name, ty, first: registers.first }, initial));
        registers
    }
}
