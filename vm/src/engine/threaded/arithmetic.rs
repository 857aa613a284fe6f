//! Handlers for moves and operators. The destination is `x[0]`, and the operands are `y` and `z`.

use super::dispatch::{FastPath, Then, handle, handler};
use super::instr::{Handler, Instr};
use super::operands::{Arg, InFrame, Read, Write, specialise};
use crate::bytecode::{BinaryOp, Bits, Specialise, UnaryOp};
use crate::engine::executable::ResolvedOperand;
use crate::engine::registers::Registers;
use crate::heap;

/// Moves a plain value.
pub struct Move<D, A>(D, A);

impl<D: Write, A: Read> FastPath for Move<D, A> {
    #[inline(always)]
    unsafe fn run(at: Registers) -> Option<()> {
        let ([dst, _], a, _) = at.operands();
        // SAFETY: by the encoding, the words are the op's own plain operands.
        unsafe { *D::cell(at, dst) = A::read(at, a) };
        Some(())
    }
}

handler! {
    /// Moves a string or container, which gains a reference.
    fn copy_owned[D: Write, A: Read](at, run) {
        let ([dst, _], a, _) = at.operands();
        // SAFETY: by the encoding, both operands are owned and of one type, and the op falls through.
        unsafe { run.release_and_next(at, D::cell(at, dst).replace(heap::retain(A::read(at, a)))) }
    }
}

handler! {
    /// Moves a string or container out of the slot `x[1]`, which is left empty.
    fn take[D: Write](at, run) {
        let [dst, src] = at.x();
        // SAFETY: by the encoding, both operands are owned and of one type, and the op falls through. Zeroing the source
        // hands its reference to the destination.
        unsafe {
            let value = InFrame::cell(at, src).replace(0);
            run.release_and_next(at, D::cell(at, dst).replace(value))
        }
    }
}

handler! {
    /// Moves the one input at `y`, or chooses between two by the one before them. They may live anywhere.
    fn move_any[D: Write, const INPUTS: usize, const OWNED: usize](at, run) {
        let inputs = run.machine.bases.at(at);
        // SAFETY: by the encoding, these are the op's inputs, the value is of the destination's kind, and the op falls through.
        unsafe {
            let chosen = if INPUTS == 1 { 0 } else { 1 + usize::from(inputs.read(at.inputs()) == 0) };
            let value = inputs.read(at.inputs().add(chosen));
            let dst = D::cell(at, at.x()[0]);
            if OWNED == 1 {
                return run.release_and_next(at, dst.replace(heap::retain(value)));
            }
            *dst = value;
            run.next(at)
        }
    }
}

/// Chooses between two plain values by the slot `x[1]`.
pub struct Select<D, A, B>(D, A, B);

impl<D: Write, A: Read, B: Read> FastPath for Select<D, A, B> {
    #[inline(always)]
    unsafe fn run(at: Registers) -> Option<()> {
        let ([dst, condition], a, b) = at.operands();
        // SAFETY: by the encoding, the words are the op's own plain operands.
        unsafe {
            let condition = *InFrame::cell(at, condition) != 0;
            *D::cell(at, dst) = std::hint::select_unpredictable(condition, A::read(at, a), B::read(at, b));
        }
        Some(())
    }
}

/// Applies `UnaryOp::ALL[OP]`.
pub struct Apply<const OP: usize, D, A>(D, A);

impl<const OP: usize, D: Write, A: Read> FastPath for Apply<OP, D, A> {
    #[inline(always)]
    unsafe fn run(at: Registers) -> Option<()> {
        let ([dst, _], a, _) = at.operands();
        // SAFETY: by the encoding, `y` is the op's own plain operand.
        let a = unsafe { A::read(at, a) };
        let result = match const { UnaryOp::ALL[OP] } {
            op @ (UnaryOp::Trunc | UnaryOp::Floor | UnaryOp::Ceil) if ROUNDS_BY_A_CALL => {
                round(op, f64::from_slot(a))?.to_slot()
            }
            op => op.apply(a)?,
        };
        // SAFETY: by the encoding, `x[0]` is the op's plain destination.
        unsafe { *D::cell(at, dst) = result };
        Some(())
    }
}

/// Whether the target has no instruction for rounding, so that `f64::floor` calls a function.
const ROUNDS_BY_A_CALL: bool = cfg!(all(target_arch = "x86_64", not(target_feature = "sse4.1")));

/// Applies `Trunc`, `Floor` or `Ceil` by way of an integer. Gives `None` for a number that is too large for that, or is not one.
#[inline(always)]
fn round(op: UnaryOp, number: f64) -> Option<f64> {
    const LIMIT: f64 = (1_u64 << 52) as f64;
    if number.abs().partial_cmp(&LIMIT) != Some(std::cmp::Ordering::Less) {
        return None;
    }
    // SAFETY: the number is finite, and within the range of an `i64`.
    let truncated = unsafe { number.to_int_unchecked::<i64>() };
    let rounded = match op {
        UnaryOp::Floor => truncated - i64::from(truncated as f64 > number),
        UnaryOp::Ceil => truncated + i64::from((truncated as f64) < number),
        _ => truncated,
    };
    Some((rounded as f64).copysign(number))
}

/// Applies `BinaryOp::ALL[OP]`.
pub struct Compute<const OP: usize, D, A, B>(D, A, B);

impl<const OP: usize, D: Write, A: Read, B: Read> FastPath for Compute<OP, D, A, B> {
    #[inline(always)]
    unsafe fn run(at: Registers) -> Option<()> {
        let ([dst, _], a, b) = at.operands();
        // SAFETY: by the encoding, the words are the op's own plain operands.
        unsafe { *D::cell(at, dst) = const { BinaryOp::ALL[OP] }.apply(A::read(at, a), B::read(at, b))? };
        Some(())
    }
}

/// Divides an `Int` by the constant `x[1]`, whose [`reciprocal`] is `z`.
pub struct Divide<const REMAINDER: usize, D, A>(D, A);

impl<const REMAINDER: usize, D: Write, A: Read> FastPath for Divide<REMAINDER, D, A> {
    #[inline(always)]
    unsafe fn run(at: Registers) -> Option<()> {
        let ([dst, divisor], a, reciprocal) = at.operands();
        // SAFETY: by the encoding, `y` is the op's first operand.
        let a = i32::from_slot(unsafe { A::read(at, a) });
        let quotient = quotient(a, reciprocal);
        let remainder = a.wrapping_sub(quotient.wrapping_mul(divisor as i32));
        let result = if REMAINDER == 1 { remainder } else { quotient };
        // SAFETY: by the encoding, `x[0]` is the op's plain destination.
        unsafe { *D::cell(at, dst) = result.to_slot() };
        Some(())
    }
}

/// The divisors that have a [`reciprocal`].
pub const DIVISORS: std::ops::RangeInclusive<u64> = 3..=i32::MAX as u64;

/// A little more than `2^64 / divisor`, for one of [`DIVISORS`].
fn reciprocal(divisor: u32) -> u64 {
    ((1u128 << 64) / u128::from(divisor)) as u64 + 1
}

/// Divides by multiplying. The product is just beyond the true quotient, by less than `1 / divisor`. So its floor is the truncated quotient,
/// less one if it is negative.
#[inline(always)]
fn quotient(dividend: i32, reciprocal: u64) -> i32 {
    ((i128::from(dividend) * i128::from(reciprocal as i64)) >> 64) as i32 + i32::from(dividend < 0)
}

/// The operands for which to choose a unary operator's handler.
struct Unary {
    dst: Arg,
    a: Arg,
}

/// The operands for which to choose a binary operator's handler.
struct Binary {
    dst: Arg,
    a: Arg,
    b: Arg,
}

impl Specialise for Unary {
    type Output = Option<Handler>;

    fn with<const OP: usize>(self) -> Option<Handler> {
        specialise!(D: write(self.dst) A: write(self.a) => handle::<Then<Apply<OP, D, A>>>)
    }
}

impl Specialise for Binary {
    type Output = Option<Handler>;

    fn with<const OP: usize>(self) -> Option<Handler> {
        specialise!(D: write(self.dst) A: read(self.a) B: read(self.b) => handle::<Then<Compute<OP, D, A, B>>>)
    }
}

impl Instr {
    pub(super) fn copy(dst: Arg, src: Arg, is_owned: bool) -> Option<Self> {
        let handler = if is_owned {
            specialise!(D: write(dst) A: read(src) => copy_owned::<D, A>)
        } else {
            specialise!(D: write(dst) A: read(src) => handle::<Then<Move<D, A>>>)
        };
        Some(Self { handler: handler?, x: [dst.word() as u32, 0], y: src.word(), z: 0 })
    }

    /// A `Move` or a `Select`. The inputs must outlive the instruction.
    pub(super) fn move_any(dst: Arg, inputs: &[ResolvedOperand], is_owned: bool) -> Option<Self> {
        let handler = specialise!(
            D: write(dst) N: one_of(inputs.len(), [1 3]) OWNED: one_of(is_owned, [0 1]) => move_any::<D, N, OWNED>
        );
        Some(Self { handler: handler?, x: [dst.word() as u32, 0], y: Self::word_of(inputs), z: 0 })
    }

    pub(super) fn take(dst: Arg, src: u32) -> Option<Self> {
        Some(Self { handler: specialise!(D: write(dst) => take::<D>)?, x: [dst.word() as u32, src], y: 0, z: 0 })
    }

    pub(super) fn select(dst: Arg, condition: Arg, a: Arg, b: Arg) -> Option<Self> {
        let Arg::Slot(condition) = condition else { return None };
        let handler = specialise!(D: write(dst) A: read(a) B: read(b) => handle::<Then<Select<D, A, B>>>)?;
        Some(Self { handler, x: [dst.word() as u32, condition], y: a.word(), z: b.word() })
    }

    pub(super) fn unary(op: UnaryOp, dst: Arg, a: Arg) -> Option<Self> {
        let handler = op.specialise(Unary { dst, a });
        Some(Self { handler: handler?, x: [dst.word() as u32, 0], y: a.word(), z: 0 })
    }

    pub(super) fn binary(op: BinaryOp, dst: Arg, a: Arg, b: Arg) -> Option<Self> {
        let x = [dst.word() as u32, 0];
        if let (BinaryOp::DivInt | BinaryOp::RemInt, Arg::Slot(_) | Arg::Var(_), Arg::Constant(divisor)) = (op, a, b)
            && DIVISORS.contains(&divisor)
        {
            let handler = specialise!(R: one_of(op == BinaryOp::RemInt, [0 1]) D: write(dst) A: write(a) => handle::<Then<Divide<R, D, A>>>);
            return Some(Self {
                handler: handler?,
                x: [x[0], divisor as u32],
                y: a.word(),
                z: reciprocal(divisor as u32),
            });
        }
        let handler = op.specialise(Binary { dst, a, b });
        Some(Self { handler: handler?, x, y: a.word(), z: b.word() })
    }
}

#[cfg(test)]
mod tests {
    use super::{quotient, reciprocal, round};
    use crate::bytecode::UnaryOp;

    #[test]
    fn rounding_through_an_integer_gives_the_same_bits() {
        let sizes = [0.0, f64::MIN_POSITIVE, 0.5, 1.0, 1.5, 2.999, 4e9 + 0.25, 4503599627370495.5];
        for op in [UnaryOp::Trunc, UnaryOp::Floor, UnaryOp::Ceil] {
            for number in sizes.into_iter().flat_map(|size| [size, -size]) {
                assert_eq!(round(op, number).map(f64::to_bits), op.apply(number.to_bits()), "{op:?} of {number}");
            }
            for number in [f64::NAN, f64::INFINITY, -1e300, 4503599627370496.0] {
                assert_eq!(round(op, number), None);
            }
        }
    }

    #[test]
    fn multiplying_by_the_reciprocal_is_dividing() {
        for divisor in (3..300).chain([1 << 16, 1_000_003, 1 << 30, i32::MAX - 1, i32::MAX]) {
            let near_multiples = [0, divisor, i32::MAX / divisor * divisor, i32::MAX];
            for dividend in near_multiples.into_iter().flat_map(|n| [n, n - 1, n.wrapping_add(1), -n, -n - 1, 1 - n]) {
                assert_eq!(
                    quotient(dividend, reciprocal(divisor as u32)),
                    dividend / divisor,
                    "{dividend} / {divisor}"
                );
            }
        }
    }
}
