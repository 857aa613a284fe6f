//! One version of one file's text, with what is derived from that alone. Each part is made when it is first needed.

use std::cell::OnceCell;
use std::ops::Range;

use bpvm_compiler::is_meant_as_graph;
use bpvm_syntax::{Edits, Source, Tree};
use line_index::{LineCol, LineIndex, TextSize, WideEncoding, WideLineCol};

use crate::outline::{Symbol, outline};

/// A file's text.
pub struct Document {
    text: String,
    line_end: &'static str,
    tree: OnceCell<Tree<'static>>,
    is_graph: OnceCell<bool>,
    lines: OnceCell<LineIndex>,
    outline: OnceCell<Vec<Symbol>>,
}

/// Some bytes of a file.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Location {
    /// The file's [identity](crate::identity).
    pub path: String,
    /// The bytes.
    pub range: Range<usize>,
}

/// A change to a text. Those of one list do not overlap, and are all in terms of the text as it was.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Edit {
    /// The bytes to replace.
    pub range: Range<usize>,
    /// What takes their place. Its lines end in `\n`.
    pub text: String,
}

impl Document {
    pub(crate) fn decode(bytes: &[u8]) -> Option<Self> {
        let source = Source::decode(bytes).ok()?;
        let line_end = source.line_end();
        let (tree, is_graph, lines, outline) = Default::default();
        Some(Self { text: source.into_text(), line_end, tree, is_graph, lines, outline })
    }

    /// The text, with no byte order mark, and with `\n` for each line end.
    pub fn text(&self) -> &str {
        &self.text
    }

    /// What most of the file's lines really end in.
    pub fn line_end(&self) -> &'static str {
        self.line_end
    }

    /// What it declares, in the order of the text.
    pub fn outline(&self) -> &[Symbol] {
        self.outline.get_or_init(|| outline(self.tree()))
    }

    /// The line and column of a byte, both from 0. A column counts the units of `encoding`, or else bytes.
    pub fn position(&self, offset: usize, encoding: Option<WideEncoding>) -> (u32, u32) {
        let narrow = self.lines().line_col(TextSize::new(self.text.floor_char_boundary(offset) as u32));
        let wide = encoding.and_then(|encoding| self.lines().to_wide(encoding, narrow));
        (narrow.line, wide.map_or(narrow.col, |wide| wide.col))
    }

    /// The inverse of [`Document::position`]. A position past the end of its line, or of the text, is at that end.
    pub fn offset(&self, (line, column): (u32, u32), encoding: Option<WideEncoding>) -> usize {
        let Some(range) = self.lines().line(line).map(Range::<usize>::from) else { return self.text.len() };
        let content = self.text[range.clone()].trim_end_matches('\n');
        let col = column.min(content.len() as u32);
        let narrow = encoding.and_then(|encoding| self.lines().to_utf8(encoding, WideLineCol { line, col }));
        range.start + content.floor_char_boundary(narrow.unwrap_or(LineCol { line, col }).col as usize)
    }

    /// Whether its own text shows it to be a graph file.
    pub(crate) fn is_graph(&self) -> bool {
        *self.is_graph.get_or_init(|| is_meant_as_graph(&self.text))
    }

    pub(crate) fn tree(&self) -> &Tree<'static> {
        self.tree.get_or_init(|| Tree::parse(self.text.clone()))
    }

    fn lines(&self) -> &LineIndex {
        self.lines.get_or_init(|| LineIndex::new(&self.text))
    }
}

impl Edit {
    pub(crate) fn all(edits: &Edits) -> Vec<Self> {
        edits.sorted().into_iter().map(|(range, text)| Self { range, text: text.to_owned() }).collect()
    }
}
