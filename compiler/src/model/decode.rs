//! Drives `ron` to fill the graph model, keeping spans and order.
//!
//! Serde's derived code stops at the first unknown field, refuses a struct's name and knows no positions, so the
//! model implements [`Decode`] instead. Reading ends early only at broken syntax, a list where a map belongs, or a
//! malformed `at` or `size`.

use std::cell::RefCell;
use std::fmt;
use std::marker::PhantomData;

use foldhash::HashMap;
use ron::value::RawValue;
use serde::Deserialize;
use serde::de::{self, DeserializeSeed, Deserializer, IgnoredAny, MapAccess, SeqAccess, Visitor};
use smallvec::SmallVec;

use super::explain::{STRING, syntax_error, wrong_kind};
use super::primitives::{Former, Keyed, Literal, Points, Table, TableFile, Text, Value, Verbatim, Version};
use crate::diagnostics::{FileId, MAX_PROBLEMS, Problem, Span};

/// The format version that this compiler reads.
const VERSION: i64 = 1;

/// How many nodes, functions and other records a program may have. The limit on text is not enough, since a record
/// can take eight bytes of text and hundreds of bytes of memory.
pub const MAX_RECORDS: usize = 1_000_000;

/// Reads `text`, the whole of a file, as a `T`, and adds to the count of `records`. There is no value if the text is too broken
/// to check further.
pub fn decode<T: Decode>(file: FileId, text: &str, records: &mut usize) -> (Option<T>, Vec<Problem>) {
    let read = |dialect| {
        let mut reader = Reader { file, text, dialect, problems: Vec::new(), other_version: None, records: *records };
        (ron::Options::default().from_str_seed(text, Seed::new(&mut reader)), reader)
    };
    let (value, mut reader) = match read(Dialect::Plain) {
        (Err(_), _) => read(Dialect::Full),
        read => read,
    };
    let value = match value {
        Ok(value) => value,
        Err(error) => {
            let start = reader.offset(error.span.start);
            let end = reader.offset(error.span.end);
            reader.problems.push(if reader.records > MAX_RECORDS {
                let message = format!("the program has more than {MAX_RECORDS} nodes, functions and other records");
                Problem::new(Span::new(file, end..end), message)
            } else {
                syntax_error(file, text, start.min(end)..end, &error.code)
            });
            None
        }
    };
    *records = reader.records;
    match reader.other_version {
        // Whatever else looks wrong may be right in that version, so nothing else is reported.
        Some(problem) => (None, vec![problem]),
        None => (value, reader.problems),
    }
}

/// A part of the graph model.
pub trait Decode: Sized {
    /// Gives `None` for a value of the wrong kind, after reporting it.
    fn decode<'de, D: Deserializer<'de>>(reader: &mut Reader, from: D) -> Result<Option<Self>, D::Error>;
}

/// A part of the graph model with named fields, all optional.
pub trait Record: Default {
    /// What messages call it, such as "a node".
    const WHAT: &str;
    const FIELDS: &[&str];

    /// Reads the value of the field `name`, which is one of `FIELDS`.
    fn field<'de, A: MapAccess<'de>>(&mut self, name: &str, reader: &mut Reader, map: &mut A) -> Result<(), A::Error>;
}

/// Defines structs along with the code that reads them.
macro_rules! record {
    ($($what:literal pub struct $name:ident { $($field:ident: $ty:ty,)* })*) => {$(
        #[derive(Debug, Default)]
        pub struct $name { $(pub $field: $ty,)* }

        impl $crate::model::decode::Record for $name {
            const WHAT: &str = $what;
            const FIELDS: &[&str] = &[$($crate::model::decode::unescaped(stringify!($field))),*];

            fn field<'de, A: serde::de::MapAccess<'de>>(
                &mut self,
                name: &str,
                reader: &mut $crate::model::decode::Reader,
                map: &mut A,
            ) -> Result<(), A::Error> {
                $(if name == $crate::model::decode::unescaped(stringify!($field)) {
                    self.$field = map.next_value_seed($crate::model::decode::Seed::new(reader))?.unwrap_or_default();
                })*
                Ok(())
            }
        }
    )*};
}
pub(super) use record;

/// The name of a field without the `r#` of a raw identifier.
pub const fn unescaped(field: &str) -> &str {
    if let [b'r', b'#', ..] = field.as_bytes() { field.split_at(2).1 } else { field }
}

/// The state of decoding one file.
pub struct Reader<'a> {
    file: FileId,
    text: &'a str,
    dialect: Dialect,
    problems: Vec<Problem>,
    /// The error for a file of a format version that this compiler does not read.
    other_version: Option<Problem>,
    records: usize,
}

/// How much of RON a reading of a file accepts.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Dialect {
    /// What most files keep to, and `ron` reads in half the time: a record has no name, and where a string belongs there is
    /// one that is not raw and has no escapes. `ron` lends such a string as a slice of the file. Anything else is an error.
    Plain,
    /// All of it. `ron` says where any other value is only by giving it as a [`RawValue`], which it parses twice.
    Full,
}

impl Reader<'_> {
    /// Reading goes on past the last problem that can be shown, since the version may come later.
    fn report(&mut self, problem: impl FnOnce(&Self) -> Problem) {
        if self.problems.len() < MAX_PROBLEMS {
            self.problems.push(problem(self));
        }
    }

    /// Where `slice`, which borrows from the file's text, lies in it.
    fn span(&self, slice: &str) -> Span {
        let start = slice.as_ptr().addr() - self.text.as_ptr().addr();
        Span::new(self.file, start..start + slice.len())
    }

    fn offset(&self, position: ron::error::Position) -> usize {
        let line: usize = self.text.split_inclusive('\n').take(position.line - 1).map(str::len).sum();
        line + self.text[line..].chars().take(position.col - 1).map(char::len_utf8).sum::<usize>()
    }

    fn plain_string<'de, D: Deserializer<'de>>(&self, from: D) -> Result<Text, D::Error> {
        let text = <&str>::deserialize(from)?;
        let span = self.span(text);
        if let [.., b'r' | b'#', b'"'] = self.text.as_bytes()[..span.range().start] {
            return Err(de::Error::custom("a raw string"));
        }
        Ok(Text { text: text.into(), span })
    }

    /// Reads a bool, number or string, and converts it with `accept`. If that fails, reports that `wanted` was expected.
    fn leaf<'de, D: Deserializer<'de>, T>(
        &mut self,
        from: D,
        wanted: &str,
        accept: impl FnOnce(Literal, Span) -> Option<T>,
    ) -> Result<Option<T>, D::Error> {
        let raw = <&RawValue>::deserialize(from)?;
        let inside = raw.get_ron().trim().strip_prefix('"').and_then(|rest| rest.strip_suffix('"'));
        let (literal, span) = match inside.filter(|inside| !inside.contains(['\\', '"'])) {
            Some(plain) => (Some(Literal::Text(plain.into())), self.span(plain)),
            None => {
                let written = raw.trim().get_ron();
                let number = written.replace('_', "");
                let digits = number.trim_start_matches(['-', '+']);
                if !digits.is_empty()
                    && digits.bytes().all(|byte| byte.is_ascii_digit())
                    && number.parse::<i64>().is_err()
                {
                    self.report(|this| Problem::too_large_for_int64(this.span(written)));
                    return Ok(None);
                }
                (literal(written), self.span(written))
            }
        };
        let value = literal.and_then(|literal| accept(literal, span));
        if value.is_none() {
            self.report(|this| wrong_kind(span, &this.text[span.range()], wanted));
        }
        Ok(value)
    }

    fn repeated(&mut self, key: &str, first: Span, again: Span) {
        let problem = Problem::new(again, format!("`{key}` is given twice"));
        self.report(|_| problem.label("given again here").also(first, "first given here"));
    }
}

fn literal(written: &str) -> Option<Literal> {
    match ron::from_str(written).ok()? {
        ron::Value::Bool(value) => Some(Literal::Bool(value)),
        ron::Value::String(text) => Some(Literal::Text(text.into())),
        ron::Value::Number(ron::Number::F32(value)) => Some(Literal::Float(value.get().into())),
        ron::Value::Number(ron::Number::F64(value)) => Some(Literal::Float(value.get())),
        whole @ ron::Value::Number(_) => whole.into_rust().ok().map(Literal::Integer),
        _ => None,
    }
}

impl Decode for Text {
    fn decode<'de, D: Deserializer<'de>>(reader: &mut Reader, from: D) -> Result<Option<Self>, D::Error> {
        if reader.dialect == Dialect::Plain {
            return reader.plain_string(from).map(Some);
        }
        reader.leaf(from, STRING, |literal, span| match literal {
            Literal::Text(text) => Some(Text { text, span }),
            _ => None,
        })
    }
}

impl Decode for Former {
    fn decode<'de, D: Deserializer<'de>>(reader: &mut Reader, from: D) -> Result<Option<Self>, D::Error> {
        let written = <&RawValue>::deserialize(from)?.trim().get_ron();
        let names = if written.starts_with('[') {
            ron::Options::default().from_str_seed(written, Seed::new(reader))
        } else {
            ron::Options::default().from_str_seed(written, Seed::new(reader)).map(|name| name.map(|name| vec![name]))
        };
        Ok(names.map_err(de::Error::custom)?.map(Former))
    }
}

impl Decode for bool {
    fn decode<'de, D: Deserializer<'de>>(reader: &mut Reader, from: D) -> Result<Option<Self>, D::Error> {
        reader.leaf(from, "`true` or `false`", |literal, _| match literal {
            Literal::Bool(value) => Some(value),
            _ => None,
        })
    }
}

impl Decode for Value {
    fn decode<'de, D: Deserializer<'de>>(reader: &mut Reader, from: D) -> Result<Option<Self>, D::Error> {
        let wanted = "a bool, a number or a string; anything else belongs in `wires`, as an expression";
        reader.leaf(from, wanted, |literal, span| Some(Value { literal, span }))
    }
}

impl Decode for Points {
    fn decode<'de, D: Deserializer<'de>>(_: &mut Reader, from: D) -> Result<Option<Self>, D::Error> {
        Ok(Some(Points(Vec::deserialize(from)?)))
    }
}

impl Decode for Verbatim {
    fn decode<'de, D: Deserializer<'de>>(reader: &mut Reader, from: D) -> Result<Option<Self>, D::Error> {
        let written = <&RawValue>::deserialize(from)?.get_ron();
        Ok(Some(Verbatim(Text { text: written.into(), span: reader.span(written) })))
    }
}

impl Decode for TableFile {
    fn decode<'de, D: Deserializer<'de>>(reader: &mut Reader, from: D) -> Result<Option<Self>, D::Error> {
        Ok(Text::decode(reader, from)?.map(|path| TableFile { path, contents: Default::default() }))
    }
}

impl Decode for Version {
    fn decode<'de, D: Deserializer<'de>>(reader: &mut Reader, from: D) -> Result<Option<Self>, D::Error> {
        let version = reader.leaf(from, "a whole number", |literal, span| match literal {
            Literal::Integer(number) => Some((number, span)),
            _ => None,
        })?;
        if let Some((number, span)) = version.filter(|&(number, _)| number != VERSION) {
            let message = format!("this file is of format version {number}, but this bpvm reads version {VERSION}");
            let problem = Problem::new(span, message);
            reader.other_version = Some(if number > VERSION { problem.help("it needs a newer bpvm") } else { problem });
        }
        Ok(Some(Version))
    }
}

impl Decode for (f64, f64) {
    fn decode<'de, D: Deserializer<'de>>(_: &mut Reader, from: D) -> Result<Option<Self>, D::Error> {
        Self::deserialize(from).map(Some)
    }
}

impl<T: Decode> Decode for Option<T> {
    fn decode<'de, D: Deserializer<'de>>(reader: &mut Reader, from: D) -> Result<Option<Self>, D::Error> {
        T::decode(reader, from).map(Some)
    }
}

impl<T: Decode> Decode for RefCell<T> {
    fn decode<'de, D: Deserializer<'de>>(reader: &mut Reader, from: D) -> Result<Option<Self>, D::Error> {
        Ok(T::decode(reader, from)?.map(RefCell::new))
    }
}

/// A part of the graph model that a list may hold.
pub trait Item: Decode {
    /// What messages call such a list.
    const LIST: &str;
}

impl Item for Text {
    const LIST: &str = "a list of strings";
}

impl Item for Value {
    const LIST: &str = "a list of numbers";
}

impl<T: Record> Item for T {
    const LIST: &str = "a list, written `[(field: value, ...), ...]`";
}

impl<T: Item> Decode for Vec<T> {
    fn decode<'de, D: Deserializer<'de>>(reader: &mut Reader, from: D) -> Result<Option<Self>, D::Error> {
        from.deserialize_seq(ListVisitor(reader, PhantomData)).map(Some)
    }
}

impl<T: Decode> Decode for Table<T> {
    fn decode<'de, D: Deserializer<'de>>(reader: &mut Reader, from: D) -> Result<Option<Self>, D::Error> {
        from.deserialize_map(TableVisitor(reader, PhantomData)).map(Some)
    }
}

impl<T: Record> Decode for T {
    fn decode<'de, D: Deserializer<'de>>(reader: &mut Reader, from: D) -> Result<Option<Self>, D::Error> {
        reader.records += 1;
        if reader.records > MAX_RECORDS {
            return Err(de::Error::custom("too many records"));
        }
        let record = match reader.dialect {
            Dialect::Plain => from.deserialize_struct("", T::FIELDS, RecordVisitor(reader, PhantomData)),
            // Unlike `deserialize_struct`, this takes any name before the parenthesis.
            Dialect::Full => from.deserialize_any(RecordVisitor(reader, PhantomData)),
        };
        record.map(Some)
    }
}

/// Carries the reader through serde.
pub struct Seed<'r, 'a, T>(&'r mut Reader<'a>, PhantomData<T>);

impl<'r, 'a, T> Seed<'r, 'a, T> {
    pub fn new(reader: &'r mut Reader<'a>) -> Self {
        Seed(reader, PhantomData)
    }
}

impl<'de, T: Decode> DeserializeSeed<'de> for Seed<'_, '_, T> {
    type Value = Option<T>;

    fn deserialize<D: Deserializer<'de>>(self, from: D) -> Result<Option<T>, D::Error> {
        T::decode(self.0, from)
    }
}

struct ListVisitor<'r, 'a, T>(&'r mut Reader<'a>, PhantomData<T>);

impl<'de, T: Item> Visitor<'de> for ListVisitor<'_, '_, T> {
    type Value = Vec<T>;

    fn expecting(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str(T::LIST)
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut list: A) -> Result<Vec<T>, A::Error> {
        let mut items = Vec::new();
        while let Some(item) = list.next_element_seed(Seed::<T>::new(self.0))? {
            items.extend(item);
        }
        Ok(items)
    }
}

struct TableVisitor<'r, 'a, T>(&'r mut Reader<'a>, PhantomData<T>);

impl<'de, T: Decode> Visitor<'de> for TableVisitor<'_, '_, T> {
    type Value = Table<T>;

    fn expecting(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str("a map")
    }

    fn visit_map<A: MapAccess<'de>>(self, mut map: A) -> Result<Table<T>, A::Error> {
        let mut table = Table::with_capacity(1);
        let mut index = HashMap::default();
        while let Some(key) = map.next_key_seed(Seed::<Text>::new(self.0))? {
            let value = map.next_value_seed(Seed::new(self.0))?;
            let (Some(key), Some(value)) = (key, value) else { continue };
            match find_key(&table, &mut index, &key) {
                Some(first) => self.0.repeated(&key, first, key.span),
                None => table.push(Keyed { key, value }),
            }
        }
        table.shrink_to_fit();
        Ok(table)
    }
}

/// Where `key` is in a table that is being read. `index` has the first keys of a long one, and is brought up to date.
fn find_key<T>(table: &Table<T>, index: &mut HashMap<Box<str>, Span>, key: &str) -> Option<Span> {
    /// A table of up to this many keys, as most are, is searched linearly.
    const SHORT: usize = 16;

    if table.len() <= SHORT {
        return table.iter().find(|entry| *entry.key == *key).map(|entry| entry.key.span);
    }
    index.extend(table[index.len()..].iter().map(|entry| (entry.key.text.clone(), entry.key.span)));
    index.get(key).copied()
}

struct RecordVisitor<'r, 'a, T>(&'r mut Reader<'a>, PhantomData<T>);

impl<'de, T: Record> Visitor<'de> for RecordVisitor<'_, '_, T> {
    type Value = T;

    fn expecting(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        write!(formatter, "{}, written `(field: value, ...)`", T::WHAT)
    }

    fn visit_unit<E>(self) -> Result<T, E> {
        Ok(T::default())
    }

    /// `ron` takes `( )` for an empty tuple.
    fn visit_seq<A: SeqAccess<'de>>(self, mut list: A) -> Result<T, A::Error> {
        match list.next_element::<IgnoredAny>()? {
            None => Ok(T::default()),
            Some(_) => Err(de::Error::invalid_type(de::Unexpected::Other("values with no field names"), &self)),
        }
    }

    fn visit_map<A: MapAccess<'de>>(self, mut map: A) -> Result<T, A::Error> {
        let mut record = T::default();
        let mut seen = SmallVec::<[_; 8]>::new();
        while let Some(name) = map.next_key::<&str>()? {
            let span = self.0.span(name);
            // A quoted key means that this is a map, which `ron` does not tell apart from a struct here.
            if self.0.text[..span.range().start].ends_with('"') {
                return Err(de::Error::invalid_type(de::Unexpected::Map, &self));
            }
            if let Some(&(_, first)) = seen.iter().find(|&&(earlier, _)| earlier == name) {
                self.0.repeated(name, first, span);
            } else if T::FIELDS.contains(&name) {
                seen.push((name, span));
                record.field(name, self.0, &mut map)?;
                continue;
            } else {
                let problem = Problem::new(span, format!("{} has no field `{name}`", T::WHAT));
                self.0.report(|_| problem.choices(name, "its fields are", T::FIELDS));
            }
            map.next_value::<IgnoredAny>()?;
        }
        Ok(record)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The text that each string's span covers, and how many problems there are.
    fn spans(text: &str) -> (Vec<&str>, usize) {
        let (table, problems) = decode::<Table<Text>>(FileId(0), text, &mut 0);
        let values = table.iter().flatten().map(|entry| &text[entry.value.span.range()]);
        (values.collect(), problems.len())
    }

    #[test]
    fn only_a_plain_string_has_the_span_inside_its_quotes() {
        for other in [r#""a\tb""#, r#"r"raw""#, r##"r#"raw"#"##] {
            let text = format!(r#"{{"first": "plain", "second": {other}, "third": ""}}"#);
            assert_eq!(spans(&text), (vec!["plain", other, ""], 0));
        }
    }

    #[test]
    fn a_repeated_key_is_reported_once_in_a_table_of_any_length() {
        for (length, repeated) in [(1, 0), (16, 15), (17, 16), (40, 0), (40, 39)] {
            let entries: String = (0..length).chain([repeated]).map(|key| format!(r#""{key}": "", "#)).collect();
            for last in ["", r#""escaped": "\n""#] {
                assert_eq!(spans(&format!("{{{entries}{last}}}")).1, 1);
            }
        }
    }
}
