//! Nodes that make numbers out of other values.

use super::numbers::truncate;
use super::recipe::{Bool, Float, Int, Int64, Variant, Wire};
use crate::code::UnaryOp::{FloatToInt64, ToFloat, WrapToInt};

nodes! { "Conversions":
    /// An `Int64` wraps, a `Float` truncates, and an enum gives its position. Text gives its leading number, or 0.
    "ToInt(A: String) -> Int" =>
        Int::cast::<i32>,
        |a: Int64| a.unary::<i32>(WrapToInt),
        truncate,
        Bool::cast::<i32>,
        Wire::<Variant>::cast::<i32>;
    /// A `Float` truncates, and an enum gives its position. Text gives its leading number, or 0.
    "ToInt64(A: String) -> Int64" =>
        Int64::cast::<i64>,
        |a: Float| a.unary::<i64>(FloatToInt64),
        Bool::cast::<i64>,
        Wire::<Variant>::cast::<i64>;
    /// The nearest `Float`. An enum gives its position. Text gives its leading number, or 0.
    "ToFloat(A: String) -> Float" =>
        Float::cast::<f64>,
        |a: Bool| a.unary::<f64>(ToFloat),
        |a: Wire<Variant>| a.unary::<f64>(ToFloat);
}
