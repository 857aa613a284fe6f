//! A file with its edits, and where its text has moved to.

use std::ops::Range;

use bpvm_syntax::{Edits, Source};

/// A file that a rename changes.
#[derive(Clone, Debug)]
pub struct EditedFile {
    /// The path that the loader read it by.
    pub path: String,
    /// The file as it was read.
    pub source: Source,
    /// The changes to the source's text.
    pub edits: Edits,
    /// For each edit in order, the bytes that it replaces, and those that it has in the new text.
    moves: Vec<(Range<usize>, Range<usize>)>,
}

impl EditedFile {
    pub(crate) fn new(path: String, source: Source, edits: Edits) -> Self {
        let mut moves: Vec<(Range<usize>, Range<usize>)> = Vec::new();
        for (old, text) in edits.sorted() {
            let start = moves.last().map_or(old.start, |(last_old, last_new)| last_new.end + old.start - last_old.end);
            moves.push((old, start..start + text.len()));
        }
        EditedFile { path, source, edits, moves }
    }

    /// Its new contents, in its own encoding and with its own line ends.
    pub fn bytes(&self) -> Vec<u8> {
        self.source.edited(&self.edits)
    }

    /// Its new text, with `\n` for each line end.
    pub fn text(&self) -> String {
        self.edits.apply(self.source.text())
    }

    /// The lines of the new text that differ, each with its number.
    pub fn changed_lines(&self) -> Vec<(usize, String)> {
        let mut changed = Vec::new();
        let mut start = 0;
        for (line, number) in self.text().split('\n').zip(1..) {
            let next = self.moves.get(self.moves.partition_point(|(_, new)| new.end < start));
            if next.is_some_and(|(_, new)| new.start < start + line.len()) {
                changed.push((number, line.to_owned()));
            }
            start += line.len() + 1;
        }
        changed
    }

    /// The offset in the new text of a name that started at `offset`.
    pub(crate) fn moved(&self, offset: usize) -> usize {
        let before = &self.moves[..self.moves.partition_point(|(old, _)| old.end <= offset)];
        before.last().map_or(offset, |(old, new)| new.end + offset - old.end)
    }

    /// Whether this offset of the new text is inside an entry that was added. A name that was replaced starts its edit.
    pub(crate) fn is_added(&self, offset: usize) -> bool {
        let next = self.moves.get(self.moves.partition_point(|(_, new)| new.end <= offset));
        next.is_some_and(|(_, new)| new.start < offset)
    }
}
