//! The text of a program's files, and spans of that text.

use std::borrow::Cow;
use std::cell::OnceCell;
use std::ops::Range;

use bpvm_vm::bytecode::{FileId, Table};

/// A range of bytes in a file.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Span {
    pub file: FileId,
    start: u32,
    end: u32,
}

impl Span {
    /// The span of something that is in no file, such as a built-in event.
    pub const NOWHERE: Span = Span { file: FileId(u32::MAX), start: 0, end: 0 };

    pub fn new(file: FileId, range: Range<usize>) -> Self {
        Span { file, start: range.start as u32, end: range.end as u32 }
    }

    pub fn range(self) -> Range<usize> {
        self.start as usize..self.end as usize
    }

    /// From the start of this span to the end of a later one.
    pub fn to(self, last: Span) -> Span {
        Span { end: last.end, ..self }
    }
}

pub type Sources = Table<FileId, SourceFile>;

/// A file, or an argument of the command.
pub struct SourceFile {
    pub name: String,
    pub text: Cow<'static, str>,
    index: OnceCell<LineIndex>,
}

/// Turns an offset into a line and column in logarithmic time, however long the line is.
struct LineIndex {
    line_starts: Vec<u32>,
    /// The offsets of UTF-8 continuation bytes, which take up no column.
    continuations: Vec<u32>,
}

impl SourceFile {
    pub fn new(name: impl Into<String>, text: impl Into<Cow<'static, str>>) -> Self {
        SourceFile { name: name.into(), text: text.into(), index: OnceCell::new() }
    }

    /// The line and column of an offset. Both count from 1, and a column counts characters.
    pub fn position(&self, offset: usize) -> (u32, u32) {
        let index = self.index();
        let offset = offset as u32;
        let line = index.line_starts.partition_point(|&start| start <= offset);
        let characters_before = |offset| offset - index.continuations.partition_point(|&at| at < offset) as u32;
        (line as u32, characters_before(offset) - characters_before(index.line_starts[line - 1]) + 1)
    }

    /// The whole lines that `range` touches.
    pub(super) fn lines_around(&self, range: Range<usize>) -> Range<usize> {
        let starts = &self.index().line_starts;
        let line = |offset| starts.partition_point(|&start| start as usize <= offset);
        let end = starts.get(line(range.end)).map_or(self.text.len(), |&next| next as usize - 1);
        starts[line(range.start) - 1] as usize..end
    }

    fn index(&self) -> &LineIndex {
        self.index.get_or_init(|| {
            let bytes = || self.text.bytes().zip(0..);
            let after_breaks = bytes().filter(|&(byte, _)| byte == b'\n').map(|(_, at)| at + 1);
            LineIndex {
                line_starts: std::iter::once(0).chain(after_breaks).collect(),
                continuations: bytes().filter(|&(byte, _)| byte & 0xC0 == 0x80).map(|(_, at)| at).collect(),
            }
        })
    }
}
