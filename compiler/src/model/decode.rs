//! Fills the graph model from a file's syntax tree, keeping spans and order.
//!
//! A value of the wrong kind is reported and left out, and reading goes on. It also goes on in a tree that has mistakes.

use std::cell::RefCell;
use std::ops::Range;

use bpvm_syntax::{Entry, Group, Kind, Mistake, MistakeKind, Node, Number, Tree};
use foldhash::HashMap;
use smallvec::SmallVec;

use super::explain::{MAP, POINT, STRING, syntax_error, wrong_kind};
use super::primitives::{Former, Keyed, Literal, Points, Table, TableFile, Text, Value, Verbatim, Version};
use super::recovery;
use crate::diagnostics::{Damage, FileId, MAX_PROBLEMS, Problem, Span};

/// The format version that this compiler reads.
const VERSION: i64 = 1;

/// How many nodes, functions and other records a program may have. The limit on text is not enough, since a record
/// can take eight bytes of text and hundreds of bytes of memory.
pub const MAX_RECORDS: usize = 1_000_000;

/// How many values of the wrong kind are looked into.
const MAX_REFUSED: usize = 10 * MAX_PROBLEMS;

/// What could be read of a file.
pub struct Decoded<T> {
    /// There is none if the file is past a limit, of another version, or something else altogether.
    pub value: Option<T>,
    pub problems: Vec<Problem>,
    pub damage: Damage,
}

impl<T> Decoded<T> {
    pub fn refused(problem: Problem) -> Self {
        Decoded { value: None, problems: vec![problem], damage: Damage::default() }
    }
}

/// Reads `text`, the whole of a file, as a `T`, and adds to the count of `records`.
pub fn decode<T: Decode>(file: FileId, text: &str, records: &mut usize) -> Decoded<T> {
    let tree = Tree::parse(text);
    let explain = |mistake| syntax_error(file, &tree, mistake);
    // A zero byte is a sign of another encoding, in which every token would be a mistake.
    let is_fatal = |each: &&Mistake| each.kind == MistakeKind::TooDeep || &text[each.range.clone()] == "\0";
    if let Some(mistake) = tree.mistakes().iter().find(is_fatal) {
        return Decoded::refused(explain(mistake));
    }
    let problems = tree.mistakes().iter().map(explain).collect();
    let mut reader = Reader {
        file,
        origin: 0,
        problems,
        damage: recovery::damage(file, &tree, None),
        refusal: None,
        records: *records,
        refused: 0,
    };
    let value = tree.value().and_then(|root| T::decode(&mut reader, root.present().unwrap_or(root)));
    *records = reader.records;
    let Reader { mut problems, damage, .. } = reader;
    match reader.refusal {
        Some(problem) => Decoded::refused(problem),
        // It is in some other language, so each line would be a mistake.
        None if value.is_none() => Decoded::refused(problems.swap_remove(0)),
        None => Decoded { value, problems, damage },
    }
}

/// Like [`decode`], for the tree of one value of a file, whose spans start at `origin`. `owner` is the name of what holds it.
pub fn decode_part<T: Decode>(
    file: FileId,
    origin: usize,
    tree: &Tree,
    owner: Option<&str>,
    records: &mut usize,
) -> Decoded<T> {
    let moved = |span: Span| Span::new(file, origin + span.range().start..origin + span.range().end);
    let problems = tree.mistakes().iter().map(|mistake| syntax_error(file, tree, mistake).moved(moved)).collect();
    let damage = recovery::damage(file, tree, owner).moved(|offset| origin + offset);
    let mut reader = Reader { file, origin, problems, damage, refusal: None, records: *records, refused: 0 };
    let value = tree.value().and_then(|root| T::decode(&mut reader, root));
    *records = reader.records;
    Decoded { value: value.filter(|_| reader.refusal.is_none()), problems: reader.problems, damage: reader.damage }
}

/// A part of the graph model.
pub trait Decode: Sized {
    /// Whether `None`, as the value of a map's entry, may be a name. Otherwise it leaves the entry out.
    const TAKES_NONE: bool = false;

    /// Gives `None` for a value of the wrong kind, after reporting it.
    fn decode(reader: &mut Reader, node: Node) -> Option<Self>;

    /// What stands in for a value that is still to be typed at `span`, so that its key is not lost.
    fn stand_in(_span: Span) -> Option<Self> {
        None
    }
}

/// A part of the graph model with named fields, all optional.
pub trait Record: Default {
    /// What messages call it, such as "a node".
    const WHAT: &str;
    const FIELDS: &[&str];

    /// Reads `value` into the field `name`. Returns whether there is such a field.
    fn field(&mut self, name: &str, reader: &mut Reader, value: Written) -> bool;
}

/// Defines structs along with the code that reads them.
macro_rules! record {
    ($($what:literal pub struct $name:ident { $($field:ident: $ty:ty,)* })*) => {$(
        #[derive(Debug, Default)]
        pub struct $name { $(pub $field: $ty,)* }

        impl $crate::model::decode::Record for $name {
            const WHAT: &str = $what;
            const FIELDS: &[&str] = &[$($crate::model::decode::unescaped(stringify!($field))),*];

            fn field(
                &mut self,
                name: &str,
                reader: &mut $crate::model::decode::Reader,
                value: $crate::model::decode::Written,
            ) -> bool {
                $(if name == const { $crate::model::decode::unescaped(stringify!($field)) } {
                    if let Some(value) = reader.value(value) {
                        self.$field = value;
                    }
                    return true;
                })*
                false
            }
        }
    )*};
}
pub(super) use record;

/// The name of a field without the `r#` of a raw identifier.
pub const fn unescaped(field: &str) -> &str {
    if let [b'r', b'#', ..] = field.as_bytes() { field.split_at(2).1 } else { field }
}

/// An entry, and what comes after its colon.
#[derive(Clone, Copy)]
pub struct Written<'t> {
    entry: Entry<'t>,
    value: Option<Node<'t>>,
}

/// The state of decoding one file.
pub struct Reader {
    file: FileId,
    /// The offset that spans have for the first byte of the tree.
    origin: usize,
    problems: Vec<Problem>,
    damage: Damage,
    /// The one error for a file that is past a limit, or of another version, in which whatever looks wrong may be right.
    refusal: Option<Problem>,
    records: usize,
    /// How many keys and values have been left out.
    refused: usize,
}

impl Reader {
    /// Reads the value of a key. There is none if it is `None`, or of the wrong kind.
    pub fn value<T: Decode>(&mut self, Written { entry, value }: Written) -> Option<T> {
        let Some(value) = value else {
            let end = entry.node().range().end;
            return T::stand_in(self.span_of(end..end));
        };
        let decoded = T::decode(self, value.present().or(T::TAKES_NONE.then_some(value))?);
        if decoded.is_some() || !value.kind().is_group() {
            return decoded;
        }
        self.damage.add_span(self.span(entry.node()));
        T::stand_in(self.span(value))
    }

    fn span(&self, node: Node) -> Span {
        self.span_of(node.range())
    }

    fn span_of(&self, range: Range<usize>) -> Span {
        Span::new(self.file, self.origin + range.start..self.origin + range.end)
    }

    /// Reports a problem with the shape of `node`, unless the syntax around it is broken, which may be the real cause.
    /// Reading goes on past the last problem that can be shown, since the version may come later.
    fn report(&mut self, node: Node, problem: impl FnOnce(Span) -> Problem) {
        let is_echo =
            node.ancestors().take(3).any(|near| near.parent().is_some() && self.damage.covers(self.span(near)));
        if self.problems.is_empty() || (self.problems.len() < MAX_PROBLEMS && !is_echo) {
            self.problems.push(problem(self.span(node)));
        }
    }

    /// Reports a problem with a key or a value that is left out.
    fn refuse<T>(&mut self, node: Node, problem: impl FnOnce(Span) -> Problem) -> Option<T> {
        self.refused += 1;
        if self.refused <= MAX_REFUSED {
            self.report(node, problem);
            recovery::lose(node, &mut self.damage);
        } else {
            self.damage.lose_any_name();
        }
        None
    }

    fn expected<T>(&mut self, node: Node, wanted: &str) -> Option<T> {
        self.refuse(node, |span| wrong_kind(span, node, wanted))
    }

    fn repeated(&mut self, key: Node, name: &str, first: Span, again: Span) {
        let problem = |_| Problem::new(again, format!("`{name}` is given twice"));
        self.report(key, |span| problem(span).label("given again here").also(first, "first given here"));
    }

    fn group<'t>(&mut self, node: Node<'t>, kind: Kind, wanted: &str) -> Option<Group<'t>> {
        if node.kind() == kind { node.group() } else { self.expected(node, wanted) }
    }

    /// The text of a string, a character or a bare variant.
    fn text(&self, node: Node) -> Option<Text> {
        if let Some(string) = node.string() {
            let mut text = Text::of_string(self.file, string);
            text.span = self.span_of(text.span.range());
            return Some(text);
        }
        let text: Box<str> = match node.kind() {
            Kind::Name if boolean(node).is_none() && node.number().is_none() => node.word()?.into(),
            _ => node.character()?.to_string().into(),
        };
        Some(Text::new(text, self.span(node)))
    }
}

fn boolean(node: Node) -> Option<bool> {
    node.text().parse().ok()
}

impl Decode for Text {
    fn decode(reader: &mut Reader, node: Node) -> Option<Self> {
        reader.text(node).or_else(|| reader.expected(node, STRING))
    }

    fn stand_in(span: Span) -> Option<Self> {
        Some(Text::new("", span))
    }
}

impl Decode for Former {
    fn decode(reader: &mut Reader, node: Node) -> Option<Self> {
        let is_list = node.kind() == Kind::List;
        Some(Former(if is_list { Vec::decode(reader, node)? } else { vec![Text::decode(reader, node)?] }))
    }
}

impl Decode for bool {
    fn decode(reader: &mut Reader, node: Node) -> Option<Self> {
        boolean(node).or_else(|| reader.expected(node, "`true` or `false`"))
    }
}

impl Decode for Value {
    const TAKES_NONE: bool = true;

    fn decode(reader: &mut Reader, node: Node) -> Option<Self> {
        if let Some(Text { text, span, .. }) = reader.text(node) {
            return Some(Value { is_none: node.present().is_none(), literal: Literal::Text(text), span });
        }
        let literal = match (node.number(), boolean(node)) {
            (Some(Number::Integer(number)), _) => Literal::Integer(number),
            (Some(Number::Float(number)), _) => Literal::Float(number),
            (Some(Number::Huge(_)), _) => return reader.refuse(node, Problem::too_large_for_int64),
            (_, Some(value)) => Literal::Bool(value),
            _ if node.kind() == Kind::Number => {
                return reader.refuse(node, |span| Problem::new(span, "this is not a valid number"));
            }
            _ => {
                let wanted = "a bool, a number or a string; anything else belongs in `wires`, as an expression";
                return reader.expected(node, wanted);
            }
        };
        Some(Value::new(literal, reader.span(node)))
    }
}

impl Decode for Points {
    fn decode(reader: &mut Reader, node: Node) -> Option<Self> {
        Vec::decode(reader, node).map(Points)
    }
}

impl Decode for Verbatim {
    const TAKES_NONE: bool = true;

    fn decode(reader: &mut Reader, node: Node) -> Option<Self> {
        Some(Verbatim(Text::new(node.text(), reader.span(node))))
    }
}

impl Decode for TableFile {
    fn decode(reader: &mut Reader, node: Node) -> Option<Self> {
        Text::decode(reader, node).map(|path| TableFile { path, contents: Default::default() })
    }
}

impl Decode for Version {
    fn decode(reader: &mut Reader, node: Node) -> Option<Self> {
        match node.number() {
            Some(Number::Integer(VERSION)) => {}
            Some(Number::Integer(number)) => {
                let message = format!("this file is of format version {number}, but this bpvm reads version {VERSION}");
                let problem = Problem::new(reader.span(node), message);
                reader.refusal = Some(if number > VERSION { problem.help("it needs a newer bpvm") } else { problem });
            }
            _ => _ = reader.expected::<()>(node, "a whole number"),
        }
        Some(Version)
    }
}

impl Decode for (f64, f64) {
    fn decode(reader: &mut Reader, node: Node) -> Option<Self> {
        let entries = reader.group(node, Kind::Record, POINT)?.entries();
        let mut numbers = entries.map(|entry| match entry.parts() {
            (None, Some(value)) => value.number(),
            _ => None,
        });
        match (numbers.next(), numbers.next(), numbers.next()) {
            (Some(Some(x)), Some(Some(y)), None) => Some((x.to_f64(), y.to_f64())),
            _ => reader.expected(node, POINT),
        }
    }
}

impl<T: Decode> Decode for Option<T> {
    fn decode(reader: &mut Reader, node: Node) -> Option<Self> {
        T::decode(reader, node).map(Some)
    }

    fn stand_in(span: Span) -> Option<Self> {
        T::stand_in(span).map(Some)
    }
}

impl<T: Decode> Decode for RefCell<T> {
    fn decode(reader: &mut Reader, node: Node) -> Option<Self> {
        T::decode(reader, node).map(RefCell::new)
    }
}

/// A part of the graph model that a list may hold.
pub trait Item: Decode {
    /// What messages call such a list.
    const LIST: &str;
}

impl Item for Text {
    const LIST: &str = r#"a list of strings, such as `["Health: Int"]`"#;
}

impl Item for Value {
    const LIST: &str = "a list of numbers";
}

impl Item for (f64, f64) {
    const LIST: &str = "a list of points, written `[(x, y), ...]`";
}

impl<T: Record> Item for T {
    const LIST: &str = "a list, written `[(field: value, ...), ...]`";
}

impl<T: Item> Decode for Vec<T> {
    fn decode(reader: &mut Reader, node: Node) -> Option<Self> {
        let items = reader.group(node, Kind::List, T::LIST)?.entries().filter_map(Entry::written_value);
        Some(items.filter_map(|item| T::decode(reader, item.present().unwrap_or(item))).collect())
    }

    fn stand_in(_: Span) -> Option<Self> {
        Some(Vec::new())
    }
}

impl<T: Decode> Decode for Table<T> {
    fn decode(reader: &mut Reader, node: Node) -> Option<Self> {
        let mut table = Table::with_capacity(1);
        let mut index = HashMap::default();
        for entry in reader.group(node, Kind::Map, MAP)?.entries() {
            let (Some(written_key), value) = entry.parts() else { continue };
            let Some(key) = Text::decode(reader, written_key) else { continue };
            let Some(value) = reader.value(Written { entry, value }) else { continue };
            match find_key(&table, &mut index, &key) {
                Some(first) => reader.repeated(written_key, &key, first, key.span),
                None => table.push(Keyed { key, value }),
            }
        }
        table.shrink_to_fit();
        Some(table)
    }

    fn stand_in(_: Span) -> Option<Self> {
        Some(Table::new())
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

impl<T: Record> Decode for T {
    fn decode(reader: &mut Reader, node: Node) -> Option<Self> {
        reader.records += 1;
        if reader.records > MAX_RECORDS {
            let span = reader.span(node);
            let message = || format!("the program has more than {MAX_RECORDS} nodes, functions and other records");
            reader.refusal.get_or_insert_with(|| Problem::new(span, message()));
            return None;
        }
        // A struct with no fields may be written as its name alone, or with any brackets.
        let is_name = || node.kind() == Kind::Name && reader.text(node).is_some();
        let is_empty = || is_name() || node.group().is_some_and(|group| group.entries().next().is_none());
        let wanted = || format!("{}, written `(field: value, ...)`", T::WHAT);
        match node.group() {
            Some(group) if node.kind() == Kind::Record => Some(fields(reader, group)),
            _ if is_empty() && (node.parent().is_some_and(|parent| parent.parent().is_some())) => Some(T::default()),
            _ => reader.expected(node, &wanted()),
        }
    }

    fn stand_in(_: Span) -> Option<Self> {
        Some(T::default())
    }
}

fn fields<T: Record>(reader: &mut Reader, group: Group) -> T {
    let mut record = T::default();
    let mut seen = SmallVec::<[(&str, Node); 8]>::new();
    for entry in group.entries() {
        let (key, value) = entry.parts();
        let Some(key) = key.filter(|key| key.kind() == Kind::Name) else {
            let problem = |span| Problem::new(span, format!("expected a field of {}, written `field: value`", T::WHAT));
            let help = "a field's name has no quotes";
            match (key, value) {
                (Some(key), _) => reader.refuse::<()>(key, |span| problem(span).help(help)),
                (None, value) => value.and_then(|value| reader.refuse(value, problem)),
            };
            continue;
        };
        let name = unescaped(key.text());
        if let Some(&(_, first)) = seen.iter().find(|&&(earlier, _)| earlier == name) {
            reader.repeated(key, name, reader.span(first), reader.span(key));
        } else if record.field(name, reader, Written { entry, value }) {
            seen.push((name, key));
        } else {
            let problem = |span| Problem::new(span, format!("{} has no field `{name}`", T::WHAT));
            reader.refuse::<()>(key, |span| problem(span).choices(name, "its fields are", T::FIELDS));
        }
    }
    record
}

#[cfg(test)]
mod tests;
