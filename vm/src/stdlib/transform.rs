//! Transforms of wires, for recipes.

use std::ops::Mul;

use super::rotator::Rotator;
use super::tolerance::SMALL;
use super::vector::Vector;

wires! { Transform: TRANSFORM { location: Vector, rotation: Rotator, scale: Vector } }

impl Transform {
    pub fn apply(self, point: Vector) -> Vector {
        self.rotation.axes().rotate(point.zip(self.scale, Mul::mul)) + self.location
    }

    pub fn undo(self, point: Vector) -> Vector {
        self.unscale(self.rotation.axes().unrotate(point - self.location))
    }

    pub fn then(self, next: Self) -> Self {
        Self {
            location: next.apply(self.location),
            rotation: self.rotation.then(next.rotation),
            scale: self.scale.zip(next.scale, Mul::mul),
        }
    }

    pub fn relative_to(self, parent: Self) -> Self {
        Self {
            location: parent.undo(self.location),
            rotation: self.rotation.relative_to(parent.rotation),
            scale: parent.unscale(self.scale),
        }
    }

    /// A transform scales before it turns, and so does its inverse, as in Unreal. No such transform undoes an uneven scale.
    pub fn inverse(self) -> Self {
        Self {
            location: self.rotation.axes().unrotate(self.unscale(Vector::zero() - self.location)),
            rotation: self.rotation.inverse(),
            scale: self.unscale(Vector::constant([1.0; 3])),
        }
    }

    fn unscale(self, vector: Vector) -> Vector {
        vector.zip(self.scale, |value, scale| scale.abs().at_most(SMALL).select(0.0.into(), value / scale))
    }
}
