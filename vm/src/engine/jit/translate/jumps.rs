//! Jumps, branches and switches, with the fuel check on each back edge.

use cranelift_codegen::ir::condcodes::IntCC;
use cranelift_codegen::ir::{Block, InstBuilder, Value};
use cranelift_frontend::Switch;

use super::translator::Translator;
use crate::bytecode::{Label, Operand};
use crate::heap::Meter;

impl Translator<'_, '_, '_, '_> {
    pub fn jump(&mut self, target: Label) {
        self.terminate(&[target], |this, blocks| {
            this.emit.ins().jump(blocks[0], &[]);
        });
    }

    pub fn branch(&mut self, holds: Value, then: Label, otherwise: Label) {
        // The earlier target is a loop's header or the next op. It goes second, since Cranelift lays that one out
        // first.
        let (condition, targets) =
            if then < otherwise { (self.emit.negate(holds), [otherwise, then]) } else { (holds, [then, otherwise]) };
        self.terminate(&targets, |this, blocks| {
            this.emit.ins().brif(condition, blocks[0], &[], blocks[1], &[]);
        });
    }

    pub fn switch(&mut self, value: Operand, cases: &[(i64, Label)], otherwise: Label) {
        let value = self.read_int(value);
        let targets: Vec<Label> = cases.iter().map(|&(_, target)| target).chain([otherwise]).collect();
        self.terminate(&targets, |this, blocks| {
            let mut switch = Switch::new();
            for (&(case, _), &block) in cases.iter().zip(blocks) {
                switch.set_entry((case as u64).into(), block);
            }
            switch.emit(this.emit.builder, value, blocks[cases.len()]);
        });
    }

    /// Ends the current block with the instruction that `terminator` emits, given a block for each target. An edge that
    /// needs code of its own is split.
    fn terminate(&mut self, targets: &[Label], terminator: impl FnOnce(&mut Self, &[Block])) {
        let mut blocks = Vec::new();
        for &target in targets {
            blocks.push(if self.edge_needs_code(target) { self.emit.block() } else { self.block_at(target) });
        }
        terminator(self, &blocks);
        for (&target, &block) in targets.iter().zip(&blocks) {
            if self.edge_needs_code(target) {
                self.emit.enter(block);
                self.emit_edge(target);
            }
        }
    }

    fn edge_needs_code(&self, target: Label) -> bool {
        target <= self.label || self.enters_invariant_loop(target)
    }

    fn emit_edge(&mut self, target: Label) {
        if self.enters_invariant_loop(target) {
            self.hoist_arrays(target);
        }
        let block = self.block_at(target);
        if target <= self.label {
            self.back_edge(block);
        } else {
            self.emit.ins().jump(block, &[]);
        }
    }

    /// Charges one step and jumps to a loop's header, or leaves the jump to the interpreter if the fuel has run out.
    fn back_edge(&mut self, header: Block) {
        let fuel = self.fuel_after_step();
        let out_of_fuel = self.emit.cold_block();
        self.emit.builder.def_var(self.fuel, fuel);
        let has_fuel = self.emit.compare(IntCC::SignedGreaterThanOrEqual, fuel, 0);
        self.emit.ins().brif(has_fuel, header, &[], out_of_fuel, &[]);
        self.emit.enter(out_of_fuel);
        self.add_to_fuel(Meter::STEP as i64);
        let side_exit = self.side_exit_block();
        self.emit.ins().jump(side_exit, &[]);
    }

    /// Makes the op's [fuel check](crate::engine::fuel), if it has one. The interpreter reports a failure.
    pub fn charge_fuel(&mut self) {
        if self.decoded().fuel != 0 {
            let fuel = self.add_to_fuel(-i64::from(self.decoded().fuel));
            let has_fuel = self.emit.compare(IntCC::SignedGreaterThanOrEqual, fuel, 0);
            self.guard_or_exit(has_fuel);
        }
    }

    /// Undoes [`Self::charge_fuel`], since the interpreter is to run the op and will charge for it again.
    pub fn refund_fuel(&mut self) {
        if self.decoded().fuel != 0 {
            self.add_to_fuel(self.decoded().fuel.into());
        }
    }

    fn add_to_fuel(&mut self, change: i64) -> Value {
        let fuel = self.emit.builder.use_var(self.fuel);
        let fuel = self.emit.add(fuel, change);
        self.emit.builder.def_var(self.fuel, fuel);
        fuel
    }

    /// The fuel that one more call or back edge would leave.
    pub fn fuel_after_step(&mut self) -> Value {
        let fuel = self.emit.builder.use_var(self.fuel);
        self.emit.add(fuel, -(Meter::STEP as i64))
    }
}
