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

/// Rounds as a wait does, so `--seconds 2` includes the frame in which a `Delay` of 2 ends.
pub fn frames_in(seconds: f64, fps: f64) -> u64 {
    /// A world keeps deadlines to this many seconds.
    const RESOLUTION: f64 = 1e-6;

    ((seconds - RESOLUTION) * fps).ceil() as u64
}
