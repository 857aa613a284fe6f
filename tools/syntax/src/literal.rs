//! The values of a file's numbers and characters.

use crate::kind::Kind;
use crate::string::single_character;
use crate::tree::Node;

/// The value of a number.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Number {
    /// A whole number that fits in 64 bits with a sign.
    Integer(i64),
    /// Any other whole number, as nearly as a float holds it.
    Huge(f64),
    /// One with a point, an exponent or the suffix of a float; or `inf` or `NaN`.
    Float(f64),
}

impl Number {
    /// The nearest float.
    pub fn to_f64(self) -> f64 {
        match self {
            Self::Integer(whole) => whole as f64,
            Self::Huge(float) | Self::Float(float) => float,
        }
    }
}

impl Node<'_> {
    /// Its value, if it is a valid number of RON. A byte, such as `b'a'`, is one.
    pub fn number(self) -> Option<Number> {
        let text = self.text();
        match self.kind() {
            Kind::Number => text.parse().ok().map(Number::Integer).or_else(|| integer(text)).or_else(|| float(text)),
            Kind::Name if text.starts_with(['i', 'N']) => float(text),
            Kind::OtherLiteral => {
                let inside = text.strip_prefix("b'")?.strip_suffix('\'')?;
                let is_byte = inside.is_ascii() && !inside.starts_with("\\u");
                single_character(inside).filter(|_| is_byte).map(|byte| Number::Integer(u32::from(byte).into()))
            }
            _ => None,
        }
    }

    /// Its value, if it is a valid character of RON, such as `'a'`.
    pub fn character(self) -> Option<char> {
        let inside = self.text().strip_prefix('\'')?.strip_suffix('\'')?;
        single_character(inside).filter(|character| character.is_ascii() || !inside.starts_with("\\x"))
    }
}

fn integer(text: &str) -> Option<Number> {
    let unsigned = text.strip_prefix(['+', '-']).unwrap_or(text);
    let (radix, rest) = match unsigned.split_at_checked(2) {
        Some(("0b", rest)) => (2, rest),
        Some(("0o", rest)) => (8, rest),
        Some(("0x", rest)) => (16, rest),
        _ => (10, unsigned),
    };
    let (digits, suffix) = rest.split_at(rest.find(['i', 'u']).unwrap_or(rest.len()));
    if !digits.starts_with(|first: char| first.is_digit(radix)) {
        return None;
    }
    let mut exact = 0_i128;
    let mut near = 0.0;
    for digit in digits.chars().filter(|&each| each != '_') {
        let digit = digit.to_digit(radix)?;
        exact = exact.saturating_mul(radix.into()).saturating_add(digit.into());
        near = near * f64::from(radix) + f64::from(digit);
    }
    if text.starts_with('-') {
        (exact, near) = (-exact, -near);
    }
    fits(exact, suffix).then(|| exact.try_into().map_or(Number::Huge(near), Number::Integer))
}

/// Whether the suffix, if there is one, names a type that holds `value`.
fn fits(value: i128, suffix: &str) -> bool {
    let Some((sign, bits)) = suffix.split_at_checked(1) else { return true };
    let Some(size) = ["8", "16", "32", "64", "128"].iter().position(|&known| known == bits) else { return false };
    let unused = 128 - (8 << size);
    match sign {
        "i" => (i128::MIN >> unused..=i128::MAX >> unused).contains(&value),
        _ => u128::try_from(value).is_ok_and(|value| value <= u128::MAX >> unused),
    }
}

fn float(text: &str) -> Option<Number> {
    let single = text.strip_suffix("f32");
    let written = single.or(text.strip_suffix("f64")).unwrap_or(text);
    let unsigned = written.strip_prefix(['+', '-']).unwrap_or(written);
    // Rust would also parse `infinity` and `nan`.
    let is_decimal =
        unsigned.starts_with(|first: char| first.is_ascii_digit() || first == '.') && !written.contains("._");
    if !is_decimal && !matches!(unsigned, "inf" | "NaN") {
        return None;
    }
    let plain = if written.contains('_') { &written.replace('_', "") } else { written };
    let value = if single.is_some() { plain.parse::<f32>().map(f64::from) } else { plain.parse() };
    value.ok().map(Number::Float)
}
