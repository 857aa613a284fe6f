//! Vectors of whole numbers, for recipes: `IntPoint` and `IntVector`.

use std::array;

use super::recipe::{Float, Int, PinValue};
use super::vector::Vector;
use crate::bytecode::{Operand, TypeId, UnaryOp};
use crate::node_table::PinType;

#[derive(Clone, Copy)]
pub(super) struct Grid<const N: usize>([Int; N]);

impl<const N: usize> Grid<N> {
    pub fn rounded(vector: Vector<N>, round: fn(Float) -> Int) -> Self {
        Self(vector.0.map(round))
    }

    pub fn vector(self) -> Vector<N> {
        Vector(self.0.map(|component| component.unary(UnaryOp::ToFloat)))
    }

    pub fn abs(self) -> Self {
        Self(self.0.map(Int::abs))
    }

    pub fn min(self, other: Self) -> Self {
        Self(array::from_fn(|axis| self.0[axis].min(other.0[axis])))
    }

    pub fn max(self, other: Self) -> Self {
        Self(array::from_fn(|axis| self.0[axis].max(other.0[axis])))
    }

    pub fn clamp(self, min: Self, max: Self) -> Self {
        self.min(max).max(min)
    }
}

impl<const N: usize> PinValue for Grid<N> {
    const TYPE: PinType = PinType::Exactly([TypeId::INT_POINT, TypeId::INT_VECTOR][N - 2]);

    fn assemble(next: &mut impl FnMut() -> Operand) -> Self {
        Self(array::from_fn(|_| Int::assemble(next)))
    }

    fn slots(self) -> Vec<Operand> {
        self.0.map(Int::slots).concat()
    }
}
