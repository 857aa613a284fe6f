//! Calls and returns. A call takes a side exit if its callee has no native code yet, or if it would pass a limit.

use std::mem::offset_of;

use cranelift_codegen::ir::condcodes::IntCC;
use cranelift_codegen::ir::types::{I32, I64};
use cranelift_codegen::ir::{Block, InstBuilder, MemFlagsData, Value};

use super::emit::{MemRef, Region, register_type, table_field};
use super::objects::ClassFilter;
use super::translator::Translator;
use crate::bytecode::{Callee, FunctionId, Id, Operand, Receiver, Slot};
use crate::engine::jit::liveness::bit;
use crate::engine::jit::runtime;
use crate::engine::jit::tables::{CallTarget, ClassPredicate, MethodTable};
use crate::layout::MethodEntry;
use crate::world::{LINK, Life};

/// A call whose callee and receiver have been found.
struct ResolvedCall {
    /// The address of the callee's [`CallTarget`].
    target: Value,
    /// The value of [`CallTarget::frame_bytes`].
    frame_bytes: Value,
    this: Value,
}

impl Translator<'_, '_, '_, '_> {
    pub fn call(&mut self, callee: Callee, receiver: Receiver, args: &[Operand], results: &[Slot]) {
        let side_exit = self.side_exit_block();
        let (handle, latest_life) = match (receiver, callee) {
            (Receiver::This, Callee::Function(function)) => {
                return self.call_static(function, self.this, args, results);
            }
            (Receiver::This, Callee::Method(_)) => (self.own_handle(), Life::Dead),
            (Receiver::Object(object) | Receiver::Quiet(object), _) => (self.read_int(object), Life::Ending),
        };
        // It is common for an object to have no body for an event, and then a call with no results does nothing.
        let skipped = results.is_empty().then(|| self.emit.block());
        let done = self.emit.block();
        let no_body = skipped.unwrap_or(side_exit);
        let no_object = if matches!(receiver, Receiver::Quiet(_)) { no_body } else { side_exit };
        match callee {
            Callee::Function(function) => {
                let class = self.program.executable.functions[function].class;
                let filter = self.class_filter(ClassPredicate::Descends(class));
                let instance = self.emit.instance(handle, latest_life, filter, no_object);
                let this = self.emit.vars(instance);
                self.call_static(function, this, args, results);
            }
            Callee::Method(method) => {
                let instance = self.emit.instance(handle, latest_life, ClassFilter::Any, no_object);
                let method_value = self.emit.word(method.value() as i64);
                self.inline_speculatively(instance, method_value, |guessed, _| guessed == method, args, results, done);
                let call = self.look_up_method(instance, method_value, no_body);
                self.call_native(call, args, results);
            }
        }
        if let Some(skipped) = skipped {
            self.emit.ins().jump(done, &[]);
            self.emit.enter(skipped);
            self.reload_after_call(results);
        }
        self.emit.join(done, &[]);
    }

    /// Calls a delegate.
    pub fn invoke(&mut self, object: Operand, method: Operand, args: &[Operand]) {
        let handle = self.read_int(object);
        let method = self.read_int(method);
        let side_exit = self.side_exit_block();
        let done = self.emit.block();
        let routines = &self.program.executable.functions;
        let wanted_shape = self.decoded().shape;
        let instance = self.emit.instance(handle, Life::Ending, ClassFilter::Any, side_exit);
        let has_wanted_shape = |_, guessed: FunctionId| routines[guessed].shape == wanted_shape;
        self.inline_speculatively(instance, method, has_wanted_shape, args, &[], done);

        let call = self.look_up_method(instance, method, side_exit);
        let shape = self.emit.load(I32, table_field(call.target, offset_of!(CallTarget, shape)));
        let fits = self.emit.compare(IntCC::Equal, shape, wanted_shape.into());
        self.guard_or_exit(fits);
        self.call_native(call, args, &[]);
        self.emit.join(done, &[]);
    }

    fn call_static(&mut self, function: FunctionId, this: Value, args: &[Operand], results: &[Slot]) {
        if let Some(leaf) = self.leaf(function) {
            return self.inline(leaf, this, args, results);
        }
        let callee = &self.call_targets[function.index()];
        let target = self.emit.address(callee);
        let frame_bytes = self.emit.word(callee.frame_bytes.into());
        self.call_native(ResolvedCall { target, frame_bytes, this }, args, results);
    }

    /// Finds an instance's function for a method, or jumps to `not_found`. It probes the class's hash table exactly as
    /// [`ClassLayout::function`](crate::layout::ClassLayout::function) does.
    fn look_up_method(&mut self, instance: Value, method: Value, not_found: Block) -> ResolvedCall {
        let emit = &mut self.emit;
        let tables = emit.address(self.tables.methods(&self.program.layout).as_ptr());
        let class = emit.class(instance);
        let table = emit.index(tables, class, size_of::<MethodTable>());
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
        let target = emit.index(targets, function, size_of::<CallTarget>());
        let frame_bytes = emit.load_unsigned(I32, table_field(target, offset_of!(CallTarget, frame_bytes)));
        ResolvedCall { target, frame_bytes, this: emit.vars(instance) }
    }

    /// Makes the callee's frame just below this one, and calls its native code.
    fn call_native(&mut self, call: ResolvedCall, args: &[Operand], results: &[Slot]) {
        // The load is atomic because another thread may be compiling the callee.
        let code = self.emit.ins().atomic_load(I64, MemFlagsData::trusted(), call.target);
        self.guard_or_exit(code);
        let fuel = self.charge_call();
        let frame = self.emit.ins().isub(self.frame, call.frame_bytes);
        self.store_retained(args, MemRef::new(Region::Frame, frame, 0));
        let result = self.emit.call(code, &[self.emit.context, frame, call.this, fuel, self.callee_depth]);
        let callee_exited = *self.exits.callee_exited.get_or_insert_with(|| self.emit.cold_block());
        let instr = self.instr();
        self.take_returned_fuel(result, callee_exited, &[instr, call.frame_bytes]);

        self.reload_after_call(results);
        let outputs = output_area(frame, results.len());
        for (index, &slot) in results.iter().enumerate() {
            let ty = register_type(self.live_after.class_for(slot.into()));
            let output = self.emit.load(ty, outputs.plus_words(index as isize));
            self.write(slot, output);
        }
    }

    /// Returns the fuel that a callee starts with. Takes a side exit if the fuel or the depth has run out.
    pub fn charge_call(&mut self) -> Value {
        let fuel = self.fuel_after_step();
        let signs = self.emit.ins().bor(fuel, self.callee_depth);
        let is_allowed = self.emit.compare(IntCC::SignedGreaterThanOrEqual, signs, 0);
        self.guard_or_exit(is_allowed);
        fuel
    }

    /// Reloads the live registers, except those that the call's results are about to overwrite.
    pub fn reload_after_call(&mut self, results: &[Slot]) {
        let overwritten = results.iter().fold(0, |set, &slot| set | bit(slot));
        self.load_registers(self.live_after, overwritten);
    }

    /// Stores operands in consecutive words, and takes a reference to each string or container.
    fn store_retained(&mut self, operands: &[Operand], first: MemRef) {
        for (index, &operand) in operands.iter().enumerate() {
            let value = self.read_retained(operand);
            self.emit.store(first.plus_words(index as isize), value);
        }
    }

    /// Links the frame of a callee that took a side exit to the call at `instr`. The result is the value to return.
    pub fn link_callee(&mut self, instr: Value, frame_bytes: Value) -> Value {
        let callee_frame = self.emit.ins().isub(self.frame, frame_bytes);
        let args = [self.emit.context, self.frame, self.this, instr, callee_frame];
        self.emit.call_runtime(runtime::link_frame as *const (), &args)
    }

    pub fn return_(&mut self, values: &[Operand]) {
        if let Some(returned) = self.inlined_into {
            let values: Vec<_> = values.iter().map(|&value| self.read_retained(value).into()).collect();
            self.emit.ins().jump(returned, &values);
            return;
        }
        self.store_retained(values, output_area(self.frame, values.len()));
        if self.linked_function.owned.is_empty() {
            let fuel = self.emit.builder.use_var(self.fuel);
            self.emit.ins().return_(&[fuel]);
        } else {
            let epilogue = *self.exits.epilogue.get_or_insert_with(|| self.emit.block());
            self.emit.ins().jump(epilogue, &[]);
        }
    }

    /// Releases the frame's owned slots. The result is the fuel, which is the value to return.
    pub fn release_frame(&mut self) -> Value {
        for &slot in &self.linked_function.owned {
            let owned = self.emit.load(I64, self.slot(Slot(slot)));
            self.emit.release(owned);
        }
        self.emit.builder.use_var(self.fuel)
    }
}

/// Where the function with this frame puts its `count` outputs: just below its link.
fn output_area(frame: Value, count: usize) -> MemRef {
    MemRef::new(Region::Frame, frame, 0).plus_words(-((LINK + count) as isize))
}
