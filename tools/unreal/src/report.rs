//! Collects what an import tells its user: the error that stops it, or notes on where the result differs from Unreal.

use std::collections::{BTreeMap, BTreeSet};

use bpvm_compiler::model::{MAX_TEXT, NOTE, UNKNOWN};

use crate::summary::{Remark, Summary};

/// Where a T3D object begins in the input.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Origin {
    /// An index into the input files.
    pub file: usize,
    pub line: usize,
    /// Unreal's name for the object.
    pub name: String,
}

/// Why a file cannot be imported.
#[derive(Debug)]
pub struct ReadError {
    pub origin: Origin,
    pub message: String,
    pub help: Option<&'static str>,
    /// Whether the message is sure to quote nothing from the file, and so is safe to show for any file.
    pub is_content_free: bool,
}

impl ReadError {
    pub fn new(origin: &Origin, message: impl Into<String>) -> Self {
        ReadError { origin: origin.clone(), message: message.into(), help: None, is_content_free: false }
    }

    pub fn content_free(self) -> Self {
        ReadError { is_content_free: true, ..self }
    }

    pub fn help(self, help: &'static str) -> Self {
        ReadError { help: Some(help), ..self }
    }
}

/// The notes of one import, by the object that they are about. It also holds the import's size budget, which keeps a
/// small input from expanding into a huge result.
#[derive(Clone, Default)]
pub struct Notes {
    differences: BTreeMap<Origin, indexmap::IndexSet<String>>,
    dangling: BTreeMap<Origin, indexmap::IndexSet<String>>,
    /// Those of the differences that are about a value which the text does not hold.
    unknowns: BTreeSet<String>,
    /// The graph and id of the node that each of Unreal's has become.
    places: BTreeMap<Origin, String>,
    /// Bytes charged to the budget: the notes, and each copy of a value that has several readers.
    spent: usize,
}

impl Notes {
    /// Records a way in which the result differs from Unreal.
    pub fn note_difference(&mut self, origin: &Origin, text: impl Into<String>) {
        let text = text.into();
        if self.charge(origin.name.len() + text.len()) {
            self.differences.entry(origin.clone()).or_default().insert(one_line(&text));
        }
    }

    /// Records that the text does not hold a value, so that the result has a stand-in for it.
    pub fn note_unknown(&mut self, origin: &Origin, text: String) {
        self.unknowns.insert(one_line(&text));
        self.note_difference(origin, text);
    }

    /// Records a link to a node that was not copied.
    pub fn note_dangling_link(&mut self, origin: &Origin, text: String) {
        if self.charge(origin.name.len() + text.len()) {
            self.dangling.entry(origin.clone()).or_default().insert(one_line(&text));
        }
    }

    /// Charges `bytes` to the size budget, and returns whether it still holds. Once it does not, the import will fail,
    /// so the caller may skip the copy that it was about to make.
    pub fn charge(&mut self, bytes: usize) -> bool {
        self.spent = self.spent.saturating_add(bytes);
        !self.is_over_budget()
    }

    pub fn is_over_budget(&self) -> bool {
        self.spent > MAX_TEXT
    }

    /// Records the graph and id of the first node that an object became.
    pub fn place(&mut self, origin: &Origin, place: String) {
        self.places.entry(origin.clone()).or_insert(place);
    }

    /// All the notes on one object, as comments of a graph file. Each text follows `subject`.
    pub fn comments(&self, origin: &Origin, subject: &str) -> Vec<String> {
        let dangling = self.dangling.get(origin).into_iter().flatten();
        let differences = self.differences.get(origin).into_iter().flatten().cloned();
        let texts = differences.chain(dangling.map(|text| format!("{text}, which was not copied")));
        let start = |text: &String| if self.unknowns.contains(text) { UNKNOWN } else { NOTE };
        texts.map(|text| format!("{}{subject}{text}.", start(&text))).collect()
    }

    /// The comments on objects that became no node. They go at the top of the graph file.
    pub fn unplaced(&self) -> Vec<(&Origin, String)> {
        let origins: BTreeSet<&Origin> = self.differences.keys().chain(self.dangling.keys()).collect();
        let mut notes = Vec::new();
        for origin in origins {
            if self.places.contains_key(origin) {
                continue;
            }
            let name = if origin.name.is_empty() { String::new() } else { one_line(&origin.name) + ": " };
            notes.extend(self.comments(origin, &name).into_iter().map(|comment| (origin, comment)));
        }
        notes
    }

    /// Builds the report. The caller fills in [`Summary::mistakes`].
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

/// Escapes line breaks and terminal control characters.
pub fn one_line(text: &str) -> String {
    bpvm_vm::internal::OneLine(text).to_string()
}
