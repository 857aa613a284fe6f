//! Simplifies one op by looking at its own operands.

use bpvm_vm::bytecode::{BinaryOp, Bits, Label, Op, Operand, TypeId, UnaryOp};

use crate::ir::ops::copy;

pub fn fold(op: &mut Op) {
    normalise(op);
    if let Some(simpler) = simpler(op) {
        *op = simpler;
    }
}

/// Puts constants on the right, and spells `Not` and counting down in the ways that a branch can be fused with.
fn normalise(op: &mut Op) {
    match op {
        &mut Op::Unary { op: UnaryOp::Not, dst, a } => {
            *op = Op::Binary { op: BinaryOp::Equal, dst, a, b: Operand::ZERO }
        }
        Op::Binary { op: op @ BinaryOp::SubInt, b: Operand::Constant(bits), .. } => {
            (*op, *bits) = (BinaryOp::AddInt, i32::from_slot(*bits).wrapping_neg().to_slot());
        }
        Op::Binary { op, a, b, .. } | Op::Branch { test: op, a, b, .. } => {
            if let (Operand::Constant(_), Some(swapped)) = (*a, op.swapped()) {
                (*op, *a, *b) = (swapped, *b, *a);
            }
        }
        _ => {}
    }
}

fn simpler(op: &Op) -> Option<Op> {
    use Operand::Constant;
    match *op {
        Op::Unary { op, dst, a: Constant(a) } => Some(copy(dst, Constant(op.apply(a)?))),
        Op::Binary { op, dst, a: Constant(a), b: Constant(b) } => Some(copy(dst, Constant(op.apply(a, b)?))),
        Op::Binary { op: BinaryOp::DivFloat | BinaryOp::Quotient, dst, a, b: Constant(b) } => {
            Some(Op::Binary { op: BinaryOp::MulFloat, dst, a, b: exact_reciprocal(b)? })
        }
        Op::Binary { op, dst, a, b: Constant(b) } => Some(copy(dst, identity(op, a, b)?)),
        Op::Select { dst, condition: Constant(condition), a, b } => Some(copy(dst, if condition == 0 { b } else { a })),
        Op::Select { dst, a, b, .. } if a == b => Some(copy(dst, a)),
        Op::Concat { dst, ref parts } => match &parts[..] {
            [only] if only.ty == TypeId::STRING => Some(copy(dst, only.slots[0])),
            _ => None,
        },
        Op::Branch { test, a: Constant(a), b: Constant(b), then, otherwise } => {
            jump(if test.apply(a, b)? == 0 { otherwise } else { then })
        }
        Op::Switch { value: Constant(value), ref cases, otherwise } => {
            jump(cases.binary_search_by_key(&(value as i64), |&(case, _)| case).map_or(otherwise, |at| cases[at].1))
        }
        Op::Switch { value, ref cases, otherwise } => match cases[..] {
            [] => jump(otherwise),
            [(case, then)] => {
                Some(Op::Branch { test: BinaryOp::Equal, a: value, b: Operand::constant(case), then, otherwise })
            }
            _ => None,
        },
        _ => None,
    }
}

fn jump(target: Label) -> Option<Op> {
    Some(Op::Jump { target })
}

/// The result, where the constant alone decides it. Adding a float's zero is no such case: it changes -0.
fn identity(op: BinaryOp, a: Operand, b: u64) -> Option<Operand> {
    use BinaryOp::*;
    match (op, b) {
        (AddInt | AddInt64 | SubInt64 | Or | Xor | SubFloat, 0) => Some(a),
        (MulInt | DivInt | MulInt64 | DivInt64, 1) => Some(a),
        (MulInt | MulInt64 | And, 0) => Some(Operand::ZERO),
        (MulFloat, _) if b == 1.0_f64.to_bits() => Some(a),
        _ => None,
    }
}

/// Dividing by a power of two and multiplying by its reciprocal round alike.
fn exact_reciprocal(bits: u64) -> Option<Operand> {
    let divisor = f64::from_bits(bits);
    let is_power_of_two = bits.trailing_zeros() >= f64::MANTISSA_DIGITS - 1;
    (is_power_of_two && divisor.is_normal() && divisor.recip().is_normal()).then(|| Operand::constant(divisor.recip()))
}

/// A branch on whether one operand is zero: the operand, where it goes if not, and where it goes if so.
pub fn truth_test(op: &Op) -> Option<(Operand, Label, Label)> {
    match *op {
        Op::Branch { test: BinaryOp::NotEqual, a, b: Operand::ZERO, then, otherwise } => Some((a, then, otherwise)),
        Op::Branch { test: BinaryOp::Equal, a, b: Operand::ZERO, then, otherwise } => Some((a, otherwise, then)),
        _ => None,
    }
}
