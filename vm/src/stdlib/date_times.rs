//! Nodes for moments in the calendar. None reads a clock. Their operators are built into the compiler.

use super::outcome::{Outcome, give};
use super::recipe::{Bool, Int, Int64, Scalar, Wire};
use super::signature::NativeBody::{Computes, Warns};
use super::timespans::{Timespan, format, parse, part};
use crate::bytecode::TypeId;
use crate::dates::{
    DAY, Date, HOUR, LAST_TICK, MILLISECOND, MINUTE, SECOND, UNIX_EPOCH, Whole, date_time, parse_date_time,
    write_date_time,
};
use crate::native::Call;
use crate::node_table::PinType;

nodes! { "Dates":
    /// A moment in the years 1 to 9999. One that the calendar lacks warns, and gives the first moment.
    "MakeDateTime(Year: Int = 1, Month: Int = 1, Day: Int = 1, Hour: Int, Minute: Int, Second: Int, Millisecond: Int)
        -> DateTime" => Warns(make);
    /// The moment that is this many seconds after the start of 1970, kept within the calendar.
    "FromUnixTimestamp(UnixTime)" => |seconds: Int64| {
        let seconds = seconds.clamp(-UNIX_EPOCH / SECOND, (LAST_TICK - UNIX_EPOCH) / SECOND);
        (seconds * SECOND + UNIX_EPOCH).cast::<Moment>()
    };
    /// The whole seconds since the start of 1970.
    "ToUnixTimestamp(A)" => |a: DateTime| a.in_calendar() / SECOND - UNIX_EPOCH / SECOND;

    /// From 1 to 9999.
    "GetYear(A)" => |a: DateTime| a.date().year.cast::<i32>();
    /// From 1 to 12.
    "GetMonth(A)" => |a: DateTime| a.date().month.cast::<i32>();
    /// The day of the month, from 1.
    "GetDay(A)" => |a: DateTime| a.date().day.cast::<i32>();
    /// From 1 to 366.
    "GetDayOfYear(A)" => |a: DateTime| (a.days() - first_of(a.date().year, 1.into()).days() + 1).cast::<i32>();
    /// From 0 for Monday to 6 for Sunday.
    "GetDayOfWeek(A)" => |a: DateTime| (a.days() % 7).cast::<i32>();
    /// From 0 to 23.
    "GetHour(A)" => |a: DateTime| part::<HOUR, DAY>(a.time_of_day());
    /// From 1 to 12.
    "GetHour12(A)" => |a: DateTime| ((a.in_calendar() / HOUR + 11) % 12 + 1).cast::<i32>();
    /// From 0 to 59.
    "GetMinute(A)" => |a: DateTime| part::<MINUTE, HOUR>(a.time_of_day());
    /// From 0 to 59.
    "GetSecond(A)" => |a: DateTime| part::<SECOND, MINUTE>(a.time_of_day());
    /// From 0 to 999.
    "GetMillisecond(A)" => |a: DateTime| part::<MILLISECOND, SECOND>(a.time_of_day());
    /// The midnight that starts the day.
    "GetDate(A)" => |a: DateTime| (a.days() * DAY).cast::<Moment>();
    /// The time since midnight.
    "GetTimeOfDay(A)" => DateTime::time_of_day;
    /// Whether it is before noon.
    "IsMorning(A)" => |a: DateTime| a.time_of_day().ticks().below(12 * HOUR);
    /// Whether it is noon or later.
    "IsAfternoon(A)" => |a: DateTime| a.time_of_day().ticks().above(12 * HOUR - 1);

    /// Whether the year has a 29 February.
    "IsLeapYear(Year)" => is_leap;
    /// From 28 to 31; 0 unless `Month` is from 1 to 12.
    "DaysInMonth(Year, Month)" => days_in_month;
    /// 365 or 366.
    "DaysInYear(Year)" => |year: Int| is_leap(year).cast::<i32>() + 365;

    /// `Format`, with `%Y`, `%m`, `%d`, `%H`, `%M`, `%S` and so on replaced by the parts. The default is ISO 8601.
    "FormatDateTime(A: DateTime, Format: String = '%Y-%m-%dT%H:%M:%S.%sZ') -> String" =>
        Computes(|call| format(call, write_date_time));
    /// Reads text such as `2001.02.03-04.05.06`, or ISO 8601. Any other gives the first moment.
    "DateTimeFromString(Text: String) -> Result: DateTime, Success: Bool" => Computes(|call| parse(call, parse_date_time));
}

/// The ticks since the start of the year 1.
#[derive(Clone, Copy)]
pub(super) struct Moment;

type DateTime = Wire<Moment>;

impl Scalar for Moment {
    const TYPE: PinType = PinType::Exactly(TypeId::DATE_TIME);
}

impl Whole for Int64 {}

impl DateTime {
    /// The ticks. Adding and subtracting can leave the calendar, and such a moment reads as its nearer end.
    fn in_calendar(self) -> Int64 {
        self.cast::<i64>().clamp(0, LAST_TICK)
    }

    fn days(self) -> Int64 {
        self.in_calendar() / DAY
    }

    fn date(self) -> Date<Int64> {
        Date::after(self.days())
    }

    fn time_of_day(self) -> Timespan {
        (self.in_calendar() % DAY).cast()
    }
}

fn first_of(year: Int64, month: Int64) -> Date<Int64> {
    Date { year, month, day: 1.into() }
}

fn days_in_month(year: Int, month: Int) -> Int {
    // The calendar repeats after 400 years, so any year has a twin that is positive.
    let days = first_of(year.cast::<i64>() % 400 + 400, month.cast()).days_in_month();
    (month.above(0) & month.at_most(12)).select(days.cast(), 0.into())
}

fn is_leap(year: Int) -> Bool {
    days_in_month(year, 2.into()).above(28)
}

fn make(call: &mut Call<'_>) -> Outcome {
    call.work(32)?;
    let [year, month, day, hour, minute, second, millisecond] = std::array::from_fn(|pin| call.get::<i64>(pin));
    match date_time(Date { year, month, day }, [hour, minute, second]) {
        Some(ticks) if (0..1000).contains(&millisecond) => give(call, ticks + millisecond * MILLISECOND),
        _ => call.warn(format!(
            "the calendar has no {year:04}-{month:02}-{day:02} {hour:02}:{minute:02}:{second:02}.{millisecond:03}"
        )),
    }
}
