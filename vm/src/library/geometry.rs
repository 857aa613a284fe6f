//! Nodes for vectors, rotators and transforms. Space is left-handed: X forward, Y right, Z up. Angles are in degrees.

use std::ops::Mul;

use super::interpolation::SMALL;
use super::recipe::{Float, Value};
use super::vector::Vector;
use crate::catalog::PinType;
use crate::code::{BinaryOp, Operand, TypeId};

nodes! { "Geometry":
    /// The length of a vector.
    "VectorLength(A)" => Vector::<3>::length, Vector::<2>::length;
    /// The square of a vector's length, which needs no root.
    "VectorLengthSquared(A)" => Vector::<3>::length_squared, Vector::<2>::length_squared;
    /// The distance between two points.
    "Distance(A, B)" => distance::<3>, distance::<2>;
    /// The vector of length 1 in the same direction; zero for one shorter than 0.0001.
    "Normalize(A)" => normalize::<3>, normalize::<2>;
    /// The dot product.
    "Dot(A, B)" => Vector::<3>::dot, Vector::<2>::dot;
    /// The cross product.
    "Cross(A, B)" => cross;

    /// Where a rotation points the X axis.
    "GetForwardVector(InRot)" => |rotator: Rotator| rotator.axes().forward;
    /// Where a rotation points the Y axis.
    "GetRightVector(InRot)" => |rotator: Rotator| rotator.axes().right;
    /// Where a rotation points the Z axis.
    "GetUpVector(InRot)" => |rotator: Rotator| rotator.axes().up;
    /// The vector `A`, turned by the rotator `B`.
    "RotateVector(A, B)" => |a: Vector, b: Rotator| b.axes().rotate(a);
    /// The rotation, with no roll, that faces `Target` from `Start`.
    "FindLookAtRotation(Start, Target)" => |start: Vector, target: Vector| Rotator::facing(target - start);
    /// The rotation `A` followed by `B`.
    "CombineRotators(A, B)" => Rotator::then;
    /// The same angle, above -180 and at most 180.
    "NormalizeAxis(Angle)" => normalize_axis;

    /// Takes a point from local space to the world: scales, rotates, then moves it.
    "TransformLocation(T, Location)" => Transform::apply;
    /// Takes a point from the world to local space. An axis with no scale gives 0.
    "InverseTransformLocation(T, Location)" => Transform::undo;
    /// Rotates a direction, and ignores location and scale.
    "TransformDirection(T, Direction)" => |t: Transform, direction: Vector| t.rotation.axes().rotate(direction);
    /// The transform `A` followed by `B`.
    "ComposeTransforms(A, B)" => Transform::then;
}

/// Declares a built-in struct of wires.
macro_rules! structs {
    ($($name:ident: $id:ident { $($field:ident: $ty:ty),* })*) => {$(
        #[derive(Clone, Copy)]
        struct $name {
            $($field: $ty),*
        }

        impl Value for $name {
            const TYPE: PinType = PinType::Exactly(TypeId::$id);

            fn assemble(next: &mut impl FnMut() -> Operand) -> Self {
                Self { $($field: Value::assemble(next)),* }
            }

            fn slots(self) -> Vec<Operand> {
                [$(self.$field.slots()),*].concat()
            }
        }
    )*};
}

structs! {
    Rotator: ROTATOR { roll: Float, pitch: Float, yaw: Float }
    Transform: TRANSFORM { location: Vector, rotation: Rotator, scale: Vector }
}

/// A rotation as the images of X, Y and Z. The optimiser drops whichever a node does not use.
#[derive(Clone, Copy)]
struct Axes {
    forward: Vector,
    right: Vector,
    up: Vector,
}

fn distance<const N: usize>(a: Vector<N>, b: Vector<N>) -> Float {
    (b - a).length()
}

fn normalize<const N: usize>(a: Vector<N>) -> Vector<N> {
    a.length_squared().below(SMALL).select(Vector::zero(), a / a.length())
}

fn cross(Vector([ax, ay, az]): Vector, Vector([bx, by, bz]): Vector) -> Vector {
    Vector([ay * bz - az * by, az * bx - ax * bz, ax * by - ay * bx])
}

fn normalize_axis(angle: Float) -> Float {
    let angle: Float = angle.binary(BinaryOp::RemFloat, 360.0);
    angle.above(180.0).select(angle - 360.0, angle.at_most(-180.0).select(angle + 360.0, angle))
}

impl Rotator {
    fn axes(self) -> Axes {
        let [(sr, cr), (sp, cp), (sy, cy)] =
            [self.roll, self.pitch, self.yaw].map(Float::to_radians).map(|angle| (angle.sin(), angle.cos()));
        Axes {
            forward: Vector([cp * cy, cp * sy, sp]),
            right: Vector([sr * sp * cy - cr * sy, sr * sp * sy + cr * cy, -(sr * cp)]),
            up: Vector([-(cr * sp * cy + sr * sy), cy * sr - cr * sp * sy, cr * cp]),
        }
    }

    fn facing(Vector([x, y, z]): Vector) -> Self {
        Self { roll: 0.0.into(), pitch: z.atan2(Vector([x, y]).length()).to_degrees(), yaw: y.atan2(x).to_degrees() }
    }

    fn then(self, next: Self) -> Self {
        let (first, next) = (self.axes(), next.axes());
        let [forward, right, up] = [first.forward, first.right, first.up].map(|axis| next.rotate(axis));
        Axes { forward, right, up }.rotator()
    }
}

impl Axes {
    fn rotate(self, Vector([x, y, z]): Vector) -> Vector {
        self.forward * x + self.right * y + self.up * z
    }

    fn unrotate(self, vector: Vector) -> Vector {
        Vector([self.forward, self.right, self.up].map(|axis| vector.dot(axis)))
    }

    fn rotator(self) -> Rotator {
        let (Vector([x, y, _]), Vector([right_x, right_y, right_z])) = (self.forward, self.right);
        let facing = Rotator::facing(self.forward);
        let tilted = Rotator { roll: (-right_z).atan2(self.up.0[2]).to_degrees(), ..facing };
        // Straight up or down, roll and yaw turn about the same axis, and yaw takes all of it.
        let vertical = Rotator { yaw: (-right_x).atan2(right_y).to_degrees(), ..facing };
        Vector([x, y]).length().below(SMALL).select(vertical, tilted)
    }
}

impl Transform {
    fn apply(self, point: Vector) -> Vector {
        self.rotation.axes().rotate(point.zip(self.scale, Mul::mul)) + self.location
    }

    fn undo(self, point: Vector) -> Vector {
        let scaled = self.rotation.axes().unrotate(point - self.location);
        scaled.zip(self.scale, |value, scale| scale.abs().at_most(SMALL).select(0.0.into(), value / scale))
    }

    fn then(self, next: Self) -> Self {
        Self {
            location: next.apply(self.location),
            rotation: self.rotation.then(next.rotation),
            scale: self.scale.zip(next.scale, Mul::mul),
        }
    }
}
