//! Parses a value of a table: a row in RON, or a cell that holds several values, perhaps as Unreal exports them. Knows no
//! types: it only finds the value's shape.
//!
//! A row comes from the syntax tree. A cell has a looser grammar, which serves `(X: 1, Y: 2)`, `(X=1,Y=2)`, `Vector(1, 2)`, `[1, 2]`
//! and `{"a": 1}`, and takes any text without quotes.

use bpvm_syntax::{Kind, MAX_NESTING, Node, Number, Tree};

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
    /// A number of RON, in decimal and with no suffix.
    Number(String),
    /// The `None` of RON.
    None,
    Quoted(String),
    /// Entries in brackets of any kind, and the name before those, which may be empty.
    Group(&'a str, Vec<Entry<'a>>),
}

/// `value`, `key: value` or `key=value`.
pub struct Entry<'a> {
    pub key: Option<Datum<'a>>,
    pub value: Datum<'a>,
}

/// Parses the whole of a cell as entries between commas.
pub fn entries(text: &Text) -> Result<Vec<Entry<'_>>, Problem> {
    Parser { text, rest: text, depth: 0 }.entries(None)
}

/// The one entry of a row in RON. Any mistakes in its syntax have been reported with those of its file.
pub fn row(text: &Text) -> Vec<Entry<'_>> {
    Tree::parse(&**text).value().map(|value| Entry { key: None, value: from_tree(text, value) }).into_iter().collect()
}

fn from_tree<'a>(text: &'a Text, node: Node) -> Datum<'a> {
    let Some(node) = node.present() else {
        return Datum { written: text.slice(&text[node.range()]), kind: DatumKind::None };
    };
    let kind = if let Some(group) = node.group() {
        let entries = group.entries().filter_map(|entry| {
            let (key, value) = entry.parts();
            Some(Entry { key: key.map(|key| from_tree(text, key)), value: from_tree(text, value?) })
        });
        DatumKind::Group(group.name().map_or("", |name| &text[name.range()]), entries.collect())
    } else if node.kind() == Kind::String || node.text().starts_with("r#") {
        DatumKind::Quoted(node.word().unwrap_or_default().into_owned())
    } else {
        match (node.number(), node.character()) {
            (Some(Number::Integer(whole)), _) => DatumKind::Number(whole.to_string()),
            (Some(Number::Float(float)), _) if node.text().contains(['_', 'f']) && float.is_finite() => {
                DatumKind::Number(format!("{float:?}"))
            }
            (_, Some(character)) => DatumKind::Quoted(character.into()),
            _ => DatumKind::Bare,
        }
    };
    Datum { written: text.slice(&text[node.range()]), kind }
}

impl Datum<'_> {
    /// Its text without any quotes, unless it is a group.
    pub fn word(&self) -> Option<Word<'_>> {
        match &self.kind {
            DatumKind::Bare | DatumKind::Number(_) | DatumKind::None => Some(self.written),
            DatumKind::Quoted(text) => Some(Word { text, ..self.written }),
            DatumKind::Group(..) => None,
        }
    }
}

struct Parser<'a> {
    text: &'a Text,
    rest: &'a str,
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
        let tree = Tree::parse(&self.rest[..length]);
        let string = tree.value().and_then(Node::string).filter(|_| tree.mistakes().is_empty());
        let text = string.ok_or_else(refused)?.value().into_owned();
        self.take(length);
        Ok(Some(text))
    }

    /// Skips white space, and returns the character after it.
    fn peek(&mut self) -> Option<char> {
        self.rest = self.rest.trim_start();
        self.rest.chars().next()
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
