//! `==` on names, strings and structs, slot by slot. Texts are compared by address first, and then by a routine.

use cranelift_codegen::ir::condcodes::{FloatCC, IntCC};
use cranelift_codegen::ir::types::I64;
use cranelift_codegen::ir::{Block, InstBuilder};

use super::translator::Translator;
use crate::bytecode::{Operand, Slot, Typed};
use crate::engine::jit::liveness::RegClass;
use crate::engine::jit::routines;
use crate::heap::Form;

impl Translator<'_, '_, '_, '_> {
    pub fn equal(&mut self, dst: Slot, a: &Typed, b: &[Operand]) {
        let shapes = &*self.program.shapes;
        let differs = self.emit.block();
        for ((&leaf, &a), &b) in shapes[a.ty].leaves.iter().zip(&a.slots).zip(b) {
            match shapes[leaf].form {
                Form::Name => self.compare_texts(routines::same_name as *const (), [a, b], differs),
                Form::String => self.compare_texts(routines::same_text as *const (), [a, b], differs),
                Form::Float => {
                    let [a, b] = [a, b].map(|operand| self.read(operand, RegClass::Float));
                    let is_same = self.emit.ins().fcmp(FloatCC::Equal, a, b);
                    self.emit.jump_unless(is_same, differs, &[]);
                }
                _ => {
                    let [a, b] = [a, b].map(|operand| self.read_int(operand));
                    let is_same = self.emit.ins().icmp(IntCC::Equal, a, b);
                    self.emit.jump_unless(is_same, differs, &[]);
                }
            }
        }
        let done = self.emit.block();
        let result = self.emit.builder.append_block_param(done, I64);
        let one = self.emit.word(1);
        self.emit.ins().jump(done, &[one.into()]);
        self.emit.enter(differs);
        let zero = self.emit.word(0);
        self.emit.join(done, &[zero]);
        self.write(dst, result);
    }

    /// Jumps to `differs` unless two texts are equal by `routine`.
    fn compare_texts(&mut self, routine: *const (), operands: [Operand; 2], differs: Block) {
        let [a, b] = operands.map(|operand| self.read_int(operand));
        let same = self.emit.block();
        let is_other_block = self.emit.ins().icmp(IntCC::NotEqual, a, b);
        self.emit.jump_unless(is_other_block, same, &[]);
        let verdict = self.emit.call_runtime(routine, &[a, b]);
        self.emit.jump_unless(verdict, differs, &[]);
        self.guard_routine(verdict);
        self.emit.join(same, &[]);
    }
}
