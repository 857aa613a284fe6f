//! Writes values of every type as text. Nested values take no deep recursion, and text stops growing at the budget.

use std::fmt::Write;

use super::decimal::{ORDINARY, fixed, integer, padded};
use super::instances::Handle;
use super::state::State;
use crate::bytecode::{MethodId, Type, TypeId};
use crate::dates::{DAY, write_date_time, write_timespan};
use crate::fault::Stop;
use crate::heap::{Form, OutOfMemory, View, push_text};
use crate::schema::Schema;
use crate::text::Pieces;

/// A struct or container that is being written.
struct OpenValue<'a> {
    whole: View<'a>,
    /// The position of its next part.
    position: usize,
    /// Whether any part has been written.
    started: bool,
}

/// The work that the meter is charged for writing any part, and the extra for an object's name and for each `Float`.
const PART_WORK: usize = 32;
const NAME_WORK: usize = 96;
const FLOAT_WORK: usize = 24;
const DATE_WORK: usize = 256;
/// Text of up to this many bytes is checked against the limits only as it is stored.
const SHORT_TEXT: usize = 1024;

/// The work and memory that writing the next part of a value will take.
#[derive(Clone, Copy, Default)]
struct PartCost {
    work: usize,
    /// Its bytes, if it is a string or name.
    next_text: usize,
    /// The bytes of the list of open structs and containers.
    scratch: usize,
}

impl PartCost {
    /// `part` is `None` for a closing bracket. `open` is the capacity of the list of open values.
    fn before(part: Option<View<'_>>, open: usize) -> Self {
        let mut cost = Self { work: PART_WORK, next_text: 0, scratch: open * size_of::<OpenValue<'_>>() };
        let Some(part) = part else { return cost };
        match (part.shape().form, part.ty()) {
            (Form::String | Form::Name, _) => cost.next_text = part.text().len(),
            (Form::Object | Form::Delegate, _) => cost.work += NAME_WORK,
            // Holes write nothing, but take time to pass.
            (Form::Sparse, _) => cost.work += part.span() * 8,
            (_, TypeId::GAMEPLAY_TAG | TypeId::GAMEPLAY_TAG_QUERY) => cost.next_text = part.text_at(0).len(),
            (_, TypeId::TIMESPAN | TypeId::DATE_TIME) => cost.work += DATE_WORK,
            (_, TypeId::FLOAT | TypeId::VECTOR | TypeId::VECTOR2D | TypeId::ROTATOR | TypeId::QUAT | TypeId::BOX) => {
                cost.work += part.slots().iter().map(|&bits| float_work(f64::from_bits(bits))).sum::<usize>()
            }
            _ => {}
        }
        cost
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
    /// Appends a value's text, and charges the work and memory to the world.
    #[inline(always)]
    pub fn format(&self, program: &Schema, value: View<'_>, out: &mut String) -> Result<(), Stop> {
        match value.ty() {
            TypeId::STRING | TypeId::NAME => {
                let text = shown_text(value);
                self.make_room(out, text.len())?;
                push_text(out, text);
                Ok(())
            }
            TypeId::INT | TypeId::INT64 => {
                integer(value.get(), out);
                self.make_room(out, 0)
            }
            _ => self.format_charged(program, value, out),
        }
    }

    /// The rest of [`State::format`]: the types that take more work than their text has bytes.
    #[inline(never)]
    fn format_charged(&self, program: &Schema, value: View<'_>, out: &mut String) -> Result<(), Stop> {
        if !matches!(value.shape().form, Form::Struct | Form::Array | Form::Sparse) {
            self.heap.meter.spend(PartCost::before(Some(value), 0).work)?;
            self.format_flat(program, value, out, usize::MAX);
            return self.make_room(out, 0);
        }
        let mut lease = self.heap.memory().lease();
        let check = |out: &mut String, PartCost { work, next_text, scratch }| {
            self.make_room(out, next_text)?;
            lease.cover(scratch)?;
            self.heap.meter.spend(work)
        };
        self.format_any(program, value, out, usize::MAX, check)
    }

    /// The start of the joined text of some values, with `…` if there is more. It counts against no limit.
    pub fn preview(&self, program: &Schema, values: &[View<'_>], max_bytes: usize) -> String {
        let mut out = String::new();
        let is_short = |out: &mut String, _| if out.len() <= max_bytes { Ok(()) } else { Err(()) };
        let write = |&value| self.format_any(program, value, &mut out, max_bytes.saturating_add(1), is_short);
        if values.iter().try_for_each(write).is_err() {
            out.truncate(out.floor_char_boundary(max_bytes));
            out.push('…');
        }
        out
    }

    pub fn display_name(&self, program: &Schema, handle: Handle) -> String {
        let mut name = String::new();
        self.format_object(program, handle, &mut name);
        name
    }

    fn format_object(&self, program: &Schema, handle: Handle, out: &mut String) {
        let Some(instance) = self.objects.get(handle) else { return out.push_str("None") };
        push_text(out, &program.code.classes[instance.class].name);
        out.push('_');
        padded(instance.number, 1, out);
    }

    /// Fails unless the text may grow by `more` bytes. Text is charged when it is stored, or here if it is refused.
    #[inline]
    fn make_room(&self, out: &mut String, more: usize) -> Result<(), Stop> {
        if out.len() + more <= SHORT_TEXT { Ok(()) } else { self.make_room_for_long_text(out, more) }
    }

    #[inline(never)]
    fn make_room_for_long_text(&self, out: &mut String, more: usize) -> Result<(), Stop> {
        let length = out.len() + more;
        if let Err(error) = self.heap.memory().afford_text(length) {
            self.heap.meter.charge(length);
            return Err(error.into());
        }
        Ok(out.try_reserve(more).map_err(|_| OutOfMemory::Allocator)?)
    }

    /// Writes a value. Calls `check` before each part and at the end, and stops if that fails.
    /// A string is cut after about `longest` bytes.
    fn format_any<E>(
        &self,
        program: &Schema,
        value: View<'_>,
        out: &mut String,
        longest: usize,
        mut check: impl FnMut(&mut String, PartCost) -> Result<(), E>,
    ) -> Result<(), E> {
        let mut open = Vec::new();
        let mut next = Some(value);
        loop {
            check(out, PartCost::before(next, open.capacity()))?;
            if let Some(text) = next.filter(|value| value.ty() == TypeId::TEXT) {
                self.format_text(text, out, longest, &mut check)?;
            } else if let Some(value) = next
                && let Some(bracket) = self.format_flat(program, value, out, longest)
            {
                out.push(bracket);
                open.push(OpenValue { whole: value, position: 0, started: false });
            }
            let Some(innermost) = open.last_mut() else { return check(out, PartCost::default()) };
            next = innermost.next_part(program, out);
            if next.is_none() {
                open.pop();
            }
        }
    }

    /// Writes a `Text` in the world's language, and calls `check` before each piece of it.
    #[inline(never)]
    fn format_text<E>(
        &self,
        text: View<'_>,
        out: &mut String,
        longest: usize,
        check: &mut impl FnMut(&mut String, PartCost) -> Result<(), E>,
    ) -> Result<(), E> {
        let mut pieces = self.pieces_of(text.part(0, TypeId::STRING).text());
        while let Some(piece) = pieces.next() {
            let work = PART_WORK + std::mem::take(&mut pieces.work);
            check(out, PartCost { work, next_text: piece.len(), scratch: pieces.scratch_bytes() })?;
            out.push_str(&piece[..piece.ceil_char_boundary(longest)]);
        }
        Ok(())
    }

    /// The pieces of a stored `Text`, in the world's language.
    pub fn pieces_of<'a>(&'a self, stored: &'a str) -> Pieces<'a> {
        Pieces::new(stored, &self.settings.translations, &self.language)
    }

    /// Writes a value that has no parts; for any other, returns the bracket that opens it.
    fn format_flat(&self, program: &Schema, value: View<'_>, out: &mut String, longest: usize) -> Option<char> {
        let code = &program.code;

        match (value.ty(), &code.types[value.ty()]) {
            (TypeId::VECTOR | TypeId::VECTOR2D, _) => components(value, &[("X=", 0), (" Y=", 1), (" Z=", 2)], 3, out),
            (TypeId::ROTATOR, _) => components(value, &[("P=", 1), (" Y=", 2), (" R=", 0)], 6, out),
            (TypeId::QUAT, _) => components(value, &[("X=", 0), (" Y=", 1), (" Z=", 2), (" W=", 3)], 9, out),
            (TypeId::INT_POINT | TypeId::INT_VECTOR, _) => whole_components(value, &["X=", " Y=", " Z="], "", out),
            (TypeId::COLOR, _) => whole_components(value, &["(R=", ",G=", ",B=", ",A="], ")", out),
            (TypeId::BOX, _) => {
                let labels = [("Min=(X=", 0), (" Y=", 1), (" Z=", 2), ("), Max=(X=", 3), (" Y=", 4), (" Z=", 5)];
                components(value, &labels, 3, out);
                out.push(')');
            }
            (TypeId::TIMESPAN, _) => timespan(value.get(), out),
            (TypeId::DATE_TIME, _) => write_date_time(value.get(), "%Y.%m.%d-%H.%M.%S", out),
            (TypeId::GAMEPLAY_TAG | TypeId::GAMEPLAY_TAG_QUERY, _) => {
                return self.format_flat(program, value.part(0, value.shape().leaves[0]), out, longest);
            }
            (_, Type::Bool) => push_text(out, if value.get() { "true" } else { "false" }),
            (_, Type::Byte | Type::Int | Type::Int64) => integer(value.get(), out),
            (_, Type::Handle { name }) => _ = write!(out, "{name}#{}", value.get::<u64>()),
            (_, Type::Float) => {
                fixed(value.get(), 6, out);
                while out.ends_with('0') && !out.ends_with(".0") {
                    out.pop();
                }
            }
            (_, Type::String | Type::Name) => {
                let text = shown_text(value);
                out.push_str(&text[..text.ceil_char_boundary(longest)]);
            }
            (_, Type::Enum { variants, .. }) => {
                push_text(out, variants.get(value.get::<u64>() as usize).map_or("", |v| v))
            }
            (_, Type::Object(_)) => self.format_object(program, value.get(), out),
            (_, Type::Class(_)) => {
                out.push_str(code.class_of_value(value.get()).map_or("None", |class| &code.classes[class].name))
            }
            (_, Type::Delegate(_)) => {
                self.format_object(program, value.get(), out);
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

impl<'a> OpenValue<'a> {
    /// Writes what comes before the next part, and returns that part. After the last, writes the closing bracket.
    fn next_part(&mut self, program: &Schema, out: &mut String) -> Option<View<'a>> {
        let Self { whole, position, started } = self;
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
                    let (key, value) = entries.at(position / 2)?;
                    if position.is_multiple_of(2) { Some(key) } else { value }
                };
                let end = entries.span() * 2;
                *position = (*position..end).find(|&position| at(position).is_some()).unwrap_or(usize::MAX - 1);
                if *position % 2 == 1 {
                    separator = ": ";
                }
                (at(*position), if matches!(sparse, Type::Map(..)) { '}' } else { ']' })
            }
        };
        *position += 1;
        match part {
            None => out.push(bracket),
            Some(_) if *started => out.push_str(separator),
            Some(_) => *started = true,
        }
        if let Some(name) = name {
            let _ = write!(out, "{name}=");
        }
        part
    }
}

/// The text of a string or name, as it is written.
#[inline(always)]
fn shown_text(value: View<'_>) -> &str {
    let text = value.text();
    if text.is_empty() && value.ty() == TypeId::NAME { "None" } else { text }
}

/// Writes the `Float`s of a built-in struct, each after its label.
#[inline(always)]
fn components(value: View<'_>, labels: &[(&str, usize)], decimals: usize, out: &mut String) {
    for &(label, slot) in &labels[..value.slots().len()] {
        push_text(out, label);
        fixed(f64::from_bits(value.slots()[slot]), decimals, out);
    }
}

/// Writes the integers of a built-in struct, each after its label, and then `end`.
fn whole_components(value: View<'_>, labels: &[&str], end: &str, out: &mut String) {
    for (label, &slot) in labels.iter().zip(value.slots()) {
        out.push_str(label);
        integer(slot as i64, out);
    }
    out.push_str(end);
}

/// Writes a `Timespan` as Unreal does: always with a sign, and with the days only if there are any.
fn timespan(ticks: i64, out: &mut String) {
    if ticks >= 0 {
        out.push('+');
    }
    write_timespan(ticks, if ticks / DAY == 0 { "%h:%m:%s.%f" } else { "%d.%h:%m:%s.%f" }, out);
}
