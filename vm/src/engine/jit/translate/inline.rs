//! Inlines [leaves](Leaf) into their callers, whatever the receiver. Where the callee depends on a class or a delegate,
//! it speculates on the hottest leaves that could be meant, and guards each guess.
//!
//! A leaf can neither warn, call nor loop. So it never needs the interpreter, and has no frame.

use cranelift_codegen::ir::condcodes::IntCC;
use cranelift_codegen::ir::types::I64;
use cranelift_codegen::ir::{Block, InstBuilder, Value};

use super::translator::Translator;
use crate::bytecode::{FunctionId, Id, Label, MethodId, Operand, Slot};
use crate::engine::jit::leaf::Leaf;
use crate::engine::jit::liveness::RegClass;
use crate::engine::jit::tables::ClassPredicate;

/// The most callees that one call speculates on.
const MAX_GUESSES: usize = 3;

impl<'a> Translator<'a, '_, '_, '_> {
    pub fn leaf(&self, function: FunctionId) -> Option<&'a Leaf> {
        self.leaves.iter().copied().find(|leaf| leaf.function == function)
    }

    /// Emits a guarded inline copy of each of the hottest leaves that `is_candidate` accepts. A copy runs if `instance`
    /// dispatches `method` to that leaf, and then jumps to `done`. If every guess is wrong, control falls through.
    pub fn inline_speculatively(
        &mut self,
        instance: Value,
        method: Value,
        is_candidate: impl Fn(MethodId, FunctionId) -> bool,
        args: &[Operand],
        results: &[Slot],
        done: Block,
    ) {
        for (guessed, leaf) in self.guesses(is_candidate) {
            let wrong = self.emit.block();
            let filter = self.class_filter(ClassPredicate::Dispatches(guessed, leaf.function));
            let is_same_method = self.emit.compare(IntCC::Equal, method, guessed.value() as i64);
            self.emit.jump_unless(is_same_method, wrong, &[]);
            self.emit.check_class(instance, filter, wrong);
            let this = self.emit.vars(instance);
            self.inline(leaf, this, args, results);
            self.emit.ins().jump(done, &[]);
            self.emit.enter(wrong);
        }
    }

    /// The hottest candidates, each with the method that it implements.
    fn guesses(&self, is_candidate: impl Fn(MethodId, FunctionId) -> bool) -> Vec<(MethodId, &'a Leaf)> {
        let code = &self.program.code;
        let mut guesses = Vec::new();
        for &leaf in self.leaves {
            let Some(class) = code.functions[leaf.function].class else { continue };
            for &(method, function) in &code.classes[class].methods {
                if function == leaf.function && is_candidate(method, function) {
                    guesses.push((method, leaf));
                    if guesses.len() == MAX_GUESSES {
                        return guesses;
                    }
                }
            }
        }
        guesses
    }

    /// Emits a leaf's body in place of a call. It still counts against the limits on steps and depth.
    pub fn inline(&mut self, leaf: &'a Leaf, this: Value, args: &[Operand], results: &[Slot]) {
        let fuel = self.charge_call();
        self.emit.builder.def_var(self.fuel, fuel);
        let args: Vec<Value> = args.iter().map(|&arg| self.read_int(arg)).collect();
        let returned = self.emit.block();
        let outputs: Vec<Value> = results.iter().map(|_| self.emit.builder.append_block_param(returned, I64)).collect();

        let mut callee = self.for_inlined(leaf, this, returned);
        let live = leaf.analysis.live_before[Label(0)];
        for class in RegClass::ALL {
            for (index, &arg) in args.iter().enumerate() {
                if live.is_in_register(Slot::at(index), class) {
                    callee.set_register(Slot::at(index), class, arg);
                }
            }
        }
        callee.translate_body();

        self.emit.enter(returned);
        self.reload_after_call(results);
        for (&slot, output) in results.iter().zip(outputs) {
            self.write(slot, output);
        }
    }
}
