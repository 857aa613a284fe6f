//! Rotators of wires, for recipes, and the axes that they turn.

use super::recipe::Float;
use super::tolerance::{KINDA_SMALL, SMALL};
use super::vector::Vector;
use crate::bytecode::BinaryOp;

wires! { Rotator: ROTATOR { roll: Float, pitch: Float, yaw: Float } }

/// A rotation as the images of X, Y and Z. The optimiser drops whichever a node does not use.
#[derive(Clone, Copy)]
pub(super) struct Axes {
    pub forward: Vector,
    pub right: Vector,
    pub up: Vector,
}

pub(super) fn normalize_axis(angle: Float) -> Float {
    let angle: Float = angle.binary(BinaryOp::RemFloat, 360.0);
    angle.above(180.0).select(angle - 360.0, angle.at_most(-180.0).select(angle + 360.0, angle))
}

impl Rotator {
    pub fn from_angles(Vector([roll, pitch, yaw]): Vector) -> Self {
        Self { roll, pitch, yaw }
    }

    pub fn angles(self) -> Vector {
        Vector([self.roll, self.pitch, self.yaw])
    }

    pub fn normalize(self) -> Self {
        Self::from_angles(self.angles().map(normalize_axis))
    }

    pub fn delta(self, other: Self) -> Self {
        Self::from_angles(self.angles() - other.angles()).normalize()
    }

    pub fn axes(self) -> Axes {
        let [(sr, cr), (sp, cp), (sy, cy)] =
            [self.roll, self.pitch, self.yaw].map(Float::to_radians).map(|angle| (angle.sin(), angle.cos()));
        Axes {
            forward: Vector([cp * cy, cp * sy, sp]),
            right: Vector([sr * sp * cy - cr * sy, sr * sp * sy + cr * cy, -(sr * cp)]),
            up: Vector([-(cr * sp * cy + sr * sy), cy * sr - cr * sp * sy, cr * cp]),
        }
    }

    pub fn facing(Vector([x, y, z]): Vector) -> Self {
        Self { roll: 0.0.into(), pitch: z.atan2(Vector([x, y]).length()).to_degrees(), yaw: y.atan2(x).to_degrees() }
    }

    pub fn then(self, next: Self) -> Self {
        let first = self.axes();
        let next = next.axes();
        first.map(|axis| next.rotate(axis)).rotator()
    }

    /// The rotation that, followed by `parent`, gives this one.
    pub fn relative_to(self, parent: Self) -> Self {
        let parent = parent.axes();
        self.axes().map(|axis| parent.unrotate(axis)).rotator()
    }

    pub fn inverse(self) -> Self {
        Self::from_angles(Vector::zero()).relative_to(self)
    }
}

impl Axes {
    /// Axes of which the one with index `fixed` is along `exact`, and the one with index `near` is as close to `hint` as it
    /// can be. A hint that is zero or parallel is replaced by up or, if `exact` is vertical, by forward.
    pub fn aimed(fixed: usize, exact: Vector, near: usize, hint: Vector) -> Self {
        let exact = exact.normalize(SMALL);
        let hint = hint.normalize(SMALL);
        let is_level = exact.0[2].abs().below(1.0 - KINDA_SMALL);
        let spare = is_level.select(Vector::constant([0.0, 0.0, 1.0]), Vector::constant([1.0, 0.0, 0.0]));
        let hint = exact.cross(hint).length_squared().below(SMALL).select(spare, hint);
        let mut axes = [exact; 3];
        axes[near] = (hint - exact * hint.dot(exact)).normalize(0.0);
        let third = 3 - fixed - near;
        axes[third] = axes[(third + 1) % 3].cross(axes[(third + 2) % 3]);
        let [forward, right, up] = axes;
        Self { forward, right, up }
    }

    fn map(self, f: impl Fn(Vector) -> Vector) -> Self {
        Self { forward: f(self.forward), right: f(self.right), up: f(self.up) }
    }

    pub fn rotate(self, Vector([x, y, z]): Vector) -> Vector {
        self.forward * x + self.right * y + self.up * z
    }

    pub fn unrotate(self, vector: Vector) -> Vector {
        Vector([self.forward, self.right, self.up].map(|axis| vector.dot(axis)))
    }

    pub fn rotator(self) -> Rotator {
        let Vector([x, y, _]) = self.forward;
        let Vector([right_x, right_y, right_z]) = self.right;
        let facing = Rotator::facing(self.forward);
        let tilted = Rotator { roll: (-right_z).atan2(self.up.0[2]).to_degrees(), ..facing };
        // Straight up or down, roll and yaw turn about the same axis, and yaw takes all of it.
        let vertical = Rotator { yaw: (-right_x).atan2(right_y).to_degrees(), ..facing };
        Vector([x, y]).length().below(SMALL).select(vertical, tilted)
    }
}
