//! Calls and returns. One to a function that has no code yet, or past any limit, is left to the interpreter.

use std::mem::offset_of;

use cranelift_codegen::ir::condcodes::IntCC;
use cranelift_codegen::ir::types::{I32, I64};
use cranelift_codegen::ir::{Block, InstBuilder, MemFlagsData, Value};

use super::Translator;
use super::emit::{At, Region};
use super::objects::{Filter, field};
use crate::bytecode::{self, FunctionId, Id, Operand, Receiver, Slot};
use crate::engine::jit::compiler::{Methods, Relation};
use crate::engine::jit::demand::bit;
use crate::engine::jit::{Callee, runtime};
use crate::layout::MethodEntry;
use crate::world::{LINK, Life};

/// A call that is about to be made.
struct Target {
    /// The address of its [`Callee`].
    callee: Value,
    /// As in that.
    size: Value,
    this: Value,
}

impl Translator<'_, '_, '_, '_> {
    pub fn call(&mut self, callee: bytecode::Callee, receiver: Receiver, args: &[Operand], results: &[Slot]) {
        let leaving = self.leaving();
        let (handle, until) = match (receiver, callee) {
            (Receiver::This, bytecode::Callee::Function(function)) => {
                return self.call_known(function, self.this, args, results);
            }
            (Receiver::This, bytecode::Callee::Method(_)) => (self.own_handle(), Life::Dead),
            (Receiver::Object(object) | Receiver::Quiet(object), _) => (self.whole(object), Life::Ending),
        };
        // It is common for an object to have no body for an event, and then a call with no results does nothing.
        let (skipped, done) = (results.is_empty().then(|| self.emit.block()), self.emit.block());
        let missing = skipped.filter(|_| matches!(receiver, Receiver::Quiet(_))).unwrap_or(leaving);
        match callee {
            bytecode::Callee::Function(function) => {
                let filter = self.filter(Relation::Descends(self.program.executable.functions[function].class));
                let instance = self.emit.instance(handle, until, filter, missing);
                let this = self.emit.vars(instance);
                self.call_known(function, this, args, results);
            }
            bytecode::Callee::Method(method) => {
                let (instance, value) =
                    (self.emit.instance(handle, until, Filter::Any, missing), self.emit.word(method.value() as i64));
                self.guess((instance, value), |guessed, _| guessed == method, (args, results), done);
                let target = self.look_up(instance, value, skipped.unwrap_or(leaving));
                self.enter(target, args, results);
            }
        }
        if let Some(skipped) = skipped {
            self.emit.ins().jump(done, &[]);
            self.emit.enter(skipped);
            self.resume(results);
        }
        self.emit.join(done, &[]);
    }

    pub fn invoke(&mut self, delegate: [Operand; 2], args: &[Operand]) {
        let ([handle, method], leaving, done) =
            (delegate.map(|part| self.whole(part)), self.leaving(), self.emit.block());
        let executable = &self.program.executable;
        let wanted = executable.decoded[self.routine.entry + self.label.index()].shape;
        let instance = self.emit.instance(handle, Life::Ending, Filter::Any, leaving);
        self.guess((instance, method), |_, guessed| executable.functions[guessed].shape == wanted, (args, &[]), done);
        let target = self.look_up(instance, method, leaving);
        let shape = self.emit.load(I32, field(target.callee, offset_of!(Callee, shape)));
        let fits = self.emit.compare(IntCC::Equal, shape, wanted.into());
        self.guard(fits);
        self.enter(target, args, &[]);
        self.emit.join(done, &[]);
    }

    fn call_known(&mut self, function: FunctionId, this: Value, args: &[Operand], results: &[Slot]) {
        if let Some(leaf) = self.leaf(function) {
            return self.inline(leaf, this, args, results);
        }
        let callee = &self.callees[function.index()];
        let target = Target { callee: self.emit.address(callee), size: self.emit.word(callee.size.into()), this };
        self.enter(target, args, results);
    }

    /// An instance's function for the value of a method, by the same probes as the class's own table makes.
    fn look_up(&mut self, instance: Value, method: Value, otherwise: Block) -> Target {
        let emit = &mut self.emit;
        let (tables, class) = (emit.address(self.tables.methods(&self.program.layout).as_ptr()), emit.class(instance));
        let table = emit.index(tables, class, size_of::<Methods>());
        let [entries, mask] =
            [offset_of!(Methods, entries), offset_of!(Methods, mask)].map(|at| emit.load(I64, field(table, at)));
        let (probe, again, one) = (emit.block(), emit.cold_block(), emit.word(1));
        let [position, stride] = [(); 2].map(|()| emit.builder.append_block_param(probe, I64));
        emit.ins().jump(probe, &[method.into(), one.into()]);

        emit.builder.switch_to_block(probe);
        let index = emit.ins().band(position, mask);
        let entry = emit.index(entries, index, size_of::<MethodEntry>());
        let other = emit.load_unsigned(I32, field(entry, offset_of!(MethodEntry, method)));
        emit.unless(other, otherwise, &[]);
        let (is_same, found) = (emit.ins().icmp(IntCC::Equal, other, method), emit.block());
        emit.ins().brif(is_same, found, &[], again, &[]);

        emit.enter(again);
        let next = [emit.ins().iadd(position, stride), emit.add(stride, 1)];
        emit.ins().jump(probe, &next.map(Into::into));
        emit.builder.seal_block(probe);

        emit.enter(found);
        let function = emit.load_unsigned(I32, field(entry, offset_of!(MethodEntry, function)));
        let first = emit.address(self.callees.as_ptr());
        let callee = emit.index(first, function, size_of::<Callee>());
        Target {
            callee,
            size: emit.load_unsigned(I32, field(callee, offset_of!(Callee, size))),
            this: emit.vars(instance),
        }
    }

    fn enter(&mut self, Target { callee, size, this }: Target, args: &[Operand], results: &[Slot]) {
        // Another thread may be compiling it.
        let code = self.emit.ins().atomic_load(I64, MemFlagsData::trusted(), callee);
        self.guard(code);
        let (fuel, depth_left) = self.count_call();
        let frame = self.emit.ins().isub(self.frame, size);
        self.pass(args, At::new(Region::Frame, frame, 0));
        let fuel = self.emit.call(code, &[self.emit.context, frame, this, fuel, depth_left]);
        let (unwinding, instr) = (*self.ways_out.unwinding.get_or_insert_with(|| self.emit.cold_block()), self.instr());
        self.go_on_with(fuel, unwinding, &[instr, size]);

        self.resume(results);
        for (index, &slot) in results.iter().enumerate() {
            let output = self
                .emit
                .load(self.after.class_for(slot.into()).ty(), outputs(frame, results.len()).skip(index as isize));
            self.write(slot, output);
        }
    }

    /// The fuel and the depth that a callee gets. Leaves if either is spent.
    pub fn count_call(&mut self) -> (Value, Value) {
        let fuel = self.after_a_step();
        let signs = self.emit.ins().bor(fuel, self.callees_depth);
        let is_allowed = self.emit.compare(IntCC::SignedGreaterThanOrEqual, signs, 0);
        self.guard(is_allowed);
        (fuel, self.callees_depth)
    }

    /// Loads the registers after a call, but for its results.
    pub fn resume(&mut self, results: &[Slot]) {
        self.fill_registers(self.after, results.iter().fold(0, |all, &slot| all | bit(slot)));
    }

    /// Writes values end to end, each with a count of its own.
    fn pass(&mut self, operands: &[Operand], first: At) {
        for (index, &operand) in operands.iter().enumerate() {
            let value = self.counted(operand);
            self.emit.store(first.skip(index as isize), value);
        }
    }

    pub fn link_callee(&mut self, [instr, size]: [Value; 2]) -> Value {
        let callee = self.emit.ins().isub(self.frame, size);
        self.emit.call_runtime(runtime::link as *const (), &[self.emit.context, self.frame, self.this, instr, callee])
    }

    pub fn return_(&mut self, values: &[Operand]) {
        if let Some(returned) = self.inlined_into {
            let values: Vec<_> = values.iter().map(|&value| self.counted(value).into()).collect();
            self.emit.ins().jump(returned, &values);
            return;
        }
        self.pass(values, outputs(self.frame, values.len()));
        if self.routine.owned.is_empty() {
            let fuel = self.emit.builder.use_var(self.fuel);
            self.emit.ins().return_(&[fuel]);
        } else {
            let returning = *self.ways_out.returning.get_or_insert_with(|| self.emit.block());
            self.emit.ins().jump(returning, &[]);
        }
    }

    /// Gives the fuel.
    pub fn release_frame(&mut self) -> Value {
        for &slot in &self.routine.owned {
            let owned = self.emit.load(I64, self.slot(Slot(slot)));
            self.emit.release(owned);
        }
        self.emit.builder.use_var(self.fuel)
    }
}

/// Where the function with this frame leaves so many.
fn outputs(frame: Value, count: usize) -> At {
    At::new(Region::Frame, frame, 0).skip(-((LINK + count) as isize))
}
