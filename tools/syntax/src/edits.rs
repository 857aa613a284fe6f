//! Changes to a text, made through its tree. Each touches only the bytes that it must, and follows the layout around it.

use std::ops::Range;

use crate::kind::Kind;
use crate::string::{Str, quoted};
use crate::values::{Entry, Group};

const INDENT: &str = "    ";

/// Replacements in one text, all in terms of that text as it was. Those that overlap a removal are dropped, and insertions at one
/// place keep their order.
#[derive(Clone, Debug, Default)]
pub struct Edits {
    replacements: Vec<(Range<usize>, String)>,
    /// The ends of the entries that have been given a comma, and the groups that have been given their first entry.
    commas: Vec<usize>,
}

impl Edits {
    /// Whether it changes nothing.
    pub fn is_empty(&self) -> bool {
        self.replacements.is_empty()
    }

    /// Replaces these bytes. Lines in `text` end in `\n`.
    pub fn replace(&mut self, range: Range<usize>, text: impl Into<String>) {
        self.replacements.push((range, text.into()));
    }

    /// Replaces a part of a string's [value](Str::value), and leaves its other escapes as they are.
    pub fn replace_in(&mut self, string: Str<'_>, part: Range<usize>, text: &str) {
        let escaped = quoted(text);
        let escaped = &escaped[1..escaped.len() - 1];
        if string.is_raw() && escaped != text {
            let mut value = string.value().into_owned();
            value.replace_range(part, text);
            return self.replace(string.node().range(), quoted(&value));
        }
        self.replace(string.locate(part), escaped);
    }

    /// Gives the entry with this key a value, and adds the entry if there is none. In a map, the key is written as a string.
    pub fn set(&mut self, group: Group<'_>, key: &str, value: &str) {
        let key_text = if group.node().kind() == Kind::Map { quoted(key) } else { key.to_owned() };
        match group.get(key).map(|entry| (entry, entry.value().or(entry.written_value()))) {
            Some((_, Some(old))) => self.replace(old.range(), value),
            Some((entry, None)) => self.replace(entry.node().range(), format!("{key_text}: {value}")),
            None => self.push_entry(group, &format!("{key_text}: {value}")),
        }
    }

    /// Adds an entry at the end of a group.
    pub fn push_entry(&mut self, group: Group<'_>, text: &str) {
        match group.entries().last() {
            Some(last) => self.insert_after(last, text),
            None => self.insert_first(group, text),
        }
    }

    /// Adds an entry after another: on a line of its own, if that one ends its line and starts one.
    pub fn insert_after(&mut self, entry: Entry<'_>, text: &str) {
        let end = entry.node().range().end;
        let after = entry.extent().end;
        let ends_line = entry.node().tree().text()[after..].trim_start_matches([' ', '\t']).starts_with(['\n', '\r']);
        if !(ends_line && entry.starts_line()) {
            return self.replace(end..end, format!(", {text}"));
        }
        if entry.comma().is_none() && !self.commas.contains(&end) {
            self.commas.push(end);
            self.replace(end..end, ",");
        }
        self.replace(after..after, format!("\n{}{text},", entry.node().indentation()));
    }

    /// Adds an entry before all others of a group.
    pub fn insert_first(&mut self, group: Group<'_>, text: &str) {
        let open = group.open();
        let at = open.range().end;
        match group.entries().next() {
            Some(first) => {
                let at = first.extent().start;
                let gap =
                    if first.starts_line() { format!("\n{}", first.node().indentation()) } else { " ".to_owned() };
                self.replace(at..at, format!("{text},{gap}"));
            }
            None => match open.following().filter(|next| next.has_line_end()).last() {
                Some(gap) => self
                    .replace(gap.range().start..gap.range().start, format!("\n{}{INDENT}{text},", open.indentation())),
                None if self.commas.contains(&at) => self.replace(at..at, format!(", {text}")),
                None => {
                    self.commas.push(at);
                    self.replace(at..at, text);
                }
            },
        }
    }

    /// Removes an entry with its comma and its comments, and its line if nothing else is on that.
    pub fn remove(&mut self, entry: Entry<'_>) {
        let text = entry.node().tree().text();
        let Range { mut start, mut end } = entry.extent();
        let before = text[..start].trim_end_matches([' ', '\t']);
        let after = text[end..].trim_start_matches([' ', '\t']);
        let line_end = after.strip_prefix("\r\n").or(after.strip_prefix('\n'));
        let comma_before = entry.node().preceding().find(|earlier| earlier.kind() != Kind::Space);
        match (line_end, comma_before.filter(|earlier| earlier.kind() == Kind::Comma)) {
            (Some(rest), _) if before.ends_with('\n') => (start, end) = (before.len(), text.len() - rest.len()),
            (_, Some(comma)) if entry.comma().is_none() && !before.ends_with('\n') => start = comma.range().start,
            (Some(_), _) => start = before.len(),
            (None, _) => end = text.len() - after.len(),
        }
        self.replace(start..end, "");
    }

    /// The replacements, in order and with none that overlaps another. Removals that overlap are joined.
    pub fn sorted(&self) -> Vec<(Range<usize>, &str)> {
        let mut all: Vec<_> = self.replacements.iter().map(|(range, text)| (range.clone(), &**text)).collect();
        all.sort_by_key(|(range, _)| (range.start, !range.is_empty(), std::cmp::Reverse(range.end)));
        let mut sorted: Vec<(Range<usize>, &str)> = Vec::new();
        for (range, text) in all {
            match sorted.last_mut() {
                Some((last, "")) if range.start < last.end && text.is_empty() => last.end = last.end.max(range.end),
                Some((last, _)) if range.start < last.end => {}
                _ => sorted.push((range, text)),
            }
        }
        sorted
    }

    /// The edited text. New lines end as most of the old ones do.
    pub fn apply(&self, text: &str) -> String {
        let line_end = line_end_of(text);
        let mut edited = String::new();
        let mut done = 0;
        for (range, new) in self.sorted() {
            edited += &text[done..range.start];
            edited += &new.replace('\n', line_end);
            done = range.end;
        }
        edited + &text[done..]
    }
}

/// The commonest line end of a text.
pub(crate) fn line_end_of(text: &str) -> &'static str {
    let both = text.matches("\r\n").count();
    let counts = [("\r", text.matches('\r').count() - both), ("\r\n", both), ("\n", text.matches('\n').count() - both)];
    counts.into_iter().max_by_key(|&(_, count)| count).map_or("\n", |(line_end, _)| line_end)
}
