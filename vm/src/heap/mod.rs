//! Strings and containers: counted blocks that are copied on write. Knows nothing of objects, which it sees as bits.
//!
//! An owned slot is zero, for an empty value, or the address of a [`Header`] on which it holds one count. Values form
//! no cycles, because a block is changed only while it has a single owner. The `unsafe fn`s here take raw slots, and
//! rest on the verifier's rule that a slot has one [`Kind`](crate::bytecode::Kind) for life. [`View`], [`ArrayMut`] and
//! [`SparseMut`] carry their types, and are safe.
#![allow(unsafe_op_in_unsafe_fn)]

mod array;
mod bindings;
mod bookmarks;
mod caseless;
mod compare;
mod hash;
mod index;
mod journal;
mod loans;
mod memory;
mod meter;
mod shape;
mod sparse;
mod text;
mod view;

use std::ptr::NonNull;
use std::sync::Arc;

pub use array::ArrayMut;
pub use bindings::Bindings;
pub use compare::{Case, Comparer, FOLDING_WORK, Sameness, fold_case};
pub use loans::{Hop, Lender, Path};
pub use memory::{Account, Allocator, Holding, Lease, Limits, Memory, OutOfMemory};
pub use meter::Meter;
pub use shape::{Form, Packing, Shape, Shapes};
pub use sparse::{PlainEntries, SparseMut};
pub use view::{ArrayView, SparseView, View};

use self::bookmarks::Bookmarks;
use self::journal::Journal;
use self::loans::Loan;
use crate::bytecode::{Table, TypeId};

/// The start of every block. Its elements follow.
#[repr(C)]
pub struct Header {
    pub refcount: usize,
    /// Elements; bytes of a string.
    pub len: u32,
    pub capacity: u32,
    ty: TypeId,
    /// Of a string, so that `Len` is quick, and positions are too when it is all ASCII. A set or map says here whether
    /// its index is [folded](caseless).
    pub characters: u32,
}

/// Lengths are `Int`s.
const MAX_LEN: usize = i32::MAX as usize;

/// The bytes of capacity that count as one element of work.
const PAGE: usize = 4096;

/// A pointer to a block.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Block(NonNull<Header>);

impl Block {
    #[inline(always)]
    pub fn of(slot: u64) -> Option<Self> {
        NonNull::new(std::ptr::with_exposed_provenance_mut(slot as usize)).map(Self)
    }

    #[inline(always)]
    pub fn slot(self) -> u64 {
        self.0.as_ptr().expose_provenance() as u64
    }

    /// # Safety
    /// The block is alive, and the result is let go before anything else touches it.
    #[inline(always)]
    pub unsafe fn header<'a>(self) -> &'a mut Header {
        &mut *self.0.as_ptr()
    }

    #[inline(always)]
    pub fn data<T>(self) -> *mut T {
        self.0.as_ptr().wrapping_add(1).cast()
    }
}

/// The elements of a container, or the bytes of a string.
///
/// # Safety
/// The slot is owned.
#[inline(always)]
pub unsafe fn len(slot: u64) -> usize {
    // No `&mut`, since lanes on several threads may ask this of one block.
    Block::of(slot).map_or(0, |block| block.0.as_ref().len as usize)
}

/// Takes one more count, and gives the slot back.
///
/// # Safety
/// The slot is owned.
#[inline(always)]
pub unsafe fn retain(slot: u64) -> u64 {
    if let Some(block) = Block::of(slot) {
        block.header().refcount += 1;
    }
    slot
}

/// # Safety
/// The slots at these offsets are owned.
#[inline]
pub unsafe fn retain_at(slots: *const u64, owned: &[u32]) {
    for &offset in owned {
        retain(*slots.add(offset as usize));
    }
}

pub struct Heap {
    pub memory: Memory,
    pub meter: Meter,
    shapes: Arc<Shapes>,
    /// The default of each struct for which it is not all zeros.
    defaults: Table<TypeId, Option<Box<[u64]>>>,
    /// Seeded afresh for each world, so that no one can choose keys that collide. No order depends on it.
    hasher: foldhash::fast::RandomState,
    known_hashes: Option<hash::KnownHashes>,
    bookmarks: Bookmarks,
    /// Latest last.
    loans: Vec<Loan>,
    journal: Journal,
}

static ZEROS: [u64; crate::bytecode::MAX_WIDTH] = [0; _];

impl Heap {
    pub fn new(shapes: Arc<Shapes>, memory: Memory) -> Self {
        Self {
            memory,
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

    /// The slots of a type's default.
    #[inline]
    pub fn default_of(&self, ty: TypeId) -> &[u64] {
        self.defaults[ty].as_deref().unwrap_or_else(|| &ZEROS[..self.shapes[ty].width()])
    }

    /// Replaces a type's default, and takes over its counts. `None` is all zeros.
    ///
    /// # Safety
    /// The slots are a value of the type.
    pub unsafe fn set_default(&mut self, ty: TypeId, slots: Option<Box<[u64]>>) {
        if let Some(old) = std::mem::replace(&mut self.defaults[ty], slots) {
            self.release_at(old.as_ptr(), &Arc::clone(&self.shapes)[ty].owned);
        }
    }

    /// Gives up one count.
    ///
    /// # Safety
    /// The slot is owned, and is not used again.
    #[inline(always)]
    pub unsafe fn release(&mut self, slot: u64) {
        if let Some(block) = Block::of(slot) {
            block.header().refcount -= 1;
            if block.header().refcount == 0 {
                self.destroy(block);
            }
        }
    }

    /// # Safety
    /// As for [`Heap::release`], of the slots at these offsets.
    #[inline]
    pub unsafe fn release_at(&mut self, slots: *const u64, owned: &[u32]) {
        for &offset in owned {
            self.release(*slots.add(offset as usize));
        }
    }

    /// Moves a count into a slot, and releases what was there.
    ///
    /// # Safety
    /// Both are owned, and of one type.
    #[inline(always)]
    pub unsafe fn replace(&mut self, slot: *mut u64, value: u64) {
        self.release(slot.replace(value));
    }

    /// # Safety
    /// The block's last count is gone.
    #[inline(never)]
    pub unsafe fn destroy(&mut self, first: Block) {
        // Blocks that are yet to be freed are linked through their refcounts, so a deep value takes no stack and no list.
        let mut doomed = 0;
        let mut next = Some(first);
        while let Some(block) = next {
            let shape = &self.shapes[block.header().ty];
            for_each_slot(block, shape, &shape.entry.owned, |slot| {
                if let Some(inner) = Block::of(slot) {
                    inner.header().refcount -= 1;
                    if inner.header().refcount == 0 {
                        inner.header().refcount = std::mem::replace(&mut doomed, slot) as usize;
                    }
                }
            });
            let size = block_size(shape, block.header().capacity as usize).unwrap_unchecked();
            self.memory.free(shape.account, block.0.cast(), size);
            next = Block::of(doomed);
            doomed = next.map_or(0, |block| block.header().refcount as u64);
        }
    }

    /// A block with one count and no elements.
    #[inline]
    fn allocate(&mut self, shape: &Shape, capacity: usize) -> Result<Block, OutOfMemory> {
        let header = self.memory.allocate(shape.account, block_size(shape, capacity)?)?.cast();
        // SAFETY: the block is new, and has room for a header.
        unsafe {
            header.write(Header { refcount: 1, len: 0, capacity: capacity as u32, ty: shape.erased, characters: 0 })
        };
        Ok(Block(header))
    }

    /// Leaves the slot the only owner of a block with its elements and exactly this capacity. The index of a set or
    /// map is not carried over.
    ///
    /// # Safety
    /// The slot is owned and has this shape, and its elements fit.
    #[inline(never)]
    unsafe fn reallocate(&mut self, slot: *mut u64, shape: &Shape, capacity: usize) -> Result<Block, OutOfMemory> {
        let block = match Block::of(*slot) {
            None => self.allocate(shape, capacity)?,
            Some(old) if old.header().refcount == 1 => {
                let sizes = (block_size(shape, old.header().capacity as usize)?, block_size(shape, capacity)?);
                self.meter.charge_bytes(extent(old, shape).1 * shape.entry.size);
                Block(self.memory.resize(shape.account, old.0.cast(), sizes.0, sizes.1)?.cast())
            }
            Some(shared) => {
                let copy = self.allocate(shape, capacity)?;
                let (first, entries) = extent(shared, shape);
                let bytes = first.offset_from_unsigned(shared.data()) + entries * shape.entry.size;
                copy.data::<u8>().copy_from_nonoverlapping(shared.data(), bytes);
                *copy.header() = Header { refcount: 1, ..*shared.header() };
                for_each_slot(copy, shape, &shape.entry.owned, |inner| _ = retain(inner));
                shared.header().refcount -= 1;
                self.meter.charge(entries * shape.entry.weight);
                copy
            }
        };
        // Even with nothing in it, a large block takes time to get from the system and to give back.
        self.meter.charge(capacity * shape.entry.size / PAGE);
        block.header().capacity = capacity as u32;
        *slot = block.slot();
        Ok(block)
    }

    /// At least as many as the containers that [`Heap::for_each_strong`] visits.
    ///
    /// # Safety
    /// As for that.
    pub unsafe fn strong_containers(&self, block: Block) -> usize {
        let entry = &self.shapes[block.header().ty].entry;
        block.header().len as usize * entry.owned.len().min(entry.strong.len())
    }

    /// Calls `visit` with each handle, and each container that may hold one, that is directly inside a container.
    ///
    /// # Safety
    /// The block is a live container.
    pub unsafe fn for_each_strong(&self, block: Block, mut visit: impl FnMut(u64, Form)) {
        let shape = &self.shapes[block.header().ty];
        let (link, entry) = (usize::from(shape.form == Form::Sparse), &shape.entry);
        for &offset in &entry.strong {
            let leaf = match (offset as usize - link).checked_sub(entry.item_width).zip(entry.value) {
                Some((offset, value)) => self.shapes[value].leaves[offset],
                None => self.shapes[entry.item].leaves[offset as usize - link],
            };
            for_each_slot(block, shape, &[offset], |slot| visit(slot, self.shapes[leaf].form));
        }
    }
}

#[inline]
fn block_size(shape: &Shape, capacity: usize) -> Result<usize, OutOfMemory> {
    let extra = if shape.form == Form::Sparse { sparse::overhead(capacity) } else { 0 };
    let elements = capacity.checked_mul(shape.entry.size).filter(|_| capacity <= MAX_LEN);
    elements.and_then(|bytes| bytes.checked_add(size_of::<Header>() + extra)).ok_or(OutOfMemory::Budget)
}

/// The first entry, and how many have been written. The holes of a set or map are among them, zeroed but for their links.
#[inline]
unsafe fn extent(block: Block, shape: &Shape) -> (*mut u8, usize) {
    if shape.form == Form::Sparse { sparse::extent(block) } else { (block.data(), block.header().len as usize) }
}

#[inline]
unsafe fn for_each_slot(block: Block, shape: &Shape, offsets: &[u32], mut visit: impl FnMut(u64)) {
    if offsets.is_empty() {
        return;
    }
    let (first, entries) = extent(block, shape);
    for index in 0..entries {
        let entry = first.add(index * shape.entry.size).cast::<u64>();
        offsets.iter().for_each(|&offset| visit(*entry.add(offset as usize)));
    }
}
