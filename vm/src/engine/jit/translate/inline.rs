//! Copies small functions into their callers, on any object. Where the callee depends on a class or a delegate, it guesses
//! the hottest that could be meant, and tests the guess.
//!
//! Only a function that can neither warn, call nor loop is copied. It never needs the interpreter, and so has no frame.

use cranelift_codegen::ir::condcodes::IntCC;
use cranelift_codegen::ir::types::I64;
use cranelift_codegen::ir::{Block, InstBuilder, Value};

use super::Translator;
use crate::bytecode::{FunctionId, Id, Label, MethodId, Operand, Slot};
use crate::engine::jit::compiler::{Leaf, Relation};
use crate::engine::jit::demand::{Class, bit};

/// The most callees that one call guesses at.
const MOST_GUESSES: usize = 3;

impl<'a> Translator<'a, '_, '_, '_> {
    pub fn leaf(&self, function: FunctionId) -> Option<&'a Leaf> {
        self.leaves.iter().copied().find(|leaf| leaf.function == function)
    }

    /// For each guess that `fits`: if the instance has it as its body for the method with this value, runs it and goes to `done`.
    pub fn guess(
        &mut self,
        (instance, method): (Value, Value),
        fits: impl Fn(MethodId, FunctionId) -> bool,
        (args, results): (&[Operand], &[Slot]),
        done: Block,
    ) {
        let code = &self.program.code;
        let methods = |leaf: &'a Leaf| {
            let own = code.functions[leaf.function].class.into_iter().flat_map(|class| &code.classes[class].methods);
            own.filter(|&&(_, function)| function == leaf.function).map(move |&(method, _)| (method, leaf))
        };
        let guesses =
            self.leaves.iter().copied().flat_map(methods).filter(|&(method, leaf)| fits(method, leaf.function));
        for (guessed, leaf) in guesses.take(MOST_GUESSES) {
            let (wrong, filter) = (self.emit.block(), self.filter(Relation::Answers(guessed, leaf.function)));
            let is_named = self.emit.compare(IntCC::Equal, method, guessed.value() as i64);
            self.emit.unless(is_named, wrong, &[]);
            self.emit.sift_class(instance, filter, wrong);
            let this = self.emit.vars(instance);
            self.inline(leaf, this, args, results);
            self.emit.ins().jump(done, &[]);
            self.emit.enter(wrong);
        }
    }

    /// It still counts as a call.
    pub fn inline(&mut self, leaf: &'a Leaf, this: Value, args: &[Operand], results: &[Slot]) {
        let (fuel, _) = self.count_call();
        self.emit.builder.def_var(self.fuel, fuel);
        let args: Vec<Value> = args.iter().map(|&arg| self.whole(arg)).collect();
        let returned = self.emit.block();
        let outputs: Vec<Value> = results.iter().map(|_| self.emit.builder.append_block_param(returned, I64)).collect();

        let mut callee = self.nest(leaf, this, returned);
        for class in Class::ALL {
            let wanted = leaf.demands.before[Label(0)].in_register[class as usize];
            for (index, &arg) in args.iter().enumerate().filter(|&(index, _)| wanted & bit(Slot::at(index)) != 0) {
                let arg = callee.emit.cast(arg, class.ty());
                callee.emit.builder.def_var(callee.registers[index][class as usize], arg);
            }
        }
        callee.ops();

        self.emit.enter(returned);
        self.resume(results);
        results.iter().zip(outputs).for_each(|(&slot, output)| self.write(slot, output));
    }
}
