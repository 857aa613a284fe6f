//! Unary and binary operators. Those that take a few instructions are inline, and the others call their one definition,
//! in [`bytecode`](crate::bytecode).

use cranelift_codegen::ir::condcodes::{FloatCC, IntCC};
use cranelift_codegen::ir::types::{F32, F64, I32, I64};
use cranelift_codegen::ir::{InstBuilder, Value};

use super::translator::Translator;
use crate::bytecode::{BinaryOp, Operand, UnaryOp};
use crate::engine::jit::liveness::RegClass;
use crate::engine::jit::routines;
use crate::engine::jit::strategy::is_harmless_divisor;

impl Translator<'_, '_, '_, '_> {
    pub fn unary(&mut self, op: UnaryOp, a: Value) -> Value {
        use UnaryOp::*;
        if op == Sqrt {
            self.guard_float(FloatCC::UnorderedOrGreaterThanOrEqual, a);
        }
        let a = if matches!(op, NegateInt | AbsInt | WrapToInt) { self.emit.ins().ireduce(I32, a) } else { a };
        let result = match op {
            Not => self.emit.compare(IntCC::Equal, a, 0),
            NegateInt | NegateInt64 => self.emit.ins().ineg(a),
            NegateFloat => self.emit.ins().fneg(a),
            AbsInt | AbsInt64 => self.emit.ins().iabs(a),
            AbsFloat => self.emit.ins().fabs(a),
            WrapToInt => a,
            ToFloat => self.emit.ins().fcvt_from_sint(F64, a),
            FloatToInt => self.emit.ins().fcvt_to_sint_sat(I32, a),
            FloatToInt64 => self.emit.ins().fcvt_to_sint_sat(I64, a),
            RoundToSingle => {
                let single = self.emit.ins().fdemote(F32, a);
                self.emit.ins().fpromote(F64, single)
            }
            Trunc => self.emit.ins().trunc(a),
            Floor => self.emit.ins().floor(a),
            Ceil => self.emit.ins().ceil(a),
            Sqrt | Root => self.emit.ins().sqrt(a),
            _ => self.call_operator(op.specialise(routines::UnaryFunction), &[a]),
        };
        self.widen(result)
    }

    pub fn binary(&mut self, op: BinaryOp, operands: [Operand; 2], class: RegClass) -> Value {
        use BinaryOp::*;
        if op.is_test() {
            let holds = self.test(op, operands, class);
            return self.widen(holds);
        }
        let is_narrow = matches!(op, AddInt | SubInt | MulInt | DivInt | RemInt | ShiftLeftInt | ShiftRightInt);
        let [a, b] = operands.map(|operand| {
            let value = self.read(operand, class);
            if is_narrow { self.emit.ins().ireduce(I32, value) } else { value }
        });
        if op.may_warn() && !is_harmless_divisor(op, operands[1]) {
            self.guard_divisor(b);
        }
        let result = match op {
            AddInt | AddInt64 => self.emit.ins().iadd(a, b),
            SubInt | SubInt64 => self.emit.ins().isub(a, b),
            MulInt | MulInt64 => self.emit.ins().imul(a, b),
            DivInt | DivInt64 => self.emit.ins().sdiv(a, b),
            RemInt | RemInt64 => self.emit.ins().srem(a, b),
            ShiftLeftInt | ShiftLeftInt64 => self.emit.ins().ishl(a, b),
            ShiftRightInt | ShiftRightInt64 => self.emit.ins().sshr(a, b),
            And => self.emit.ins().band(a, b),
            Or => self.emit.ins().bor(a, b),
            Xor => self.emit.ins().bxor(a, b),
            Min => self.emit.ins().smin(a, b),
            Max => self.emit.ins().smax(a, b),
            AddFloat => self.emit.ins().fadd(a, b),
            SubFloat => self.emit.ins().fsub(a, b),
            MulFloat => self.emit.ins().fmul(a, b),
            DivFloat | Quotient => self.emit.ins().fdiv(a, b),
            MinFloat | MaxFloat => {
                let test = if op == MinFloat { FloatCC::LessThanOrEqual } else { FloatCC::GreaterThanOrEqual };
                let holds = self.emit.ins().fcmp(test, a, b);
                self.emit.ins().select(holds, a, b)
            }
            _ => self.call_operator(op.specialise(routines::BinaryFunction), &[a, b]),
        };
        self.widen(result)
    }

    /// Emits a comparison. The result is an `I8`.
    pub fn test(&mut self, op: BinaryOp, operands: [Operand; 2], class: RegClass) -> Value {
        use BinaryOp::*;
        let [a, b] = operands.map(|operand| self.read(operand, class));
        let (int, float) = match op {
            Equal | EqualFloat => (IntCC::Equal, FloatCC::Equal),
            NotEqual | NotEqualFloat => (IntCC::NotEqual, FloatCC::NotEqual),
            Less | LessFloat => (IntCC::SignedLessThan, FloatCC::LessThan),
            LessEqual | LessEqualFloat => (IntCC::SignedLessThanOrEqual, FloatCC::LessThanOrEqual),
            Greater | GreaterFloat => (IntCC::SignedGreaterThan, FloatCC::GreaterThan),
            GreaterEqual | GreaterEqualFloat => (IntCC::SignedGreaterThanOrEqual, FloatCC::GreaterThanOrEqual),
            _ => unreachable!("{op:?} is no comparison"),
        };
        if class == RegClass::Float { self.emit.ins().fcmp(float, a, b) } else { self.emit.ins().icmp(int, a, b) }
    }

    /// Takes a side exit if the divisor is zero. An integer must not be -1 either, since the processor traps on
    /// overflow.
    fn guard_divisor(&mut self, divisor: Value) {
        let ty = self.emit.type_of(divisor);
        if ty == F64 {
            return self.guard_float(FloatCC::NotEqual, divisor);
        }
        let one = self.emit.ins().iconst(ty, 1);
        let shifted = self.emit.ins().iadd(divisor, one);
        let is_harmless = self.emit.ins().icmp(IntCC::UnsignedGreaterThan, shifted, one);
        self.guard_or_exit(is_harmless);
    }

    /// Takes a side exit unless `test` holds between the number and zero.
    fn guard_float(&mut self, test: FloatCC, number: Value) {
        let zero = self.emit.ins().f64const(0.0);
        let holds = self.emit.ins().fcmp(test, number, zero);
        self.guard_or_exit(holds);
    }

    fn call_operator(&mut self, function: *const (), operands: &[Value]) -> Value {
        let operands: Vec<Value> = operands.iter().map(|&operand| self.emit.bitcast(operand, I64)).collect();
        self.emit.call_runtime(function, &operands)
    }

    /// Extends an `Int`, or the result of a comparison, to the 64 bits of a slot.
    pub fn widen(&mut self, value: Value) -> Value {
        match self.emit.type_of(value) {
            I64 | F64 => value,
            I32 => self.emit.ins().sextend(I64, value),
            _ => self.emit.ins().uextend(I64, value),
        }
    }
}
