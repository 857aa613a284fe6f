//! The two ways from native code to the interpreter, the slow path and the side exit, and the guards that lead to them.

use cranelift_codegen::ir::condcodes::IntCC;
use cranelift_codegen::ir::types::I64;
use cranelift_codegen::ir::{Block, InstBuilder, Value};

use super::translator::{ExitBlocks, Translator};
use crate::bytecode::Id;
use crate::engine::jit::runtime::{self, SIDE_EXIT};
use crate::engine::jit::strategy::Strategy;

impl Translator<'_, '_, '_, '_> {
    /// Takes a side exit if `holds` is zero. This is for cases that are rare or slow anyway, such as a warning.
    pub fn guard_or_exit(&mut self, holds: Value) {
        let side_exit = self.side_exit_block();
        self.emit.jump_unless(holds, side_exit, &[]);
    }

    /// Takes the slow path for this one op if `holds` is zero. This is for cases that correct graphs meet, such as an
    /// array that must grow.
    pub fn guard_or_slow_path(&mut self, holds: Value) {
        debug_assert!(self.analysis.strategies[self.label] == Strategy::Guarded);
        let slow_path = *self.slow_path_block.get_or_insert_with(|| self.emit.cold_block());
        self.emit.jump_unless(holds, slow_path, &[]);
    }

    /// The block that takes a side exit at the current op.
    pub fn side_exit_block(&mut self) -> Block {
        debug_assert!(self.analysis.strategies[self.label] != Strategy::Inline);
        if let Some(&(label, block)) = self.exits.side_exits.last()
            && label == self.label
        {
            return block;
        }
        let block = self.emit.cold_block();
        self.exits.side_exits.push((self.label, block));
        block
    }

    /// Has the interpreter run the current op, and reloads the registers. The live slots must be in the frame.
    pub fn call_slow_path(&mut self) {
        let fuel = self.emit.builder.use_var(self.fuel);
        let instr = self.instr();
        let fuel = self.call_at_op(runtime::slow_path as *const (), fuel, instr);
        let faulted = *self.exits.faulted.get_or_insert_with(|| self.emit.cold_block());
        self.take_returned_fuel(fuel, faulted, &[]);
        self.load_registers(self.live_after, 0);
    }

    /// If the current op has a guard that leads to the slow path, emits that path, which rejoins after the op.
    pub fn emit_slow_path_block(&mut self) {
        let Some(slow_path) = self.slow_path_block.take() else { return };
        let next = self.emit.block();
        self.emit.ins().jump(next, &[]);
        self.emit.enter(slow_path);
        self.spill_registers();
        self.call_slow_path();
        // The interpreter may have moved or copied an array.
        self.hoist_arrays(self.label);
        self.emit.join(next, &[]);
    }

    /// Keeps a call's result as the fuel, or jumps to `exited` if the result is [`SIDE_EXIT`].
    pub fn take_returned_fuel(&mut self, result: Value, exited: Block, args: &[Value]) {
        let returned = self.emit.compare(IntCC::NotEqual, result, SIDE_EXIT);
        self.emit.jump_unless(returned, exited, args);
        self.emit.builder.def_var(self.fuel, result);
    }

    /// Ends the function by calling a runtime function at the current op, and returning its result.
    pub fn exit_through(&mut self, function: *const ()) {
        let block = match self.exits.runtime_calls.iter().find(|&&(other, _)| other == function) {
            Some(&(_, block)) => block,
            None => {
                let block = self.emit.cold_block();
                self.exits.runtime_calls.push((function, block));
                block
            }
        };
        let fuel = self.emit.builder.use_var(self.fuel);
        let instr = self.instr();
        self.emit.ins().jump(block, &[fuel.into(), instr.into()]);
    }

    /// Fills in the [`ExitBlocks`], after the last op.
    pub fn emit_exit_blocks(&mut self) {
        for (label, block) in std::mem::take(&mut self.exits.side_exits) {
            self.label = label;
            self.emit.enter(block);
            self.spill_registers();
            self.exit_through(runtime::side_exit as *const ());
        }
        let ExitBlocks { runtime_calls, faulted, callee_exited, epilogue, .. } = std::mem::take(&mut self.exits);
        for (function, block) in runtime_calls {
            self.return_from(block, |this, [fuel, instr]| this.call_at_op(function, fuel, instr));
        }
        if let Some(block) = faulted {
            self.return_from(block, |this, []| this.emit.word(SIDE_EXIT));
        }
        if let Some(block) = callee_exited {
            self.return_from(block, |this, [instr, frame_bytes]| this.link_callee(instr, frame_bytes));
        }
        if let Some(block) = epilogue {
            self.return_from(block, |this, []| this.release_frame());
        }
    }

    /// Gives a block `N` parameters, and makes it return the value that `body` computes from them.
    fn return_from<const N: usize>(&mut self, block: Block, body: impl FnOnce(&mut Self, [Value; N]) -> Value) {
        let params = [(); N].map(|()| self.emit.builder.append_block_param(block, I64));
        self.emit.enter(block);
        let result = body(self, params);
        self.emit.ins().return_(&[result]);
    }

    /// The address of the current op's threaded instruction, which is how the interpreter names an op.
    pub fn instr(&mut self) -> Value {
        self.emit.address(&raw const self.program.executable.instrs[self.linked_function.entry + self.label.index()])
    }

    fn call_at_op(&mut self, function: *const (), fuel: Value, instr: Value) -> Value {
        self.emit.call_runtime(function, &[self.emit.context, self.frame, self.this, fuel, self.depth_left, instr])
    }
}
