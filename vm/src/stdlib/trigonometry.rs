//! Nodes for angles, in radians and in degrees.

use std::f64::consts::PI;

use super::recipe::Float;
use crate::bytecode::{BinaryOp, UnaryOp};

nodes! { "Trigonometry":
    /// The sine of an angle in radians.
    "Sin(A)" => Float::sin;
    /// The cosine of an angle in radians.
    "Cos(A)" => Float::cos;
    /// The tangent of an angle in radians.
    "Tan(A)" => Float::tan;
    /// The angle in radians whose sine is `A`, which is first clamped to -1..1.
    "Asin(A)" => Float::asin;
    /// The angle in radians whose cosine is `A`, which is first clamped to -1..1.
    "Acos(A)" => Float::acos;
    /// The angle in radians whose tangent is `A`.
    "Atan(A)" => Float::atan;
    /// The angle in radians from the X axis to the point (`X`, `Y`).
    "Atan2(Y, X)" => Float::atan2;

    /// The sine of an angle in degrees.
    "DegSin(A)" => |a: Float| a.to_radians().sin();
    /// The cosine of an angle in degrees.
    "DegCos(A)" => |a: Float| a.to_radians().cos();
    /// The tangent of an angle in degrees.
    "DegTan(A)" => |a: Float| a.to_radians().tan();
    /// The angle in degrees whose sine is `A`, which is first clamped to -1..1.
    "DegAsin(A)" => |a: Float| a.asin().to_degrees();
    /// The angle in degrees whose cosine is `A`, which is first clamped to -1..1.
    "DegAcos(A)" => |a: Float| a.acos().to_degrees();
    /// The angle in degrees whose tangent is `A`.
    "DegAtan(A)" => |a: Float| a.atan().to_degrees();
    /// The angle in degrees from the X axis to the point (`X`, `Y`).
    "DegAtan2(Y, X)" => |y: Float, x: Float| y.atan2(x).to_degrees();

    /// An angle in degrees, as radians.
    "DegreesToRadians(A)" => Float::to_radians;
    /// An angle in radians, as degrees.
    "RadiansToDegrees(A)" => Float::to_degrees;
}

impl Float {
    pub fn sin(self) -> Self {
        self.unary(UnaryOp::Sin)
    }

    pub fn cos(self) -> Self {
        self.unary(UnaryOp::Cos)
    }

    fn tan(self) -> Self {
        self.unary(UnaryOp::Tan)
    }

    fn asin(self) -> Self {
        self.clamp(-1.0, 1.0).unary(UnaryOp::Asin)
    }

    pub fn acos(self) -> Self {
        self.clamp(-1.0, 1.0).unary(UnaryOp::Acos)
    }

    fn atan(self) -> Self {
        self.unary(UnaryOp::Atan)
    }

    pub fn atan2(self, x: Self) -> Self {
        self.binary(BinaryOp::Atan2, x)
    }

    pub fn to_radians(self) -> Self {
        self * (PI / 180.0)
    }

    pub fn to_degrees(self) -> Self {
        self * (180.0 / PI)
    }
}
