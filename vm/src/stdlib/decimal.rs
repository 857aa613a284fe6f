//! The text of `FormatNumber`. It rounds the shortest decimal that reads back as the number, so 2.675 is a half.

use std::cmp::Ordering;
use std::io::Write;
use std::iter::repeat_n;

use super::outcome::Outcome;
use crate::native::Call;

// The variants of the built-in enum, but for the last, `Up`.
const HALF_TO_EVEN: u64 = 0;
const HALF_FROM_ZERO: u64 = 1;
const HALF_TO_ZERO: u64 = 2;
const FROM_ZERO: u64 = 3;
const TO_ZERO: u64 = 4;
const DOWN: u64 = 5;

/// Room for a zero, and then the longest `Float`: the least, which has 324 decimals.
const MAX_DIGITS: usize = 352;

pub(super) fn format_integer(call: &mut Call<'_>) -> Outcome {
    let value = call.get::<i64>(0);
    let mut buffer = [b'0'; 24];
    let mut digits = itoa::Buffer::new();
    let digits = digits.format(value.unsigned_abs()).as_bytes();
    buffer[1..=digits.len()].copy_from_slice(digits);
    format(call, value < 0, &mut buffer[..=digits.len()])
}

pub(super) fn format_float(call: &mut Call<'_>) -> Outcome {
    let value = call.get::<f64>(0);
    if !value.is_finite() {
        return call.set_text(0, &value.to_string().to_lowercase());
    }
    let mut buffer = [b'0'; MAX_DIGITS];
    let mut unused = &mut buffer[1..];
    write!(unused, "{}", value.abs()).expect("the buffer holds any `Float`");
    let len = MAX_DIGITS - unused.len();
    format(call, value < 0.0, &mut buffer[..len])
}

/// Formats a number as the node's pins say. `magnitude` is digits, perhaps with a point, after a zero that takes a carry.
fn format(call: &mut Call<'_>, negative: bool, magnitude: &mut [u8]) -> Outcome {
    let [min_decimals, max_decimals, min_digits, max_digits] =
        [1, 2, 5, 6].map(|pin| usize::try_from(call.get::<i32>(pin)).unwrap_or(0));
    let grouping = call.get::<bool>(3);
    let always_sign = call.get::<bool>(4);
    let padding = min_decimals.saturating_add(min_digits.saturating_mul(2));
    call.need(padding)?;
    call.need_scratch(padding.saturating_mul(2))?;
    call.work(256 + 4 * magnitude.len() + padding)?;

    let (whole, decimals) = round(magnitude, negative, max_decimals.max(min_decimals), call.get(7));
    let whole = &whole[whole.iter().take_while(|&&digit| digit == b'0').count()..];
    let decimals = &decimals[..decimals.iter().rposition(|&digit| digit != b'0').map_or(0, |last| last + 1)];
    let whole = &whole[whole.len().saturating_sub(max_digits.max(min_digits))..];
    let has_point = !decimals.is_empty() || min_decimals > 0;
    let width = whole.len().max(min_digits).max(usize::from(!has_point));

    call.build_text(0, 0, |text| {
        if negative {
            text.push('-');
        } else if always_sign {
            text.push('+');
        }
        for (index, &digit) in repeat_n(&b'0', width - whole.len()).chain(whole).enumerate() {
            if grouping && index > 0 && (width - index).is_multiple_of(3) {
                text.push(',');
            }
            text.push(digit.into());
        }
        if has_point {
            text.push('.');
            text.extend(decimals.iter().copied().map(char::from));
            text.extend(repeat_n('0', min_decimals.saturating_sub(decimals.len())));
        }
    })
}

/// Rounds in place. Returns the digits before the point, and at most `places` after it.
fn round(magnitude: &mut [u8], negative: bool, places: usize, rounding: u64) -> (&[u8], &[u8]) {
    let Some(point) = magnitude.iter().position(|&digit| digit == b'.') else { return (magnitude, &[]) };
    // The digits before the point move up over it.
    magnitude[..=point].rotate_right(1);
    let all = &mut magnitude[1..];
    let (digits, dropped) = all.split_at_mut(all.len().min(point + places));
    // What is dropped never ends in a zero, so it compares with a half as text does.
    let goes_up = match (rounding, (*dropped).cmp(b"5")) {
        _ if dropped.is_empty() => false,
        (HALF_TO_EVEN, Ordering::Equal) => digits.last().is_some_and(|digit| digit % 2 == 1),
        (HALF_FROM_ZERO, Ordering::Equal) | (FROM_ZERO, _) => true,
        (HALF_TO_EVEN | HALF_FROM_ZERO | HALF_TO_ZERO, order) => order.is_gt(),
        (TO_ZERO, _) => false,
        (DOWN, _) => negative,
        _ => !negative,
    };
    if goes_up && let Some(last) = digits.iter().rposition(|&digit| digit != b'9') {
        digits[last] += 1;
        digits[last + 1..].fill(b'0');
    }
    digits.split_at(point)
}
