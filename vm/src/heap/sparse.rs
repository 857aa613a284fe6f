//! Changes sets and maps. An operation that runs out of memory changes nothing.
#![allow(unsafe_code)]

use super::block::{Block, retain_at};
use super::shape::{Form, Shape, Shapes};
use super::store::Heap;
use super::table::{REINDEX_WORK, RawTable};
use super::view::{SparseView, View};
use crate::bytecode::TypeId;
use crate::fault::{OutOfMemory, Stop};

/// The least capacity of a block.
const FIRST_CAPACITY: usize = 4;

/// A set or map that may be changed. Passing a value of another type is a bug, and panics.
///
/// Invariant: `slot` is an owned slot of `shape`, in `heap`.
pub struct SparseMut<'a> {
    heap: &'a mut Heap,
    shapes: &'a Shapes,
    shape: &'a Shape,
    slot: &'a mut u64,
}

impl<'a> SparseMut<'a> {
    /// # Safety
    /// As for [`ArrayMut::new`](super::ArrayMut::new).
    #[inline(always)]
    pub unsafe fn new(heap: &'a mut Heap, shapes: &'a Shapes, ty: TypeId, slot: &'a mut u64) -> Self {
        let shape = &shapes[ty];
        assert!(shape.form == Form::Sparse);
        // SAFETY: an owned slot keeps its block alive.
        debug_assert!(Block::of(*slot).is_none_or(|block| unsafe { block.header_ref().ty() } == shape.erased));
        Self { heap, shapes, shape, slot }
    }

    #[inline(always)]
    pub fn view(&self) -> SparseView<'_> {
        // SAFETY: the slot has this shape, by the type's invariant, and borrowing `self` keeps it unchanged.
        unsafe { SparseView::new(self.shapes, self.shape, *self.slot) }
    }

    /// Adds a key unless it is there already. In a map, overwrites its value.
    #[inline(always)]
    pub fn add(&mut self, key: View<'_>, value: Option<View<'_>>) -> Result<(), Stop> {
        assert!(self.is_value(value));
        let (slots, _) = self.find_or_add(key)?;
        if let Some(value) = value {
            // SAFETY: the entry's value has this type. `new` requires that the view does not rely on the old value.
            unsafe {
                self.heap.release_at(slots, &value.shape().owned);
                copy(slots, value);
            }
        }
        Ok(())
    }

    /// Adds an entry. It takes the place of one whose key differs only in case, so the key has the latest spelling.
    pub fn add_ignoring_case(&mut self, key: View<'_>, value: Option<View<'_>>) -> Result<(), Stop> {
        if key.shape().bitwise {
            return self.add(key, value);
        }
        assert!(self.is_key(key) && self.is_value(value));
        let exact_hash = self.heap.hash(key)?;
        let folded_hash = self.heap.hash_ignoring_case(key)?;
        // A removal leaves the hole that is filled next, so nothing below can fail after one.
        self.remove_ignoring_case(key)?;
        let table = self.make_writable(None)?;
        // SAFETY: the table is writable and not full. The new entry is zeros, and has the types just checked.
        unsafe {
            let slots = table.occupy_with_hashes(exact_hash, folded_hash);
            copy(slots, key);
            if let Some(value) = value {
                copy(slots.add(self.shape.entry.item_width), value);
            }
        }
        Ok(())
    }

    /// The slots of a key's value, which may be written; and whether the key is new, in which case they are zeros.
    #[inline(always)]
    pub fn find_or_add(&mut self, key: View<'_>) -> Result<(*mut u64, bool), Stop> {
        assert!(self.is_key(key));
        let hash = self.heap.hash(key)?;
        if let Some(position) = self.heap.find_hashed(self.view(), key, hash)? {
            return Ok((self.value_at(position)?, false));
        }
        let folded_hash = if self.view().is_folded() { self.heap.hash_ignoring_case(key)? } else { hash };
        let table = self.make_writable(None)?;
        // SAFETY: the table is writable and not full. The new entry is zeros, and its key has the type just checked.
        unsafe {
            let slots = table.occupy_with_hashes(hash, folded_hash);
            copy(slots, key);
            Ok((slots.add(self.shape.entry.item_width), true))
        }
    }

    /// The slots of the value at a position, which may be written. Panics unless that is a live entry.
    #[inline(always)]
    pub fn value_at(&mut self, position: usize) -> Result<*mut u64, OutOfMemory> {
        self.make_writable(Some(position))?;
        Ok(self.view().value_slots(position).cast_mut())
    }

    /// Removes a key, and says whether it was there.
    #[inline(always)]
    pub fn remove(&mut self, key: View<'_>) -> Result<bool, Stop> {
        let Some(position) = self.heap.find(self.view(), key)? else { return Ok(false) };
        // SAFETY: a search finds only live entries.
        unsafe { self.remove_at(position)? };
        Ok(true)
    }

    /// Removes the key that [`Heap::find_ignoring_case`] finds, and says whether there was one.
    pub fn remove_ignoring_case(&mut self, key: View<'_>) -> Result<bool, Stop> {
        let Some(position) = self.heap.find_ignoring_case(self.view(), key)? else { return Ok(false) };
        // SAFETY: a search finds only live entries.
        unsafe { self.remove_at(position)? };
        Ok(true)
    }

    /// Gives an empty set or map `span` positions, so that a restore can put each entry and hole back where it was. No
    /// position is used until it is passed to [`SparseMut::push_hole`].
    ///
    /// # Safety
    /// Until every position has been pushed, each `add` must follow a push.
    pub unsafe fn reserve_positions(&mut self, span: usize) -> Result<(), OutOfMemory> {
        assert!(*self.slot == 0);
        let table = self.rebuild(span.max(FIRST_CAPACITY).next_power_of_two())?;
        // SAFETY: the block is new, and its capacity is at least `span`.
        unsafe { table.set_span(span) };
        Ok(())
    }

    /// Makes a position the next hole to be filled.
    ///
    /// # Safety
    /// [`SparseMut::reserve_positions`] must have made the position, in a block that has not been shared since. Each may be
    /// pushed only once.
    pub unsafe fn push_hole(&mut self, position: usize) {
        // SAFETY: `reserve_positions` allocated the block and zeroed the entry, which is not in the list yet.
        unsafe { self.view().table().unwrap_unchecked().push_hole(position) };
    }

    #[inline(always)]
    fn is_key(&self, key: View<'_>) -> bool {
        key.shape().erased == self.shapes[self.shape.entry.item].erased
    }

    /// Whether `value` has the type of a map's values, or is `None` for a set.
    #[inline(always)]
    fn is_value(&self, value: Option<View<'_>>) -> bool {
        value.map(|value| value.shape().erased) == self.shape.entry.value.map(|ty| self.shapes[ty].erased)
    }

    /// # Safety
    /// The entry at `position` must be live.
    #[inline(always)]
    unsafe fn remove_at(&mut self, position: usize) -> Result<(), OutOfMemory> {
        let table = self.make_writable(Some(position))?;
        // SAFETY: the entry is writable, and still live, since a copy keeps positions. `vacate` zeroes the released slots.
        unsafe {
            self.heap.release_at(table.entry(position).cast(), &self.shape.entry.owned);
            table.vacate(position);
        }
        Ok(())
    }

    /// Copies or grows the block as needed, so that the entry at `position` may be written. For `None`, that is a new entry.
    /// The result is good until the next change, so it stays inside this file.
    #[inline(always)]
    fn make_writable(&mut self, position: Option<usize>) -> Result<RawTable<'a>, OutOfMemory> {
        let Some(block) = Block::of(*self.slot) else { return self.rebuild(FIRST_CAPACITY) };
        // SAFETY: the slot has this shape, by the type's invariant. Callers drop the table before they can move the block.
        let table = unsafe { RawTable::new(block, self.shape.entry.size) };
        // SAFETY: the slot keeps its block alive, and the header is not read after anything has changed.
        let header = unsafe { block.header_ref() };
        let mut capacity = header.capacity as usize;
        if header.len + u32::from(position.is_none()) > header.capacity {
            capacity *= 2;
        } else if header.refcount == 1 || self.log_change(table, position) {
            return Ok(table);
        }
        self.rebuild(capacity)
    }

    /// Says whether the journal lets one entry of this shared block be changed in place.
    #[cold]
    fn log_change(&mut self, table: RawTable<'_>, position: Option<usize>) -> bool {
        let position = position.unwrap_or(table.latest_hole());
        // SAFETY: the table is this slot's block, and callers of `make_writable` change only that entry.
        unsafe { self.heap.log_change(table.block(), self.shape, position..position.saturating_add(1)) }
    }

    /// Makes the slot the only owner of a block with this capacity, which is a power of two and at least the present one.
    #[inline(never)]
    fn rebuild(&mut self, capacity: usize) -> Result<RawTable<'a>, OutOfMemory> {
        debug_assert!(capacity.is_power_of_two());
        let is_new = *self.slot == 0;
        // SAFETY: the slot has this shape, no caller shrinks it, and the index is built before anything can search it.
        let table = unsafe {
            let block = self.heap.reallocate(self.slot, self.shape, capacity)?;
            if is_new {
                RawTable::initialise(block);
            }
            let table = RawTable::new(block, self.shape.entry.size);
            table.reindex();
            table
        };
        self.heap.meter.charge(table.span() * REINDEX_WORK);
        Ok(table)
    }
}

/// Copies a value, and takes references to its blocks.
///
/// # Safety
/// `to` must be writable slots of the value's type, which own nothing and are not the value's own.
#[inline(always)]
unsafe fn copy(to: *mut u64, value: View<'_>) {
    // SAFETY: the caller vouches for `to`, and the view keeps the blocks in its owned slots alive.
    unsafe {
        match *value.slots() {
            [slot] => *to = slot,
            ref slots => to.copy_from_nonoverlapping(slots.as_ptr(), slots.len()),
        }
        retain_at(to, &value.shape().owned);
    }
}
