//! The curves of the node `Ease`, which are Unreal's.

use std::f64::consts::FRAC_PI_2;

use super::recipe::{Bool, Float, Int, Scalar, Wire};
use crate::bytecode::{BinaryOp, TypeId, UnaryOp};
use crate::node_table::PinType;

/// The variants of the built-in enum, in its order.
#[derive(Clone, Copy)]
pub(super) enum Easing {
    Linear,
    EaseIn,
    EaseOut,
    EaseInOut,
    Step,
    SinusoidalIn,
    SinusoidalOut,
    SinusoidalInOut,
    ExpoIn,
    ExpoOut,
    ExpoInOut,
    CircularIn,
    CircularOut,
    CircularInOut,
}

impl Scalar for Easing {
    const TYPE: PinType = PinType::Exactly(TypeId::EASING);
}

/// Maps `alpha` along a curve from 0 to 1. A family's `Out` is its `In` mirrored, and its `InOut` is both at half size.
/// If the curve is a constant, as it usually is, the other families are folded away.
pub(super) fn ease(alpha: Float, curve: Wire<Easing>, exponent: Float, steps: Int) -> Float {
    use Easing::*;
    let is = |easing: Easing| -> Bool { curve.cast::<i32>().binary(BinaryOp::Equal, easing as i32) };
    let one = Float::from(1.0);

    let halved = is(EaseInOut) | is(SinusoidalInOut) | is(ExpoInOut) | is(CircularInOut);
    let mirrored = is(EaseOut) | is(SinusoidalOut) | is(ExpoOut) | is(CircularOut) | (halved & alpha.above(0.5));
    let mirror = |x: Float| mirrored.select(one - x, x);
    let size = halved.select(Float::from(0.5), one);
    let x = mirror(alpha) / size;

    // Two families share one power, so that a curve which is not a constant costs little more than the dearest of them.
    let is_power = is(EaseIn) | is(EaseOut) | is(EaseInOut);
    let base = is_power.select(x, Float::from(2.0));
    let power: Float = base.binary(BinaryOp::Power, is_power.select(exponent, (x - 1.0) * 10.0));
    let exponential = x.abs().at_most(0.0).select(Float::from(0.0), power);
    let sinusoidal = one - ((one - x) * FRAC_PI_2).unary::<f64>(UnaryOp::Sin);
    let circular = one - (one - x * x).max(0.0).unary::<f64>(UnaryOp::Sqrt);

    let eased = (is(ExpoIn) | is(ExpoOut) | is(ExpoInOut)).select(exponential, power);
    let eased = (is(SinusoidalIn) | is(SinusoidalOut) | is(SinusoidalInOut)).select(sinusoidal, eased);
    let eased = (is(CircularIn) | is(CircularOut) | is(CircularInOut)).select(circular, eased);
    is(Linear).select(alpha, is(Step).select(step(alpha, steps), mirror(eased * size)))
}

/// A staircase of `steps` levels, of which the first is 0 and the last is 1.
fn step(alpha: Float, steps: Int) -> Float {
    let levels: Float = steps.unary(UnaryOp::ToFloat);
    let level: Float = (alpha * levels).unary(UnaryOp::Floor);
    steps.at_most(1).select(Float::from(0.0), (level / (levels - 1.0)).clamp(0.0, 1.0))
}
