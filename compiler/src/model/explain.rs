//! Explains text that does not parse, in the words of a graph's author, and guesses what was meant.

use std::ops::Range;

use ron::Error;

use crate::diagnostics::{FileId, Problem, Span};

/// What a message says was expected, where a string belongs.
pub const STRING: &str = "a string in double quotes";

/// The error for invalid RON at `range` of a file's text.
pub fn syntax_error(file: FileId, text: &str, mut range: Range<usize>, error: &Error) -> Problem {
    // `ron` counts the white space before a mistake as part of it.
    range.start = range.end - text[range.clone()].trim_start_matches([' ', '\t', '\n']).len();
    let is_cut_short = text[range.start..].trim().is_empty() && *error != Error::ExpectedStringEnd;
    let (reason, help) = match error {
        _ if is_cut_short || *error == Error::Eof => {
            ("it ends too soon".to_owned(), Some("a file is one `(version: 1, ...)`, with every bracket closed"))
        }
        Error::ExceededRecursionLimit => ("its brackets nest far deeper than those of any graph".to_owned(), None),
        _ => (error.to_string(), advice(error)),
    };
    let mut message = format!("this is not a valid graph file: {reason}");
    let first = message.len() - reason.len();
    if let Some(initial) = message.get_mut(first..=first) {
        initial.make_ascii_lowercase();
    }
    let problem = Problem::new(Span::new(file, range), message);
    match help {
        Some(help) => problem.help(help),
        None => problem,
    }
}

fn advice(error: &Error) -> Option<&'static str> {
    Some(match error {
        Error::ExpectedComma => "a comma, a closing bracket or a closing quote is missing before this",
        Error::ExpectedMap => r#"this field holds a map: `{"Name": ...}`"#,
        Error::ExpectedArray => r#"this field holds a list of strings, such as `["Health: Int"]`"#,
        Error::ExpectedString => {
            r#"fields go in round brackets, as in `(node: "Delay")`; only a map has braces, and its keys have quotes"#
        }
        Error::ExpectedAttribute => "a comment starts with `//`",
        Error::TrailingCharacters => "the file's first `(` has been closed, so there may be a bracket too many",
        Error::InvalidEscape(_) => "inside double quotes, a backslash is written twice",
        Error::UnexpectedChar('“' | '”' | '„') => "a string has straight quotes: `\"`",
        Error::UnexpectedChar(space) if space.is_whitespace() => "it only looks like a space; type a plain one",
        _ => return None,
    })
}

/// The error for a value of the wrong kind.
pub fn wrong_kind(span: Span, written: &str, wanted: &str) -> Problem {
    let problem = Problem::new(span, format!("expected {wanted}"));
    let is_word = written.chars().all(|each| each.is_alphanumeric() || "_.-".contains(each));
    if wanted == STRING && is_word { problem.help(format!("write `\"{written}\"`")) } else { problem }
}

/// Help for syntax that comes from another language, where an expression has `found` after `before`.
pub fn foreign_syntax_help(before: &str, found: &str) -> Option<&'static str> {
    Some(match found {
        _ if found.starts_with(['"', '‘', '“']) => "text in an expression has single quotes: `'like this'`",
        _ if before == "not" => "write `!` in place of `not`",
        "=" => "`==` compares; to change a variable, use a `Set` or `Assign` node",
        "and" | "&" => "write `&&`, or for bits `BitAnd(a, b)`",
        "or" | "|" => "write `||`, or for bits `BitOr(a, b)`",
        "^" => "use `Power(a, b)`, `Xor(a, b)` or `BitXor(a, b)`",
        "*" if before.ends_with('*') => "use `Power(a, b)`",
        "{" => "a map is written `MakeMap(key, value, key, value)`, and a set `MakeSet(a, b)`",
        "." => "a number starts with a digit, as in `0.5`",
        "f" if before.ends_with(|last: char| last.is_ascii_digit()) => "a `Float` has no suffix",
        _ => return None,
    })
}
