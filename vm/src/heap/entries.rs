//! The size of a block and its entries, for any shape. [`BlockView`] reads them safely, and the functions are its raw forms.
#![allow(unsafe_code)]

use std::marker::PhantomData;

use super::block::{Block, Header, MAX_LEN, retain};
use super::shape::{Form, Packing, Shape, Shapes};
use super::table::{self, RawTable};
use crate::bytecode::Bits;
use crate::fault::OutOfMemory;

/// A borrowed block of any type, for code that follows references from block to block.
///
/// Invariant: `shapes` are those of the block's heap. The block, and all that it leads to, stay alive for `'a` with their
/// entries unchanged.
#[derive(Clone, Copy)]
pub struct BlockView<'a> {
    shapes: &'a Shapes,
    block: Block,
}

/// The value of a [strong](Shape::strong) slot.
pub enum Reference<'a> {
    /// A handle, which may be `None`.
    Object(u64),
    Container(BlockView<'a>),
    EmptyContainer,
}

impl<'a> Reference<'a> {
    /// # Safety
    /// `slot` must be the value of a strong slot of this form. A container must be of a heap with these shapes, and
    /// must outlive `'a` unchanged.
    #[inline]
    pub unsafe fn new(shapes: &'a Shapes, form: Form, slot: u64) -> Self {
        match Block::of(slot) {
            _ if form == Form::Object => Self::Object(slot),
            Some(block) => Self::Container(BlockView { shapes, block }),
            None => Self::EmptyContainer,
        }
    }
}

impl<'a> BlockView<'a> {
    /// # Safety
    /// The block must be of a heap with these shapes. It must outlive `'a`, and no entry that it leads to may change meanwhile.
    #[inline]
    pub(super) unsafe fn new(shapes: &'a Shapes, block: Block) -> Self {
        Self { shapes, block }
    }

    /// The block of a slot, or `None` for an empty value.
    ///
    /// # Safety
    /// `slot` must be owned, and its block fit for [`BlockView::new`].
    #[inline]
    pub(super) unsafe fn of(shapes: &'a Shapes, slot: u64) -> Option<Self> {
        Block::of(slot).map(|block| Self { shapes, block })
    }

    #[inline]
    pub fn slot(self) -> u64 {
        self.block.slot()
    }

    /// A copy of the header, since the refcount may change during `'a`.
    #[inline]
    pub(super) fn header(self) -> Header {
        // SAFETY: the block is alive, by the type's invariant, and the borrow ends here.
        Header { ..*unsafe { self.block.header_ref() } }
    }

    #[inline]
    pub(super) fn shape(self) -> &'a Shape {
        &self.shapes[self.header().ty()]
    }

    #[inline]
    pub fn is_shared(self) -> bool {
        self.header().refcount > 1
    }

    /// How many entries have been written, the holes of a set or map included.
    #[inline]
    pub(super) fn written(self) -> usize {
        self.extent().1
    }

    /// The span and latest hole of a set or map, as one word. It is zero for any other block.
    pub(super) fn holes(self) -> u64 {
        // SAFETY: the block is alive, and in a set or map that word follows the header.
        if self.shape().form == Form::Sparse { unsafe { *self.block.data() } } else { 0 }
    }

    /// The bits of a written entry, as they would be under an index that is not folded. No reference is taken.
    pub(super) fn copy_entry(self, index: usize) -> Box<[u64]> {
        let shape = self.shape();
        let size = shape.entry.size;
        let (first, written) = self.extent();
        assert!(index < written);
        let mut copy: Box<[u64]> = vec![0; size.div_ceil(8)].into();
        // SAFETY: the entry is written, and `copy` is new and large enough.
        unsafe { copy.as_mut_ptr().cast::<u8>().copy_from_nonoverlapping(first.add(index * size), size) };
        if shape.form == Form::Sparse {
            // SAFETY: the block is a live set or map of this shape.
            unsafe { RawTable::new(self.block, size) }.unfold_copy(&mut copy);
        }
        copy
    }

    /// Calls `visit` with each block that is directly inside this one.
    pub(super) fn for_each_inner(self, mut visit: impl FnMut(Self)) {
        let shape = self.shape();
        let visit_slot = |slot| {
            if let Some(block) = Block::of(slot) {
                visit(Self { block, ..self });
            }
        };
        // SAFETY: blocks are typed, so this is its shape, and `entry.owned` lists the owned slots of an entry.
        unsafe { for_each_slot(self.block, shape, &shape.entry.owned, visit_slot) };
    }

    /// An upper bound on the number of containers that [`BlockView::for_each_strong`] visits.
    pub fn strong_containers(self) -> usize {
        let entry = &self.shape().entry;
        self.header().len as usize * entry.owned.len().min(entry.strong.len())
    }

    /// Calls `visit` with each handle, and each container that may hold one, that is directly inside this block.
    pub fn for_each_strong(self, mut visit: impl FnMut(Reference<'a>)) {
        let shapes = self.shapes;
        let shape = self.shape();
        let entry = &shape.entry;
        let link_width = usize::from(shape.form == Form::Sparse);
        for &offset in &entry.strong {
            let from_item = offset as usize - link_width;
            let leaf = match entry.value {
                Some(value) if from_item >= entry.item_width => shapes[value].leaves[from_item - entry.item_width],
                _ => shapes[entry.item].leaves[from_item],
            };
            let form = shapes[leaf].form;
            // SAFETY: blocks are typed, so this is its shape. The offset is that of a strong slot of this form, whose
            // container lasts as long as this block.
            unsafe { for_each_slot(self.block, shape, &[offset], |slot| visit(Reference::new(shapes, form, slot))) };
        }
    }

    #[inline]
    fn extent(self) -> (*mut u8, usize) {
        // SAFETY: the block is alive, and blocks are typed, so this is its shape.
        unsafe { extent(self.block, self.shape()) }
    }
}

/// A stack of views that takes one word for each, in a buffer that may be kept for its capacity.
///
/// Invariant: each of `slots` came from a `BlockView<'a>` with these `shapes`.
pub struct BlockStack<'a> {
    shapes: &'a Shapes,
    slots: &'a mut Vec<u64>,
    /// Makes `'a` invariant, so that every view on the stack has the one lifetime.
    lifetime: PhantomData<fn(&'a ()) -> &'a ()>,
}

impl<'a> BlockStack<'a> {
    /// An empty stack, whatever the buffer held.
    pub fn new(shapes: &'a Shapes, buffer: &'a mut Vec<u64>) -> Self {
        buffer.clear();
        Self { shapes, slots: buffer, lifetime: PhantomData }
    }

    pub fn len(&self) -> usize {
        self.slots.len()
    }

    /// Panics if the view has other shapes than the stack.
    #[inline]
    pub fn push(&mut self, view: BlockView<'a>) {
        assert!(std::ptr::eq(view.shapes, self.shapes));
        self.slots.push(view.slot());
    }

    #[inline]
    pub fn pop(&mut self) -> Option<BlockView<'a>> {
        let block = Block::of(self.slots.pop()?)?;
        Some(BlockView { shapes: self.shapes, block })
    }
}

/// The bytes of a block with room for `capacity` entries.
#[inline]
pub(super) fn block_size(shape: &Shape, capacity: usize) -> Result<usize, OutOfMemory> {
    let extra = if shape.form == Form::Sparse { table::overhead(capacity) } else { 0 };
    let entries = capacity.checked_mul(shape.entry.size).filter(|_| capacity <= MAX_LEN);
    entries.and_then(|bytes| bytes.checked_add(size_of::<Header>() + extra)).ok_or(OutOfMemory::Budget)
}

/// The first entry, and how many have been written. That includes the holes of a set or map, which are zeros but for their
/// links.
///
/// # Safety
/// The block must be alive and have this shape.
#[inline]
pub(super) unsafe fn extent(block: Block, shape: &Shape) -> (*mut u8, usize) {
    if shape.form == Form::Sparse {
        // SAFETY: the shape is a set's or map's, and the table is not searched.
        let table = unsafe { RawTable::new(block, shape.entry.size) };
        (table.first_entry(), table.span())
    } else {
        // SAFETY: the block is alive.
        (block.data(), unsafe { block.header_ref().len } as usize)
    }
}

/// Calls `visit` with the slots at these offsets in each written entry.
///
/// # Safety
/// The block must have this shape, and stay alive meanwhile. The offsets must be those of slots in one of its entries.
#[inline]
pub(super) unsafe fn for_each_slot(block: Block, shape: &Shape, offsets: &[u32], mut visit: impl FnMut(u64)) {
    if offsets.is_empty() {
        return;
    }
    debug_assert!(offsets.iter().all(|&offset| (offset as usize) < shape.entry.size / 8));
    // SAFETY: the block is alive and has this shape.
    let (first, written) = unsafe { extent(block, shape) };
    for index in 0..written {
        for &offset in offsets {
            // SAFETY: the entry is written, and the offset is inside it.
            visit(unsafe { *first.add(index * shape.entry.size).cast::<u64>().add(offset as usize) });
        }
    }
}

/// Takes a reference to each block that a block's entries hold, after they were copied into it bit by bit.
///
/// # Safety
/// The block must be alive and have this shape, and the blocks in its entries must be alive.
#[inline]
pub(super) unsafe fn retain_entries(block: Block, shape: &Shape) {
    // SAFETY: `entry.owned` lists exactly the owned slots of an entry.
    unsafe { for_each_slot(block, shape, &shape.entry.owned, |slot| _ = retain(slot)) };
}

impl Packing {
    /// Reads a packed element, or one slot of an element that is not packed.
    ///
    /// # Safety
    /// `at` must point at such an element or slot.
    #[inline(always)]
    pub unsafe fn read(self, at: *const u8) -> u64 {
        // SAFETY: the caller vouches for the width, and entries are aligned to it.
        unsafe {
            match self {
                Self::Byte => u64::from(*at),
                Self::Word => at.cast::<i32>().read().to_slot(),
                Self::Slots => at.cast::<u64>().read(),
            }
        }
    }

    /// # Safety
    /// As for [`Packing::read`], and `at` must be writable.
    #[inline(always)]
    pub unsafe fn write(self, at: *mut u8, slot: u64) {
        // SAFETY: the caller vouches for the width, and entries are aligned to it.
        unsafe {
            match self {
                Self::Byte => *at = slot as u8,
                Self::Word => at.cast::<i32>().write(slot as i32),
                Self::Slots => at.cast::<u64>().write(slot),
            }
        }
    }
}
