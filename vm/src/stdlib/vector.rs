//! Vectors of wires, for recipes. A `Float` is the vector of one component, and a `LinearColor` that of four, so one
//! recipe serves every size.

use std::array;
use std::ops::{Add, Div, Mul, Sub};

use super::recipe::{Bool, Float, PinValue};
use crate::bytecode::{Operand, TypeId, UnaryOp};
use crate::node_table::PinType;

#[derive(Clone, Copy)]
pub(super) struct Vector<const N: usize = 3>(pub [Float; N]);

impl<const N: usize> Vector<N> {
    pub fn zero() -> Self {
        Self([0.0.into(); N])
    }

    pub fn constant(components: [f64; N]) -> Self {
        Self(components.map(Float::from))
    }

    pub fn map(self, f: impl Fn(Float) -> Float) -> Self {
        Self(self.0.map(f))
    }

    pub fn zip(self, other: Self, f: impl Fn(Float, Float) -> Float) -> Self {
        Self(array::from_fn(|i| f(self.0[i], other.0[i])))
    }

    /// Sums X, Y, Z, in that order.
    pub fn dot(self, other: Self) -> Float {
        let products = self.zip(other, Mul::mul).0;
        products[1..].iter().fold(products[0], |sum, &product| sum + product)
    }

    pub fn length_squared(self) -> Float {
        self.dot(self)
    }

    pub fn length(self) -> Float {
        self.length_squared().unary(UnaryOp::Root)
    }

    /// Zero if the square of its length is below `tolerance`, or is 0.
    pub fn normalize(self, tolerance: impl Into<Float>) -> Self {
        let squared = self.length_squared();
        (squared.below(tolerance) | squared.at_most(0.0)).select(Self::zero(), self / self.length())
    }

    /// Whether no component is further from 0 than `tolerance`.
    pub fn is_within(self, tolerance: Float) -> Bool {
        let close = self.0.map(|component| component.abs().at_most(tolerance));
        close[1..].iter().fold(close[0], |all, &each| all & each)
    }
}

impl Vector {
    pub fn xy(self) -> Vector<2> {
        Vector([self.0[0], self.0[1]])
    }

    pub fn cross(self, Self([bx, by, bz]): Self) -> Self {
        let Self([ax, ay, az]) = self;
        Self([ay * bz - az * by, az * bx - ax * bz, ax * by - ay * bx])
    }
}

impl<const N: usize> PinValue for Vector<N> {
    const TYPE: PinType =
        PinType::Exactly([TypeId::FLOAT, TypeId::VECTOR2D, TypeId::VECTOR, TypeId::LINEAR_COLOR][N - 1]);

    fn assemble(next: &mut impl FnMut() -> Operand) -> Self {
        Self(array::from_fn(|_| Float::assemble(next)))
    }

    fn slots(self) -> Vec<Operand> {
        self.0.map(Float::slots).concat()
    }
}

impl<const N: usize> Add for Vector<N> {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        self.zip(other, Add::add)
    }
}

impl<const N: usize> Sub for Vector<N> {
    type Output = Self;

    fn sub(self, other: Self) -> Self {
        self.zip(other, Sub::sub)
    }
}

impl<const N: usize> Mul<Float> for Vector<N> {
    type Output = Self;

    fn mul(self, factor: Float) -> Self {
        self.map(|component| component * factor)
    }
}

impl<const N: usize> Div<Float> for Vector<N> {
    type Output = Self;

    fn div(self, divisor: Float) -> Self {
        self.map(|component| component / divisor)
    }
}
