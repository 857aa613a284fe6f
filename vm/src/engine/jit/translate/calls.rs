//! Calls and returns. A call takes a side exit if its callee has no native code yet, or if it would pass a limit.

use std::mem::offset_of;

use cranelift_codegen::ir::condcodes::IntCC;
use cranelift_codegen::ir::types::{I32, I64};
use cranelift_codegen::ir::{InstBuilder, MemFlagsData, Value};

use super::emit::{MemRef, Region, below_link, table_field};
use super::translator::Translator;
use crate::bytecode::{Callee, FunctionId, Id, Operand, Receiver, Slot};
use crate::engine::jit::runtime::{self, Context};
use crate::engine::jit::tables::CallTarget;
use crate::world::Life;

impl Translator<'_, '_, '_, '_> {
    pub fn call(&mut self, callee: Callee, receiver: Receiver, args: &[Operand], results: &[Slot]) {
        if let (Receiver::This, Callee::Function(function)) = (receiver, callee) {
            return self.call_static(function, self.this, args, results);
        }
        let done = self.emit.block();
        // It is common for an object to have no body for an event, and then a call with no results does nothing.
        let no_body = if results.is_empty() { done } else { self.side_exit_block() };
        let base = if let Callee::Function(function) = callee {
            Some(self.program.executable.functions[function].class)
        } else {
            None
        };
        let object = match receiver {
            Receiver::This => {
                let handle = self.own_handle();
                self.emit.object(handle, Life::Dead, no_body)
            }
            Receiver::Object(handle) => self.object_or_exit(handle, base),
            Receiver::Quiet(handle) => self.object_or(handle, base, no_body),
        };
        match callee {
            Callee::Function(function) => {
                self.call_static(function, object.vars, args, results);
                self.emit.ins().jump(done, &[]);
            }
            Callee::Method(method) => self.call_method(object, method, args, results, [done, no_body]),
        }
        self.emit.enter(done);
    }

    pub fn call_static(&mut self, function: FunctionId, this: Value, args: &[Operand], results: &[Slot]) {
        if self.may_inline(function) {
            return self.inline(function, this, args, results);
        }
        let callee = &self.call_targets[function.index()];
        let target = self.emit.address(callee);
        let frame_bytes = self.emit.word(callee.frame_bytes.into());
        self.call_native(target, frame_bytes, this, args, results);
    }

    /// Calls the function whose [`CallTarget`] is at the address `target`.
    pub fn call_indirect(&mut self, target: Value, this: Value, args: &[Operand], results: &[Slot]) {
        let frame_bytes = self.emit.load_unsigned(I32, table_field(target, offset_of!(CallTarget, frame_bytes)));
        self.call_native(target, frame_bytes, this, args, results);
    }

    /// Makes the callee's frame just below this one, and calls its native code.
    fn call_native(&mut self, target: Value, frame_bytes: Value, this: Value, args: &[Operand], results: &[Slot]) {
        // The load is atomic because another thread may be compiling the callee.
        let code = self.emit.ins().atomic_load(I64, MemFlagsData::trusted(), target);
        self.guard_or_exit(code);
        let stack_pointer = self.emit.ins().get_stack_pointer(I64);
        let stack_limit = self.emit.context_field(offset_of!(Context, stack_limit));
        let stack_left = self.emit.ins().isub(stack_pointer, stack_limit);
        let (fuel, depth_left) = self.charge_call(Some(stack_left));
        let frame = self.emit.ins().isub(self.frame, frame_bytes);
        self.store_retained(args, MemRef::new(Region::Places, frame, 0));
        let result = self.emit.call(code, &[self.emit.context, frame, this, fuel, depth_left]);

        let exited = self.emit.cold_block();
        self.take_returned_fuel(result, exited, &[]);
        let returned = self.emit.block();
        self.emit.ins().jump(returned, &[]);
        self.emit.enter(exited);
        self.exit_with_callee(frame_bytes);
        self.emit.enter(returned);
        self.take_outputs(results, below_link(frame, results.len()));
    }

    /// Returns the fuel and the depth that a callee starts with. Takes a side exit if either, or `stack_left`, is negative.
    pub fn charge_call(&mut self, stack_left: Option<Value>) -> (Value, Value) {
        let fuel = self.fuel_after_step();
        let depth_left = self.emit.add(self.depth_left, -1);
        let signs =
            stack_left.into_iter().chain([depth_left]).fold(fuel, |signs, other| self.emit.ins().bor(signs, other));
        let is_allowed = self.emit.compare(IntCC::SignedGreaterThanOrEqual, signs, 0);
        self.guard_or_exit(is_allowed);
        (fuel, depth_left)
    }

    /// Stores operands in consecutive words, and takes a reference to each string or container.
    pub fn store_retained(&mut self, operands: &[Operand], first: MemRef) {
        for (index, &operand) in operands.iter().enumerate() {
            let value = self.read_retained(operand);
            self.emit.store(first.plus_words(index as isize), value);
        }
    }

    /// Moves consecutive words, and the references that they own, into slots.
    pub fn take_outputs(&mut self, results: &[Slot], first: MemRef) {
        for (index, &slot) in results.iter().enumerate() {
            let output = self.load_for(slot, first.plus_words(index as isize));
            self.write(slot, output);
        }
    }

    /// Links the frame of a callee that took a side exit to the call at `instr`. The result is the value to return.
    pub fn link_callee(&mut self, instr: Value, frame_bytes: Value) -> Value {
        let callee_frame = self.emit.ins().isub(self.frame, frame_bytes);
        let args = [self.emit.context, self.frame, self.this, instr, callee_frame];
        self.emit.call_runtime(runtime::link_frame as *const (), &args)
    }

    pub fn return_(&mut self, values: &[Operand]) {
        if let Some(call) = self.inlined {
            return self.return_inlined(call, values);
        }
        self.store_retained(values, below_link(self.frame, values.len()));
        if self.linked_function.owned.is_empty() {
            self.release_and_return();
        } else {
            let epilogue = *self.exits.epilogue.get_or_insert_with(|| self.emit.block());
            self.emit.ins().jump(epilogue, &[]);
        }
    }

    /// Releases the frame's owned slots, and returns the fuel.
    pub fn release_and_return(&mut self) {
        for &slot in &self.linked_function.owned {
            let owned = self.emit.load_word(self.slot(Slot(slot)));
            self.emit.release(owned);
        }
        let fuel = self.emit.builder.use_var(self.fuel);
        self.emit.ins().return_(&[fuel]);
    }
}
