//! The translator's main loop: visits each reachable op, and picks the code for it.

use cranelift_codegen::ir::InstBuilder;

use super::nodes::NodeCall;
use super::translator::Translator;
use crate::bytecode::{Id, Label, Op};
use crate::engine::jit::control_flow::loop_headers;
use crate::engine::jit::liveness::RegClass;
use crate::engine::jit::strategy::Strategy;

impl Translator<'_, '_, '_, '_> {
    /// Jumps to the first op, and translates every op that is reachable from it.
    pub fn translate_body(&mut self) {
        let first = self.block_at(self.label);
        self.emit.ins().jump(first, &[]);
        let is_loop_header = loop_headers(self.function);
        let mut falls_through = false;
        for (label, op) in self.function.ops.iter() {
            if let Some(block) = self.blocks[label] {
                if falls_through {
                    self.emit.ins().jump(block, &[]);
                }
                if !is_loop_header[label.index()] {
                    self.emit.builder.seal_block(block);
                }
                self.emit.builder.switch_to_block(block);
            } else if !falls_through {
                continue;
            }
            self.label = label;
            self.live_after = self.analysis.registers.live_after(label, op);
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
        let class = RegClass::of_inputs(op, self.live_after).unwrap_or(RegClass::Int);
        match *op {
            Op::Move { dst, src } => {
                let value = if class == RegClass::Float { self.read(src, class) } else { self.read_retained(src) };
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
            Op::Store { ref place, ref src, missing } => self.store(place, src, missing),
            Op::Length { dst, ref place } => self.length(place, dst),
            Op::Borrow { dst, ref place } => self.borrow(place, dst),
            Op::Build { dst, ty, ref items } => self.build_array(dst, ty, items),
            Op::Equal { dst, ref a, ref b } => self.equal(dst, a, b),
            Op::Create { dst, class, base } => self.create(dst, class, base),
            Op::This { dst } => self.this_value(dst),
            Op::Cast { dst, object, class } => self.cast(dst, object, class),

            Op::Jump { target } => self.jump(target),
            Op::Branch { test, a, b, then, otherwise } => {
                let holds = self.test(test, [a, b], class);
                self.branch(holds, then, otherwise);
            }
            Op::Switch { value, ref cases, otherwise } => self.switch(value, cases, otherwise),
            Op::Call { ref results, callee, receiver, ref args } => self.call(callee, receiver, args, results),
            Op::Invoke { object, method, signature, ref args } => self.invoke(object, method, signature, args),
            Op::Return { ref values } => self.return_(values),

            Op::Native { ref results, native, ref subject, ref args } => {
                let call = NodeCall { native, args, results };
                match self.program.intrinsic(op) {
                    Some(intrinsic) => self.intrinsic(intrinsic, call),
                    None => self.node(call, subject.as_ref()),
                }
            }
            _ => panic!("{op:?} does not take the slow path, but has no inline code"),
        }
    }
}
