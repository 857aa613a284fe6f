//! Writes a number with a fixed count of decimals, as `format!` does but faster.

use std::fmt::Write;

/// Below this magnitude, a number with up to nine decimals is written by integer arithmetic.
pub const ORDINARY: f64 = 1e9;

/// Appends the number with this many decimals. One that rounds to zero has no sign.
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
    out.push_str(itoa::Buffer::new().format(units / unit));
    out.push('.');
    // The 1 in front keeps the leading zeros.
    out.push_str(&itoa::Buffer::new().format(unit + units % unit)[1..]);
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
