//! Sets and maps: a sparse array of entries, whose order is the one that graphs see, and a hash [index] over it.
//!
//! One block holds the header, [`Holes`], the entries and then the buckets, so a copy is one `memcpy` and keeps its holes.

use super::index::{self, Bucket};
use super::{Block, Form, Header, Heap, OutOfMemory, Shape, Shapes, SparseView, View, retain_at};
use crate::bytecode::TypeId;
use crate::fault::Stop;

#[repr(C)]
struct Holes {
    /// How many entries have ever been used.
    span: u32,
    /// The hole that was freed last.
    latest: u32,
}

/// The first word of an entry.
#[repr(C)]
pub(super) struct Link {
    /// The one that the index is built on. [`HOLE`] in a hole, and never otherwise.
    pub hash: u32,
    /// In a hole, the one that was freed before it. A live entry may keep [another hash](super::caseless) here.
    pub next: u32,
}

pub(super) const HOLE: u32 = 0;
const END: u32 = u32::MAX;
const FIRST_CAPACITY: usize = 4;
/// The elements of work in putting an entry into a new index.
pub(super) const REINDEX_WORK: usize = 6;

/// The bytes that are neither header nor entries. The capacity is a power of two.
#[inline(always)]
pub(super) fn overhead(capacity: usize) -> usize {
    size_of::<Holes>() + index::buckets(capacity) * size_of::<Bucket>()
}

#[inline(always)]
pub(super) unsafe fn extent(block: Block) -> (*mut u8, usize) {
    (block.data::<Holes>().add(1).cast(), (*block.data::<Holes>()).span as usize)
}

#[inline(always)]
pub(super) unsafe fn link(block: Block, size: usize, position: usize) -> *mut Link {
    extent(block).0.add(position * size).cast()
}

#[inline(always)]
unsafe fn buckets<'a>(block: Block, size: usize) -> &'a mut [Bucket] {
    let capacity = block.header().capacity as usize;
    std::slice::from_raw_parts_mut(link(block, size, capacity).cast(), index::buckets(capacity))
}

#[inline(always)]
pub(super) unsafe fn key_at(block: Block, shape: &Shape, position: usize) -> Option<*mut u64> {
    let link = (position < extent(block).1).then(|| link(block, shape.entry.size, position))?;
    ((*link).hash != HOLE).then(|| link.add(1).cast())
}

/// The position of the entry with this hash whose key, given by its first slot, passes the test.
#[inline(always)]
pub(super) fn probe<E>(
    sparse: SparseView<'_>,
    hash: u32,
    is_key: impl FnMut(*const u64) -> Result<bool, E>,
) -> Result<Option<usize>, E> {
    // SAFETY: the block is a set or map of this shape.
    Block::of(sparse.slot).map_or(Ok(None), |block| unsafe { search(block, sparse.shape.entry.size, hash, is_key) })
}

#[inline(always)]
unsafe fn search<E>(
    block: Block,
    size: usize,
    hash: u32,
    mut is_key: impl FnMut(*const u64) -> Result<bool, E>,
) -> Result<Option<usize>, E> {
    index::find(buckets(block, size), hash, |position| {
        let link = link(block, size, position);
        Ok((*link).hash == hash && is_key(link.add(1).cast())?)
    })
}

/// Makes the latest hole, or else the next unused entry, a live one of zeros, and gives its key's slots. There must be room.
#[inline(always)]
pub(super) unsafe fn occupy(block: Block, size: usize, hash: u32) -> *mut u64 {
    let holes = &mut *block.data::<Holes>();
    let position = if holes.latest == END { holes.span } else { holes.latest };
    let is_unused = position == holes.span;
    holes.span += u32::from(is_unused);
    let link = link(block, size, position as usize);
    if is_unused {
        zero(link, size);
    } else {
        (*block.data::<Holes>()).latest = (*link).next;
    }
    *link = Link { hash, next: END };
    index::insert(buckets(block, size), hash, position as usize);
    block.header().len += 1;
    link.add(1).cast()
}

/// Makes a live entry, which owns nothing any more, the latest hole.
#[inline(always)]
unsafe fn vacate(block: Block, size: usize, position: usize) {
    let link = link(block, size, position);
    index::remove(buckets(block, size), (*link).hash, position);
    zero(link, size);
    (*link).next = std::mem::replace(&mut (*block.data::<Holes>()).latest, position as u32);
    block.header().len -= 1;
}

/// Builds the index anew from the entries' hashes.
pub(super) unsafe fn reindex(block: Block, size: usize) {
    let capacity = block.header().capacity as usize;
    link(block, size, capacity).cast::<Bucket>().write_bytes(0, index::buckets(capacity));
    for position in 0..extent(block).1 {
        let link = link(block, size, position);
        if (*link).hash != HOLE {
            index::insert(buckets(block, size), (*link).hash, position);
        }
    }
}

impl SparseView<'_> {
    /// The exact hash of the key at a position that is no hole.
    pub(super) fn hash_at(self, position: usize) -> u32 {
        assert!(position < self.span());
        // SAFETY: the block is a set or map of this shape, and has that position.
        Block::of(self.slot).map_or(HOLE, |block| unsafe {
            let link = link(block, self.shape.entry.size, position);
            if block.is_folded() { (*link).next } else { (*link).hash }
        })
    }

    /// The positions of the holes, in the order that they will be filled.
    pub fn holes(self) -> impl Iterator<Item = usize> {
        let (block, size) = (Block::of(self.slot), self.shape.entry.size);
        let position = |position: u32| (position != END).then_some(position as usize);
        // SAFETY: the block is a set or map of this shape, and each hole links to another or to the end.
        unsafe {
            let latest = block.and_then(|block| position((*block.data::<Holes>()).latest));
            std::iter::successors(latest, move |&hole| position((*link(block?, size, hole)).next))
        }
    }
}

/// A set, or with `VALUES` of 1 a map, whose keys are compared by their one slot and whose values are plain.
#[derive(Clone, Copy)]
pub struct PlainEntries<const VALUES: usize>(Block);

/// Each needs the block to be alive and to be such a set or map. Those that change it give `None` if it is shared or full.
impl<const VALUES: usize> PlainEntries<VALUES> {
    const SIZE: usize = size_of::<Link>() + 8 + 8 * VALUES;

    #[inline(always)]
    pub fn of(slot: u64) -> Option<Self> {
        Block::of(slot).map(Self)
    }

    /// A set's value is its key.
    #[inline(always)]
    pub unsafe fn get(self, heap: &Heap, key: u64) -> Option<u64> {
        self.position(heap.hash_bits(key), key).map(|position| *self.key(position).add(VALUES))
    }

    #[inline(always)]
    pub unsafe fn add_in_place(self, heap: &Heap, key: u64, value: u64) -> Option<()> {
        let (hash, header) = (heap.hash_bits(key), self.0.header());
        (header.refcount == 1 && header.len < header.capacity).then_some(())?;
        let slots =
            self.position(hash, key).map_or_else(|| occupy(self.0, Self::SIZE, hash), |position| self.key(position));
        *slots.add(VALUES) = value;
        *slots = key;
        Some(())
    }

    #[inline(always)]
    pub unsafe fn remove_in_place(self, heap: &Heap, key: u64) -> Option<bool> {
        let Some(position) = self.position(heap.hash_bits(key), key) else { return Some(false) };
        (self.0.header().refcount == 1).then(|| vacate(self.0, Self::SIZE, position)).map(|()| true)
    }

    #[inline(always)]
    unsafe fn position(self, hash: u32, key: u64) -> Option<usize> {
        let Ok(position) = search::<std::convert::Infallible>(self.0, Self::SIZE, hash, |other| Ok(*other == key));
        position
    }

    #[inline(always)]
    unsafe fn key(self, position: usize) -> *mut u64 {
        link(self.0, Self::SIZE, position).add(1).cast()
    }
}

/// A set or map that may be changed. A value of another type is a bug, and panics.
pub struct SparseMut<'a> {
    pub(super) heap: &'a mut Heap,
    pub(super) shapes: &'a Shapes,
    pub(super) shape: &'a Shape,
    slot: &'a mut u64,
}

impl<'a> SparseMut<'a> {
    /// # Safety
    /// As for [`ArrayMut::new`](super::ArrayMut::new).
    #[inline(always)]
    pub unsafe fn new(heap: &'a mut Heap, shapes: &'a Shapes, ty: TypeId, slot: &'a mut u64) -> Self {
        let shape = &shapes[ty];
        assert!(shape.form == Form::Sparse);
        Self { heap, shapes, shape, slot }
    }

    #[inline(always)]
    pub fn view(&self) -> SparseView<'_> {
        SparseView { shapes: self.shapes, shape: self.shape, slot: *self.slot }
    }

    /// Adds a key that is not there, and in a map overwrites its value.
    #[inline(always)]
    pub fn add(&mut self, key: View<'_>, value: Option<View<'_>>) -> Result<(), Stop> {
        let entry = &self.shape.entry;
        assert!(value.map(|value| value.shape().erased) == entry.value.map(|ty| self.shapes[ty].erased));
        let (slots, _) = self.find_or_add(key)?;
        if let Some(value) = value {
            // SAFETY: the entry's value has this type, and the new one does not depend on the old to stay alive.
            unsafe {
                self.heap.release_at(slots, &value.shape().owned);
                copy(slots, value);
            }
        }
        Ok(())
    }

    /// The slots of a key's value, which may be written; and whether the key is new, in which case they are zeros.
    #[inline(always)]
    pub fn find_or_add(&mut self, key: View<'_>) -> Result<(*mut u64, bool), Stop> {
        assert!(key.shape().erased == self.shapes[self.shape.entry.item].erased);
        let hash = self.heap.hash(key)?;
        if let Some(position) = self.heap.find_hashed(self.view(), key, hash)? {
            return Ok((self.value_at(position)?, false));
        }
        let folded_hash = if self.view().is_folded() { self.heap.hash_ignoring_case(key)? } else { hash };
        let block = self.make_room(None)?;
        // SAFETY: there is a hole or an unused entry, which becomes a live one.
        unsafe {
            let slots = block.occupy_with_hashes(self.shape.entry.size, hash, folded_hash);
            copy(slots, key);
            Ok((slots.add(self.shape.entry.item_width), true))
        }
    }

    /// The slots of the value at a position, which may be written.
    #[inline(always)]
    pub fn value_at(&mut self, position: usize) -> Result<*mut u64, OutOfMemory> {
        self.make_room(Some(position))?;
        Ok(self.view().value_slots(position).cast_mut())
    }

    /// Says whether the key was there.
    #[inline(always)]
    pub fn remove(&mut self, key: View<'_>) -> Result<bool, Stop> {
        let position = self.heap.find(self.view(), key)?;
        self.remove_found(position)
    }

    /// Removes the entry that a search has just found, and says whether it found one.
    #[inline(always)]
    pub(super) fn remove_found(&mut self, position: Option<usize>) -> Result<bool, Stop> {
        let Some(position) = position else { return Ok(false) };
        let block = self.make_room(Some(position))?;
        // SAFETY: the entry is live.
        unsafe {
            self.heap.release_at(link(block, self.shape.entry.size, position).cast(), &self.shape.entry.owned);
            vacate(block, self.shape.entry.size, position);
        }
        Ok(true)
    }

    /// Gives an empty set or map so many positions, none of which is used until it is [offered](SparseMut::push_hole).
    ///
    /// # Safety
    /// Until all have been offered, each `add` follows an offer.
    pub unsafe fn reserve_positions(&mut self, span: usize) -> Result<(), OutOfMemory> {
        assert!(*self.slot == 0);
        let block = self.rebuild(span.max(FIRST_CAPACITY).next_power_of_two())?;
        extent(block).0.write_bytes(0, span * self.shape.entry.size);
        (*block.data::<Holes>()).span = span as u32;
        Ok(())
    }

    /// Makes a position the next hole to be filled.
    ///
    /// # Safety
    /// It is one that [`SparseMut::reserve_positions`] made, and is offered only once.
    pub unsafe fn push_hole(&mut self, position: usize) {
        let block = Block::of(*self.slot).unwrap_unchecked();
        let earlier = std::mem::replace(&mut (*block.data::<Holes>()).latest, position as u32);
        (*link(block, self.shape.entry.size, position)).next = earlier;
    }

    /// The block, in which the entry at this position may be written; or else a new entry.
    #[inline(always)]
    pub(super) fn make_room(&mut self, position: Option<usize>) -> Result<Block, OutOfMemory> {
        let more = u32::from(position.is_none());
        // SAFETY: the slot is owned.
        let capacity = match Block::of(*self.slot).map(|block| (block, unsafe { &*block.header() })) {
            None => FIRST_CAPACITY,
            Some((_, header)) if header.len + more > header.capacity => header.capacity as usize * 2,
            Some((block, header)) if header.refcount == 1 => return Ok(block),
            Some((block, &Header { capacity, .. })) => {
                if self.log_change(block, position) {
                    return Ok(block);
                }
                capacity as usize
            }
        };
        self.rebuild(capacity)
    }

    #[cold]
    fn log_change(&mut self, block: Block, position: Option<usize>) -> bool {
        // SAFETY: the block is this set or map. If it has no hole, the new entry is past all that have been written.
        unsafe {
            let position = position.unwrap_or((*block.data::<Holes>()).latest as usize);
            self.heap.log_change(block, self.shape, position..position.saturating_add(1))
        }
    }

    #[inline(never)]
    fn rebuild(&mut self, capacity: usize) -> Result<Block, OutOfMemory> {
        let is_new = *self.slot == 0;
        // SAFETY: the capacity never shrinks, and the index is whole again before the block is used.
        unsafe {
            let block = self.heap.reallocate(self.slot, self.shape, capacity)?;
            if is_new {
                block.data::<Holes>().write(Holes { span: 0, latest: END });
            }
            reindex(block, self.shape.entry.size);
            self.heap.meter.charge(extent(block).1 * REINDEX_WORK);
            Ok(block)
        }
    }
}

/// Volatile, because a call to `memset` would take longer than the few writes that this mostly is.
#[inline(always)]
unsafe fn zero(entry: *mut Link, size: usize) {
    (0..size / 8).for_each(|slot| entry.cast::<u64>().add(slot).write_volatile(0));
}

/// Copies a value into slots that hold nothing.
#[inline(always)]
pub(super) unsafe fn copy(to: *mut u64, value: View<'_>) {
    match *value.slots() {
        [slot] => *to = slot,
        ref slots => to.copy_from_nonoverlapping(slots.as_ptr(), slots.len()),
    }
    retain_at(to, &value.shape().owned);
}
