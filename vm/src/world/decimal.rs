//! Writes integers, and numbers with a fixed count of decimals, as `format!` does but faster.

use std::fmt::Write;

use crate::heap::{push_ascii_word, push_text};

/// Below this magnitude, a number with up to nine decimals is written by integer arithmetic.
pub const ORDINARY: f64 = 1e9;

/// The numbers below this have digits that fit in one word.
const WORD_LIMIT: u64 = 100_000_000;

/// Appends an integer.
#[inline(always)]
pub fn integer(number: i64, out: &mut String) {
    if number < 0 {
        out.push('-');
    }
    padded(number.unsigned_abs(), 1, out);
}

/// Appends a number, after as many zeros as give it `min_digits`, which is at least 1.
#[inline(always)]
pub fn padded(number: u64, min_digits: usize, out: &mut String) {
    if number >= WORD_LIMIT || min_digits > 8 {
        return padded_long(number, min_digits, out);
    }
    let digits = eight_digits(number);
    let skipped = (digits.trailing_zeros() as usize / 8).min(8 - min_digits);
    push_ascii_word(out, (digits | u64::from_le_bytes([b'0'; 8])) >> (8 * skipped), 8 - skipped);
}

#[inline(never)]
fn padded_long(number: u64, min_digits: usize, out: &mut String) {
    let mut buffer = itoa::Buffer::new();
    let digits = buffer.format(number);
    out.extend(std::iter::repeat_n('0', min_digits.saturating_sub(digits.len())));
    push_text(out, digits);
}

/// The digits of a number below [`WORD_LIMIT`], one in each byte, with the first in the lowest. Each step splits all the
/// groups of the last at once, and divides by multiplying with a reciprocal that is exact for groups of that size.
#[inline(always)]
fn eight_digits(number: u64) -> u64 {
    let twos = if number < 100 {
        number << 48
    } else {
        let fours = (number / 10_000) | (number % 10_000) << 32;
        let hundreds = (fours * 10_486) >> 20 & 0x0000_007F_0000_007F;
        hundreds | (fours - hundreds * 100) << 16
    };
    let tens = (twos * 103) >> 10 & 0x000F_000F_000F_000F;
    tens | (twos - tens * 10) << 8
}

/// Appends the number with this many decimals. One that rounds to zero has no sign.
#[inline(always)]
pub fn fixed(number: f64, decimals: usize, out: &mut String) {
    if number.is_nan() {
        return out.push_str("nan");
    }
    if number.abs() >= ORDINARY {
        let _ = write!(out, "{number:.decimals$}");
        return;
    }
    let unit = 10_u64.pow(decimals as u32);
    let units = scaled(number.abs(), unit);
    if number < 0.0 && units != 0 {
        out.push('-');
    }
    padded(units / unit, 1, out);
    out.push('.');
    padded(units % unit, decimals, out);
}

/// The exact product of an [ordinary](ORDINARY) magnitude and a factor, rounded half to even.
fn scaled(magnitude: f64, factor: u64) -> u64 {
    const FRACTION_BITS: u32 = f64::MANTISSA_DIGITS - 1;
    const BIAS: u32 = f64::MAX_EXP as u32 - 1;

    let bits = magnitude.to_bits();
    let shift = BIAS + FRACTION_BITS - (bits >> FRACTION_BITS) as u32;
    if shift >= u128::BITS {
        return 0;
    }
    let mantissa = bits & ((1 << FRACTION_BITS) - 1) | 1 << FRACTION_BITS;
    let product = u128::from(mantissa) * u128::from(factor);
    let is_odd = product >> shift & 1;
    ((product + (1 << (shift - 1)) - 1 + is_odd) >> shift) as u64
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn integers_are_written_as_rust_writes_them() {
        let groups = (0..10_000).flat_map(|group| [group, group * 10_000, group * 10_001]);
        let edges = (0..19).flat_map(|power| [10_i64.pow(power) - 1, 10_i64.pow(power)]);
        for number in groups.chain(edges).flat_map(|number| [number, -number]).chain([i64::MIN, i64::MAX]) {
            let mut text = String::new();
            integer(number, &mut text);
            assert_eq!(text, number.to_string());
        }
    }

    #[test]
    fn numbers_are_written_as_rust_writes_them() {
        let halves = (0..4096).map(|numerator| f64::from(numerator) / 1024.0);
        let spread = (0..20_000_u64).map(|index| {
            let mantissa = index.wrapping_mul(0x9E37_79B9_7F4A_7C15) >> 12;
            f64::from_bits((930 + index % 130) << 52 | mantissa)
        });
        let edges = [f64::MIN_POSITIVE, 5e-324, ORDINARY.next_down(), ORDINARY, f64::INFINITY];
        for magnitude in halves.chain(spread).chain(edges) {
            for decimals in [3, 6, 9] {
                let expected = format!("{magnitude:.decimals$}");
                let is_zero = expected.bytes().all(|byte| matches!(byte, b'0' | b'.'));
                let mut text = String::new();
                fixed(magnitude, decimals, &mut text);
                fixed(-magnitude, decimals, &mut text);
                assert_eq!(text, format!("{expected}{}{expected}", if is_zero { "" } else { "-" }));
            }
        }
    }
}
