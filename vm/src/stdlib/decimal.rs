//! The text of `FormatNumber`. It rounds the shortest decimal that reads back as the number, so 2.675 is a half.

use std::cmp::Ordering;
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

pub(super) fn format_integer(call: &mut Call<'_>) -> Outcome {
    let value = call.get::<i64>(0);
    format(call, value < 0, &value.unsigned_abs().to_string())
}

pub(super) fn format_float(call: &mut Call<'_>) -> Outcome {
    match call.get::<f64>(0) {
        value if value.is_finite() => format(call, value < 0.0, &value.abs().to_string()),
        value => call.set_text(0, &value.to_string().to_lowercase()),
    }
}

/// Formats a number as the node's pins say. `magnitude` is digits, perhaps with a point.
fn format(call: &mut Call<'_>, negative: bool, magnitude: &str) -> Outcome {
    let [min_decimals, max_decimals, min_digits, max_digits] =
        [1, 2, 5, 6].map(|pin| usize::try_from(call.get::<i32>(pin)).unwrap_or(0));
    let grouping = call.get::<bool>(3);
    let always_sign = call.get::<bool>(4);
    let padding = min_decimals.saturating_add(min_digits.saturating_mul(2));
    call.need(padding)?;
    call.need_scratch(padding.saturating_mul(2))?;
    call.work(256 + 4 * magnitude.len() + padding)?;

    let (whole, decimals) = round(magnitude, negative, max_decimals.max(min_decimals), call.get(7));
    let whole = whole.trim_start_matches('0');
    let decimals = decimals.trim_end_matches('0');
    let whole = &whole[whole.len().saturating_sub(max_digits.max(min_digits))..];
    let has_point = !decimals.is_empty() || min_decimals > 0;
    let width = whole.len().max(min_digits).max(usize::from(!has_point));

    let mut text = String::new();
    if negative {
        text.push('-');
    } else if always_sign {
        text.push('+');
    }
    for (index, digit) in repeat_n('0', width - whole.len()).chain(whole.chars()).enumerate() {
        if grouping && index > 0 && (width - index).is_multiple_of(3) {
            text.push(',');
        }
        text.push(digit);
    }
    if has_point {
        text.extend([".", decimals]);
        text.extend(repeat_n('0', min_decimals.saturating_sub(decimals.len())));
    }
    call.set_text(0, &text)
}

/// The digits before the point, and at most `places` after it.
fn round(magnitude: &str, negative: bool, places: usize, rounding: u64) -> (String, String) {
    let (whole, decimals) = magnitude.split_once('.').unwrap_or((magnitude, ""));
    let (kept, dropped) = decimals.split_at(places.min(decimals.len()));
    // The zero in front takes a carry.
    let mut digits = ["0", whole, kept].concat().into_bytes();
    // What is dropped never ends in a zero, so it compares with a half as text does.
    let goes_up = match (rounding, dropped.cmp("5")) {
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
    let (whole, decimals) = digits.split_at(digits.len() - kept.len());
    let text = |digits: &[u8]| digits.iter().copied().map(char::from).collect();
    (text(whole), text(decimals))
}
