//! Finds the notes that a translator left in a graph as comments. A foreign file that is translated during compilation has
//! no report of its own, so these are shown as warnings.

use std::fmt;
use std::ops::Range;

use bpvm_vm::internal::OneLine;

use super::foreign::IMPORTED;
use crate::diagnostics::{Problem, Problems, Sources};

/// How a comment starts that says where a translated graph differs from its original.
pub const NOTE: &str = "// Note: ";

/// How a comment starts that names a value which the original did not hold. It is shown in any file, since the graph
/// runs with a stand-in until someone fills the value in and deletes the comment.
pub const UNKNOWN: &str = "// Unknown to the importer: ";

/// A place where a translated graph differs from its original.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct ImportNote {
    pub file: String,
    pub line: usize,
    pub text: String,
}

impl fmt::Display for ImportNote {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(&OneLine(&format!("{}:{}: {}", self.file, self.line, self.text)).to_string())
    }
}

/// The notes in the source with this name and text. A file that is not translated has only those of unknown values.
pub fn import_notes<'a>(name: &'a str, text: &'a str) -> impl Iterator<Item = ImportNote> + 'a {
    comments(name, text).map(|comment| ImportNote {
        file: name.to_owned(),
        line: comment.line,
        text: comment.text.to_owned(),
    })
}

/// Gives the notes of all the sources as advice.
pub fn advise(sources: &Sources, problems: &mut Problems) {
    for (id, source) in sources.iter() {
        for comment in comments(&source.name, &source.text) {
            problems.report(Problem::new(source.span_at(id, comment.bytes), comment.text).lint("import-note"));
        }
    }
}

struct Comment<'a> {
    line: usize,
    bytes: Range<usize>,
    text: &'a str,
}

fn comments<'a>(name: &str, text: &'a str) -> impl Iterator<Item = Comment<'a>> + use<'a> {
    let is_translated = name.ends_with(IMPORTED);
    let searched = if is_translated || text.contains(UNKNOWN) { text } else { "" };
    let mut end = 0;
    searched.split_inclusive('\n').zip(1..).filter_map(move |(whole, line)| {
        end += whole.len();
        let start = end - whole.trim_start().len();
        let comment = whole.trim();
        let note = comment.strip_prefix(NOTE).filter(|_| is_translated);
        let text = note.or_else(|| comment.strip_prefix(UNKNOWN))?.trim_end_matches('.');
        Some(Comment { line, bytes: start..start + comment.len(), text })
    })
}
