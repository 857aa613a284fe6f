//! Constant folding and algebraic simplification of one op, from its own operands alone.

use bpvm_vm::bytecode::{BinaryOp, Bits, Label, Op, Operand, TypeId, UnaryOp};

use crate::ir::ops::copy;

pub fn fold(op: &mut Op) {
    normalise(op);
    if let Some(simpler) = simpler(op) {
        *op = simpler;
    }
}

/// Puts constants on the right. Also rewrites `Not` as `== 0`, and `x - c` as `x + -c`, since those forms can be fused
/// with a branch.
fn normalise(op: &mut Op) {
    match op {
        &mut Op::Unary { op: UnaryOp::Not, dst, a } => {
            *op = Op::Binary { op: BinaryOp::Equal, dst, a, b: Operand::ZERO }
        }
        Op::Binary { op: op @ BinaryOp::SubInt, b: Operand::Constant(bits), .. } => {
            *op = BinaryOp::AddInt;
            *bits = i32::from_slot(*bits).wrapping_neg().to_slot();
        }
        Op::Binary { op, a, b, .. } | Op::Branch { test: op, a, b, .. } => {
            if let (Operand::Constant(_), Some(swapped)) = (*a, op.swapped()) {
                *op = swapped;
                std::mem::swap(a, b);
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
        Op::Cast { dst, object: Operand::ZERO, .. } => Some(copy(dst, Operand::ZERO)),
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

/// The result of `a op b`, if the constant `b` makes it `a` or zero. Adding a float zero does not count, since it
/// changes -0.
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

/// The reciprocal of a float that is a power of two. Multiplying by it rounds exactly as dividing does.
fn exact_reciprocal(bits: u64) -> Option<Operand> {
    let divisor = f64::from_bits(bits);
    let is_power_of_two = bits.trailing_zeros() >= f64::MANTISSA_DIGITS - 1;
    (is_power_of_two && divisor.is_normal() && divisor.recip().is_normal()).then(|| Operand::constant(divisor.recip()))
}

/// A branch on whether one operand is zero.
#[derive(Clone, Copy)]
pub struct TruthTest {
    pub condition: Operand,
    /// Where it goes if the condition is not zero.
    pub then: Label,
    pub otherwise: Label,
}

pub fn truth_test(op: &Op) -> Option<TruthTest> {
    let Op::Branch { test, a: condition, b: Operand::ZERO, then, otherwise } = *op else { return None };
    match test {
        BinaryOp::NotEqual => Some(TruthTest { condition, then, otherwise }),
        BinaryOp::Equal => Some(TruthTest { condition, then: otherwise, otherwise: then }),
        _ => None,
    }
}
