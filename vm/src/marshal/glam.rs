//! Conversions to and from `glam`. They keep each component as it is, and so do not change which axis is up.

use glam::{DAffine3, DQuat, DVec2, DVec3, EulerRot, Quat, Vec2, Vec3};

use super::data::{Data, implement};
use super::describe::Description;
use super::geometry::{self, Rotator, Transform, Vector, Vector2D};
use super::sink::ValueSink;
use super::source::ValueSource;
use super::value::Value;
use crate::error::Error;

/// Converts both ways, and lets the `glam` type stand on a pin in place of the built-in one.
macro_rules! conversions {
    ($($own:ident: |$from_own:ident| $to:expr, $other:ident: |$from_other:ident| $back:expr;)*) => {$(
        impl From<$own> for $other {
            fn from($from_own: $own) -> Self {
                $to
            }
        }

        impl From<$other> for $own {
            fn from($from_other: $other) -> Self {
                $back
            }
        }

        impl From<$other> for Value {
            fn from(other: $other) -> Self {
                $own::from(other).into()
            }
        }

        implement! {
            for $other as Self: $own::describe(), |source| $own::read(source).map(Self::from),
                |value, sink| $own::from(*value).write(sink);
        }
    )*};
}

// On a pin, a `glam` quaternion stands for a `Rotator`, which is what most nodes take. So `Quat` gets only conversions.
impl From<geometry::Quat> for DQuat {
    fn from(own: geometry::Quat) -> Self {
        Self::from_xyzw(own.x, own.y, own.z, own.w)
    }
}

impl From<DQuat> for geometry::Quat {
    fn from(other: DQuat) -> Self {
        Self { x: other.x, y: other.y, z: other.z, w: other.w }
    }
}

impl From<geometry::Quat> for Quat {
    fn from(own: geometry::Quat) -> Self {
        DQuat::from(own).as_quat()
    }
}

impl From<Quat> for geometry::Quat {
    fn from(other: Quat) -> Self {
        other.as_dquat().into()
    }
}

conversions! {
    Vector: |own| Self::new(own.x, own.y, own.z), DVec3: |other| Self::new(other.x, other.y, other.z);
    Vector: |own| DVec3::from(own).as_vec3(), Vec3: |other| other.as_dvec3().into();
    Vector2D: |own| Self::new(own.x, own.y), DVec2: |other| Self::new(other.x, other.y);
    Vector2D: |own| DVec2::from(own).as_vec2(), Vec2: |other| other.as_dvec2().into();
    // A positive pitch or roll turns against the sense that `glam` gives to Y and X.
    Rotator: |own| Self::from_euler(EulerRot::ZYX, own.yaw.to_radians(), -own.pitch.to_radians(), -own.roll.to_radians()),
    DQuat: |other| {
        // Normalise first: a quaternion that came from `f32` is too far from unit length for a pitch of exactly 90 degrees.
        let (yaw, pitch, roll) = other.normalize().to_euler(EulerRot::ZYX);
        Self { roll: -roll.to_degrees(), pitch: -pitch.to_degrees(), yaw: yaw.to_degrees() }
    };
    Rotator: |own| DQuat::from(own).as_quat(), Quat: |other| other.as_dquat().into();
    Transform: |own| Self::from_scale_rotation_translation(own.scale.into(), own.rotation.into(), own.location.into()),
    DAffine3: |other| {
        let (scale, rotation, location) = other.to_scale_rotation_translation();
        Self { location: location.into(), rotation: rotation.into(), scale: scale.into() }
    };
}
