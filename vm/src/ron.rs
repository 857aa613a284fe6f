//! The quoting and layout that bpvm's writers of RON share. They write by hand, since people read the output and it has a
//! fixed layout with comments, which a serialiser cannot give.

use std::fmt::{self, Display};

/// One level of indentation.
pub const INDENT: &str = "    ";

/// Shows text as a string literal.
pub struct Quoted<'a>(pub &'a str);

impl Display for Quoted<'_> {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        // RON has all of Rust's escapes.
        write!(out, "{:?}", self.0)
    }
}

/// A list of strings, on one line.
pub fn strings(items: &[impl AsRef<str>]) -> String {
    let items: Vec<String> = items.iter().map(|item| Quoted(item.as_ref()).to_string()).collect();
    format!("[{}]", items.join(", "))
}

/// Whether RON is sure to accept a name as a struct's field.
pub fn is_identifier(name: &str) -> bool {
    name.starts_with(|first: char| first.is_ascii_alphabetic())
        && name.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'_')
}

/// The first and last lines of a field that spans lines. `brackets` is `"()"`, `"[]"` or `"{}"`.
pub fn delimiters(key: &str, brackets: &str) -> [String; 2] {
    let (open, close) = brackets.split_at(1);
    [format!("{key}: {open}"), format!("{close},")]
}

/// The lines of a field that holds `lines`, indented between its brackets.
pub fn block(key: &str, brackets: &str, lines: Vec<String>) -> Vec<String> {
    let [first, last] = delimiters(key, brackets);
    [first].into_iter().chain(indented(lines)).chain([last]).collect()
}

/// Like [`block`], but leaves the field out if it is empty.
pub fn section(key: &str, brackets: &str, lines: Vec<String>) -> Vec<String> {
    if lines.is_empty() { lines } else { block(key, brackets, lines) }
}

/// Indents all but the blank lines by one level.
pub fn indented(lines: Vec<String>) -> impl Iterator<Item = String> {
    lines.into_iter().map(|line| if line.is_empty() { line } else { format!("{INDENT}{line}") })
}
