//! The layout of the block of a set or map. Never hashes or compares a key, and never allocates.
//!
//! The entries form a sparse array, whose order is the one that graphs see. Removing an entry leaves a *hole*, which a later
//! entry fills. One block holds the header, [`Holes`], the entries and then the buckets of the hash [`index`], so a copy is
//! one `memcpy` and keeps its holes.
#![allow(unsafe_code)]

use std::marker::PhantomData;

use super::block::Block;
use super::index::{self, Bucket, Guess};

/// The free list of entries.
#[repr(C)]
struct Holes {
    /// How many entries have ever been used.
    span: u32,
    /// The hole that was freed last, or [`END`].
    latest: u32,
}

/// The first word of an entry. The key's slots follow it, and then the value's.
#[repr(C)]
pub(super) struct Link {
    /// The hash that the index is built on. It is [`HOLE`] in a hole, and never otherwise.
    hash: u32,
    /// In a hole, the hole that was freed before it. In a live entry of a folded table, the key's exact hash.
    next: u32,
}

pub(super) const HOLE: u32 = 0;
/// Ends the list of holes.
const END: u32 = u32::MAX;
/// The bit of the header's spare field that says that the index is folded. In a table whose keys have no case, and so is never
/// folded, the field is a [hint](RawTable::hint) instead.
const FOLDED: u32 = 1 << 31;
/// The work of putting one entry into a new index.
pub(super) const REINDEX_WORK: usize = 6;

/// The bytes of a block that are neither header nor entries. The capacity is a power of two.
#[inline(always)]
pub(super) fn overhead(capacity: usize) -> usize {
    size_of::<Holes>() + index::buckets(capacity) * size_of::<Bucket>()
}

/// The block of a set or map, with the size of its entries.
///
/// Invariant: the block is alive for `'a` and has this layout, and its entries below the span are written. So reading is safe, and
/// only the methods that write are not.
#[derive(Clone, Copy)]
pub(super) struct RawTable<'a> {
    block: Block,
    entry_size: usize,
    lifetime: PhantomData<&'a ()>,
}

impl RawTable<'_> {
    /// # Safety
    /// The block must be a set or map with entries of `entry_size` bytes, and must stay alive while the result is in use. If
    /// it is new or has just been resized, nothing may search it before [`RawTable::reindex`].
    #[inline(always)]
    pub unsafe fn new(block: Block, entry_size: usize) -> Self {
        debug_assert!(entry_size >= size_of::<Link>() && entry_size.is_multiple_of(8));
        Self { block, entry_size, lifetime: PhantomData }
    }

    /// Makes a new block an empty table, but for its index.
    ///
    /// # Safety
    /// The block must have just been allocated for a set or map.
    #[inline(always)]
    pub unsafe fn initialise(block: Block) {
        // SAFETY: the size of such a block includes `overhead`.
        unsafe { block.data::<Holes>().write(Holes { span: 0, latest: END }) };
    }

    #[inline(always)]
    pub fn block(self) -> Block {
        self.block
    }

    #[inline(always)]
    pub fn capacity(self) -> usize {
        // SAFETY: the block is alive, by the type's invariant.
        unsafe { self.block.header_ref().capacity as usize }
    }

    /// How many positions there are, holes included.
    #[inline(always)]
    pub fn span(self) -> usize {
        // SAFETY: `Holes` follows the header, by the type's invariant.
        unsafe { (*self.holes()).span as usize }
    }

    /// Whether the index is built on [hashes that ignore case](super::caseless).
    #[inline(always)]
    pub fn is_folded(self) -> bool {
        // SAFETY: the block is alive, by the type's invariant.
        unsafe { self.block.header_ref().characters & FOLDED != 0 }
    }

    /// The position that was last found, if it is still that of a live entry. Graphs often look one key up several times in a row.
    #[inline(always)]
    pub fn hint(self) -> Option<usize> {
        // SAFETY: the block is alive, by the type's invariant.
        let position = unsafe { self.block.header_ref().characters } as usize;
        self.live_key(position).map(|_| position)
    }

    /// No graph can tell what the hint is, so a shared block's may be set too.
    ///
    /// # Safety
    /// The table must not be folded, no other thread may be using it, and nothing may have borrowed its header.
    #[inline(always)]
    pub unsafe fn set_hint(self, position: usize) {
        debug_assert!(!self.is_folded() && position < FOLDED as usize);
        // SAFETY: the caller rules out any other access.
        unsafe { self.block.header().characters = position as u32 };
    }

    /// What the index says of a hash at a glance. A position that it gives is that of a live entry.
    #[inline(always)]
    pub fn guess(self, hash: u32) -> Guess {
        let buckets = self.buckets();
        // SAFETY: the index is built, and has at least one bucket.
        unsafe { &*buckets.cast::<Bucket>().add(index::home(buckets.len(), hash)) }.guess(hash)
    }

    #[inline(always)]
    pub fn first_entry(self) -> *mut u8 {
        self.holes().wrapping_add(1).cast()
    }

    /// The address of an entry, which need not be live.
    #[inline(always)]
    pub fn entry(self, position: usize) -> *mut Link {
        debug_assert!(position <= self.capacity());
        self.first_entry().wrapping_add(position * self.entry_size).cast()
    }

    /// The address of an entry's key, which need not be live.
    #[inline(always)]
    pub fn key(self, position: usize) -> *mut u64 {
        self.entry(position).wrapping_add(1).cast()
    }

    /// The slots of the key at a position, or `None` unless that is a live entry.
    #[inline(always)]
    pub fn live_key(self, position: usize) -> Option<*mut u64> {
        // SAFETY: entries below the span are written.
        let is_live = position < self.span() && unsafe { (*self.entry(position)).hash != HOLE };
        if is_live { Some(self.key(position)) } else { None }
    }

    /// The hash, respecting case, of the key of a live entry.
    pub fn exact_hash(self, position: usize) -> u32 {
        assert!(position < self.span());
        // SAFETY: entries below the span are written.
        let link = unsafe { &*self.entry(position) };
        if self.is_folded() { link.next } else { link.hash }
    }

    /// The position that the next new entry takes if there is a hole, and otherwise one that is past every entry.
    #[inline(always)]
    pub fn latest_hole(self) -> usize {
        // SAFETY: `Holes` follows the header, by the type's invariant.
        unsafe { (*self.holes()).latest as usize }
    }

    /// The positions of the holes, in the order in which they will be filled.
    pub fn hole_positions(self) -> impl Iterator<Item = usize> {
        let unless_end = |position: usize| (position != END as usize).then_some(position);
        std::iter::successors(unless_end(self.latest_hole()), move |&hole| {
            // SAFETY: the list of holes links only entries below the span, which are written.
            unless_end(unsafe { (*self.entry(hole)).next } as usize)
        })
    }

    /// The position of the live entry with this hash whose key passes the test. The test gets the key's slots.
    #[inline(always)]
    pub fn search<E>(
        self,
        hash: u32,
        mut is_key: impl FnMut(*const u64) -> Result<bool, E>,
    ) -> Result<Option<usize>, E> {
        // SAFETY: the index is built, and every method that writes it requires that no search is under way.
        let buckets = unsafe { &*self.buckets() };
        index::find(buckets, hash, |position| {
            debug_assert!(self.live_key(position).is_some());
            // SAFETY: the index holds only the positions of live entries.
            Ok(unsafe { (*self.entry(position)).hash } == hash && is_key(self.key(position))?)
        })
    }

    /// Makes the latest hole, or else the next unused entry, a live entry of zeros. Returns the slots of its key.
    ///
    /// # Safety
    /// The caller must have sole access to the block, which must not be full.
    #[inline(always)]
    pub unsafe fn occupy(self, hash: u32) -> *mut u64 {
        debug_assert!(hash != HOLE);
        // SAFETY: the caller has sole access. A table that is not full has a hole, or else a span below its capacity.
        unsafe {
            let holes = &mut *self.holes();
            let position = if holes.latest == END { holes.span } else { holes.latest } as usize;
            debug_assert!(position < self.capacity());
            let is_unused = position == holes.span as usize;
            holes.span += u32::from(is_unused);
            let link = self.entry(position);
            if is_unused {
                self.zero(link);
            } else {
                holes.latest = (*link).next;
            }
            *link = Link { hash, next: END };
            index::insert(&mut *self.buckets(), hash, position);
            self.block.header().len += 1;
            self.key(position)
        }
    }

    /// Like [`RawTable::occupy`], for a table whose index may be folded.
    ///
    /// # Safety
    /// As for [`RawTable::occupy`].
    #[inline(always)]
    pub unsafe fn occupy_with_hashes(self, exact_hash: u32, folded_hash: u32) -> *mut u64 {
        let hash = if self.is_folded() { folded_hash } else { exact_hash };
        // SAFETY: the caller meets the terms of `occupy`, and an entry's link comes just before its key.
        unsafe {
            let key = self.occupy(hash);
            (*key.cast::<Link>().sub(1)).next = exact_hash;
            key
        }
    }

    /// Makes an entry the latest hole, without releasing what it holds.
    ///
    /// # Safety
    /// The caller must have sole access to the block, and the entry must be live.
    #[inline(always)]
    pub unsafe fn vacate(self, position: usize) {
        debug_assert!(self.live_key(position).is_some());
        let link = self.entry(position);
        // SAFETY: the caller has sole access, and a live entry is below the span and in no list of holes.
        unsafe {
            index::remove(&mut *self.buckets(), (*link).hash, position);
            self.zero(link);
            self.push_hole(position);
            self.block.header().len -= 1;
        }
    }

    /// Makes a position the next hole to be filled.
    ///
    /// # Safety
    /// The caller must have sole access to the block. The entry must be below the span, zeroed, and not in the list yet.
    #[inline(always)]
    pub unsafe fn push_hole(self, position: usize) {
        debug_assert!(position < self.span() && self.live_key(position).is_none());
        // SAFETY: the caller has sole access, and the entry is inside the block.
        unsafe { (*self.entry(position)).next = std::mem::replace(&mut (*self.holes()).latest, position as u32) };
    }

    /// Gives an empty table `span` zeroed entries, none of which is in the list of holes yet.
    ///
    /// # Safety
    /// The caller must have sole access to the block, and `span` must be within its capacity.
    pub unsafe fn set_span(self, span: usize) {
        debug_assert!(self.span() == 0 && span <= self.capacity());
        // SAFETY: the caller has sole access, and the entries are inside the block.
        unsafe {
            self.first_entry().write_bytes(0, span * self.entry_size);
            (*self.holes()).span = span as u32;
        }
    }

    /// Builds the index anew from the entries' hashes.
    ///
    /// # Safety
    /// No search of this table may be under way.
    pub unsafe fn reindex(self) {
        let buckets = self.buckets();
        // SAFETY: the buckets are inside the block, nothing else borrows them, and zeros are an empty bucket.
        let buckets = unsafe {
            buckets.cast::<Bucket>().write_bytes(0, buckets.len());
            &mut *buckets
        };
        for position in 0..self.span() {
            // SAFETY: entries below the span are written.
            let hash = unsafe { (*self.entry(position)).hash };
            if hash != HOLE {
                index::insert(buckets, hash, position);
            }
        }
    }

    /// Stores the hash that an entry will be indexed by after [`RawTable::switch_index`].
    ///
    /// # Safety
    /// The entry must be live, the index must not be folded, and no other thread may be using the block.
    pub unsafe fn set_folded_hash(self, position: usize, hash: u32) {
        debug_assert!(!self.is_folded() && self.live_key(position).is_some() && hash != HOLE);
        // SAFETY: nothing reads `next` in a live entry until the index is folded.
        unsafe { (*self.entry(position)).next = hash };
    }

    /// Folds or unfolds the index: swaps the two hashes of each live entry, and builds the index on the other.
    ///
    /// # Safety
    /// Each live entry must have both hashes. No search of this table may be under way, on any thread.
    pub unsafe fn switch_index(self) {
        for position in 0..self.span() {
            // SAFETY: entries below the span are written, and views of keys and values do not cover links.
            let link = unsafe { &mut *self.entry(position) };
            if link.hash != HOLE {
                std::mem::swap(&mut link.hash, &mut link.next);
            }
        }
        let is_folded = !self.is_folded();
        // SAFETY: the caller rules out searches, and nothing keeps a borrow of a header.
        unsafe {
            self.block.header().characters = if is_folded { FOLDED } else { 0 };
            self.reindex();
        }
    }

    /// Changes a copy of one of this table's entries to what it would be if the index were not folded.
    pub fn unfold_copy(self, entry: &mut [u64]) {
        // SAFETY: a link is one word, is aligned less strictly than one, and may hold any bits.
        let link = unsafe { &mut *(&raw mut entry[0]).cast::<Link>() };
        if self.is_folded() && link.hash != HOLE {
            link.hash = link.next;
        }
    }

    #[inline(always)]
    fn holes(self) -> *mut Holes {
        self.block.data()
    }

    #[inline(always)]
    fn buckets(self) -> *mut [Bucket] {
        let capacity = self.capacity();
        std::ptr::slice_from_raw_parts_mut(self.entry(capacity).cast(), index::buckets(capacity))
    }

    /// # Safety
    /// `entry` must be one of this table's, and writable.
    #[inline(always)]
    unsafe fn zero(self, entry: *mut Link) {
        for slot in 0..self.entry_size / 8 {
            // Volatile, because a call to `memset` would take longer than the few writes that this mostly is.
            // SAFETY: the slot is inside the entry.
            unsafe { entry.cast::<u64>().add(slot).write_volatile(0) };
        }
    }
}
