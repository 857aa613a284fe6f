//! The text of values of every type. Nested values take no deep recursion, and text stops growing at the budget.

use std::fmt::Write;

use super::State;
use super::instances::Handle;
use crate::code::{MethodId, Type, TypeId};
use crate::fault::Stop;
use crate::heap::{Form, View};
use crate::program::Linked;

/// A struct or container that is being written, the position of its next part, and whether any has been written.
struct Open<'a>(View<'a>, usize, bool);

impl State {
    #[inline]
    pub fn format(&self, program: &Linked, value: View<'_>, out: &mut String) -> Result<(), Stop> {
        match value.ty() {
            TypeId::STRING => out.push_str(value.text()),
            TypeId::INT | TypeId::INT64 => out.push_str(itoa::Buffer::new().format(value.get::<i64>())),
            _ => {
                let go_on = |out: &str, work| self.check_length(out).and_then(|()| self.heap.meter.spend(work));
                return self.format_any(program, value, out, usize::MAX, go_on);
            }
        }
        self.check_length(out)
    }

    /// The start of a value's text, with `…` if there is more. It counts against no limit.
    pub fn preview(&self, program: &Linked, value: View<'_>, most: usize) -> String {
        let mut out = String::new();
        let is_short = |out: &str, _| if out.len() <= most { Ok(()) } else { Err(()) };
        if self.format_any(program, value, &mut out, most.saturating_add(1), is_short).is_err() {
            out.truncate(out.floor_char_boundary(most));
            out.push('…');
        }
        out
    }

    pub fn display_name(&self, program: &Linked, handle: Handle) -> String {
        self.objects.get(handle).map_or_else(
            || "None".to_owned(),
            |instance| format!("{}_{}", program.code.classes[instance.class].name, instance.number),
        )
    }

    /// Text is paid for as it is stored, or here if it never will be.
    #[inline]
    fn check_length(&self, out: &str) -> Result<(), Stop> {
        Ok(self.heap.memory.afford_text(out.len()).inspect_err(|_| self.heap.meter.charge(out.len()))?)
    }

    /// Asks `go_on` after each part, with the work that it took. A string is cut after about `longest` bytes.
    fn format_any<E>(
        &self,
        program: &Linked,
        value: View<'_>,
        out: &mut String,
        longest: usize,
        go_on: impl Fn(&str, usize) -> Result<(), E>,
    ) -> Result<(), E> {
        let mut open = Vec::new();
        let mut next = Some(value);
        loop {
            let mut work = 1;
            if let Some(value) = next
                && let Some(bracket) = self.format_flat(program, value, out, longest)
            {
                // Holes write nothing, but take time to pass.
                work += if value.shape().form == Form::Sparse { value.span() } else { 0 };
                out.push(bracket);
                open.push(Open(value, 0, false));
            }
            go_on(out, work)?;
            let Some(innermost) = open.last_mut() else { return Ok(()) };
            next = innermost.next_part(program, out);
            if next.is_none() {
                open.pop();
            }
        }
    }

    /// Writes a value that has no parts; for any other, gives the bracket that opens it.
    fn format_flat(&self, program: &Linked, value: View<'_>, out: &mut String, longest: usize) -> Option<char> {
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
    fn next_part(&mut self, program: &Linked, out: &mut String) -> Option<View<'a>> {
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
    let start = out.len();
    let _ = write!(out, "{number:.decimals$}");
    if out[start..].strip_prefix('-').is_some_and(|digits| digits.bytes().all(|byte| matches!(byte, b'0' | b'.'))) {
        out.remove(start);
    }
}
