//! What the records of the graph model are made of: strings, constants and maps, each with its span.

use std::borrow::Cow;
use std::cell::OnceCell;
use std::ops::{Deref, Range};
use std::rc::Rc;

use bpvm_syntax::{Offsets, Str};

use crate::diagnostics::{FileId, Span};

/// A map in the order of the file, with no key twice.
pub type Table<T> = Vec<Keyed<T>>;

/// A value of a [`Table`], with its key.
#[derive(Debug)]
pub struct Keyed<T> {
    pub key: Text,
    pub value: T,
}

/// The former names of something, the latest first. One alone may be written as a string.
#[derive(Debug, Default)]
pub struct Former(pub Vec<Text>);

impl Deref for Former {
    type Target = [Text];

    fn deref(&self) -> &[Text] {
        &self.0
    }
}

/// The format version, which is known to be one that this compiler reads.
#[derive(Debug)]
pub struct Version;

/// A constant typed into a pin.
#[derive(Debug)]
pub struct Value {
    pub literal: Literal,
    pub span: Span,
    /// Whether it is a bare `None`, whose literal is that word. It stands for no value, unless its pin's enum has such a variant.
    pub is_none: bool,
}

impl Value {
    pub fn new(literal: Literal, span: Span) -> Self {
        Value { literal, span, is_none: false }
    }
}

#[derive(Debug)]
pub enum Literal {
    Bool(bool),
    Integer(i64),
    Float(f64),
    Text(Box<str>),
}

/// The reroute points of a link or wire, in the coordinates of `at`.
#[derive(Debug)]
pub struct Points(pub Vec<(f64, f64)>);

/// Any value of RON, as it is written. What it means depends on a type that is not known yet.
#[derive(Debug)]
pub struct Verbatim(pub Text);

/// The file that a table names.
#[derive(Debug)]
pub struct TableFile {
    pub path: Text,
    /// Set once the file has been read. The tables that name one file share this.
    pub contents: SharedContents,
}

pub type SharedContents = Rc<OnceCell<TableContents>>;

#[derive(Debug)]
pub enum TableContents {
    /// The whole text, as a spreadsheet saved it.
    Sheet(Text),
    Rows(Table<Verbatim>),
}

/// A string of the file.
#[derive(Clone, Debug)]
pub struct Text {
    pub text: Box<str>,
    /// The span inside its quotes.
    pub span: Span,
    /// Where its parts are within `span`, if it has escapes.
    offsets: Option<Box<Offsets>>,
}

impl Text {
    pub fn new(text: impl Into<Box<str>>, span: Span) -> Self {
        Text { text: text.into(), span, offsets: None }
    }

    pub(super) fn of_string(file: FileId, string: Str) -> Self {
        let span = Span::new(file, string.inside());
        match string.value() {
            Cow::Borrowed(plain) => Text::new(plain, span),
            Cow::Owned(text) => Text { text: text.into(), span, offsets: Some(Box::new(string.offsets())) },
        }
    }

    /// A spreadsheet's cell, whose `span` includes its quotes.
    pub(super) fn of_quoted_cell(text: String, span: Span) -> Self {
        Text { offsets: Some(Box::new(Offsets::of_quoted_cell(&text))), text: text.into(), span }
    }

    /// Text that the compiler or the library supplies, and so has no mistakes to point at.
    pub fn supplied(text: &str) -> Self {
        Text::new(text, Span::NOWHERE)
    }

    /// The span of a part of the text. It is the whole span if the text is not simply what is written there.
    pub fn part(&self, range: Range<usize>) -> Span {
        let range = match &self.offsets {
            Some(offsets) => offsets.written(range),
            None if self.span.range().len() == self.text.len() => range,
            None => return self.span,
        };
        let start = self.span.range().start;
        Span::new(self.span.file, start + range.start..start + range.end)
    }

    /// A part of the text, as a text of its own.
    pub fn excerpt(&self, range: Range<usize>) -> Self {
        let offsets = self.offsets.as_ref().map(|offsets| Box::new(offsets.part(range.clone())));
        Text { text: self.text[range.clone()].into(), span: self.part(range), offsets }
    }

    /// The whole text as a name.
    pub fn word(&self) -> Word<'_> {
        Word { text: &self.text, span: self.span }
    }

    /// `part`, which is a slice of this text, as a name without the white space around it.
    pub fn slice<'a>(&self, part: &'a str) -> Word<'a> {
        let text = part.trim();
        let start = text.as_ptr().addr() - self.text.as_ptr().addr();
        Word { text, span: self.part(start..start + text.len()) }
    }
}

impl Deref for Text {
    type Target = str;

    fn deref(&self) -> &str {
        &self.text
    }
}

/// A name, and where it is written.
#[derive(Clone, Copy, Debug)]
pub struct Word<'a> {
    pub text: &'a str,
    pub span: Span,
}
