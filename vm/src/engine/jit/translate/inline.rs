//! Emits a callee's body in place of a call, whatever the receiver.
//!
//! The callee has its frame where a call would put it, though its plain slots stay in registers and it is not linked. So a
//! side exit from it needs only what one from a real call does.

use cranelift_codegen::ir::{InstBuilder, Value};

use super::emit::register_type;
use super::translator::{Activation, InlinedCall, Translator};
use crate::bytecode::{FunctionId, Id, Label, Operand, Slot};
use crate::engine::jit::analysis::Analysis;
use crate::engine::jit::inlining::borrowed_params;

impl Translator<'_, '_, '_, '_> {
    /// Whether the current op would inline a call of this function.
    pub fn may_inline(&self, function: FunctionId) -> bool {
        self.inliner.accepts(function, self.nesting())
    }

    /// The call still counts against the limits on steps and depth.
    pub fn inline(&mut self, function: FunctionId, this: Value, args: &[Operand], results: &[Slot]) {
        self.inliner.count(function);
        let analysis = Analysis::of(self.program, function, Label(0)).expect("a function with no loop converges");
        let borrowed = borrowed_params(self.program, function, args);
        let (fuel, depth_left) = self.charge_call(None);
        self.emit.builder.def_var(self.fuel, fuel);
        let mut values = Vec::new();
        for (index, &arg) in args.iter().enumerate() {
            values.push(if borrowed.contains(&Slot::at(index)) { self.read_any(arg) } else { self.read_retained(arg) });
        }

        let call =
            InlinedCall { returned: self.emit.block(), exited: self.emit.cold_block(), nesting: self.nesting() + 1 };
        let mut outputs = Vec::new();
        for &slot in results {
            let ty = register_type(self.live_after.class_for(slot.into()));
            outputs.push(self.emit.builder.append_block_param(call.returned, ty));
        }
        let frame_bytes = i64::from(self.call_targets[function.index()].frame_bytes);
        let frame = self.emit.add(self.frame, -frame_bytes);
        let mut callee =
            self.for_inlined(function, &analysis, call, Activation { frame, this, depth_left, fuel: self.fuel });
        callee.take_arguments(&values);
        callee.clear_slots();
        callee.translate_body();
        let can_exit = callee.exits.is_any_needed();
        callee.emit_exit_blocks();
        let borrowed_slots: Vec<_> = borrowed.iter().map(|&slot| callee.slot(slot)).collect();
        let owned = callee.linked_function.owned.iter().map(|&slot| Slot(slot));
        let owned_slots: Vec<_> = owned.filter(|slot| !borrowed.contains(slot)).map(|slot| callee.slot(slot)).collect();

        if can_exit {
            self.emit.enter(call.exited);
            // The interpreter will release every parameter.
            for at in borrowed_slots {
                let param = self.emit.load_word(at);
                self.emit.retain(param);
            }
            let frame_bytes = self.emit.word(frame_bytes);
            self.exit_with_callee(frame_bytes);
        }

        self.emit.enter(call.returned);
        for at in owned_slots {
            let value = self.emit.load_word(at);
            self.emit.release(value);
        }
        for (&slot, output) in results.iter().zip(outputs) {
            self.write(slot, output);
        }
    }

    fn nesting(&self) -> usize {
        self.inlined.map_or(0, |call| call.nesting)
    }

    fn take_arguments(&mut self, values: &[Value]) {
        let live = self.analysis.registers.live_before[Label(0)];
        for (index, &value) in values.iter().enumerate() {
            let slot = Slot::at(index);
            if self.analysis.registers.is_promoted(slot) {
                self.set_registers(slot, live, value);
            } else {
                self.emit.store(self.slot(slot), value);
            }
        }
    }

    /// Hands an inlined callee's outputs to its caller.
    pub fn return_inlined(&mut self, call: InlinedCall, values: &[Operand]) {
        let mut outputs = Vec::new();
        for (index, &operand) in values.iter().enumerate() {
            let value = self.read_retained(operand);
            let ty = self.emit.type_of(self.emit.builder.block_params(call.returned)[index]);
            outputs.push(self.emit.bitcast(value, ty).into());
        }
        self.emit.ins().jump(call.returned, &outputs);
    }
}
