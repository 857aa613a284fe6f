//! Nodes for comparing, rounding, bits and powers.

use std::f64::consts::PI;

use super::date_times::Moment;
use super::grid::Grid;
use super::recipe::{Bool, Byte, Float, Int, Int64, Number, Scalar, Wire};
use super::timespans::{Duration, Timespan};
use super::vector::Vector;
use crate::bytecode::BinaryOp::{
    self, Power, RemFloat, RemInt64, ShiftLeftInt, ShiftLeftInt64, ShiftRightInt, ShiftRightInt64,
};
use crate::bytecode::UnaryOp::{Ceil, Exp, FloatToInt, Floor, Log, Sqrt, Trunc};

nodes! { "Numbers":
    /// `A` without its sign. The lowest integer wraps to itself.
    "Abs(A)" =>
        Int::abs, Int64::abs, Float::abs, Grid::<2>::abs, Grid::<3>::abs, |a: Timespan| a.ticks().abs().cast::<Duration>();
    /// -1, 0 or 1, as `A` is negative, zero or positive; 0 for not-a-number.
    "Sign(A)" => sign::<i32>, sign::<i64>, sign::<f64>;
    /// `A <= B ? A : B`.
    "Min(A, B)" =>
        least::<u8>, min::<i32>, min::<i64>, min::<f64>, Grid::<2>::min, Grid::<3>::min, least::<Duration>, least::<Moment>;
    /// `A >= B ? A : B`.
    "Max(A, B)" =>
        most::<u8>, max::<i32>, max::<i64>, max::<f64>, Grid::<2>::max, Grid::<3>::max, most::<Duration>, most::<Moment>;
    /// `Value`, kept between `Min` and `Max`. `Min` wins if they cross.
    "Clamp(Value, Min, Max)" =>
        between::<u8>, clamp::<i32>, clamp::<i64>, clamp::<f64>, Grid::<2>::clamp, Grid::<3>::clamp,
        between::<Duration>, between::<Moment>;
    /// Whether `Value` lies between `Min` and `Max`, both included.
    "InRange(Value, Min, Max)" => in_range::<i32>, in_range::<i64>, in_range::<f64>;
    /// `Value`, brought between `Min` and `Max`, both included, by steps of `Max - Min`. `Max` if that is not above 0.
    "Wrap(Value, Min, Max)" =>
        |value: Int, min: Int, max: Int| wrap::<i64>(value.cast(), min.cast(), max.cast(), RemInt64).cast::<i32>(),
        |value: Float, min: Float, max: Float| wrap(value, min, max, RemFloat);
    /// `A / B`, or 0 with no warning if `B` is 0.
    "SafeDivide(A, B)" => safe_divide;

    /// Rounds toward zero. Saturates, and gives 0 for not-a-number.
    "Truncate(A)" => truncate;
    /// Rounds down. Saturates, and gives 0 for not-a-number.
    "Floor(A)" => |a: Float| truncate(a.unary(Floor));
    /// Rounds up. Saturates, and gives 0 for not-a-number.
    "Ceil(A)" => |a: Float| truncate(a.unary(Ceil));
    /// `Floor(A + 0.5)`: the nearest whole number, with halves going up, so -2.5 gives -2.
    "Round(A)" => round;
    /// What follows the point, with the sign of `A`.
    "Fraction(A)" => |a: Float| a - a.unary::<f64>(Trunc);
    /// The nearest multiple of `GridSize`, with halves going up. A size of 0 changes nothing.
    "SnapToGrid(Value, GridSize)" => snap::<1>, snap::<3>, snap::<2>;

    /// The bits that are set in both.
    "BitAnd(A, B)" => |a: Byte, b: Byte| a & b, |a: Int, b: Int| a & b, |a: Int64, b: Int64| a & b;
    /// The bits that are set in either.
    "BitOr(A, B)" => |a: Byte, b: Byte| a | b, |a: Int, b: Int| a | b, |a: Int64, b: Int64| a | b;
    /// The bits that are set in just one.
    "BitXor(A, B)" => |a: Byte, b: Byte| a ^ b, |a: Int, b: Int| a ^ b, |a: Int64, b: Int64| a ^ b;
    /// Flips every bit.
    "BitNot(A)" => |a: Byte| a ^ u8::MAX, |a: Int| !a, |a: Int64| !a;
    /// Shifts `A` left by `B` bits, modulo its width.
    "ShiftLeft(A, B)" =>
        |a: Int, b: Int| a.binary::<i32>(ShiftLeftInt, b),
        |a: Int64, b: Int64| a.binary::<i64>(ShiftLeftInt64, b);
    /// Shifts `A` right by `B` bits, modulo its width, and keeps its sign.
    "ShiftRight(A, B)" =>
        |a: Int, b: Int| a.binary::<i32>(ShiftRightInt, b),
        |a: Int64, b: Int64| a.binary::<i64>(ShiftRightInt64, b);

    /// The square root. A negative number gives 0 and a warning.
    "Sqrt(A)" => |a: Float| a.unary::<f64>(Sqrt);
    /// `A * A`.
    "Square(A)" => |a: Float| a * a;
    /// `Base` to the power of `Exp`.
    "Power(Base, Exp)" => |base: Float, exp: Float| base.binary::<f64>(Power, exp);
    /// e to the power of `A`.
    "Exp(A)" => |a: Float| a.unary::<f64>(Exp);
    /// The natural logarithm: `-inf` for 0, and not-a-number below it.
    "Log(A)" => |a: Float| a.unary::<f64>(Log);
    /// Half a turn, in radians.
    "Pi()" => || Float::from(PI);
}

pub(super) fn truncate(a: Float) -> Int {
    a.unary(FloatToInt)
}

pub(super) fn round(a: Float) -> Int {
    truncate((a + 0.5).unary(Floor))
}

fn sign<T: Number>(a: Wire<T>) -> Wire<T> {
    let [negative, zero, positive] = [-1, 0, 1].map(|sign| Wire::from(T::from(sign)));
    a.above(zero).select(positive, a.below(zero).select(negative, zero))
}

fn min<T: Number>(a: Wire<T>, b: Wire<T>) -> Wire<T> {
    a.min(b)
}

fn max<T: Number>(a: Wire<T>, b: Wire<T>) -> Wire<T> {
    a.max(b)
}

fn clamp<T: Number>(value: Wire<T>, min: Wire<T>, max: Wire<T>) -> Wire<T> {
    value.clamp(min, max)
}

/// `Min` of a type that is stored as one whole number.
fn least<T: Scalar>(a: Wire<T>, b: Wire<T>) -> Wire<T> {
    a.binary(BinaryOp::Min, b)
}

fn most<T: Scalar>(a: Wire<T>, b: Wire<T>) -> Wire<T> {
    a.binary(BinaryOp::Max, b)
}

fn between<T: Scalar>(value: Wire<T>, min: Wire<T>, max: Wire<T>) -> Wire<T> {
    most(least(value, max), min)
}

fn in_range<T: Number>(value: Wire<T>, min: Wire<T>, max: Wire<T>) -> Bool {
    min.at_most(value) & value.at_most(max)
}

fn wrap<T: Number>(value: Wire<T>, min: Wire<T>, max: Wire<T>, remainder: BinaryOp) -> Wire<T> {
    let [zero, one] = [0, 1].map(|number| Wire::from(T::from(number)));
    let is_range = min.below(max);
    let is_low = value.below(min);
    // A remainder by zero would warn, even on the side that is not selected.
    let size = is_range.select(max - min, one);
    let excess: Wire<T> = is_low.select(min - value, value - max).binary(remainder, size);
    let wrapped = excess.above(zero).select(is_low.select(max - excess, min + excess), value.clamp(min, max));
    is_range.select(wrapped, max)
}

pub(super) fn safe_divide(a: Float, b: Float) -> Float {
    b.abs().at_most(0.0).select(0.0.into(), a / b)
}

fn snap<const N: usize>(value: Vector<N>, size: Float) -> Vector<N> {
    let snapped = value.map(|each| ((each + size * 0.5) / size).unary::<f64>(Floor) * size);
    size.abs().at_most(0.0).select(value, snapped)
}
