//! What can be wrong with the syntax of a file.

use std::fmt;
use std::ops::Range;

/// A mistake, and the bytes to point at.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Mistake {
    /// What is wrong.
    pub kind: MistakeKind,
    /// It is empty where something is missing.
    pub range: Range<usize>,
}

/// What is wrong. Its `Display` is a message that starts in lower case.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum MistakeKind {
    /// Two entries have no comma between them.
    MissingComma,
    /// A key has no colon after it.
    MissingColon,
    /// A colon, a comma or the file has no value.
    MissingValue,
    /// A token fits nowhere.
    Unexpected,
    /// There is more after the file's one value.
    Trailing,
    /// This opening bracket has no closing one.
    UnclosedBracket,
    /// This string has no closing quote.
    UnclosedString,
    /// This comment has no `*/`.
    UnclosedComment,
    /// A backslash in a string is followed by what is no escape.
    BadEscape,
    /// Brackets nest deeper than those of any graph.
    TooDeep,
    /// A character only looks like a space.
    OddSpace,
    /// A string has typographic quotes.
    CurlyQuotes,
    /// A comment starts with `#`.
    HashComment,
    /// An attribute is none of RON's, or is not at the start of the file.
    BadAttribute,
    /// An expression or a declaration has something else, or its end, where this belongs.
    Expected(&'static str),
}

impl fmt::Display for MistakeKind {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::MissingComma => "a comma is missing",
            Self::MissingColon => "a colon is missing",
            Self::MissingValue => "a value is missing",
            Self::Unexpected => "this does not belong here",
            Self::Trailing => "the file goes on after its first bracket is closed",
            Self::UnclosedBracket => "this bracket is never closed",
            Self::UnclosedString => "this string has no closing quote",
            Self::UnclosedComment => "this comment is never closed",
            Self::BadEscape => "this is no escape",
            Self::TooDeep => "its brackets nest far deeper than those of any graph",
            Self::OddSpace => "this only looks like a space",
            Self::CurlyQuotes => "a string has straight quotes",
            Self::HashComment => "a comment starts with `//`",
            Self::BadAttribute => "an attribute is written like `#![enable(implicit_some)]`, at the start of the file",
            Self::Expected(wanted) => return write!(f, "expected {wanted}"),
        })
    }
}
