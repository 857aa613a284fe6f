//! The two ways from native code to the interpreter, the slow path and the side exit, and the guards that lead to them.

use cranelift_codegen::ir::condcodes::IntCC;
use cranelift_codegen::ir::types::I64;
use cranelift_codegen::ir::{Block, InstBuilder, Value};

use super::translator::{ExitBlocks, Translator};
use crate::bytecode::Id;
use crate::engine::jit::liveness::{SlotSet, inputs, outputs};
use crate::engine::jit::runtime::{self, SIDE_EXIT};

impl Translator<'_, '_, '_, '_> {
    /// Takes a side exit if `holds` is zero. This is for cases that are rare or slow anyway, such as a warning.
    pub fn guard_or_exit(&mut self, holds: Value) {
        let side_exit = self.side_exit_block();
        self.emit.jump_unless(holds, side_exit, &[]);
    }

    /// Takes the slow path for this one op if `holds` is zero. This is for cases that correct graphs meet, such as an
    /// array that must be copied.
    pub fn guard_or_slow_path(&mut self, holds: Value) {
        let slow_path = self.slow_path_block();
        self.emit.jump_unless(holds, slow_path, &[]);
    }

    /// The block that runs the current op on the slow path.
    pub fn slow_path_block(&mut self) -> Block {
        *self.slow_path_block.get_or_insert_with(|| self.emit.cold_block())
    }

    /// The block that takes a side exit at the current op.
    pub fn side_exit_block(&mut self) -> Block {
        if let Some(&(label, block)) = self.exits.side_exits.last()
            && label == self.label
        {
            return block;
        }
        let block = self.emit.cold_block();
        self.exits.side_exits.push((self.label, block));
        block
    }

    /// Has the interpreter run the current op, whose inputs and outputs pass through the frame.
    pub fn call_slow_path(&mut self) {
        self.spill_registers(inputs(self.op()));
        let fuel = self.emit.builder.use_var(self.fuel);
        let instr = self.instr();
        let result = self.call_at_op(runtime::slow_path as *const (), fuel, instr);
        self.take_fuel_or_fault(result);
        self.load_registers(self.live_after.without(!outputs(self.op())));
    }

    /// If the current op has a guard that leads to the slow path, emits that path, which rejoins after the op.
    pub fn emit_slow_path_block(&mut self) {
        let Some(slow_path) = self.slow_path_block.take() else { return };
        let next = self.emit.block();
        self.emit.ins().jump(next, &[]);
        self.emit.enter(slow_path);
        self.refund_fuel();
        self.call_slow_path();
        self.forget_searches();
        // The interpreter may have moved or copied an array.
        self.hoist_arrays(self.label);
        self.emit.join(next, &[]);
    }

    /// Keeps a routine's result as the fuel, or ends the function if the routine has faulted.
    pub fn take_fuel_or_fault(&mut self, result: Value) {
        let faulted = self.runtime_call_block(runtime::faulted as *const ());
        let instr = self.instr();
        self.take_returned_fuel(result, faulted, &[result, instr]);
    }

    /// Keeps a call's result as the fuel, or jumps to `exited` if the result is [`SIDE_EXIT`].
    pub fn take_returned_fuel(&mut self, result: Value, exited: Block, args: &[Value]) {
        let returned = self.emit.compare(IntCC::NotEqual, result, SIDE_EXIT);
        self.emit.jump_unless(returned, exited, args);
        self.emit.builder.def_var(self.fuel, result);
    }

    /// Ends the function by calling a runtime function at the current op.
    fn exit_through(&mut self, function: *const ()) {
        let block = self.runtime_call_block(function);
        let fuel = self.emit.builder.use_var(self.fuel);
        let instr = self.instr();
        self.emit.ins().jump(block, &[fuel.into(), instr.into()]);
    }

    fn runtime_call_block(&mut self, function: *const ()) -> Block {
        if let Some(&(_, block)) = self.exits.runtime_calls.iter().find(|&&(other, _)| other == function) {
            return block;
        }
        let block = self.emit.cold_block();
        self.exits.runtime_calls.push((function, block));
        block
    }

    /// Ends the function because the callee of the current op has taken a side exit. The interpreter will go on after the call.
    pub fn exit_with_callee(&mut self, frame_bytes: Value) {
        self.spill_registers(self.live_after.without(outputs(self.op())).in_any_register());
        let block = *self.exits.callee_exited.get_or_insert_with(|| self.emit.cold_block());
        let instr = self.instr();
        self.emit.ins().jump(block, &[instr.into(), frame_bytes.into()]);
    }

    /// Fills in the [`ExitBlocks`], after the last op.
    pub fn emit_exit_blocks(&mut self) {
        for (label, block) in std::mem::take(&mut self.exits.side_exits) {
            self.label = label;
            self.emit.enter(block);
            self.spill_registers(SlotSet::MAX);
            self.refund_fuel();
            self.exit_through(runtime::side_exit as *const ());
        }
        let ExitBlocks { runtime_calls, callee_exited, epilogue, .. } = std::mem::take(&mut self.exits);
        for (function, block) in runtime_calls {
            self.exit_from(block, |this, [fuel, instr]| this.call_at_op(function, fuel, instr));
        }
        if let Some(block) = callee_exited {
            self.exit_from(block, |this, [instr, frame_bytes]| this.link_callee(instr, frame_bytes));
        }
        if let Some(block) = epilogue {
            self.emit.enter(block);
            self.release_and_return();
        }
    }

    /// Gives a block two parameters, and makes it pass a side exit on to the caller. `body` must compute [`SIDE_EXIT`].
    fn exit_from(&mut self, block: Block, body: impl FnOnce(&mut Self, [Value; 2]) -> Value) {
        let params = [(); 2].map(|()| self.emit.builder.append_block_param(block, I64));
        self.emit.enter(block);
        let result = body(self, params);
        match self.inlined {
            Some(call) => self.emit.ins().jump(call.exited, &[]),
            None => self.emit.ins().return_(&[result]),
        };
    }

    /// The address of the current op's threaded instruction, which is how the interpreter names an op.
    pub fn instr(&mut self) -> Value {
        self.emit.address(&raw const self.program.executable.instrs[self.linked_function.entry + self.label.index()])
    }

    fn call_at_op(&mut self, function: *const (), fuel: Value, instr: Value) -> Value {
        self.emit.call_runtime(function, &[self.emit.context, self.frame, self.this, fuel, self.depth_left, instr])
    }
}
