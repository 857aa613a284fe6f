//! Finds a character by its position in text that is not all ASCII. It remembers where the last few searches ended, so
//! that walking a string one character at a time costs no more than its length.

use std::cell::Cell;

use super::{Heap, View};
use crate::fault::Stop;

/// How many strings can be walked side by side.
const MOST: usize = 4;

/// A character's position in a string, and the offset of its first byte.
#[derive(Clone, Copy, Default)]
struct Bookmark {
    string: u64,
    position: usize,
    offset: usize,
}

#[derive(Default)]
pub struct Bookmarks {
    marks: [Cell<Bookmark>; MOST],
    /// Marks are reused in turn, so that the work counted never depends on an address.
    next: Cell<usize>,
}

impl Bookmarks {
    /// For a block that has just been given text that is not all ASCII: an earlier one may have had its address.
    pub fn forget(&self, string: u64) {
        self.marks.iter().filter(|mark| mark.get().string == string).for_each(|mark| mark.set(Bookmark::default()));
    }

    fn of(&self, string: u64) -> &Cell<Bookmark> {
        self.marks.iter().find(|mark| mark.get().string == string).unwrap_or_else(|| {
            let mark = &self.marks[self.next.replace((self.next.get() + 1) % MOST)];
            mark.set(Bookmark { string, ..Bookmark::default() });
            mark
        })
    }
}

impl Heap {
    /// The offset in bytes of the character at a position, which is at most the string's length.
    #[inline]
    pub fn byte_offset(&self, string: View<'_>, position: usize) -> Result<usize, Stop> {
        let (text, len) = (string.text(), string.len());
        match position {
            _ if position == 0 || len == text.len() => Ok(position),
            _ if position == len => Ok(text.len()),
            _ => self.walk(string, position),
        }
    }

    fn walk(&self, string: View<'_>, position: usize) -> Result<usize, Stop> {
        let (text, mark) = (string.text(), self.bookmarks.of(string.get()));
        let nearer = |a: (usize, usize), b| std::cmp::min_by_key(a, b, |&(from, _)| from.abs_diff(position));
        let (from, start) =
            nearer(nearer((0, 0), (string.len(), text.len())), (mark.get().position, mark.get().offset));
        self.meter.spend(from.abs_diff(position))?;
        let offset = if from <= position {
            start + text[start..].chars().take(position - from).map(char::len_utf8).sum::<usize>()
        } else {
            start - text[..start].chars().rev().take(from - position).map(char::len_utf8).sum::<usize>()
        };
        mark.set(Bookmark { position, offset, ..mark.get() });
        Ok(offset)
    }
}
