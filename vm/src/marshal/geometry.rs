//! The built-in structs as Rust types. They are only data: with the feature `glam`, they convert to that crate's.

use serde::{Deserialize, Serialize};

data! {
    /// A point or direction: X is forward, Y right and Z up.
    ///
    /// ```
    /// bpvm_vm::Library::<()>::new().pure("Up", [], || bpvm_vm::Vector::new(0.0, 0.0, 1.0));
    /// ```
    #[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
    pub struct Vector {
        /// Forward.
        pub x: f64,
        /// Right.
        pub y: f64,
        /// Up.
        pub z: f64,
    }

    /// A point or direction in a plane.
    ///
    /// ```
    /// bpvm_vm::Library::<()>::new().pure("Slope", ["Line"], |line: bpvm_vm::Vector2D| line.y / line.x);
    /// ```
    #[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
    pub struct Vector2D {
        /// The first coordinate.
        pub x: f64,
        /// The second coordinate.
        pub y: f64,
    }

    /// A rotation, in degrees: roll first, then pitch, then yaw.
    ///
    /// ```
    /// bpvm_vm::Library::<()>::new().pure("IsLevel", ["Turn"], |turn: bpvm_vm::Rotator| turn.pitch == 0.0);
    /// ```
    #[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
    pub struct Rotator {
        /// About X; positive lowers the right side.
        pub roll: f64,
        /// About Y; positive raises the nose.
        pub pitch: f64,
        /// About Z; positive turns to the right.
        pub yaw: f64,
    }

    /// A rotation as a quaternion, whose length should be 1.
    ///
    /// ```
    /// assert_eq!(bpvm_vm::Quat::default().w, 1.0);
    /// ```
    #[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
    pub struct Quat {
        /// The axis's X, times the sine of half the angle.
        pub x: f64,
        /// The axis's Y, times the sine of half the angle.
        pub y: f64,
        /// The axis's Z, times the sine of half the angle.
        pub z: f64,
        /// The cosine of half the angle.
        pub w: f64,
    }

    /// A scale, then a rotation, then a translation.
    ///
    /// ```
    /// assert_eq!(bpvm_vm::Transform::default().scale, bpvm_vm::Vector::new(1.0, 1.0, 1.0));
    /// ```
    #[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
    pub struct Transform {
        /// The translation.
        pub location: Vector,
        /// The rotation.
        pub rotation: Rotator,
        /// The scale along each axis.
        pub scale: Vector,
    }

    /// A colour in linear space, with no gamma correction.
    ///
    /// ```
    /// assert_eq!(bpvm_vm::LinearColor::default().a, 1.0);
    /// ```
    #[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
    pub struct LinearColor {
        /// Red.
        pub r: f64,
        /// Green.
        pub g: f64,
        /// Blue.
        pub b: f64,
        /// Opacity.
        pub a: f64,
    }
}

impl Vector {
    /// Makes a vector from its components.
    pub const fn new(x: f64, y: f64, z: f64) -> Self {
        Self { x, y, z }
    }
}

impl Vector2D {
    /// Makes a vector from its components.
    pub const fn new(x: f64, y: f64) -> Self {
        Self { x, y }
    }
}

impl Default for Quat {
    fn default() -> Self {
        Self { x: 0.0, y: 0.0, z: 0.0, w: 1.0 }
    }
}

impl Default for Transform {
    fn default() -> Self {
        Self { location: Vector::default(), rotation: Rotator::default(), scale: Vector::new(1.0, 1.0, 1.0) }
    }
}

impl Default for LinearColor {
    fn default() -> Self {
        Self { r: 0.0, g: 0.0, b: 0.0, a: 1.0 }
    }
}
