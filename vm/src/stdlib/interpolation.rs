//! Nodes that blend and approach numbers, vectors, colours and rotations, with Unreal's thresholds.

use super::easing::{self, Easing};
use super::quaternions::Quat;
use super::recipe::{Bool, Float, Int, Wire};
use super::rotator::Rotator;
use super::tolerance::{KINDA_SMALL, SMALL};
use super::transform::Transform;
use super::vector::Vector;

nodes! { "Interpolation":
    /// `A + Alpha * (B - A)`. `Alpha` is not clamped. A transform's rotation turns the short way.
    "Lerp(A, B, Alpha)" => lerp::<1>, lerp::<3>, lerp::<2>, lerp::<4>, lerp_rotator, lerp_transform;
    /// Turns from `A` to `B` the short way, about one axis and at an even pace.
    "Slerp(A, B, Alpha)" =>
        |a: Rotator, b: Rotator, alpha| Quat::from(a).slerp(b.into(), alpha).rotator(),
        Quat::slerp;
    /// `Lerp` along the curve `EasingFunc`. `BlendExp` is the power of the three `Ease` curves, and `Steps` counts the levels of `Step`.
    "Ease(A, B, Alpha, EasingFunc, BlendExp = 2, Steps = 2)" => ease::<1>, ease::<3>, ease::<2>;
    /// Whether `A` and `B` differ by no more than `ErrorTolerance`, in every component or angle.
    "NearlyEqual(A, B, ErrorTolerance = 1e-6)" =>
        nearly_equal::<1>, nearly_equal::<3>, nearly_equal::<2>, nearly_equal::<4>,
        |a: Rotator, b: Rotator, tolerance| a.delta(b).angles().is_within(tolerance),
        |a: Quat, b: Quat, tolerance| nearly_equal(a.parts, b.parts, tolerance) | (a.parts + b.parts).is_within(tolerance);
    /// Covers the share `DeltaTime * InterpSpeed` of the way to `Target`. A speed of 0 or less arrives at once.
    "InterpTo(Current, Target, DeltaTime, InterpSpeed)" =>
        interp_to::<1>, interp_to::<3>, interp_to::<2>, interp_to::<4>, interp_rotator, interp_transform;
    /// Moves toward `Target` by the distance `DeltaTime * InterpSpeed`, and never past it.
    "InterpToConstant(Current, Target, DeltaTime, InterpSpeed)" => step_float, step_vector::<3>, step_vector::<2>, step_rotator;
    /// Carries `Value` from one range to another, and keeps it within that.
    "MapRangeClamped(Value, InRangeA, InRangeB, OutRangeA, OutRangeB)" =>
        |value, a, b, from, to| lerp::<1>(from, to, share_of_range(value, a, b).clamp(0.0, 1.0));
    /// Carries `Value` from one range to another.
    "MapRangeUnclamped(Value, InRangeA, InRangeB, OutRangeA, OutRangeB)" =>
        |value, a, b, from, to| lerp::<1>(from, to, share_of_range(value, a, b));
}

pub(super) fn lerp<const N: usize>(a: Vector<N>, b: Vector<N>, alpha: Float) -> Vector<N> {
    a + (b - a) * alpha
}

fn lerp_rotator(a: Rotator, b: Rotator, alpha: Float) -> Rotator {
    Rotator::from_angles(lerp(a.angles(), b.angles(), alpha))
}

/// The quaternions are blended along a line, as in Unreal, so the rotation is fastest halfway.
fn lerp_transform(a: Transform, b: Transform, alpha: Float) -> Transform {
    let from = Quat::from(a.rotation);
    let parts = lerp(from.parts, Quat::from(b.rotation).nearest_to(from).parts, alpha);
    Transform {
        location: lerp(a.location, b.location, alpha),
        rotation: Quat { parts }.rotator(),
        scale: lerp(a.scale, b.scale, alpha),
    }
}

fn ease<const N: usize>(
    a: Vector<N>,
    b: Vector<N>,
    alpha: Float,
    curve: Wire<Easing>,
    exponent: Float,
    steps: Int,
) -> Vector<N> {
    lerp(a, b, easing::ease(alpha, curve, exponent, steps))
}

fn nearly_equal<const N: usize>(a: Vector<N>, b: Vector<N>, tolerance: Float) -> Bool {
    (a - b).is_within(tolerance)
}

fn interp_to<const N: usize>(current: Vector<N>, target: Vector<N>, seconds: Float, speed: Float) -> Vector<N> {
    let gap = target - current;
    let arrived = speed.at_most(0.0) | gap.length_squared().below(if N == 1 { SMALL } else { KINDA_SMALL });
    arrived.select(target, current + gap * (seconds * speed).clamp(0.0, 1.0))
}

fn interp_rotator(current: Rotator, target: Rotator, seconds: Float, speed: Float) -> Rotator {
    let gap = target.delta(current).angles();
    let moved = Rotator::from_angles(current.angles() + gap * (seconds * speed).clamp(0.0, 1.0)).normalize();
    turned(current, target, seconds, speed, gap.is_within(KINDA_SMALL.into()).select(target, moved))
}

/// Moves toward a rotation at a constant speed, each angle by itself.
fn step_rotator(current: Rotator, target: Rotator, seconds: Float, speed: Float) -> Rotator {
    let step = (seconds * speed).max(0.0);
    let steps = target.delta(current).angles().map(|gap| gap.clamp(-step, step));
    turned(current, target, seconds, speed, Rotator::from_angles(current.angles() + steps).normalize())
}

/// `moved`, unless no time has passed, there is no way to go, or the speed says to arrive at once.
fn turned(current: Rotator, target: Rotator, seconds: Float, speed: Float, moved: Rotator) -> Rotator {
    let still = seconds.abs().at_most(0.0) | nearly_equal(current.angles(), target.angles(), 0.0.into());
    still.select(current, speed.at_most(0.0).select(target, moved))
}

fn interp_transform(current: Transform, target: Transform, seconds: Float, speed: Float) -> Transform {
    speed.at_most(0.0).select(target, lerp_transform(current, target, (seconds * speed).clamp(0.0, 1.0)))
}

fn step_float(current: Float, target: Float, seconds: Float, speed: Float) -> Float {
    let gap = target - current;
    let step = (seconds * speed).max(0.0);
    let arrived = (gap * gap).below(SMALL) | gap.abs().at_most(step);
    arrived.select(target, current + gap.clamp(-step, step))
}

fn step_vector<const N: usize>(current: Vector<N>, target: Vector<N>, seconds: Float, speed: Float) -> Vector<N> {
    let gap = target - current;
    let step = (seconds * speed).max(0.0);
    let distance = gap.length();
    distance.above(step).select(current + gap / distance * step, target)
}

/// How far a value is along a range: 0 at `a` and 1 at `b`. A range with no width is a step, up at `b`.
fn share_of_range(value: Float, a: Float, b: Float) -> Float {
    let width = b - a;
    let step = b.at_most(value).select(Float::from(1.0), Float::from(0.0));
    width.abs().at_most(SMALL).select(step, (value - a) / width)
}
