//! The engines' fast path for sets and maps with [flat keys](super::keys). It never allocates, warns or charges.
#![allow(unsafe_code)]

use std::marker::PhantomData;
use std::ptr::NonNull;

use super::block::{Block, retain};
use super::keys::{Key, search};
use super::shape::EntryLayout;
use super::store::Heap;
use super::table::RawTable;

/// A set or map whose keys have the form of `K`. A method that gives `None` has changed nothing, and its op must take the slow
/// path. The slots that a method gives are good until the container next changes.
///
/// Invariant: `slot` is a live set or map with this layout. Each method requires a live key of its type, and the heap that it is in.
pub struct RawMap<'a, K> {
    slot: u64,
    entry: &'a EntryLayout,
    key: PhantomData<K>,
}

/// The result of a search.
enum Lookup {
    Found(usize),
    Absent { hash: u32 },
}

impl Lookup {
    #[inline(always)]
    fn position(self) -> Option<usize> {
        if let Self::Found(position) = self { Some(position) } else { None }
    }
}

impl<'a, K: Key> RawMap<'a, K> {
    /// # Safety
    /// `slot` must be a set or map with this layout, which outlives the result, and `K` must be for such entries.
    #[inline(always)]
    pub unsafe fn new(slot: u64, entry: &'a EntryLayout) -> Self {
        Self { slot, entry, key: PhantomData }
    }

    /// The slots of a key's value, if the key is there. In a set there are none, but the pointer is still not null.
    ///
    /// # Safety
    /// `key` must be a live value of the keys' type, and `heap` must be the container's.
    #[inline(always)]
    pub unsafe fn find(&self, heap: &Heap, key: *const u64) -> Option<Option<NonNull<u64>>> {
        let Some(table) = self.table() else { return Some(None) };
        // SAFETY: the caller vouches for the key.
        let position = unsafe { self.look_up(table, heap, key) }?.position();
        Some(position.map(|position| self.value(table.key(position))))
    }

    /// The slots of a key's value, which may be written. A missing key needs the slow path, and so does a shared block.
    ///
    /// # Safety
    /// As for [`RawMap::find`], and the caller must be allowed to write the slot that owns the block.
    #[inline(always)]
    pub unsafe fn find_mut(&self, heap: &Heap, key: *const u64) -> Option<NonNull<u64>> {
        self.unshared_table()?;
        // SAFETY: the caller vouches for the key.
        unsafe { self.find(heap, key) }?
    }

    /// Like [`RawMap::find_mut`], but adds a missing key if there is room. Its value is then zeros.
    ///
    /// # Safety
    /// As for [`RawMap::find_mut`].
    #[inline(always)]
    pub unsafe fn find_or_add(&self, heap: &Heap, key: *const u64) -> Option<NonNull<u64>> {
        let table = self.unshared_table()?;
        // SAFETY: the caller vouches for the key.
        let hash = match unsafe { self.look_up(table, heap, key) }? {
            Lookup::Found(position) => return Some(self.value(table.key(position))),
            Lookup::Absent { hash } => hash,
        };
        // SAFETY: the block is alive.
        let header = unsafe { table.block().header_ref() };
        if header.len == header.capacity {
            return None;
        }
        // SAFETY: the block has one owner, is not full and is not folded. The new entry takes its own reference to the key.
        unsafe {
            let slots = if K::IS_PAIR { table.occupy(hash) } else { occupy(table, hash) };
            for slot in 0..self.width() {
                // Volatile, because a call to `memcpy` would take longer than these few writes.
                slots.add(slot).write_volatile(*key.add(slot));
            }
            if K::IS_OWNED {
                retain(*key);
            }
            Some(self.value(slots))
        }
    }

    /// Removes a key, and says whether it was there.
    ///
    /// # Safety
    /// As for [`RawMap::find_mut`].
    #[cfg(feature = "jit")]
    #[inline(always)]
    pub unsafe fn remove(&self, heap: &mut Heap, key: *const u64) -> Option<bool> {
        // SAFETY: the caller vouches for the key, and nothing changes between the two calls.
        unsafe {
            let Some(position) = self.find_to_remove(heap, key)? else { return Some(false) };
            self.remove_at(heap, position);
        }
        Some(true)
    }

    /// The position of a key, if it is there, for [`RawMap::remove_at`].
    ///
    /// # Safety
    /// As for [`RawMap::find`].
    #[inline(always)]
    pub unsafe fn find_to_remove(&self, heap: &Heap, key: *const u64) -> Option<Option<usize>> {
        let Some(table) = self.table() else { return Some(None) };
        // SAFETY: the caller vouches for the key.
        let position = unsafe { self.look_up(table, heap, key) }?.position();
        (position.is_none() || self.unshared_table().is_some()).then_some(position)
    }

    /// # Safety
    /// The position must have just come from [`RawMap::find_to_remove`], and the caller must be allowed to write the slot that owns
    /// the block.
    #[inline(always)]
    pub unsafe fn remove_at(&self, heap: &mut Heap, position: usize) {
        // SAFETY: the block exists and has one owner, and the entry is live. `vacate` zeroes the released slots.
        unsafe {
            let table = self.table().unwrap_unchecked();
            if !K::IS_PAIR {
                heap.release_at(table.entry(position).cast(), &self.entry.owned);
            }
            table.vacate(position);
        }
    }

    /// # Safety
    /// As for [`RawMap::find`], and `table` must be this container's.
    #[inline(always)]
    unsafe fn look_up(&self, table: RawTable<'_>, heap: &Heap, key: *const u64) -> Option<Lookup> {
        let form = self.entry.key;
        // SAFETY: `K` is for this form, by the type's invariant, and the caller vouches for the key. A hint is a live entry. A
        // heap is not `Sync`, and nothing keeps a borrow of a header.
        unsafe {
            if K::USES_HINT
                && let Some(position) = table.hint()
                && K::is_plainly_same(form, self.width(), key, table.key(position))
            {
                return Some(Lookup::Found(position));
            }
            let hash = K::hash(heap, form, self.width(), key)?;
            let Some(position) = search::<K>(table, form, self.width(), key, hash)? else {
                return Some(Lookup::Absent { hash });
            };
            if K::USES_HINT {
                table.set_hint(position);
            }
            Some(Lookup::Found(position))
        }
    }

    #[inline(always)]
    fn width(&self) -> usize {
        K::WIDTH.unwrap_or(self.entry.item_width)
    }

    /// The slots that follow those of an entry's key.
    #[inline(always)]
    fn value(&self, key: *mut u64) -> NonNull<u64> {
        // SAFETY: every caller passes the key of an entry, which lies inside a block.
        unsafe { NonNull::new_unchecked(key.add(self.width())) }
    }

    #[inline(always)]
    fn table(&self) -> Option<RawTable<'a>> {
        debug_assert!(!K::IS_PAIR || self.entry.is_plain_pair());
        let size = if K::IS_PAIR { EntryLayout::PAIR_SIZE } else { self.entry.size };
        // SAFETY: the block is alive and has this layout, by the type's invariant.
        Block::of(self.slot).map(|block| unsafe { RawTable::new(block, size) })
    }

    #[inline(always)]
    fn unshared_table(&self) -> Option<RawTable<'a>> {
        // SAFETY: the block is alive, by the type's invariant.
        self.table().filter(|table| unsafe { table.block().header_ref().refcount } == 1)
    }
}

/// [`RawTable::occupy`], out of line, since there are many handlers that add keys.
///
/// # Safety
/// As for that.
#[inline(never)]
unsafe fn occupy(table: RawTable<'_>, hash: u32) -> *mut u64 {
    // SAFETY: the caller's promise is the same.
    unsafe { table.occupy(hash) }
}
