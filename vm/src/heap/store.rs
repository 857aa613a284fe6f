//! A world's heap: allocates, copies and frees blocks. The files for strings, arrays, sets and loans add their own methods.
#![allow(unsafe_code)]

use std::cell::RefCell;
use std::sync::Arc;

use foldhash::HashMap;

use super::block::{Block, Header};
use super::bookmarks::Bookmarks;
use super::entries::{block_size, extent, for_each_slot, retain_entries};
use super::journal::Journal;
use super::loan::Loan;
use super::memory::{Allocator, Limits, Memory, MemoryMut};
use super::meter::Meter;
use super::shape::{Shape, Shapes};
use crate::bytecode::{MAX_WIDTH, Table, TypeId};
use crate::fault::OutOfMemory;

/// The bytes of new capacity that count as one unit of work.
const PAGE: usize = 4096;

static ZEROS: [u64; MAX_WIDTH] = [0; _];

/// The hashes of long texts and of containers, by their addresses and by whether case is ignored.
pub(super) type KnownHashes = RefCell<HashMap<(u64, bool), u64>>;

/// The strings and containers of one world.
pub struct Heap {
    /// Owns the storage of every block, so it must never be swapped with another heap's. Other modules get only a [`MemoryMut`].
    pub(super) memory: Memory,
    pub meter: Meter,
    pub(super) shapes: Arc<Shapes>,
    /// The default of each struct for which it is not all zeros.
    defaults: Table<TypeId, Option<Box<[u64]>>>,
    /// Seeded afresh for each world, so that no one can choose keys that collide. No order depends on it.
    pub(super) hasher: foldhash::fast::RandomState,
    pub(super) known_hashes: Option<KnownHashes>,
    pub(super) bookmarks: Bookmarks,
    /// The open loans, latest last.
    pub(super) loans: Vec<Loan>,
    pub(super) journal: Journal,
}

impl Heap {
    pub fn new(shapes: Arc<Shapes>, allocator: &Allocator, limits: Limits) -> Self {
        Self {
            memory: Memory::new(allocator, limits),
            meter: Meter::default(),
            defaults: shapes.ids().map(|_| None).collect(),
            shapes,
            hasher: foldhash::fast::RandomState::default(),
            known_hashes: None,
            bookmarks: Bookmarks::default(),
            loans: Vec::new(),
            journal: Journal::default(),
        }
    }

    #[inline(always)]
    pub fn memory(&self) -> &Memory {
        &self.memory
    }

    #[inline(always)]
    pub fn memory_mut(&mut self) -> MemoryMut<'_> {
        MemoryMut(&mut self.memory)
    }

    /// The slots of a type's default.
    #[inline]
    pub fn default_of(&self, ty: TypeId) -> &[u64] {
        self.defaults[ty].as_deref().unwrap_or_else(|| &ZEROS[..self.shapes[ty].width()])
    }

    /// Replaces a type's default, and takes over its references. `None` is all zeros.
    ///
    /// # Safety
    /// The slots must be a value of the type.
    pub unsafe fn set_default(&mut self, ty: TypeId, slots: Option<Box<[u64]>>) {
        debug_assert!(slots.as_ref().is_none_or(|slots| slots.len() == self.shapes[ty].width()));
        if let Some(old) = std::mem::replace(&mut self.defaults[ty], slots) {
            let shapes = Arc::clone(&self.shapes);
            // SAFETY: an earlier call vouched for the old value, which is dropped next.
            unsafe { self.release_at(old.as_ptr(), &shapes[ty].owned) };
        }
    }

    /// Gives up one reference, and frees the block if that was the last.
    ///
    /// # Safety
    /// `slot` must be owned, and the caller must not use its reference again.
    #[inline(always)]
    pub unsafe fn release(&mut self, slot: u64) {
        if let Some(block) = Block::of(slot) {
            // SAFETY: an owned slot keeps its block alive.
            let header = unsafe { block.header() };
            debug_assert!(header.refcount > 0, "released a block that was freed");
            header.refcount -= 1;
            if header.refcount == 0 {
                // SAFETY: that was the last reference.
                unsafe { self.destroy(block) };
            }
        }
    }

    /// Calls [`Heap::release`] on the slots at the offsets in `owned`.
    ///
    /// # Safety
    /// Each of those slots must be readable, and fit for [`Heap::release`].
    #[inline]
    pub unsafe fn release_at(&mut self, slots: *const u64, owned: &[u32]) {
        for &offset in owned {
            // SAFETY: the caller vouches for the slot at each offset.
            unsafe { self.release(*slots.add(offset as usize)) };
        }
    }

    /// Moves a reference into a slot, and releases what was there.
    ///
    /// # Safety
    /// `slot` must be writable. It and `value` must be owned, and of one type.
    #[inline(always)]
    pub unsafe fn replace(&mut self, slot: *mut u64, value: u64) {
        // SAFETY: the old value was owned, and the slot no longer holds it.
        unsafe { self.release(slot.replace(value)) };
    }

    /// Frees a block, and each block that only it kept alive.
    ///
    /// # Safety
    /// The block must be this heap's, and its last reference must have just been given up.
    #[inline(never)]
    pub unsafe fn destroy(&mut self, block: Block) {
        // SAFETY: the block is not freed yet.
        let header = unsafe { block.header_ref() };
        debug_assert!(header.refcount == 0);
        let shape = &self.shapes[header.ty()];
        if !shape.entry.owned.is_empty() {
            // SAFETY: the caller makes the same promise.
            return unsafe { self.destroy_nested(block) };
        }
        // SAFETY: blocks are typed, so this is its shape. Nothing refers to it, and it holds no other.
        unsafe { free_block(&mut self.memory, block, shape) };
    }

    /// Like [`Heap::destroy`], for a block that may hold others.
    ///
    /// # Safety
    /// As for [`Heap::destroy`].
    #[inline(never)]
    unsafe fn destroy_nested(&mut self, first: Block) {
        // Blocks that are yet to be freed are linked through their refcounts, so a deep value takes no stack and no list.
        let mut pending = 0;
        let mut next = Some(first);
        while let Some(block) = next {
            // SAFETY: nothing refers to a block in the list, and each is freed only here.
            let shape = &self.shapes[unsafe { block.header_ref() }.ty()];
            let release = |slot| {
                let Some(inner) = Block::of(slot) else { return };
                // SAFETY: the slot is owned, and values form no cycles, so this is another block.
                let header = unsafe { inner.header() };
                header.refcount -= 1;
                if header.refcount == 0 {
                    header.refcount = std::mem::replace(&mut pending, slot) as usize;
                }
            };
            // SAFETY: blocks are typed, so this is its shape.
            unsafe {
                for_each_slot(block, shape, &shape.entry.owned, release);
                free_block(&mut self.memory, block, shape);
            }
            next = Block::of(pending);
            // SAFETY: a block in the list is not freed yet.
            pending = next.map_or(0, |block| unsafe { block.header_ref().refcount } as u64);
        }
    }

    /// A block with one reference and no entries. Only its header is written.
    #[inline]
    pub(super) fn allocate(&mut self, shape: &Shape, capacity: usize) -> Result<Block, OutOfMemory> {
        let storage = self.memory.allocate(shape.account, block_size(shape, capacity)?)?;
        let header = Header { refcount: 1, len: 0, capacity: capacity as u32, tag: shape.erased.0, characters: 0 };
        // SAFETY: the storage is new, and has room for a header.
        unsafe { storage.cast().write(header) };
        Ok(Block::from_storage(storage))
    }

    /// Makes the slot the only owner of a block with its entries and exactly this capacity. The index of a set or map is not
    /// carried over.
    ///
    /// # Safety
    /// `slot` must be writable and owned, and have this shape. Its written entries must fit in `capacity`.
    #[inline(never)]
    pub(super) unsafe fn reallocate(
        &mut self,
        slot: *mut u64,
        shape: &Shape,
        capacity: usize,
    ) -> Result<Block, OutOfMemory> {
        // SAFETY: an owned slot keeps its block alive, and the caller vouches for the shape and the capacity.
        let block = unsafe {
            match Block::of(*slot) {
                None => self.allocate(shape, capacity)?,
                Some(old) if old.header_ref().refcount == 1 => self.resize(old, shape, capacity)?,
                Some(shared) => self.copy_shared(shared, shape, capacity)?,
            }
        };
        // Even with nothing in it, a large block takes time to get from the system and to give back.
        self.meter.charge(capacity * shape.entry.size / PAGE);
        // SAFETY: the block is alive, and the slot's reference has moved to it.
        unsafe {
            block.header().capacity = capacity as u32;
            *slot = block.slot();
        }
        Ok(block)
    }

    /// Moves a block to storage for another capacity, which the caller then writes in the header.
    ///
    /// # Safety
    /// The block must have this shape, and the caller must hold its only reference. Its written entries must fit.
    #[inline(always)]
    unsafe fn resize(&mut self, block: Block, shape: &Shape, capacity: usize) -> Result<Block, OutOfMemory> {
        // SAFETY: the block is alive and has this shape, so `old_size` is the size that it was allocated with.
        unsafe {
            let old_size = block_size(shape, block.header_ref().capacity as usize)?;
            let new_size = block_size(shape, capacity)?;
            let (_, written) = extent(block, shape);
            debug_assert!(written <= capacity);
            self.meter.charge_bytes(written * shape.entry.size);
            Ok(Block::from_storage(self.memory.resize(shape.account, block.storage(), old_size, new_size)?))
        }
    }

    /// Trades the caller's reference to a shared block for the only one to a copy. The caller then writes its capacity.
    ///
    /// # Safety
    /// The block must have this shape and another owner. Its written entries must fit.
    #[inline(always)]
    unsafe fn copy_shared(&mut self, shared: Block, shape: &Shape, capacity: usize) -> Result<Block, OutOfMemory> {
        let copy = self.allocate(shape, capacity)?;
        // SAFETY: the copy is new and has room for the entries. The other owner keeps `shared`, and all in it, alive.
        unsafe {
            let (first, written) = extent(shared, shape);
            debug_assert!(written <= capacity);
            let bytes = first.offset_from_unsigned(shared.data()) + written * shape.entry.size;
            copy.data::<u8>().copy_from_nonoverlapping(shared.data(), bytes);
            *copy.header() = Header { refcount: 1, ..*shared.header_ref() };
            retain_entries(copy, shape);
            shared.header().refcount -= 1;
            self.meter.charge(written * shape.entry.weight);
        }
        Ok(copy)
    }
}

/// Gives back a block's storage, and releases nothing in it.
///
/// # Safety
/// The block must be of this memory and have this shape, and must not be used again.
#[inline(always)]
unsafe fn free_block(memory: &mut Memory, block: Block, shape: &Shape) {
    // SAFETY: the block was allocated with this size, which therefore fits.
    unsafe {
        let size = block_size(shape, block.header_ref().capacity as usize).unwrap_unchecked();
        memory.free(shape.account, block.storage(), size);
    }
}
