//! How a `Text` is stored: as one string. So it is copied, compared, hashed and saved as any string is, and this layout
//! is part of the format of saves.
//!
//! | a text that is | is stored as |
//! | --- | --- |
//! | verbatim | itself, after [`ESCAPE`] if it starts with either mark |
//! | a message | [`MESSAGE`], its context, source and plural, and then the name and stored value of each argument |
//!
//! Each field of a message is its length in bytes, a colon and its bytes. So no content can be mistaken for structure.
//! Any string decodes: one that is not laid out like this is verbatim.

use std::borrow::Cow;
use std::fmt::Write;

const MESSAGE: char = '\u{1}';
const ESCAPE: char = '\u{2}';

/// What translators are given, and what their translation is found by.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Message<'a> {
    /// Tells apart equal sources that need different translations. It may be empty.
    pub context: &'a str,
    /// The text in the language that the graphs are written in.
    pub source: &'a str,
    /// The source for any count but 1. It is empty if the message has no plural.
    pub plural: &'a str,
}

/// What a stored text holds.
pub enum Decoded<'a> {
    /// Text that is never translated, and in which braces mean nothing.
    Verbatim(&'a str),
    /// Text that is translated, and whose placeholders show its arguments.
    Message(Message<'a>, Arguments<'a>),
}

/// The name and the stored value of each argument of a message.
#[derive(Clone, Copy)]
pub struct Arguments<'a>(&'a str);

impl<'a> Iterator for Arguments<'a> {
    type Item = (&'a str, &'a str);

    fn next(&mut self) -> Option<Self::Item> {
        Some((take_field(&mut self.0)?, take_field(&mut self.0)?))
    }
}

impl Message<'_> {
    /// The stored form, with no arguments. That of an empty source is the empty text.
    pub fn encode(self) -> String {
        let mut stored = String::new();
        if !self.source.is_empty() {
            stored.push(MESSAGE);
            for field in [self.context, self.source, self.plural] {
                push_field(&mut stored, field);
            }
        }
        stored
    }
}

/// The stored form of a verbatim text.
pub fn verbatim(text: &str) -> Cow<'_, str> {
    if text.starts_with([MESSAGE, ESCAPE]) { format!("{ESCAPE}{text}").into() } else { text.into() }
}

/// Takes constant time.
pub fn decode(stored: &str) -> Decoded<'_> {
    message(stored).unwrap_or_else(|| Decoded::Verbatim(stored.strip_prefix(ESCAPE).unwrap_or(stored)))
}

fn message(stored: &str) -> Option<Decoded<'_>> {
    let rest = &mut stored.strip_prefix(MESSAGE)?;
    let message = Message { context: take_field(rest)?, source: take_field(rest)?, plural: take_field(rest)? };
    Some(Decoded::Message(message, Arguments(rest)))
}

/// Appends to `out` the stored form of a text with one argument added or replaced. A verbatim text takes no arguments.
pub fn with_argument(stored: &str, name: &str, value: &str, out: &mut String) {
    let Decoded::Message(_, mut arguments) = decode(stored) else { return out.push_str(stored) };
    let mut before = stored;
    let mut after = "";
    while let (rest, Some((other, _))) = (arguments.0, arguments.next()) {
        if other == name {
            before = &stored[..stored.len() - rest.len()];
            after = arguments.0;
            break;
        }
    }
    out.push_str(before);
    push_field(out, name);
    push_field(out, value);
    out.push_str(after);
}

fn push_field(out: &mut String, field: &str) {
    let _ = write!(out, "{}:{field}", field.len());
}

fn take_field<'a>(rest: &mut &'a str) -> Option<&'a str> {
    // No length has more digits, so a malformed field is not searched to its end.
    let colon = rest.bytes().take(21).position(|byte| byte == b':')?;
    let (field, after) = rest[colon + 1..].split_at_checked(rest[..colon].parse().ok()?)?;
    *rest = after;
    Some(field)
}
