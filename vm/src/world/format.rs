//! The text of values of every type. Nested values take no deep recursion, and text stops growing at the budget.

use std::fmt::Write;

use super::instances::Handle;
use super::state::State;
use crate::bytecode::{MethodId, Type, TypeId};
use crate::fault::Stop;
use crate::heap::{Form, OutOfMemory, View};
use crate::schema::Schema;

/// A struct or container that is being written, the position of its next part, and whether any has been written.
struct Open<'a>(View<'a>, usize, bool);

/// The elements of work in writing any part, and more for the name of an object and for each `Float`.
const PART_WORK: usize = 32;
const NAME_WORK: usize = 96;
const FLOAT_WORK: usize = 24;
/// Text of up to so many bytes is checked against the limits only as it is stored.
const SHORT_TEXT: usize = 1024;
/// Below this magnitude, a number with up to nine decimals is written by integer arithmetic.
const ORDINARY: f64 = 1e9;

/// What the next part of a value will take.
#[derive(Clone, Copy, Default)]
struct Progress {
    work: usize,
    /// Its bytes, if it is a string or name.
    next_text: usize,
    /// The bytes of the list of open structs and containers.
    scratch: usize,
}

impl Progress {
    /// `None` is a closing bracket.
    fn before(part: Option<View<'_>>, open: usize) -> Self {
        let mut progress = Self { work: PART_WORK, next_text: 0, scratch: open * size_of::<Open<'_>>() };
        let Some(part) = part else { return progress };
        match (part.shape().form, part.ty()) {
            (Form::String | Form::Name, _) => progress.next_text = part.text().len(),
            (Form::Object | Form::Delegate, _) => progress.work += NAME_WORK,
            // Holes write nothing, but take time to pass.
            (Form::Sparse, _) => progress.work += part.span() * 8,
            (_, TypeId::FLOAT | TypeId::VECTOR | TypeId::VECTOR2D | TypeId::ROTATOR | TypeId::QUAT) => {
                progress.work += part.slots().iter().map(|&bits| float_work(f64::from_bits(bits))).sum::<usize>()
            }
            _ => {}
        }
        progress
    }
}

/// A number that is not [ordinary](ORDINARY) takes long division, whose time grows with the square of its digits.
fn float_work(number: f64) -> usize {
    if number.abs() < ORDINARY || !number.is_finite() {
        return FLOAT_WORK;
    }
    let bits = libm::ilogb(number) as usize;
    512 + bits * 8 + bits * bits / 48
}

impl State {
    #[inline]
    pub fn format(&self, program: &Schema, value: View<'_>, out: &mut String) -> Result<(), Stop> {
        match value.ty() {
            TypeId::STRING => {
                self.make_room(out, value.text().len())?;
                out.push_str(value.text());
                return Ok(());
            }
            TypeId::INT | TypeId::INT64 => out.push_str(itoa::Buffer::new().format(value.get::<i64>())),
            _ => {
                let mut lease = self.heap.memory.lease();
                let go_on = |out: &mut String, Progress { work, next_text, scratch }| {
                    self.make_room(out, next_text)?;
                    lease.cover(scratch)?;
                    self.heap.meter.spend(work)
                };
                return self.format_any(program, value, out, usize::MAX, go_on);
            }
        }
        self.make_room(out, 0)
    }

    /// The start of the joined text of some values, with `…` if there is more. It counts against no limit.
    pub fn preview(&self, program: &Schema, values: &[View<'_>], most: usize) -> String {
        let mut out = String::new();
        let is_short = |out: &mut String, _| if out.len() <= most { Ok(()) } else { Err(()) };
        let write = |&value| self.format_any(program, value, &mut out, most.saturating_add(1), is_short);
        if values.iter().try_for_each(write).is_err() {
            out.truncate(out.floor_char_boundary(most));
            out.push('…');
        }
        out
    }

    pub fn display_name(&self, program: &Schema, handle: Handle) -> String {
        self.objects.get(handle).map_or_else(
            || "None".to_owned(),
            |instance| format!("{}_{}", program.code.classes[instance.class].name, instance.number),
        )
    }

    /// Fails unless the text may grow by so many bytes. It is paid for as it is stored, or here if it never will be.
    #[inline]
    fn make_room(&self, out: &mut String, more: usize) -> Result<(), Stop> {
        if out.len() + more <= SHORT_TEXT { Ok(()) } else { self.make_room_for_long_text(out, more) }
    }

    #[inline(never)]
    fn make_room_for_long_text(&self, out: &mut String, more: usize) -> Result<(), Stop> {
        let length = out.len() + more;
        self.heap.memory.afford_text(length).inspect_err(|_| self.heap.meter.charge(length))?;
        Ok(out.try_reserve(more).map_err(|_| OutOfMemory::Allocator)?)
    }

    /// Asks `go_on` before each part, and at the end. A string is cut after about `longest` bytes.
    fn format_any<E>(
        &self,
        program: &Schema,
        value: View<'_>,
        out: &mut String,
        longest: usize,
        mut go_on: impl FnMut(&mut String, Progress) -> Result<(), E>,
    ) -> Result<(), E> {
        let mut open = Vec::new();
        let mut next = Some(value);
        loop {
            go_on(out, Progress::before(next, open.capacity()))?;
            if let Some(value) = next
                && let Some(bracket) = self.format_flat(program, value, out, longest)
            {
                out.push(bracket);
                open.push(Open(value, 0, false));
            }
            let Some(innermost) = open.last_mut() else { return go_on(out, Progress::default()) };
            next = innermost.next_part(program, out);
            if next.is_none() {
                open.pop();
            }
        }
    }

    /// Writes a value that has no parts; for any other, gives the bracket that opens it.
    fn format_flat(&self, program: &Schema, value: View<'_>, out: &mut String, longest: usize) -> Option<char> {
        let code = &program.code;

        match (value.ty(), &code.types[value.ty()]) {
            (TypeId::VECTOR | TypeId::VECTOR2D, _) => components(value, &[("X=", 0), (" Y=", 1), (" Z=", 2)], 3, out),
            (TypeId::ROTATOR, _) => components(value, &[("P=", 1), (" Y=", 2), (" R=", 0)], 6, out),
            (TypeId::QUAT, _) => components(value, &[("X=", 0), (" Y=", 1), (" Z=", 2), (" W=", 3)], 9, out),
            (_, Type::Bool) => out.push_str(if value.get() { "true" } else { "false" }),
            (_, Type::Int | Type::Int64) => out.push_str(itoa::Buffer::new().format(value.get::<i64>())),
            (_, Type::Handle { name }) => _ = write!(out, "{name}#{}", value.get::<u64>()),
            (_, Type::Float) => {
                fixed(value.get(), 6, out);
                while out.ends_with('0') && !out.ends_with(".0") {
                    out.pop();
                }
            }
            (_, Type::Name) if value.text().is_empty() => out.push_str("None"),
            (_, Type::String | Type::Name) => out.push_str(&value.text()[..value.text().ceil_char_boundary(longest)]),
            (_, Type::Enum { variants, .. }) => {
                out.push_str(variants.get(value.get::<u64>() as usize).map_or("", |v| v))
            }
            (_, Type::Object(_)) => out.push_str(&self.display_name(program, value.get())),
            (_, Type::Class(_)) => {
                out.push_str(code.class_of_value(value.get()).map_or("None", |class| &code.classes[class].name))
            }
            (_, Type::Delegate(_)) => {
                out.push_str(&self.display_name(program, value.get()));
                if self.objects.get(value.get()).is_some()
                    && let Some(method) = MethodId::of_value(value.slots()[1]).and_then(|id| code.methods.get(id))
                {
                    let _ = write!(out, ".{}", method.name);
                }
            }
            (_, Type::Struct { .. }) => return Some('('),
            (_, Type::Array(_) | Type::Set(_)) => return Some('['),
            (_, Type::Map(..)) => return Some('{'),
        }
        None
    }
}

impl<'a> Open<'a> {
    /// Writes what comes before the next part, and gives it; or else writes the closing bracket.
    fn next_part(&mut self, program: &Schema, out: &mut String) -> Option<View<'a>> {
        let Self(whole, position, started) = self;
        let mut name = None;
        let mut separator = ", ";
        let (part, bracket) = match &program.code.types[whole.ty()] {
            Type::Struct { members, .. } => {
                let member = members.get(*position);
                name = member.map(|member| &member.name);
                (member.map(|member| whole.part(member.offset as usize, member.ty)), ')')
            }
            Type::Array(_) => (whole.array().get(*position), ']'),
            // A set's or map's position counts keys and values alike.
            sparse => {
                let entries = whole.sparse();
                let at = |position: usize| {
                    entries.at(position / 2).and_then(|(key, value)| [Some(key), value][position % 2])
                };
                *position = (*position..entries.span() * 2).find(|&position| at(position).is_some()).unwrap_or(!1);
                separator = [", ", ": "][*position % 2];
                (at(*position), if matches!(sparse, Type::Map(..)) { '}' } else { ']' })
            }
        };
        *position += 1;
        match part {
            None => out.push(bracket),
            Some(_) if std::mem::replace(started, true) => out.push_str(separator),
            Some(_) => {}
        }
        if let Some(name) = name {
            let _ = write!(out, "{name}=");
        }
        part
    }
}

fn components(value: View<'_>, labels: &[(&str, usize)], decimals: usize, out: &mut String) {
    for &(label, slot) in &labels[..value.slots().len()] {
        out.push_str(label);
        fixed(f64::from_bits(value.slots()[slot]), decimals, out);
    }
}

/// What rounds to zero has no sign.
fn fixed(number: f64, decimals: usize, out: &mut String) {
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
