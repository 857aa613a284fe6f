//! The Gregorian calendar, and the text of a `Timespan` or `DateTime`. Both count *ticks* of 100 nanoseconds, a `DateTime`
//! from the start of the year 1. There are no time zones or leap seconds, and nothing here reads a clock.
#![forbid(unsafe_code)]

use std::fmt::Write;
use std::ops::{Add, Div, Mul, Rem, Sub};

pub const MILLISECOND: i64 = 10_000;
pub const SECOND: i64 = 1000 * MILLISECOND;
pub const MINUTE: i64 = 60 * SECOND;
pub const HOUR: i64 = 60 * MINUTE;
pub const DAY: i64 = 24 * HOUR;
/// The start of 1970.
pub const UNIX_EPOCH: i64 = 719_162 * DAY;
/// The end of the year 9999.
pub const LAST_TICK: i64 = 3_652_059 * DAY - 1;

/// The arithmetic counts years from March, so that a leap day comes last. This many days lie between March and January.
const MARCH_TO_JANUARY: i64 = 306;

/// A whole number, or a recipe's wire for one. The calendar never branches, so that the same code serves both.
pub trait Whole:
    Copy
    + Add<Output = Self>
    + Sub<Output = Self>
    + Add<i64, Output = Self>
    + Sub<i64, Output = Self>
    + Mul<i64, Output = Self>
    + Div<i64, Output = Self>
    + Rem<i64, Output = Self>
{
}

impl Whole for i64 {}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Date<T> {
    pub year: T,
    /// From 1.
    pub month: T,
    /// From 1.
    pub day: T,
}

impl<T: Whole> Date<T> {
    /// The date that is this many days after the first. `days` is not negative.
    pub fn after(days: T) -> Self {
        // Counting in quarters of a day makes every century, and every year within one, equally long.
        let quarters = (days + MARCH_TO_JANUARY) * 4 + 3;
        let in_century = quarters % 146_097 / 4 * 4 + 3;
        let in_year = in_century % 1461 / 4;
        let months = (in_year * 5 + 2) / 153;
        let is_next_year = months / 10;
        Self {
            year: quarters / 146_097 * 100 + in_century / 1461 + is_next_year,
            month: months + 3 - is_next_year * 12,
            day: in_year - days_after_march(months) + 1,
        }
    }

    /// The inverse of [`Date::after`]. A month past 12 runs on into the next year.
    pub fn days(self) -> T {
        let months = self.year * 12 + self.month - 3;
        let years = months / 12;
        let leap_days = years / 4 - years / 100 + years / 400;
        years * 365 + leap_days + days_after_march(months % 12) + self.day - 1 - MARCH_TO_JANUARY
    }

    pub fn days_in_month(self) -> T {
        Self { month: self.month + 1, ..self }.days() - self.days()
    }
}

/// The days in this many months from March on, whose lengths repeat after 153 days.
fn days_after_march<T: Whole>(months: T) -> T {
    (months * 153 + 2) / 5
}

/// The ticks of a moment, if the calendar has it.
pub fn date_time(date: Date<i64>, [hour, minute, second]: [i64; 3]) -> Option<i64> {
    let is_valid = (1..=9999).contains(&date.year)
        && (1..=12).contains(&date.month)
        && (1..=date.days_in_month()).contains(&date.day)
        && (0..24).contains(&hour)
        && (0..60).contains(&minute)
        && (0..60).contains(&second);
    is_valid.then(|| date.days() * DAY + hour * HOUR + minute * MINUTE + second * SECOND)
}

/// Writes a `DateTime` by a pattern such as `%Y-%m-%d`.
pub fn write_date_time(ticks: i64, pattern: &str, out: &mut String) {
    let ticks = ticks.clamp(0, LAST_TICK);
    let date = Date::after(ticks / DAY);
    let hour = ticks / HOUR % 24;
    fill(pattern, out, |letter| {
        Some(match letter {
            'Y' => Field::Digits(date.year, 4),
            'y' => Field::Digits(date.year % 100, 2),
            'm' => Field::Digits(date.month, 2),
            'd' => Field::Digits(date.day, 2),
            'H' => Field::Digits(hour, 2),
            'h' => Field::Digits((hour + 11) % 12 + 1, 2),
            'M' => Field::Digits(ticks / MINUTE % 60, 2),
            'S' => Field::Digits(ticks / SECOND % 60, 2),
            's' => Field::Digits(ticks / MILLISECOND % 1000, 3),
            'A' => Field::Word(if hour < 12 { "AM" } else { "PM" }),
            'a' => Field::Word(if hour < 12 { "am" } else { "pm" }),
            _ => return None,
        })
    });
}

/// Writes a `Timespan` by a pattern such as `%m:%s`, after a minus sign if it is negative.
pub fn write_timespan(ticks: i64, pattern: &str, out: &mut String) {
    if ticks < 0 {
        out.push('-');
    }
    fill(pattern, out, |letter| {
        let (count, digits) = match letter {
            'd' => (ticks / DAY, 1),
            'h' => (ticks / HOUR % 24, 2),
            'm' => (ticks / MINUTE % 60, 2),
            's' => (ticks / SECOND % 60, 2),
            'f' => (ticks / MILLISECOND % 1000, 3),
            't' => (ticks % SECOND, 7),
            _ => return None,
        };
        Some(Field::Digits(count.abs(), digits))
    });
}

/// What a letter of a pattern stands for.
enum Field {
    /// A number, and the fewest digits to write it with.
    Digits(i64, usize),
    Word(&'static str),
}

/// Copies a pattern, with each `%` and letter replaced by its field. A `%` before anything else is left out.
fn fill(pattern: &str, out: &mut String, field: impl Fn(char) -> Option<Field>) {
    let mut letters = pattern.chars();
    while let Some(letter) = letters.next() {
        let escaped = if letter == '%' { letters.next() } else { None };
        match escaped.and_then(&field) {
            Some(Field::Digits(number, digits)) => _ = write!(out, "{number:0digits$}"),
            Some(Field::Word(word)) => out.push_str(word),
            None => out.push(escaped.unwrap_or(letter)),
        }
    }
}

/// Reads `[+-][days.]hours:minutes:seconds[.fraction]`.
pub fn parse_timespan(text: &str) -> Option<i64> {
    let mut text = Cursor(text.trim());
    let sign = text.sign().unwrap_or(1);
    let first = text.number()?;
    let (days, hours) = if text.skip(".") { (first, text.number()?) } else { (0, first) };
    let minutes = text.number_after(":").filter(|&minutes| minutes < 60)?;
    let seconds = text.number_after(":").filter(|&seconds| seconds < 60)?;
    let parts = [(days, DAY), (hours, HOUR), (minutes, MINUTE), (seconds, SECOND), (text.fraction()?, 1)];
    let ticks: i128 = parts.into_iter().map(|(count, unit)| i128::from(count) * i128::from(sign * unit)).sum();
    i64::try_from(ticks).ok().filter(|_| text.0.is_empty())
}

/// Reads Unreal's `2001.02.03-04.05.06`, or ISO 8601's `2001-02-03T04:05:06.789+01:00`. The time may be left out.
pub fn parse_date_time(text: &str) -> Option<i64> {
    let mut text = Cursor(text.trim());
    let date = Date { year: text.number()?, month: text.number_after(".-")?, day: text.number_after(".-")? };
    if text.0.is_empty() {
        return date_time(date, [0; 3]);
    }
    let time = [text.number_after("-T ")?, text.number_after(".:")?, text.number_after(".:")?];
    let mut ticks = date_time(date, time)? + text.fraction()?;
    if !text.skip("Z")
        && let Some(sign) = text.sign()
    {
        let hours = text.number().filter(|&hours| hours < 24)?;
        let minutes = text.number_after(":").filter(|&minutes| minutes < 60)?;
        ticks -= sign * (hours * HOUR + minutes * MINUTE);
    }
    (text.0.is_empty() && (0..=LAST_TICK).contains(&ticks)).then_some(ticks)
}

/// The text that is yet to be read.
struct Cursor<'a>(&'a str);

impl<'a> Cursor<'a> {
    /// Passes over one of these marks, and says whether there was one.
    fn skip(&mut self, marks: &str) -> bool {
        let Some(rest) = self.0.strip_prefix(|letter| marks.contains(letter)) else { return false };
        self.0 = rest;
        true
    }

    fn sign(&mut self) -> Option<i64> {
        if self.skip("-") { Some(-1) } else { self.skip("+").then_some(1) }
    }

    fn digits(&mut self) -> Option<&'a str> {
        let (digits, rest) = self.0.split_at(self.0.bytes().take_while(u8::is_ascii_digit).count());
        self.0 = rest;
        Some(digits).filter(|digits| !digits.is_empty())
    }

    fn number(&mut self) -> Option<i64> {
        self.digits()?.parse().ok()
    }

    fn number_after(&mut self, marks: &str) -> Option<i64> {
        if self.skip(marks) { self.number() } else { None }
    }

    /// The ticks in the decimals of a second, if any follow.
    fn fraction(&mut self) -> Option<i64> {
        if !self.skip(".") {
            return Some(0);
        }
        let digits = self.digits()?.bytes().map(|digit| i64::from(digit - b'0'));
        Some(digits.zip((0..SECOND.ilog10()).rev()).map(|(digit, place)| digit * 10_i64.pow(place)).sum())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_calendar_agrees_with_counting_every_day() {
        let mut days = 0;
        for year in 1..=9999 {
            let is_leap = year % 4 == 0 && (year % 100 != 0 || year % 400 == 0);
            for (month, length) in (1..).zip([31, 28 + i64::from(is_leap), 31, 30, 31, 30, 31, 31, 30, 31, 30, 31]) {
                for day in 1..=length {
                    let date = Date { year, month, day };
                    assert_eq!((Date::after(days), date.days(), date.days_in_month()), (date, days, length));
                    days += 1;
                }
            }
        }
        assert_eq!(days * DAY - 1, LAST_TICK);
    }
}
