//! The text of a program's files, and spans of that text.

use std::borrow::Cow;
use std::cell::OnceCell;
use std::ops::Range;

use bpvm_vm::bytecode::{FileId, Table};

use super::patches::{Patch, Patches};

/// A range of bytes in a file, as it was read. If the file has been [patched](SourceFile::patch) since, see [`Span::located`].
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

    /// The same text, as a range of its file's present bytes.
    pub fn located(self, sources: &Sources) -> Span {
        sources.get(self.file).map_or(self, |source| Span::new(self.file, source.locate(self)))
    }

    /// From the start of this span to the end of a later one.
    pub fn to(self, last: Span) -> Span {
        Span { end: last.end, ..self }
    }
}

pub type Sources = Table<FileId, SourceFile>;

/// A file, or an argument of the command.
#[derive(Clone)]
pub struct SourceFile {
    pub name: String,
    pub text: Cow<'static, str>,
    index: OnceCell<LineIndex>,
    patches: Patches,
}

/// Turns an offset into a line and column in logarithmic time, however long the line is.
#[derive(Clone)]
struct LineIndex {
    line_starts: Vec<u32>,
    /// The offsets of UTF-8 continuation bytes, which take up no column.
    continuations: Vec<u32>,
}

impl SourceFile {
    pub fn new(name: impl Into<String>, text: impl Into<Cow<'static, str>>) -> Self {
        SourceFile { name: name.into(), text: text.into(), index: OnceCell::new(), patches: Patches::default() }
    }

    /// Where a span of this file is in its present text. One whose text has been replaced is an empty range at the start.
    pub fn locate(&self, span: Span) -> Range<usize> {
        self.patches.locate(span.range().start).map_or(0..0, |start| start..start + span.range().len())
    }

    /// The span of a range of the present text, which lies within one token. `file` is this file's id.
    pub fn span_at(&self, file: FileId, range: Range<usize>) -> Span {
        let start = self.patches.offset_at(range.start);
        Span::new(file, start..start + range.len())
    }

    /// The offset at which to read a patch of `len` bytes, unless the offsets have run out.
    pub fn reserve(&mut self, len: usize) -> Option<usize> {
        self.patches.reserve(len)
    }

    /// Takes an edited text. `patches` are the parts that differ, in order, each with the length that it has had.
    pub fn patch(&mut self, text: String, patches: Vec<(Patch, usize)>) {
        for (patch, old_len) in patches {
            if let Some(index) = self.index.get_mut() {
                index.replace(patch.current.start, old_len, &text[patch.current.clone()]);
            }
            self.patches.add(patch, old_len);
        }
        self.text = text.into();
    }

    /// Finds the lines now, so that no later edit has to wait for that.
    pub fn index_lines(&self) {
        self.index();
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
        self.index.get_or_init(|| LineIndex {
            line_starts: std::iter::once(0).chain(line_starts(&self.text, 0)).collect(),
            continuations: continuations(&self.text, 0).collect(),
        })
    }
}

impl LineIndex {
    /// Follows an edit that has put `new` in the place of `old_len` bytes at `start`.
    fn replace(&mut self, start: usize, old_len: usize, new: &str) {
        let (start, old_len, new_len) = (start as u32, old_len as u32, new.len() as u32);
        let splice = |offsets: &mut Vec<u32>, first: u32, added: &mut dyn Iterator<Item = u32>| {
            let [from, to] = [first, first + old_len].map(|bound| offsets.partition_point(|&offset| offset < bound));
            for later in &mut offsets[to..] {
                *later = *later - old_len + new_len;
            }
            offsets.splice(from..to, added);
        };
        // A line starts one byte after its break.
        splice(&mut self.line_starts, start + 1, &mut line_starts(new, start));
        splice(&mut self.continuations, start, &mut continuations(new, start));
    }
}

/// The offset after each line break of a text that is at `start`.
fn line_starts(text: &str, start: u32) -> impl Iterator<Item = u32> {
    text.bytes().zip(start..).filter(|&(byte, _)| byte == b'\n').map(|(_, at)| at + 1)
}

fn continuations(text: &str, start: u32) -> impl Iterator<Item = u32> {
    text.bytes().zip(start..).filter(|&(byte, _)| byte & 0xC0 == 0x80).map(|(_, at)| at)
}
