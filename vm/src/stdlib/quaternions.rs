//! Nodes that only quaternions have. `Slerp`, `RotateVector`, `Invert` and others take them beside other types.

use super::recipe::Float;
use super::rotator::{Axes, Rotator};
use super::tolerance::SMALL;
use super::vector::Vector;
use crate::bytecode::BinaryOp;

nodes! { "Quaternions":
    /// The quaternion for a rotator.
    "ToQuat(A)" => |a: Rotator| Quat::from(a);
    /// A turn of `Angle` degrees about `Axis`, which may have any length. About Z, it is a yaw.
    "QuatFromAxisAngle(Axis, Angle)" =>
        |axis: Vector, angle: Float| Quat::about(axis.normalize(SMALL), angle).normalize(SMALL.into());
    /// The shortest turn that takes the direction of `From` to that of `To`.
    "QuatBetween(From, To)" => between;
    /// The product of `A` and `B`: the rotation `B` followed by `A`.
    "QuatMultiply(A, B)" => Quat::times;
    /// The axis that `Q` turns about, at length 1; X if it does not turn.
    "QuatAxis(Q)" => axis;
    /// The degrees that `Q` turns by, from 0 to 360.
    "QuatAngle(Q)" => |q: Quat| (q.w().acos() * 2.0).to_degrees();
    /// The logarithm of a rotation: its axis times half its angle in radians, with a `W` of 0.
    "QuatLog(Q)" => log;
    /// The rotation whose `QuatLog` is `Q`.
    "QuatExp(Q)" => exp;
}

wires! { Quat: QUAT { parts: Vector<4> } }

/// Past this cosine the sine is too small to divide by, and the arc is as good as a line.
const NEARLY_PARALLEL: f64 = 0.9999;

impl Quat {
    fn new(Vector([x, y, z]): Vector, w: Float) -> Self {
        Self { parts: Vector([x, y, z, w]) }
    }

    fn about(axis: Vector, degrees: Float) -> Self {
        let half = (degrees * 0.5).to_radians();
        Self::new(axis * half.sin(), half.cos())
    }

    fn vector(self) -> Vector {
        let Vector([x, y, z, _]) = self.parts;
        Vector([x, y, z])
    }

    fn w(self) -> Float {
        self.parts.0[3]
    }

    fn times(self, other: Self) -> Self {
        let a = self.vector();
        let b = other.vector();
        Self::new(b * self.w() + a * other.w() + a.cross(b), self.w() * other.w() - a.dot(b))
    }

    /// The conjugate, which is the inverse at length 1.
    pub fn inverse(self) -> Self {
        Self::new(Vector::zero() - self.vector(), self.w())
    }

    pub fn normalize(self, tolerance: Float) -> Self {
        let squared = self.parts.length_squared();
        let is_short = squared.below(tolerance) | squared.at_most(0.0);
        is_short.select(Self::new(Vector::zero(), 1.0.into()), Self { parts: self.parts / self.parts.length() })
    }

    pub fn rotate(self, point: Vector) -> Vector {
        let swept = self.vector().cross(point) * Float::from(2.0);
        point + swept * self.w() + self.vector().cross(swept)
    }

    pub fn rotator(self) -> Rotator {
        let unit = self.normalize(SMALL.into());
        let [forward, right, up] =
            [[1.0, 0.0, 0.0], [0.0, 1.0, 0.0], [0.0, 0.0, 1.0]].map(|axis| unit.rotate(Vector::constant(axis)));
        Axes { forward, right, up }.rotator()
    }

    /// This quaternion or its negative, whichever is nearer to `other`. Both are the same rotation.
    pub fn nearest_to(self, other: Self) -> Self {
        self.parts.dot(other.parts).below(0.0).select(Self { parts: Vector::zero() - self.parts }, self)
    }

    pub fn slerp(self, target: Self, alpha: Float) -> Self {
        let target = target.nearest_to(self);
        let cosine = self.parts.dot(target.parts);
        let arc = cosine.acos();
        let weight = |share: Float| cosine.below(NEARLY_PARALLEL).select((share * arc).sin() / arc.sin(), share);
        let parts = self.parts * weight(Float::from(1.0) - alpha) + target.parts * weight(alpha);
        Self { parts }.normalize(SMALL.into())
    }
}

impl From<Rotator> for Quat {
    /// A positive roll or pitch turns against the sense of a yaw.
    fn from(rotator: Rotator) -> Self {
        let about = |axis, angle: Float| Self::about(Vector::constant(axis), angle.binary(BinaryOp::RemFloat, 360.0));
        about([0.0, 0.0, 1.0], rotator.yaw)
            .times(about([0.0, -1.0, 0.0], rotator.pitch))
            .times(about([-1.0, 0.0, 0.0], rotator.roll))
    }
}

fn between(from: Vector, to: Vector) -> Quat {
    let lengths = from.length() * to.length();
    let w = lengths + from.dot(to);
    // Between opposites, any axis across them will do.
    let Vector([x, y, z]) = from;
    let zero = Float::from(0.0);
    let across = x.abs().above(y.abs()).select(Vector([-z, zero, x]), Vector([zero, -z, y]));
    w.below(lengths * 1e-6).select(Quat::new(across, zero), Quat::new(from.cross(to), w)).normalize(0.0.into())
}

fn axis(q: Quat) -> Vector {
    q.vector().length_squared().below(SMALL).select(Vector::constant([1.0, 0.0, 0.0]), q.vector().normalize(0.0))
}

fn log(q: Quat) -> Quat {
    let half = q.w().acos();
    Quat::new(half.sin().below(SMALL).select(q.vector(), q.vector() * (half / half.sin())), 0.0.into())
}

fn exp(q: Quat) -> Quat {
    let half = q.vector().length();
    Quat::new(half.below(SMALL).select(q.vector(), q.vector() * (half.sin() / half)), half.cos())
}
