//! The engines' fast path for sets and maps whose keys and values are single plain slots. It never allocates.
#![allow(unsafe_code)]

use std::convert::Infallible;

use super::block::Block;
use super::keys::BitsKey;
use super::store::Heap;
use super::table::{Link, RawTable};

/// A raw pointer to a set, or if `VALUES` is 1 to a map. Its keys are compared by their one slot, and its values own nothing.
#[derive(Clone, Copy)]
pub struct PlainEntries<const VALUES: usize>(Block);

impl<const VALUES: usize> PlainEntries<VALUES> {
    const ENTRY_SIZE: usize = size_of::<Link>() + 8 + 8 * VALUES;

    #[inline(always)]
    pub fn of(slot: u64) -> Option<Self> {
        Block::of(slot).map(Self)
    }

    /// The value of a key. In a set, that is the key itself.
    ///
    /// # Safety
    /// The block must be a live set or map of this heap, of the kind that the type describes.
    #[inline(always)]
    pub unsafe fn get(self, heap: &Heap, key: u64) -> Option<u64> {
        // SAFETY: the caller vouches for the block.
        let table = unsafe { self.table(heap) };
        let position = position(table, BitsKey::hash_bits(heap, key), key)?;
        // SAFETY: the entry is live, and has `VALUES` slots after its key.
        Some(unsafe { *table.key(position).add(VALUES) })
    }

    /// Adds a key or overwrites its value. Does nothing, and gives `None`, if the block is shared or full.
    ///
    /// # Safety
    /// As for [`PlainEntries::get`], and the caller must be allowed to write the slot that owns the block.
    #[inline(always)]
    pub unsafe fn add_in_place(self, heap: &Heap, key: u64, value: u64) -> Option<()> {
        let hash = BitsKey::hash_bits(heap, key);
        // SAFETY: the caller vouches for the block.
        let header = unsafe { self.0.header_ref() };
        if header.refcount != 1 || header.len >= header.capacity {
            return None;
        }
        // SAFETY: the block has one owner and is not full. Its entries own nothing, so they may be overwritten.
        unsafe {
            let table = self.table(heap);
            let slots = match position(table, hash, key) {
                Some(position) => table.key(position),
                None => table.occupy(hash),
            };
            *slots.add(VALUES) = value;
            *slots = key;
        }
        Some(())
    }

    /// Removes a key, and says whether it was there. Does nothing, and gives `None`, if that would change a shared block.
    ///
    /// # Safety
    /// As for [`PlainEntries::add_in_place`].
    #[inline(always)]
    pub unsafe fn remove_in_place(self, heap: &Heap, key: u64) -> Option<bool> {
        // SAFETY: the caller vouches for the block.
        let table = unsafe { self.table(heap) };
        let Some(position) = position(table, BitsKey::hash_bits(heap, key), key) else { return Some(false) };
        // SAFETY: the block is alive.
        if unsafe { self.0.header_ref().refcount } != 1 {
            return None;
        }
        // SAFETY: the block has one owner, and the entry was just found.
        unsafe { table.vacate(position) };
        Some(true)
    }

    /// # Safety
    /// As for [`PlainEntries::get`].
    #[inline(always)]
    unsafe fn table(self, heap: &Heap) -> RawTable<'_> {
        // SAFETY: the block is alive, and such a set or map has entries of this size.
        unsafe {
            debug_assert!(heap.shapes[self.0.header_ref().ty()].entry.size == Self::ENTRY_SIZE);
            debug_assert!(heap.shapes[self.0.header_ref().ty()].entry.owned.is_empty());
            RawTable::new(self.0, Self::ENTRY_SIZE)
        }
    }
}

/// The position of a key, in a table from [`PlainEntries::table`].
#[inline(always)]
fn position(table: RawTable<'_>, hash: u32, key: u64) -> Option<usize> {
    // SAFETY: `search` shows only the keys of live entries, and those of such a table have one slot.
    let Ok(position) = table.search::<Infallible>(hash, |other| Ok(unsafe { *other } == key));
    position
}
