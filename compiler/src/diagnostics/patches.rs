//! Keeps spans valid while their file is edited, so that an edit need not visit them.
//!
//! A span keeps the offsets that it was read with. A part of the file that is read again is a *patch*, and gets offsets that no other
//! text has had, beyond the end of any file. Only when a span is shown is it turned into a range of the present text.

use std::collections::BTreeMap;
use std::ops::Range;

/// The offset of the first patch. No file is this long.
const FIRST_ORIGIN: usize = 1 << 28;

#[derive(Clone, Default)]
pub struct Patches {
    /// In the order of the file.
    list: Vec<Patch>,
    /// For the origin of each, the start of its original.
    by_origin: BTreeMap<usize, usize>,
    /// How many offsets have been given out.
    used: usize,
}

/// The latest text of one part of a file.
#[derive(Clone)]
pub struct Patch {
    /// Where the part was when the whole file was read.
    pub original: Range<usize>,
    /// Where it is now.
    pub current: Range<usize>,
    /// The offset that its first byte has in spans.
    pub origin: usize,
    pub anchors: Vec<Anchor>,
}

/// A string in a patch that keeps its original span, because a declaration holds that.
#[derive(Clone)]
pub struct Anchor {
    pub original: Range<usize>,
    /// Where it starts within the patch.
    pub offset: usize,
}

impl Patches {
    /// The origin for a patch of `len` bytes, unless the offsets have run out.
    pub fn reserve(&mut self, len: usize) -> Option<usize> {
        let origin = FIRST_ORIGIN + self.used;
        u32::try_from(origin.checked_add(len + 1)?).ok()?;
        self.used += len + 1;
        Some(origin)
    }

    /// Adds a patch, in place of any other of the same part. That part has been `old_len` bytes long.
    pub fn add(&mut self, mut patch: Patch, old_len: usize) {
        patch.anchors.sort_by_key(|anchor| anchor.original.start);
        let position = self.list.partition_point(|other| other.original.start < patch.original.start);
        if self.list.get(position).is_some_and(|other| other.original == patch.original) {
            self.by_origin.remove(&self.list.remove(position).origin);
        }
        let moved = |offset: usize| offset + patch.current.len() - old_len;
        for later in &mut self.list[position..] {
            later.current = moved(later.current.start)..moved(later.current.end);
        }
        self.by_origin.insert(patch.origin, patch.original.start);
        self.list.insert(position, patch);
    }

    /// Where the byte with this offset is now, unless it has been replaced.
    pub fn locate(&self, offset: usize) -> Option<usize> {
        if offset >= FIRST_ORIGIN {
            let (_, &start) = self.by_origin.range(..=offset).next_back()?;
            let patch = &self.list[self.list.partition_point(|patch| patch.original.start < start)];
            let within = offset - patch.origin;
            return (within <= patch.current.len()).then(|| patch.current.start + within);
        }
        let Some(patch) = self.list[..self.list.partition_point(|patch| patch.original.start < offset)].last() else {
            return Some(offset);
        };
        if offset >= patch.original.end {
            return Some(offset - patch.original.end + patch.current.end);
        }
        let anchor = patch.anchors[..patch.anchors.partition_point(|anchor| anchor.original.start <= offset)].last()?;
        (offset <= anchor.original.end).then(|| patch.current.start + anchor.offset + offset - anchor.original.start)
    }

    /// The offset that spans have for a byte of the present text.
    pub fn offset_at(&self, current: usize) -> usize {
        let Some(patch) = self.list[..self.list.partition_point(|patch| patch.current.start < current)].last() else {
            return current;
        };
        if current >= patch.current.end {
            return current - patch.current.end + patch.original.end;
        }
        let within = current - patch.current.start;
        let holds = |anchor: &&Anchor| (anchor.offset..=anchor.offset + anchor.original.len()).contains(&within);
        match patch.anchors.iter().find(holds) {
            Some(anchor) => anchor.original.start + within - anchor.offset,
            None => patch.origin + within,
        }
    }
}
