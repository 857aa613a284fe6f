//! Nodes that make numbers and names out of other values, and text out of numbers.

use std::num::IntErrorKind;

use super::decimal::{format_float, format_integer};
use super::grid::Grid;
use super::numbers::{round, truncate};
use super::outcome::give;
use super::recipe::{Bool, Byte, Float, Int, Int64, Variant, Wire};
use super::signature::NativeBody::Computes;
use super::vector::Vector;
use crate::bytecode::UnaryOp::{FloatToInt64, ToFloat, WrapToInt};
use crate::fault::Stop;
use crate::native::Call;

nodes! { "Conversions":
    /// The low 8 bits of a whole number, so 256 gives 0 and -1 gives 255. A `Float` truncates, and an enum gives its position.
    "ToByte(A)" =>
        low_byte,
        |a: Float| low_byte(a.unary(FloatToInt64)),
        Bool::cast::<u8>,
        |a: Wire<Variant>| low_byte(a.cast());
    /// An `Int64` wraps, a `Float` truncates, and an enum gives its position. Text gives its leading number, or 0.
    "ToInt(A: String) -> Int" =>
        Int::cast::<i32>,
        |a: Int64| a.unary::<i32>(WrapToInt),
        truncate,
        Bool::cast::<i32>,
        Wire::<Variant>::cast::<i32>,
        Computes(|call| give(call, leading_integer(call)?.clamp(i32::MIN.into(), i32::MAX.into())));
    /// A `Float` truncates, and an enum gives its position. Text gives its leading number, or 0.
    "ToInt64(A: String) -> Int64" =>
        Int64::cast::<i64>,
        |a: Float| a.unary::<i64>(FloatToInt64),
        Bool::cast::<i64>,
        Wire::<Variant>::cast::<i64>,
        Computes(|call| give(call, leading_integer(call)?));
    /// The nearest `Float`. An enum gives its position. Text gives its leading number, or 0.
    "ToFloat(A: String) -> Float" =>
        Float::cast::<f64>,
        |a: Bool| a.unary::<f64>(ToFloat),
        |a: Wire<Variant>| a.unary::<f64>(ToFloat),
        Computes(|call| give(call, leading_float(call)?));
    /// An `IntVector`'s components as `Float`s; or a `Vector2D`'s, with a `Z` of 0.
    "ToVector(A)" => Grid::<3>::vector, |Vector([x, y]): Vector<2>| Vector([x, y, 0.0.into()]);
    /// An `IntPoint`'s components as `Float`s; or a `Vector` without its `Z`.
    "ToVector2D(A)" => Grid::<2>::vector, Vector::xy;
    /// Each component, as `Round` gives it.
    "ToIntPoint(A)" => |a: Vector<2>| Grid::rounded(a, round);
    /// Each component, as `Truncate` gives it.
    "ToIntVector(A)" => |a: Vector| Grid::rounded(a, truncate);
    /// Any value's text, as a `Name`.
    "ToName(A: String) -> Name" => Computes(|call| call.set_text(0, call.text(0)));
    /// A number as text, such as `1,234.5`. `MinDigits` and `MaxDigits` count the digits before the point.
    "FormatNumber(Value: Int64, MinDecimals: Int, MaxDecimals: Int = 3, UseGrouping: Bool = true, AlwaysSign: Bool,
        MinDigits: Int = 1, MaxDigits: Int = 324, Rounding: Rounding) -> String" =>
        Computes(format_integer),
        ("(Value: Float, MinDecimals: Int, MaxDecimals: Int = 3, UseGrouping: Bool = true, AlwaysSign: Bool,
            MinDigits: Int = 1, MaxDigits: Int = 324, Rounding: Rounding) -> String", Computes(format_float));
    /// Whether text is digits and nothing else, but for a leading sign and one point.
    "IsNumeric(S: String) -> Bool" => Computes(|call| {
        let text = call.text(0);
        call.work(text.len())?;
        give(call, after_decimal(text).is_empty() && text.contains(|c: char| c.is_ascii_digit()))
    });
}

fn low_byte(number: Int64) -> Byte {
    (number & 255).cast()
}

/// The integer that the input starts with, or 0. One that is too large saturates.
fn leading_integer(call: &Call<'_>) -> Result<i64, Stop> {
    let text = leading(call, |text| after_digits(after_sign(text)))?;
    Ok(text.parse::<i64>().unwrap_or_else(|error| match error.kind() {
        IntErrorKind::PosOverflow => i64::MAX,
        IntErrorKind::NegOverflow => i64::MIN,
        _ => 0,
    }))
}

fn leading_float(call: &Call<'_>) -> Result<f64, Stop> {
    Ok(leading(call, |text| after_exponent(after_decimal(text)))?.parse().unwrap_or(0.0))
}

/// The part of the input, after any white space, that `skip` passes over.
fn leading<'a>(call: &Call<'a>, skip: fn(&str) -> &str) -> Result<&'a str, Stop> {
    let text = call.text(0).trim_start();
    let rest = skip(text);
    call.work(16 + 2 * (call.text(0).len() - rest.len()))?;
    Ok(&text[..text.len() - rest.len()])
}

fn after_sign(text: &str) -> &str {
    text.strip_prefix(['+', '-']).unwrap_or(text)
}

fn after_digits(text: &str) -> &str {
    text.trim_start_matches(|c: char| c.is_ascii_digit())
}

fn after_decimal(text: &str) -> &str {
    let rest = after_digits(after_sign(text));
    rest.strip_prefix('.').map_or(rest, after_digits)
}

/// An `e` with no digits is no exponent: `2em` is 2.
fn after_exponent(text: &str) -> &str {
    let digits = text.strip_prefix(['e', 'E']).map(after_sign);
    digits.filter(|digits| digits.starts_with(|c: char| c.is_ascii_digit())).map_or(text, after_digits)
}
