//! What an import tells its user: why it cannot be done, or where the result falls short of the original.

use std::collections::{BTreeMap, BTreeSet};

use bpvm_compiler::model::MAX_TEXT;

use crate::summary::{Remark, Summary};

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

    /// The whole report, but for the mistakes in the result.
    pub fn summary(&self, paths: &[&str], node_count: usize, externs: Vec<String>) -> Summary {
        let remark = |origin: &Origin, text: &String| Remark {
            file: paths[origin.file].to_owned(),
            line: origin.line,
            object: origin.name.clone(),
            place: self.places.get(origin).cloned(),
            text: text.clone(),
        };
        let remarks = |notes: &BTreeMap<Origin, indexmap::IndexSet<String>>| -> Vec<Remark> {
            notes.iter().flat_map(|(origin, texts)| texts.iter().map(move |text| remark(origin, text))).collect()
        };
        Summary {
            node_count,
            externs,
            dangling_links: remarks(&self.dangling),
            approximations: remarks(&self.differences),
            mistakes: Default::default(),
        }
    }
}

/// Escapes what would break a line, or steer a terminal.
pub fn one_line(text: &str) -> String {
    bpvm_vm::internal::OneLine(text).to_string()
}
