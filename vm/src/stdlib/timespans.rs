//! Nodes for lengths of time. Their operators are built into the compiler.

use super::numbers::safe_divide;
use super::outcome::Outcome;
use super::recipe::{Float, Int, Int64, Scalar, Wire};
use super::signature::NativeBody::Computes;
use crate::bytecode::TypeId;
use crate::bytecode::UnaryOp::{FloatToInt64, Floor, ToFloat};
use crate::dates::{DAY, HOUR, MILLISECOND, MINUTE, SECOND, parse_timespan, write_timespan};
use crate::native::Call;
use crate::node_table::PinType;

nodes! { "Timespans":
    /// The sum of these lengths, any of which may be negative or large. It wraps past about 29,000 years.
    "MakeTimespan(Days, Hours, Minutes, Seconds, Milliseconds)" => make;
    /// This many days, to the nearest tick.
    "FromDays(Days)" => of::<DAY>;
    /// This many hours, to the nearest tick.
    "FromHours(Hours)" => of::<HOUR>;
    /// This many minutes, to the nearest tick.
    "FromMinutes(Minutes)" => of::<MINUTE>;
    /// This many seconds, to the nearest tick.
    "FromSeconds(Seconds)" => of::<SECOND>;
    /// This many milliseconds, to the nearest tick.
    "FromMilliseconds(Milliseconds)" => of::<MILLISECOND>;

    /// The whole days. Like the other parts, it has the sign of `A`.
    "GetDays(A)" => |a: Timespan| (a.ticks() / DAY).cast::<i32>();
    /// The whole hours that are left after the days.
    "GetHours(A)" => part::<HOUR, DAY>;
    /// The whole minutes that are left after the hours.
    "GetMinutes(A)" => part::<MINUTE, HOUR>;
    /// The whole seconds that are left after the minutes.
    "GetSeconds(A)" => part::<SECOND, MINUTE>;
    /// The whole milliseconds that are left after the seconds.
    "GetMilliseconds(A)" => part::<MILLISECOND, SECOND>;
    /// The whole length, in days.
    "GetTotalDays(A)" => total::<DAY>;
    /// The whole length, in hours.
    "GetTotalHours(A)" => total::<HOUR>;
    /// The whole length, in minutes.
    "GetTotalMinutes(A)" => total::<MINUTE>;
    /// The whole length, in seconds.
    "GetTotalSeconds(A)" => total::<SECOND>;
    /// The whole length, in milliseconds.
    "GetTotalMilliseconds(A)" => total::<MILLISECOND>;
    /// `A / B`, or 0 with no warning if `B` is zero.
    "TimespanRatio(A, B)" => |a: Timespan, b: Timespan| safe_divide(a.unary(ToFloat), b.unary(ToFloat));

    /// `Format`, with `%d`, `%h`, `%m`, `%s`, `%f` and `%t` replaced by the parts from days to milliseconds, and ticks.
    "FormatTimespan(A: Timespan, Format: String = '%h:%m:%s') -> String" => Computes(|call| format(call, write_timespan));
    /// Reads text such as `1.02:03:04.5` or `-00:01:30`. Any other gives zero.
    "TimespanFromString(Text: String) -> Result: Timespan, Success: Bool" => Computes(|call| parse(call, parse_timespan));
}

/// A number of ticks.
#[derive(Clone, Copy)]
pub(super) struct Duration;

pub(super) type Timespan = Wire<Duration>;

impl Scalar for Duration {
    const TYPE: PinType = PinType::Exactly(TypeId::TIMESPAN);
}

impl Timespan {
    pub(super) fn ticks(self) -> Int64 {
        self.cast()
    }
}

fn make(days: Int, hours: Int, minutes: Int, seconds: Int, milliseconds: Int) -> Timespan {
    let ticks = |count: Int, unit: i64| count.cast::<i64>() * unit;
    let time = ticks(hours, HOUR) + ticks(minutes, MINUTE) + ticks(seconds, SECOND) + ticks(milliseconds, MILLISECOND);
    (ticks(days, DAY) + time).cast()
}

fn of<const UNIT: i64>(count: Float) -> Timespan {
    (count * UNIT as f64 + 0.5).unary::<f64>(Floor).unary(FloatToInt64)
}

/// The whole `UNIT`s that are left after taking out every whole `LARGER`.
pub(super) fn part<const UNIT: i64, const LARGER: i64>(span: Timespan) -> Int {
    (span.ticks() % LARGER / UNIT).cast()
}

fn total<const UNIT: i64>(span: Timespan) -> Float {
    span.unary::<f64>(ToFloat) / UNIT as f64
}

/// Gives the text of the ticks on the first pin, by the pattern on the second.
pub(super) fn format(call: &mut Call<'_>, write: fn(i64, &str, &mut String)) -> Outcome {
    let ticks = call.get(0);
    let pattern = call.text(1);
    // Two bytes of a pattern give at most eight, and a sign may come first.
    let bytes = pattern.len() * 4 + 1;
    call.work(128 + pattern.len() * 32)?;
    call.need_scratch(bytes)?;
    call.build_text(0, bytes, |out| write(ticks, pattern, out))
}

/// Gives the ticks that the text on the first pin spells, and whether it spells any.
pub(super) fn parse(call: &mut Call<'_>, read: fn(&str) -> Option<i64>) -> Outcome {
    call.work(128 + call.text(0).len() * 2)?;
    let ticks = read(call.text(0));
    call.set(0, ticks.unwrap_or(0));
    call.set(1, ticks.is_some());
    Ok(())
}
