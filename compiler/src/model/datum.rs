//! Parses a value of a table: a row in RON, or a cell that holds several values, perhaps as Unreal exports them. Knows no
//! types: it only finds the value's shape.
//!
//! One grammar serves `(X: 1, Y: 2)`, `(X=1,Y=2)`, `Vector(1, 2)`, `[1, 2]` and `{"a": 1}`.

use super::expression::MAX_NESTING;
use super::primitives::{Text, Word};
use crate::diagnostics::Problem;

/// A value whose type is not known yet.
pub struct Datum<'a> {
    pub written: Word<'a>,
    pub kind: DatumKind<'a>,
}

pub enum DatumKind<'a> {
    /// A number, a name or other text with no quotes. It may be empty.
    Bare,
    Quoted(String),
    /// Entries in brackets of any kind, and the name before those, which may be empty.
    Group(&'a str, Vec<Entry<'a>>),
}

/// `value`, `key: value` or `key=value`.
pub struct Entry<'a> {
    pub key: Option<Datum<'a>>,
    pub value: Datum<'a>,
}

/// Parses the whole of `text` as entries between commas. `has_comments` says whether it is RON, where `//` starts one.
pub fn entries(text: &Text, has_comments: bool) -> Result<Vec<Entry<'_>>, Problem> {
    Parser { text, rest: text, has_comments, depth: 0 }.entries(None)
}

impl Datum<'_> {
    /// Its text without any quotes, unless it is a group.
    pub fn word(&self) -> Option<Word<'_>> {
        match &self.kind {
            DatumKind::Bare => Some(self.written),
            DatumKind::Quoted(text) => Some(Word { text, ..self.written }),
            DatumKind::Group(..) => None,
        }
    }
}

struct Parser<'a> {
    text: &'a Text,
    rest: &'a str,
    has_comments: bool,
    depth: usize,
}

impl<'a> Parser<'a> {
    /// Parses entries up to the closing bracket, or to the end if there is none.
    fn entries(&mut self, close: Option<char>) -> Result<Vec<Entry<'a>>, Problem> {
        let mut entries = Vec::new();
        while self.peek() != close {
            let first = self.datum()?;
            let has_key = self.eat(':') || self.eat('=');
            entries.push(if has_key {
                Entry { key: Some(first), value: self.datum()? }
            } else {
                Entry { key: None, value: first }
            });
            if self.peek() != close && !self.eat(',') {
                let wanted = close.map_or("the end".to_owned(), |close| format!("`{close}`"));
                let problem = self.problem(format!("expected `,` or {wanted}"));
                return Err(problem.help("text that holds a bracket, a comma, `:` or `=` needs quotes here"));
            }
        }
        Ok(entries)
    }

    fn datum(&mut self) -> Result<Datum<'a>, Problem> {
        self.peek();
        let start = self.rest;
        let kind = match self.quoted()? {
            Some(text) => DatumKind::Quoted(text),
            None => self.bare_or_group()?,
        };
        Ok(Datum { written: self.text.slice(&start[..start.len() - self.rest.len()]), kind })
    }

    fn bare_or_group(&mut self) -> Result<DatumKind<'a>, Problem> {
        let name = self.take(self.bare_length()).trim();
        let close = match self.rest.chars().next() {
            Some('(') => ')',
            Some('[') => ']',
            Some('{') => '}',
            _ => return Ok(DatumKind::Bare),
        };
        if self.depth == MAX_NESTING {
            return Err(self.problem(format!("this nests more than {MAX_NESTING} levels deep")));
        }
        self.take(1);
        self.depth += 1;
        let entries = self.entries(Some(close))?;
        self.depth -= 1;
        self.take(1);
        Ok(DatumKind::Group(name, entries))
    }

    fn bare_length(&self) -> usize {
        let mut rest = self.rest.as_bytes();
        loop {
            rest = match rest {
                // Unreal puts this between an enum and its variant.
                [b':', b':', rest @ ..] => rest,
                [b'/', b'/' | b'*', ..] if self.has_comments => break,
                [next, rest @ ..] if !b",()[]{}:=".contains(next) => rest,
                _ => break,
            };
        }
        self.rest.len() - rest.len()
    }

    /// Parses a string of RON, whose escapes are also Unreal's, or text in single quotes, if either comes next.
    fn quoted(&mut self) -> Result<Option<String>, Problem> {
        if let Some((inside, _)) = self.rest.strip_prefix('\'').and_then(|rest| rest.split_once('\'')) {
            self.take(inside.len() + 2);
            return Ok(Some(inside.to_owned()));
        }
        let opening = self.rest.strip_prefix('r').map_or(self.rest, |raw| raw.trim_start_matches('#'));
        if !opening.starts_with('"') {
            return Ok(None);
        }
        let refused = || self.problem("this text has no closing quote, or has an unknown escape".to_owned());
        let length = string_length(self.rest).ok_or_else(refused)?;
        let text = ron::from_str(&self.rest[..length]).map_err(|_| refused())?;
        self.take(length);
        Ok(Some(text))
    }

    /// Skips white space and comments, and returns the character after them.
    fn peek(&mut self) -> Option<char> {
        loop {
            self.rest = self.rest.trim_start();
            let end = match self.rest.as_bytes() {
                [b'/', b'/', ..] if self.has_comments => "\n",
                [b'/', b'*', ..] if self.has_comments => "*/",
                _ => return self.rest.chars().next(),
            };
            self.take(self.rest[2..].find(end).map_or(self.rest.len(), |at| 2 + at + end.len()));
        }
    }

    fn eat(&mut self, wanted: char) -> bool {
        let is_next = self.peek() == Some(wanted);
        if is_next {
            self.take(1);
        }
        is_next
    }

    fn take(&mut self, length: usize) -> &'a str {
        let (taken, rest) = self.rest.split_at(length);
        self.rest = rest;
        taken
    }

    fn problem(&self, message: String) -> Problem {
        Problem::new(self.text.slice(&self.rest[..self.rest.ceil_char_boundary(1)]).span, message)
    }
}

/// The length of the string of RON that `text` starts with, quotes included.
fn string_length(text: &str) -> Option<usize> {
    let (prefix, rest) = text.split_once('"')?;
    if let Some(hashes) = prefix.strip_prefix('r') {
        let close = format!("\"{hashes}");
        return Some(prefix.len() + 1 + rest.find(&close)? + close.len());
    }
    let mut bytes = rest.bytes();
    loop {
        match bytes.next()? {
            b'"' => return Some(text.len() - bytes.len()),
            b'\\' => _ = bytes.next(),
            _ => {}
        }
    }
}
