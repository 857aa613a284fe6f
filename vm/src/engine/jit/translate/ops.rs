//! The translator's main loop: visits each reachable op, and picks the code for it.

use cranelift_codegen::ir::InstBuilder;

use super::translator::Translator;
use crate::bytecode::{Label, Op};
use crate::engine::intrinsic::Intrinsic;
use crate::engine::jit::liveness::RegClass;
use crate::engine::jit::strategy::Strategy;

impl Translator<'_, '_, '_, '_> {
    /// Jumps to the first op, and translates every op that is reachable from it.
    pub fn translate_body(&mut self) {
        let first = self.block_at(self.label);
        self.emit.ins().jump(first, &[]);
        let mut falls_through = false;
        for (label, op) in self.function.ops.iter() {
            if let Some(block) = self.blocks[label] {
                if falls_through {
                    self.emit.ins().jump(block, &[]);
                }
                self.emit.builder.switch_to_block(block);
            } else if !falls_through {
                continue;
            }
            self.label = label;
            self.live_after = self.analysis.live_after(label, op);
            falls_through = !op.is_exit();

            if self.analysis.strategies[label] == Strategy::SlowPath {
                self.call_slow_path();
            } else {
                self.charge_fuel();
                self.translate_op(op);
            }
            self.emit_slow_path_block();

            let next = Label(label.0 + 1);
            if falls_through && self.enters_invariant_loop(next) {
                self.hoist_arrays(next);
            }
        }
    }

    /// Emits the inline code of an op whose [`Strategy`] is not the slow path.
    fn translate_op(&mut self, op: &Op) {
        let class = RegClass::of_inputs(op, self.live_after);
        match *op {
            Op::Move { dst, src } => {
                let value = if self.is_owned(dst) { self.read_retained(src) } else { self.read(src, class) };
                self.write(dst, value);
            }
            Op::Take { dst, src } => {
                let value = self.read_int(src.into());
                let zero = self.emit.word(0);
                self.emit.store(self.slot(src), zero);
                self.write(dst, value);
            }
            Op::Select { dst, condition, a, b } => {
                let condition = self.read_int(condition);
                let a = self.read(a, class);
                let b = self.read(b, class);
                let value = self.emit.ins().select(condition, a, b);
                if self.is_owned(dst) {
                    self.emit.retain(value);
                }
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

            Op::Jump { target } => self.jump(target),
            Op::Branch { test, a, b, then, otherwise } => {
                let holds = self.test(test, [a, b], class);
                self.branch(holds, then, otherwise);
            }
            Op::Switch { value, ref cases, otherwise } => self.switch(value, cases, otherwise),
            Op::Call { ref results, callee, receiver, ref args } => self.call(callee, receiver, args, results),
            Op::Invoke { object, method, ref args, .. } => self.invoke(object, method, args),
            Op::Return { ref values } => self.return_(values),

            _ => match Intrinsic::of(&self.program.code, &self.program.shapes, &self.program.executable.natives, op) {
                Some(intrinsic) => self.intrinsic(intrinsic),
                None => panic!("{op:?} does not take the slow path, but has no inline code"),
            },
        }
    }

    /// Charges for the op's [fuel check](crate::engine::fuel). The next call or back edge stops if that was too much.
    fn charge_fuel(&mut self) {
        let work = self.decoded().fuel;
        if work != 0 {
            let fuel = self.emit.builder.use_var(self.fuel);
            let fuel = self.emit.add(fuel, -i64::from(work));
            let exhausted = self.emit.word(-1);
            let fuel = self.emit.ins().smax(fuel, exhausted);
            self.emit.builder.def_var(self.fuel, fuel);
        }
    }
}
