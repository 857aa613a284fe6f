//! Nodes for vectors, rotators and transforms. Space is left-handed: X forward, Y right, Z up. Angles are in degrees.

use super::quaternions::Quat;
use super::recipe::Float;
use super::rotator::{Axes, Rotator, normalize_axis};
use super::tolerance::SMALL;
use super::transform::Transform;
use super::vector::Vector;

const X: usize = 0;
const Y: usize = 1;
const Z: usize = 2;

nodes! { "Geometry":
    /// The length of a vector.
    "VectorLength(A)" => Vector::<3>::length, Vector::<2>::length, |a: Quat| a.parts.length();
    /// The square of a vector's length, which needs no root.
    "VectorLengthSquared(A)" =>
        Vector::<3>::length_squared, Vector::<2>::length_squared, |a: Quat| a.parts.length_squared();
    /// The distance between two points.
    "Distance(A, B)" => distance::<3>, distance::<2>, distance::<4>;
    /// The square of the distance between two points, which needs no root.
    "DistanceSquared(A, B)" => distance_squared::<3>, distance_squared::<2>;
    /// The distance between two points as seen from above, ignoring `Z`.
    "DistanceXY(A, B)" => |a: Vector, b: Vector| distance(a.xy(), b.xy());
    /// The square of `DistanceXY`.
    "DistanceXYSquared(A, B)" => |a: Vector, b: Vector| distance_squared(a.xy(), b.xy());
    /// `A` at length 1. If its length squared is below `Tolerance`, a vector gives zero and a quaternion no rotation.
    "Normalize(A, Tolerance = 1e-8)" => normalize::<3>, normalize::<2>, Quat::normalize;
    /// The vector in the same direction whose length is kept between `Min` and `Max`. Zero stays zero.
    "ClampLength(A, Min, Max)" => clamp_length::<3>, clamp_length::<2>;
    /// The dot product.
    "Dot(A, B)" => Vector::<3>::dot, Vector::<2>::dot, |a: Quat, b: Quat| a.parts.dot(b.parts);
    /// The cross product.
    "Cross(A, B)" => Vector::cross;

    /// Where a rotation points the X axis.
    "GetForwardVector(InRot)" => |rotator: Rotator| rotator.axes().forward;
    /// Where a rotation points the Y axis.
    "GetRightVector(InRot)" => |rotator: Rotator| rotator.axes().right;
    /// Where a rotation points the Z axis.
    "GetUpVector(InRot)" => |rotator: Rotator| rotator.axes().up;
    /// The vector `A`, turned by the rotation `B`.
    "RotateVector(A, B)" => |a: Vector, b: Rotator| b.axes().rotate(a), |a: Vector, b: Quat| b.rotate(a);
    /// The vector `A`, turned back by the rotation `B`.
    "UnrotateVector(A, B)" => |a: Vector, b: Rotator| b.axes().unrotate(a), |a: Vector, b: Quat| b.inverse().rotate(a);
    /// The rotation, with no roll, that faces `Target` from `Start`.
    "FindLookAtRotation(Start, Target)" => |start: Vector, target: Vector| Rotator::facing(target - start);
    /// The rotation, with no roll, that faces along a vector; or the one that a quaternion stands for.
    "ToRotator(A)" => Rotator::facing, Quat::rotator;
    /// The rotation whose X axis is along `X`, and whose Y axis is as near to `Y` as it can be.
    "MakeRotFromXY(X, Y)" => aim::<X, Y>;
    /// The rotation whose X axis is along `X`, and whose Z axis is as near to `Z` as it can be.
    "MakeRotFromXZ(X, Z)" => aim::<X, Z>;
    /// The rotation whose Y axis is along `Y`, and whose X axis is as near to `X` as it can be.
    "MakeRotFromYX(Y, X)" => aim::<Y, X>;
    /// The rotation whose Y axis is along `Y`, and whose Z axis is as near to `Z` as it can be.
    "MakeRotFromYZ(Y, Z)" => aim::<Y, Z>;
    /// The rotation whose Z axis is along `Z`, and whose X axis is as near to `X` as it can be.
    "MakeRotFromZX(Z, X)" => aim::<Z, X>;
    /// The rotation whose Z axis is along `Z`, and whose Y axis is as near to `Y` as it can be.
    "MakeRotFromZY(Z, Y)" => aim::<Z, Y>;
    /// The rotation `A` followed by `B`.
    "CombineRotators(A, B)" => Rotator::then;
    /// `A - B` for each angle, the short way round.
    "DeltaRotator(A, B)" => Rotator::delta;
    /// The rotation or transform that undoes `A`. A transform that turns must have the same scale on every axis.
    "Invert(A)" => Rotator::inverse, Quat::inverse, Transform::inverse;
    /// The same angle, above -180 and at most 180.
    "NormalizeAxis(Angle)" => normalize_axis;
    /// The nearest angle on the arc that runs up from `Min` to `Max`, above -180 and at most 180.
    "ClampAngle(Angle, Min, Max)" => clamp_angle;

    /// Takes a point from local space to the world: scales, rotates, then moves it.
    "TransformLocation(T, Location)" => Transform::apply;
    /// Takes a point from the world to local space. An axis with no scale gives 0.
    "InverseTransformLocation(T, Location)" => Transform::undo;
    /// Rotates a direction, and ignores location and scale.
    "TransformDirection(T, Direction)" => |t: Transform, direction: Vector| t.rotation.axes().rotate(direction);
    /// The transform `A` followed by `B`.
    "ComposeTransforms(A, B)" => Transform::then;
    /// The transform that, followed by `Parent`, gives `A`.
    "RelativeTransform(A, Parent)" => Transform::relative_to;
}

fn distance<const N: usize>(a: Vector<N>, b: Vector<N>) -> Float {
    (b - a).length()
}

fn distance_squared<const N: usize>(a: Vector<N>, b: Vector<N>) -> Float {
    (b - a).length_squared()
}

fn normalize<const N: usize>(a: Vector<N>, tolerance: Float) -> Vector<N> {
    a.normalize(tolerance)
}

fn clamp_length<const N: usize>(a: Vector<N>, min: Float, max: Float) -> Vector<N> {
    let length = a.length();
    length.above(SMALL).select(a * (length.clamp(min, max) / length), Vector::zero())
}

fn aim<const FIXED: usize, const NEAR: usize>(fixed: Vector, near: Vector) -> Rotator {
    Axes::aimed(FIXED, fixed, NEAR, near).rotator()
}

fn clamp_angle(angle: Float, min: Float, max: Float) -> Float {
    let width = normalize_axis(max - min);
    let reach = width.below(0.0).select(width + 360.0, width) * 0.5;
    let offset = normalize_axis(angle - (min + reach));
    normalize_axis(offset.above(reach).select(max, offset.below(-reach).select(min, angle)))
}
