//! What an import tells its user: why it cannot be done, or where the result falls short of the original.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt::Write;

use crate::model::MAX_TEXT;

/// Where an object begins.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Origin {
    pub file: usize,
    pub line: usize,
    /// As Unreal names it.
    pub name: String,
}

/// Why a file cannot be imported.
#[derive(Debug)]
pub struct Refusal {
    pub origin: Origin,
    pub message: String,
    pub help: Option<&'static str>,
    /// Whether the message is sure to hold nothing from the file.
    pub is_generic: bool,
}

impl Refusal {
    pub fn new(origin: &Origin, message: impl Into<String>) -> Self {
        Refusal { origin: origin.clone(), message: message.into(), help: None, is_generic: false }
    }

    pub fn generic(self) -> Self {
        Refusal { is_generic: true, ..self }
    }

    pub fn help(self, help: &'static str) -> Self {
        Refusal { help: Some(help), ..self }
    }
}

#[derive(Clone, Default)]
pub struct Notes {
    differences: BTreeMap<Origin, indexmap::IndexSet<String>>,
    dangling: BTreeMap<Origin, indexmap::IndexSet<String>>,
    /// The graph and id of the node that each of Unreal's has become.
    places: BTreeMap<Origin, String>,
    /// The bytes of the notes, and of the values that were copied to each of their readers.
    spent: usize,
}

impl Notes {
    /// Says how the result differs from Unreal.
    pub fn differs(&mut self, origin: &Origin, text: impl Into<String>) {
        let text = text.into();
        if self.affords(origin.name.len() + text.len()) {
            self.differences.entry(origin.clone()).or_default().insert(one_line(&text));
        }
    }

    /// Says which link leads to a node that was not copied.
    pub fn dangles(&mut self, origin: &Origin, text: String) {
        if self.affords(origin.name.len() + text.len()) {
            self.dangling.entry(origin.clone()).or_default().insert(one_line(&text));
        }
    }

    /// Counts text that is about to be copied. Once this has said no, the import is refused, so the copy can be left out.
    pub fn affords(&mut self, bytes: usize) -> bool {
        self.spent = self.spent.saturating_add(bytes);
        !self.is_full()
    }

    pub fn is_full(&self) -> bool {
        self.spent > MAX_TEXT
    }

    pub fn place(&mut self, origin: &Origin, place: String) {
        self.places.entry(origin.clone()).or_insert(place);
    }

    /// All that is said of one object.
    pub fn about(&self, origin: &Origin) -> Vec<String> {
        let dangling = self.dangling.get(origin).into_iter().flatten();
        let differences = self.differences.get(origin).into_iter().flatten().cloned();
        differences.chain(dangling.map(|text| format!("{text}, which was not copied"))).collect()
    }

    /// All that is said of objects that have no place in the result.
    pub fn unplaced(&self) -> Vec<(&Origin, String)> {
        let origins: BTreeSet<&Origin> = self.differences.keys().chain(self.dangling.keys()).collect();
        let notes = origins.into_iter().filter(|origin| !self.places.contains_key(origin)).flat_map(|origin| {
            let name = if origin.name.is_empty() { String::new() } else { one_line(&origin.name) + ": " };
            self.about(origin).into_iter().map(move |note| (origin, format!("{name}{note}")))
        });
        notes.collect()
    }

    /// The whole report. Each extern is a line.
    pub fn report(&self, paths: &[&str], summary: &str, externs: &[String]) -> String {
        let lines = |notes: &BTreeMap<Origin, indexmap::IndexSet<String>>| -> Vec<String> {
            let line = |origin: &Origin, text: &String| {
                let place = self.places.get(origin).map(|place| format!(" (now {place})")).unwrap_or_default();
                let name = if origin.name.is_empty() { String::new() } else { format!(" {}{place}:", origin.name) };
                one_line(&format!("{}:{}:{name} {text}", paths[origin.file], origin.line))
            };
            notes.iter().flat_map(|(origin, texts)| texts.iter().map(move |text| line(origin, text))).collect()
        };
        let sections = [
            ("Externs, which a host must supply", externs.to_vec()),
            ("Links to nodes that were not copied", lines(&self.dangling)),
            ("Approximations", lines(&self.differences)),
        ];
        let mut report = format!("{summary}\n");
        for (title, lines) in sections {
            _ = match lines.len() {
                0 => writeln!(report, "{title}: none"),
                count => writeln!(report, "{title}: {count}\n  {}", lines.join("\n  ")),
            };
        }
        report
    }
}

/// Escapes what would break a line, or steer a terminal.
pub fn one_line(text: &str) -> String {
    bpvm_vm::internal::OneLine(text).to_string()
}
