//! The ways from native code to the interpreter: having it run one op, and leaving the rest of the call to it.

use cranelift_codegen::ir::condcodes::IntCC;
use cranelift_codegen::ir::types::I64;
use cranelift_codegen::ir::{Block, InstBuilder, Value};

use super::Translator;
use crate::bytecode::{Id, Label};
use crate::engine::jit::demand::Treatment;
use crate::engine::jit::runtime::{self, LEFT};

/// The blocks that end the function. Each is made when it is first needed.
#[derive(Default)]
pub struct WaysOut {
    /// Each calls a function of the runtime with the fuel and the op that are its parameters.
    stops: Vec<(*const (), Block)>,
    /// For one op, the block that passes those on to [`runtime::leave`].
    leaving: Vec<(Label, Block)>,
    /// The interpreter has faulted.
    faulted: Option<Block>,
    /// Takes the op that called, and the size of the frame of the callee that has left.
    pub unwinding: Option<Block>,
    /// Releases the frame's owned slots.
    pub returning: Option<Block>,
}

impl Translator<'_, '_, '_, '_> {
    /// The address of the op's instruction.
    pub fn instr(&mut self) -> Value {
        self.emit.address(&raw const self.program.executable.instrs[self.routine.entry + self.label.index()])
    }

    fn call_at_op(&mut self, function: *const (), fuel: Value, instr: Value) -> Value {
        self.emit.call_runtime(function, &[self.emit.context, self.frame, self.this, fuel, self.depth_left, instr])
    }

    /// Has the interpreter run the op.
    pub fn perform(&mut self) {
        let (fuel, instr) = (self.emit.builder.use_var(self.fuel), self.instr());
        let fuel = self.call_at_op(runtime::perform as *const (), fuel, instr);
        let faulted = *self.ways_out.faulted.get_or_insert_with(|| self.emit.cold_block());
        self.go_on_with(fuel, faulted, &[]);
        self.fill_registers(self.after, 0);
    }

    /// Takes the fuel that a call gave, unless it has left.
    pub fn go_on_with(&mut self, fuel: Value, otherwise: Block, args: &[Value]) {
        let returned = self.emit.compare(IntCC::NotEqual, fuel, LEFT);
        self.emit.unless(returned, otherwise, args);
        self.emit.builder.def_var(self.fuel, fuel);
    }

    /// The block that leaves at this op. That is for what is rare or slow anyway, as a warning is.
    pub fn leaving(&mut self) -> Block {
        debug_assert!(self.demands.treatments[self.label] != Treatment::Direct);
        if self.ways_out.leaving.last().is_none_or(|&(label, _)| label != self.label) {
            self.ways_out.leaving.push((self.label, self.emit.cold_block()));
        }
        self.ways_out.leaving[self.ways_out.leaving.len() - 1].1
    }

    /// Leaves unless the value is not zero.
    pub fn guard(&mut self, holds: Value) {
        let leaving = self.leaving();
        self.emit.unless(holds, leaving, &[]);
    }

    /// Likewise, but has the interpreter run this op alone. That is for what sound graphs do, as when an array grows.
    pub fn expect(&mut self, holds: Value) {
        debug_assert!(self.demands.treatments[self.label] == Treatment::Guarded);
        let detour = *self.detour.get_or_insert_with(|| self.emit.cold_block());
        self.emit.unless(holds, detour, &[]);
    }

    /// Ends the function with a call of the runtime at this op.
    pub fn stop(&mut self, function: *const ()) {
        let known = self.ways_out.stops.iter().find(|&&(other, _)| other == function).map(|&(_, block)| block);
        let block = known.unwrap_or_else(|| self.emit.cold_block());
        self.ways_out.stops.extend(known.is_none().then_some((function, block)));
        let (fuel, instr) = (self.emit.builder.use_var(self.fuel), self.instr());
        self.emit.ins().jump(block, &[fuel.into(), instr.into()]);
    }

    /// Fills in the ways out.
    pub fn end(&mut self) {
        for (label, block) in std::mem::take(&mut self.ways_out.leaving) {
            self.label = label;
            self.emit.enter(block);
            self.spill_registers();
            self.stop(runtime::leave as *const ());
        }
        let WaysOut { stops, faulted, unwinding, returning, .. } = std::mem::take(&mut self.ways_out);
        for (function, block) in stops {
            self.finish(block, |this, [fuel, instr]| this.call_at_op(function, fuel, instr));
        }
        faulted.inspect(|&block| self.finish(block, |this, []| this.emit.word(LEFT)));
        unwinding.inspect(|&block| self.finish(block, Self::link_callee));
        returning.inspect(|&block| self.finish(block, |this, []| this.release_frame()));
    }

    /// Gives a block its parameters, and returns what `body` makes of them.
    fn finish<const N: usize>(&mut self, block: Block, body: impl FnOnce(&mut Self, [Value; N]) -> Value) {
        let params = [(); N].map(|()| self.emit.builder.append_block_param(block, I64));
        self.emit.enter(block);
        let result = body(self, params);
        self.emit.ins().return_(&[result]);
    }
}
