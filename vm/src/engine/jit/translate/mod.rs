//! Turns one function's bytecode into Cranelift's form, an op at a time. An op changes nothing until its guards have passed.

mod arithmetic;
mod arrays;
mod calls;
mod containers;
mod emit;
mod exits;
mod frame;
mod inline;
mod objects;
mod places;

use std::mem::offset_of;

use cranelift_codegen::ir::condcodes::IntCC;
use cranelift_codegen::ir::types::I64;
use cranelift_codegen::ir::{Block, InstBuilder, Value};
use cranelift_frontend::{FunctionBuilder, Switch, Variable};

use self::emit::Emitter;
use self::exits::WaysOut;
use super::Callee;
use super::compiler::{Leaf, Start, Tables};
use super::demand::{Class, Demand, Demands, Slots, Treatment};
use super::runtime::{self, Context};
use crate::bytecode::{Function, FunctionId, Id, Label, Op, Part, Slot, Table};
use crate::engine::executable::LinkedFunction;
use crate::engine::intrinsic::Intrinsic;
use crate::engine::linked::Linked;
use crate::heap::Meter;

/// What any function of a program is translated with.
#[derive(Clone, Copy)]
pub struct Setting<'a> {
    pub program: &'a Linked,
    pub callees: &'a [Callee],
    /// Those that may be inlined, hottest first.
    pub leaves: &'a [&'a Leaf],
}

pub fn translate(
    builder: &mut FunctionBuilder<'_>,
    (setting, tables): (Setting<'_>, &mut Tables),
    (id, start): (FunctionId, Start),
    demands: &Demands,
) {
    let entry = builder.create_block();
    builder.append_block_params_for_function_params(entry);
    builder.switch_to_block(entry);
    builder.seal_block(entry);
    let &[context, frame, this, fuel_given, depth_left] = builder.block_params(entry) else { unreachable!() };
    let fuel = builder.declare_var(I64);
    builder.def_var(fuel, fuel_given);
    let mut emit = Emitter::new(builder, context);
    let callees_depth = callees_depth(&mut emit, depth_left);
    let label = if let Start::Loop(label) = start { label } else { Label(0) };
    let call = Call { frame, this, depth_left, callees_depth, fuel };
    let mut translator = Translator::new((&mut emit, tables), setting, (id, label, demands), call);
    translator.begin(start);
    translator.ops();
    translator.end();
}

/// One less than the function's own, or -1 if it has used up its share of the host's stack.
fn callees_depth(emit: &mut Emitter<'_, '_>, depth_left: Value) -> Value {
    let (pointer, limit) = (emit.ins().get_stack_pointer(I64), emit.given(offset_of!(Context, stack_limit)));
    let (has_room, none) = (emit.ins().icmp(IntCC::UnsignedGreaterThan, pointer, limit), emit.word(0));
    let depth_left = emit.ins().select(has_room, depth_left, none);
    emit.add(depth_left, -1)
}

/// What a function is called with.
struct Call {
    frame: Value,
    this: Value,
    depth_left: Value,
    callees_depth: Value,
    fuel: Variable,
}

/// For each op, whether `first` leads to it and a block starts there.
fn leaders(function: &Function, first: Label) -> Vec<bool> {
    let (mut leads, mut pending) = (vec![false; function.ops.len()], vec![first]);
    while let Some(label) = pending.pop() {
        if !std::mem::replace(&mut leads[label.index()], true) {
            let ops = function.ops.iter().skip(label.index());
            let last =
                ops.take_while(|&(other, _)| other == label || !leads[other.index()]).find(|(_, op)| op.is_exit());
            last.inspect(|(_, op)| {
                op.parts(&mut |part| pending.extend(if let Part::Label(&to) = part { Some(to) } else { None }))
            });
        }
    }
    leads
}

struct Translator<'a, 'e, 'b, 'f> {
    emit: &'e mut Emitter<'b, 'f>,
    program: &'a Linked,
    callees: &'a [Callee],
    leaves: &'a [&'a Leaf],
    tables: &'e mut Tables,
    function: &'a Function,
    routine: &'a LinkedFunction,
    demands: &'a Demands,
    frame: Value,
    this: Value,
    depth_left: Value,
    callees_depth: Value,
    fuel: Variable,
    /// If the function is inlined, the block that takes its outputs.
    inlined_into: Option<Block>,
    /// For each array that a quiet loop holds.
    arrays: Vec<[Variable; 3]>,
    /// For each slot that may be cached, by [`Class`].
    registers: Vec<[Variable; 2]>,
    blocks: Table<Label, Option<Block>>,
    /// The op at hand, and what is demanded after it.
    label: Label,
    after: Demand,
    ways_out: WaysOut,
    /// Where that op has the interpreter do an uncommon case, and then goes on.
    detour: Option<Block>,
}

impl<'a, 'e, 'b, 'f> Translator<'a, 'e, 'b, 'f> {
    fn new(
        (emit, tables): (&'e mut Emitter<'b, 'f>, &'e mut Tables),
        Setting { program, callees, leaves }: Setting<'a>,
        (id, label, demands): (FunctionId, Label, &'a Demands),
        Call { frame, this, depth_left, callees_depth, fuel }: Call,
    ) -> Self {
        let (function, routine) = (&program.code.functions[id], &program.executable.functions[id]);
        let slots = 0..function.slots.len().min(Slots::BITS as usize);
        Self {
            registers: slots.map(|_| Class::ALL.map(|class| emit.builder.declare_var(class.ty()))).collect(),
            blocks: leaders(function, label).into_iter().map(|leads| leads.then(|| emit.block())).collect(),
            emit,
            program,
            callees,
            leaves,
            tables,
            function,
            routine,
            demands,
            frame,
            this,
            depth_left,
            callees_depth,
            fuel,
            inlined_into: None,
            arrays: Vec::new(),
            label,
            after: Demand::default(),
            ways_out: WaysOut::default(),
            detour: None,
        }
    }

    /// For a function that is inlined here.
    fn nest(&mut self, leaf: &'a Leaf, this: Value, returned: Block) -> Translator<'a, '_, 'b, 'f> {
        let Self { program, callees, leaves, frame, depth_left, callees_depth, fuel, .. } = *self;
        let (setting, call) =
            (Setting { program, callees, leaves }, Call { frame, this, depth_left, callees_depth, fuel });
        let callee = Translator::new((self.emit, self.tables), setting, (leaf.function, Label(0), &leaf.demands), call);
        Translator { inlined_into: Some(returned), ..callee }
    }

    fn begin(&mut self, start: Start) {
        if let Start::Call = start {
            let zero = self.emit.word(0);
            self.routine.cleared.iter().for_each(|&slot| self.emit.store(self.slot(Slot(slot)), zero));
        }
        self.fill_registers(self.demands.before[self.label], 0);
        self.pin_arrays(self.label);
    }

    /// Goes to the first op, and translates all that it leads to.
    fn ops(&mut self) {
        let (first, mut is_open) = (self.block(self.label), false);
        self.emit.ins().jump(first, &[]);
        for (label, op) in self.function.ops.iter() {
            if let Some(block) = self.blocks[label] {
                is_open.then(|| self.emit.ins().jump(block, &[]));
                self.emit.builder.switch_to_block(block);
            } else if !is_open {
                continue;
            }
            (self.label, self.after, is_open) = (label, self.demands.after(label, op), !op.is_exit());
            if self.demands.treatments[label] == Treatment::Performed {
                self.perform()
            } else {
                self.pay_fuel();
                self.op(op)
            }
            if let Some(detour) = self.detour.take() {
                let next = self.emit.block();
                self.emit.ins().jump(next, &[]);
                self.emit.enter(detour);
                self.spill_registers();
                self.perform();
                self.pin_arrays(label);
                self.emit.join(next, &[]);
            }
            if is_open && self.enters_quiet_loop(Label(label.0 + 1)) {
                self.pin_arrays(Label(label.0 + 1));
            }
        }
    }

    fn op(&mut self, op: &Op) {
        let class = Class::of_inputs(op, self.after);
        match *op {
            Op::Move { dst, src } => {
                let value = if self.is_owned(dst) { self.counted(src) } else { self.read(src, class) };
                self.write(dst, value);
            }
            Op::Take { dst, src } => {
                let (value, zero) = (self.whole(src.into()), self.emit.word(0));
                self.emit.store(self.slot(src), zero);
                self.write(dst, value);
            }
            Op::Select { dst, condition, a, b } => {
                let (condition, a, b) = (self.whole(condition), self.read(a, class), self.read(b, class));
                let value = self.emit.ins().select(condition, a, b);
                self.is_owned(dst).then(|| self.emit.retain(value));
                self.write(dst, value);
            }
            Op::Unary { op, dst, a } => {
                let a = self.read(a, class);
                let value = self.unary(op, a);
                self.write(dst, value);
            }
            Op::Binary { op, dst, a, b } => {
                let value = self.binary(op, [a, b], class);
                self.write(dst, value);
            }

            Op::Load { ref dst, ref place, found } => self.load(place, dst, found),
            Op::Store { ref place, ref src, .. } => self.store(place, src),
            Op::Length { dst, ref place } => self.length(place, dst),
            Op::Borrow { dst, ref place } => self.borrow(place, dst),
            Op::Build { dst, ty, ref items } => self.build_array(dst, ty, items),
            Op::Create { dst, class, .. } => self.create(dst, class),
            Op::This { dst } => self.this_value(dst),
            Op::Cast { dst, object, class } => self.cast(dst, object, class),

            Op::Jump { target } => self.branch(&[target], |this, to| _ = this.emit.ins().jump(to[0], &[])),
            Op::Branch { test, a, b, then, otherwise } => {
                // The earlier target is the loop's next round, or the next op. As the second, it is laid out first.
                let holds = self.test(test, [a, b], class);
                let (holds, targets) = if then < otherwise {
                    (self.emit.negate(holds), [otherwise, then])
                } else {
                    (holds, [then, otherwise])
                };
                self.branch(&targets, |this, to| _ = this.emit.ins().brif(holds, to[0], &[], to[1], &[]));
            }
            Op::Switch { value, ref cases, otherwise } => {
                let (value, mut switch) = (self.whole(value), Switch::new());
                let targets: Vec<Label> = cases.iter().map(|&(_, target)| target).chain([otherwise]).collect();
                self.branch(&targets, |this, to| {
                    cases.iter().zip(to).for_each(|(&(case, _), &block)| switch.set_entry((case as u64).into(), block));
                    switch.emit(this.emit.builder, value, to[cases.len()]);
                });
            }
            Op::Call { ref results, callee, receiver, ref args } => self.call(callee, receiver, args, results),
            Op::Invoke { object, method, ref args, .. } => self.invoke([object, method], args),
            Op::Return { ref values } => self.return_(values),
            _ => self.intrinsic(
                Intrinsic::of(&self.program.code, &self.program.shapes, &self.program.executable.natives, op)
                    .expect("it is not performed"),
            ),
        }
    }

    /// Charges for the op's [fuel check](crate::engine::fuel). The next call or back edge stops if that was too much.
    fn pay_fuel(&mut self) {
        let work = self.program.executable.decoded[self.routine.entry + self.label.index()].fuel;
        if work != 0 {
            let fuel = self.emit.builder.use_var(self.fuel);
            let fuel = self.emit.add(fuel, -i64::from(work));
            let spent = self.emit.word(-1);
            let fuel = self.emit.ins().smax(fuel, spent);
            self.emit.builder.def_var(self.fuel, fuel);
        }
    }

    fn block(&self, label: Label) -> Block {
        self.blocks[label].expect("a jump's target leads a block")
    }

    /// Lets `jump` end the op, given a block for each target. A jump that does not lead forward is a step.
    fn branch(&mut self, targets: &[Label], jump: impl FnOnce(&mut Self, &[Block])) {
        let is_direct = |this: &Self, target: Label| target > this.label && !this.enters_quiet_loop(target);
        let via = |&target: &Label| if is_direct(self, target) { self.block(target) } else { self.emit.block() };
        let blocks: Vec<Block> = targets.iter().map(via).collect();
        jump(self, &blocks);
        for (&target, &block) in targets.iter().zip(&blocks) {
            if is_direct(self, target) {
                continue;
            }
            self.emit.builder.switch_to_block(block);
            self.enters_quiet_loop(target).then(|| self.pin_arrays(target));
            let (is_step, target) = (target <= self.label, self.block(target));
            if is_step { self.step_to(target) } else { _ = self.emit.ins().jump(target, &[]) }
        }
    }

    fn step_to(&mut self, target: Block) {
        let (fuel, run_out) = (self.after_a_step(), self.emit.cold_block());
        self.emit.builder.def_var(self.fuel, fuel);
        let is_left = self.emit.compare(IntCC::SignedGreaterThanOrEqual, fuel, 0);
        self.emit.ins().brif(is_left, target, &[], run_out, &[]);
        self.emit.enter(run_out);
        self.stop(runtime::run_out as *const ());
    }

    /// The fuel that one more step would leave.
    fn after_a_step(&mut self) -> Value {
        let fuel = self.emit.builder.use_var(self.fuel);
        self.emit.add(fuel, -(Meter::STEP as i64))
    }
}
