//! Finds a character by its position in text that is not all ASCII. It remembers where the last few searches ended, so
//! that walking a string one character at a time costs no more than its length.

use std::cell::Cell;

use super::meter::Meter;
use super::view::View;
use crate::fault::Stop;

/// How many strings can be walked side by side.
const MAX_BOOKMARKS: usize = 4;

/// A character's position in a string, and the offset of its first byte.
#[derive(Clone, Copy, Default)]
struct Bookmark {
    string: u64,
    position: usize,
    offset: usize,
}

#[derive(Default)]
pub struct Bookmarks {
    marks: [Cell<Bookmark>; MAX_BOOKMARKS],
    /// The mark to reuse next. They are reused in turn, so that the work counted never depends on an address.
    next: Cell<usize>,
}

impl Bookmarks {
    /// The offset in bytes of the character at a position. It walks from the start, the end or a bookmark, whichever is nearest.
    pub fn byte_offset(&self, string: View<'_>, position: usize, meter: &Meter) -> Result<usize, Stop> {
        let text = string.text();
        let mark = self.of(string.get());
        let nearer = |a: (usize, usize), b| std::cmp::min_by_key(a, b, |&(from, _)| from.abs_diff(position));
        let nearer_end = nearer((0, 0), (string.len(), text.len()));
        let (from, start) = nearer(nearer_end, (mark.get().position, mark.get().offset));
        meter.spend(from.abs_diff(position))?;
        let offset = if from <= position {
            start + text[start..].chars().take(position - from).map(char::len_utf8).sum::<usize>()
        } else {
            start - text[..start].chars().rev().take(from - position).map(char::len_utf8).sum::<usize>()
        };
        mark.set(Bookmark { position, offset, ..mark.get() });
        Ok(offset)
    }

    /// Drops the bookmark for an address. Call it on writing text that is not all ASCII, since a freed string may have had
    /// the same address.
    pub fn forget(&self, string: u64) {
        for mark in &self.marks {
            if mark.get().string == string {
                mark.set(Bookmark::default());
            }
        }
    }

    /// The bookmark of a string, which gets one at its start if it has none.
    fn of(&self, string: u64) -> &Cell<Bookmark> {
        if let Some(mark) = self.marks.iter().find(|mark| mark.get().string == string) {
            return mark;
        }
        let next = self.next.get();
        self.next.set((next + 1) % MAX_BOOKMARKS);
        self.marks[next].set(Bookmark { string, ..Bookmark::default() });
        &self.marks[next]
    }
}
