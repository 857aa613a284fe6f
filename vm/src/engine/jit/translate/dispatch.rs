//! Finds the callee of a virtual call or a delegate. Where the likely callees can be inlined, it tests for those first.

use std::mem::offset_of;

use cranelift_codegen::ir::condcodes::IntCC;
use cranelift_codegen::ir::types::{I32, I64};
use cranelift_codegen::ir::{Block, InstBuilder, Value};

use super::emit::table_field;
use super::objects::Object;
use super::translator::Translator;
use crate::bytecode::{FunctionId, Id, MethodId, Operand, Slot, Type, TypeId};
use crate::engine::jit::tables::{CallTarget, MethodTable};
use crate::layout::MethodEntry;
use crate::world::Life;

/// The most callees that one call speculates on.
const MAX_GUESSES: usize = 3;

impl Translator<'_, '_, '_, '_> {
    /// Calls an object's function for a method, and jumps to `done`. If it has none, jumps to `no_body`.
    pub fn call_method(
        &mut self,
        object: Object,
        method: MethodId,
        args: &[Operand],
        results: &[Slot],
        [done, no_body]: [Block; 2],
    ) {
        let target = self.call_target(object, method);
        let functions = &self.tables.dispatch(&self.program.layout, self.call_targets, method).functions;
        let mut unguessed = functions.len();
        let guesses: Vec<FunctionId> = match **functions {
            [only] => vec![only],
            _ => self.inliner.hot.iter().copied().filter(|hot| functions.binary_search(hot).is_ok()).collect(),
        };
        for function in guesses.into_iter().take(MAX_GUESSES) {
            if unguessed == 1 || self.may_inline(function) {
                self.call_if_target(target, function, object, args, results, done);
                unguessed -= 1;
            }
        }
        if unguessed == 0 {
            self.emit.ins().jump(no_body, &[]);
            return;
        }
        self.emit.jump_unless(target, no_body, &[]);
        self.call_indirect(target, object.vars, args, results);
        self.emit.ins().jump(done, &[]);
    }

    /// Calls a delegate of type `signature`. One that is dead, or is the host's, enters no graph and so can take the slow path.
    pub fn invoke(&mut self, handle: Operand, method: Operand, signature: TypeId, args: &[Operand]) {
        let handle = self.read_int(handle);
        let method = self.read_int(method);
        let no_function = self.slow_path_block();
        let done = self.emit.block();
        let object = self.emit.object(handle, Life::Ending, no_function);
        for (guessed, function) in self.likely_delegates(signature) {
            if self.may_inline(function) {
                let wrong = self.emit.block();
                let is_same_method = self.emit.compare(IntCC::Equal, method, guessed.value() as i64);
                self.emit.jump_unless(is_same_method, wrong, &[]);
                let target = self.call_target(object, guessed);
                self.call_if_target(target, function, object, args, &[], done);
                self.emit.join(wrong, &[]);
            }
        }

        let target = self.look_up_method(object, method, no_function);
        let shape = self.emit.load(I32, table_field(target, offset_of!(CallTarget, shape)));
        let fits = self.emit.compare(IntCC::Equal, shape, self.decoded().shape.into());
        self.guard_or_exit(fits);
        self.call_indirect(target, object.vars, args, &[]);
        self.emit.join(done, &[]);
    }

    /// The hottest small functions that the current op may invoke, each with the method that it implements.
    fn likely_delegates(&self, signature: TypeId) -> Vec<(MethodId, FunctionId)> {
        let code = &self.program.code;
        let Type::Delegate(params) = &code.types[signature] else { return Vec::new() };
        let fits = |&function: &FunctionId| {
            let callee = &self.program.executable.functions[function];
            callee.shape == self.decoded().shape && *callee.param_types == **params
        };
        let with_method = |function: FunctionId| {
            code.classes[code.functions[function].class?].methods.iter().copied().find(|&(_, own)| own == function)
        };
        self.inliner.hot.iter().copied().filter(fits).filter_map(with_method).take(MAX_GUESSES).collect()
    }

    /// If `target` is that of `function`, calls it and jumps to `done`. Otherwise control falls through.
    fn call_if_target(
        &mut self,
        target: Value,
        function: FunctionId,
        object: Object,
        args: &[Operand],
        results: &[Slot],
        done: Block,
    ) {
        let wrong = self.emit.block();
        let guess = self.emit.address(&raw const self.call_targets[function.index()]);
        let is_right = self.emit.ins().icmp(IntCC::Equal, target, guess);
        self.emit.jump_unless(is_right, wrong, &[]);
        self.call_static(function, object.vars, args, results);
        self.emit.ins().jump(done, &[]);
        self.emit.enter(wrong);
    }

    /// The address of the [`CallTarget`] that an object has for a method, or 0.
    fn call_target(&mut self, object: Object, method: MethodId) -> Value {
        let targets = self.tables.dispatch(&self.program.layout, self.call_targets, method).targets.as_ptr();
        let targets = self.emit.address(targets);
        let entry = self.emit.index(targets, object.class, size_of::<usize>());
        self.emit.load_word(table_field(entry, 0))
    }

    /// Like [`Self::call_target`] for a method that is known only at run time, but jumps to `not_found` if there is none. It probes
    /// the class's hash table exactly as [`ClassLayout::function`](crate::layout::ClassLayout::function) does.
    fn look_up_method(&mut self, object: Object, method: Value, not_found: Block) -> Value {
        let emit = &mut self.emit;
        let tables = emit.address(self.tables.methods(&self.program.layout).as_ptr());
        let table = emit.index(tables, object.class, size_of::<MethodTable>());
        let entries = emit.load(I64, table_field(table, offset_of!(MethodTable, entries)));
        let mask = emit.load(I64, table_field(table, offset_of!(MethodTable, mask)));
        let probe = emit.block();
        let collision = emit.cold_block();
        let one = emit.word(1);
        let position = emit.builder.append_block_param(probe, I64);
        let stride = emit.builder.append_block_param(probe, I64);
        emit.ins().jump(probe, &[method.into(), one.into()]);

        emit.builder.switch_to_block(probe);
        let index = emit.ins().band(position, mask);
        let entry = emit.index(entries, index, size_of::<MethodEntry>());
        let key = emit.load_unsigned(I32, table_field(entry, offset_of!(MethodEntry, method)));
        emit.jump_unless(key, not_found, &[]);
        let is_same = emit.ins().icmp(IntCC::Equal, key, method);
        let found = emit.block();
        emit.ins().brif(is_same, found, &[], collision, &[]);

        emit.enter(collision);
        let next_position = emit.ins().iadd(position, stride);
        let next_stride = emit.add(stride, 1);
        emit.ins().jump(probe, &[next_position.into(), next_stride.into()]);
        emit.builder.seal_block(probe);

        emit.enter(found);
        let function = emit.load_unsigned(I32, table_field(entry, offset_of!(MethodEntry, function)));
        let targets = emit.address(self.call_targets.as_ptr());
        emit.index(targets, function, size_of::<CallTarget>())
    }
}
