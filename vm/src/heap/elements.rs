//! The elements of an array that is ready to be rearranged, so that sorts and heaps ask about sharing only once.
#![allow(unsafe_code)]

use super::block::Block;
use super::meter::Meter;
use super::shape::{Packing, Shape, Shapes};
use super::view::{ArrayView, View};

/// Stands for a size of element that is known only at run time.
const ANY_SIZE: usize = 0;

/// Elements of `SIZE` bytes each, which may be read and exchanged. A bad index is a bug, and panics.
///
/// Invariant: `block` is an array of `shape` with `len` elements, which only this value may use for `'a`.
pub struct Elements<'a, const SIZE: usize = ANY_SIZE> {
    meter: &'a Meter,
    shapes: &'a Shapes,
    shape: &'a Shape,
    block: Block,
    len: usize,
}

impl<'a> Elements<'a> {
    /// # Safety
    /// The block must be an array of this shape, which nothing else uses for `'a`. Each element that is exchanged must be
    /// writable.
    #[inline(always)]
    pub(super) unsafe fn new(meter: &'a Meter, shapes: &'a Shapes, shape: &'a Shape, block: Block) -> Self {
        // SAFETY: the block is alive.
        let len = unsafe { block.header_ref().len } as usize;
        Self { meter, shapes, shape, block, len }
    }

    /// The same elements, for code that is compiled for their size. Panics if they have another.
    #[inline(always)]
    pub fn sized<const SIZE: usize>(self) -> Elements<'a, SIZE> {
        assert!(self.size() == SIZE);
        let Self { meter, shapes, shape, block, len } = self;
        Elements { meter, shapes, shape, block, len }
    }

    /// The elements, if they are `Int`s or enums.
    pub fn as_words(&mut self) -> Option<&mut [i32]> {
        // SAFETY: `len` words follow the header, and any bits are safe in one.
        let words = || unsafe { std::slice::from_raw_parts_mut(self.block.data(), self.len) };
        (self.packing() == Packing::Word).then(words)
    }
}

impl<const SIZE: usize> Elements<'_, SIZE> {
    #[inline(always)]
    pub fn len(&self) -> usize {
        self.len
    }

    /// The bytes of one element.
    #[inline(always)]
    pub fn size(&self) -> usize {
        if SIZE == ANY_SIZE { self.shape.entry.size } else { SIZE }
    }

    /// The slots of one element.
    #[inline(always)]
    pub fn width(&self) -> usize {
        self.size().div_ceil(8)
    }

    /// The shape of one element.
    #[inline(always)]
    pub fn item(&self) -> &Shape {
        &self.shapes[self.shape.entry.item]
    }

    #[inline(always)]
    pub fn meter(&self) -> &Meter {
        self.meter
    }

    #[inline(always)]
    pub fn get(&self, index: usize) -> View<'_> {
        // SAFETY: the block has this shape, and borrowing `self` keeps it unchanged.
        let array = unsafe { ArrayView::new(self.shapes, self.shape, self.block.slot()) };
        array.get(index).expect("an index below the length")
    }

    /// The bits of one slot of an element.
    #[inline(always)]
    pub fn slot(&self, index: usize, offset: usize) -> u64 {
        assert!(offset < self.width());
        // SAFETY: `at` has checked the index, and the element has this slot. A packed one has only slot 0.
        unsafe { self.packing().read(self.at(index).add(offset * 8)) }
    }

    #[inline(always)]
    pub fn swap(&mut self, a: usize, b: usize) {
        let packing = self.packing();
        let a = self.at(a);
        let b = self.at(b);
        for offset in 0..self.width() {
            // SAFETY: `at` has checked both indices. References move with their slots, so no refcount changes.
            unsafe {
                let first = packing.read(a.add(offset * 8));
                packing.write(a.add(offset * 8), packing.read(b.add(offset * 8)));
                packing.write(b.add(offset * 8), first);
            }
        }
    }

    #[inline(always)]
    fn packing(&self) -> Packing {
        match self.size() {
            1 => Packing::Byte,
            4 => Packing::Word,
            _ => Packing::Slots,
        }
    }

    #[inline(always)]
    fn at(&self, index: usize) -> *mut u8 {
        assert!(index < self.len);
        self.block.data::<u8>().wrapping_add(index * self.size())
    }
}
