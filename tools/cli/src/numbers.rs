//! Reads the numbers that flags take. A refusal says what would have been accepted.

use std::fmt::Display;
use std::ops::RangeInclusive;
use std::str::FromStr;

pub fn whole_number<T>(range: RangeInclusive<T>) -> impl Fn(&str) -> Result<T, String> + Clone
where
    T: FromStr + PartialOrd + Display + Clone,
{
    move |text| {
        let number = text.parse().ok().filter(|number| range.contains(number));
        number.ok_or_else(|| format!("expected a whole number from {} to {}", range.start(), range.end()))
    }
}

pub fn frame_rate(text: &str) -> Result<f64, &'static str> {
    text.parse().ok().filter(|fps| (0.001..=1e6).contains(fps)).ok_or("expected a number from 0.001 to 1000000")
}

pub fn duration(text: &str) -> Result<f64, &'static str> {
    text.parse().ok().filter(|seconds| (0.0..f64::INFINITY).contains(seconds)).ok_or("expected a number, 0 or more")
}
