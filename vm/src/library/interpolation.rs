//! Nodes that blend and approach numbers and vectors, with Unreal's thresholds.

use super::recipe::{Bool, Float, Scalar, Wire};
use super::vector::Vector;
use crate::catalog::PinType;
use crate::code::{BinaryOp, TypeId};

nodes! { "Interpolation":
    /// `A + Alpha * (B - A)`. `Alpha` is not clamped.
    "Lerp(A, B, Alpha)" => lerp::<1>, lerp::<3>, lerp::<2>;
    /// `Lerp` along a curve, whose steepness is `BlendExp`.
    "Ease(A, B, Alpha, EasingFunc, BlendExp = 2)" => ease::<1>, ease::<3>, ease::<2>;
    /// Whether `A` and `B` differ by no more than `ErrorTolerance`, in every component.
    "NearlyEqual(A, B, ErrorTolerance = 1e-6)" => nearly_equal::<1>, nearly_equal::<3>, nearly_equal::<2>;
    /// Covers the share `DeltaTime * InterpSpeed` of the way to `Target`. A speed of 0 or less arrives at once.
    "InterpTo(Current, Target, DeltaTime, InterpSpeed)" => interp_to::<1>, interp_to::<3>, interp_to::<2>;
    /// Moves toward `Target` by the distance `DeltaTime * InterpSpeed`, and never past it.
    "InterpToConstant(Current, Target, DeltaTime, InterpSpeed)" => step_float, step_vector::<3>, step_vector::<2>;
    /// Carries `Value` from one range to another, and keeps it within that.
    "MapRangeClamped(Value, InRangeA, InRangeB, OutRangeA, OutRangeB)" =>
        |value, a, b, from, to| lerp::<1>(from, to, share_of_range(value, a, b).clamp(0.0, 1.0));
    /// Carries `Value` from one range to another.
    "MapRangeUnclamped(Value, InRangeA, InRangeB, OutRangeA, OutRangeB)" =>
        |value, a, b, from, to| lerp::<1>(from, to, share_of_range(value, a, b));
}

/// Unreal's `SMALL_NUMBER`.
pub(super) const SMALL: f64 = 1e-8;
/// Unreal's `KINDA_SMALL_NUMBER`.
pub(super) const KINDA_SMALL: f64 = 1e-4;

/// The variants of the built-in enum.
#[derive(Clone, Copy)]
enum Easing {
    Linear = 0,
    Out = 2,
    InOut = 3,
}

impl Scalar for Easing {
    const TYPE: PinType = PinType::Exactly(TypeId::EASING);
}

fn lerp<const N: usize>(a: Vector<N>, b: Vector<N>, alpha: Float) -> Vector<N> {
    a + (b - a) * alpha
}

/// Every curve is one power, perhaps mirrored and perhaps at half size.
fn ease<const N: usize>(a: Vector<N>, b: Vector<N>, alpha: Float, curve: Wire<Easing>, exponent: Float) -> Vector<N> {
    let is = |easing: Easing| curve.cast::<i32>().binary::<bool>(BinaryOp::Equal, easing as i32);
    let halved = is(Easing::InOut);
    let mirrored = is(Easing::Out) | (halved & alpha.above(0.5));
    let mirror = |x: Float| mirrored.select(Float::from(1.0) - x, x);
    let size = halved.select(Float::from(0.5), Float::from(1.0));
    let eased = mirror((mirror(alpha) / size).binary::<f64>(BinaryOp::Power, exponent) * size);
    lerp(a, b, is(Easing::Linear).select(alpha, eased))
}

fn nearly_equal<const N: usize>(a: Vector<N>, b: Vector<N>, tolerance: Float) -> Bool {
    let close = (a - b).0.map(|gap| gap.abs().at_most(tolerance));
    close[1..].iter().fold(close[0], |all, &each| all & each)
}

fn interp_to<const N: usize>(current: Vector<N>, target: Vector<N>, seconds: Float, speed: Float) -> Vector<N> {
    let gap = target - current;
    let arrived = speed.at_most(0.0) | gap.length_squared().below(if N == 1 { SMALL } else { KINDA_SMALL });
    arrived.select(target, current + gap * (seconds * speed).clamp(0.0, 1.0))
}

fn step_float(current: Float, target: Float, seconds: Float, speed: Float) -> Float {
    let (gap, step) = (target - current, (seconds * speed).max(0.0));
    let arrived = (gap * gap).below(SMALL) | gap.abs().at_most(step);
    arrived.select(target, current + gap.clamp(-step, step))
}

fn step_vector<const N: usize>(current: Vector<N>, target: Vector<N>, seconds: Float, speed: Float) -> Vector<N> {
    let (gap, step) = (target - current, (seconds * speed).max(0.0));
    let distance = gap.length();
    distance.above(step).select(current + gap / distance * step, target)
}

/// 0 at `a` and 1 at `b`. A range with no width is a step, up at `b`.
fn share_of_range(value: Float, a: Float, b: Float) -> Float {
    let width = b - a;
    let step = b.at_most(value).select(Float::from(1.0), Float::from(0.0));
    width.abs().at_most(SMALL).select(step, (value - a) / width)
}
