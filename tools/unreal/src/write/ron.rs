//! Lays out RON as a person would: what fits on a line stays on one.

pub use bpvm_vm::internal::ron::{indented, section};

pub use crate::draft::quoted;

/// The longest line, not counting its indentation.
const WIDTH: usize = 104;

pub fn strings(items: &[String]) -> String {
    format!("[{}]", items.iter().map(|item| quoted(item)).collect::<Vec<_>>().join(", "))
}

/// A field that holds strings, unless there are none.
pub fn list(field: &str, items: &[String]) -> Option<String> {
    bracketed(field, "[]", items.iter().map(|item| quoted(item)).collect())
}

/// A field that holds a map, unless that is empty.
pub fn map<'a>(field: &str, entries: impl IntoIterator<Item = (&'a String, String)>) -> Option<String> {
    bracketed(field, "{}", entries.into_iter().map(|(key, value)| format!("{}: {value}", quoted(key))).collect())
}

/// A field that holds `entries`, one to a line if they do not fit on one. `None` if there are none.
fn bracketed(field: &str, brackets: &str, entries: Vec<String>) -> Option<String> {
    let (open, close) = brackets.split_at(1);
    let joined = entries.join(", ");
    match entries.len() {
        0 => None,
        2.. if joined.len() > WIDTH - field.len() => {
            Some(format!("{field}: {open}\n    {},\n{close}", entries.join(",\n    ")))
        }
        _ => Some(format!("{field}: {open}{joined}{close}")),
    }
}

/// `key: (fields),`, going on to further lines between fields.
pub fn record(key: &str, fields: &[String]) -> Vec<String> {
    let mut lines = Vec::new();
    let mut line = format!("{key}: (");
    for (index, field) in fields.iter().enumerate() {
        if index > 0 && line.len() + field.len() > WIDTH {
            lines.push(line + ",");
            line = "    ".to_owned();
        } else if index > 0 {
            line += ", ";
        }
        let mut parts = field.split('\n');
        line += parts.next().unwrap_or_default();
        for part in parts {
            lines.push(line);
            line = format!("    {part}");
        }
    }
    lines.push(line + "),");
    lines
}

/// Splits fields into lines, with a comma after each field.
pub fn fields(fields: impl IntoIterator<Item = String>) -> Vec<String> {
    let mut lines = Vec::new();
    for field in fields {
        lines.extend(format!("{field},").split('\n').map(str::to_owned));
    }
    lines
}

/// `key: [items],`, with an item on each line if they do not fit on one. Nothing, if there are none.
pub fn long_list(key: &str, items: &[String]) -> Vec<String> {
    fields(list(key, items))
}

/// Indents `lines` between a pair of `brackets`. With no lines, the brackets close on the same line.
pub fn block(key: &str, brackets: &str, lines: Vec<String>) -> Vec<String> {
    if lines.is_empty() {
        return vec![format!("{key}: {brackets},")];
    }
    bpvm_vm::internal::ron::block(key, brackets, lines)
}
