//! Borrowed values that know their types, so that reading them is safe.

use super::{Block, Form, Packing, Shape, Shapes, sparse, text};
use crate::bytecode::{Bits, TypeId};

/// A value of any type. Asking for a type that it does not have is a bug, and panics.
#[derive(Clone, Copy)]
pub struct View<'a> {
    pub(super) shapes: &'a Shapes,
    ty: TypeId,
    slots: Slots<'a>,
}

#[derive(Clone, Copy)]
enum Slots<'a> {
    /// A packed element has no slot to point at.
    One(u64),
    Many(&'a [u64]),
}

impl<'a> View<'a> {
    /// # Safety
    /// The slots are a value of this type, which outlives `'a` unchanged.
    #[inline(always)]
    pub unsafe fn new(shapes: &'a Shapes, ty: TypeId, slots: *const u64) -> Self {
        Self { shapes, ty, slots: Slots::Many(std::slice::from_raw_parts(slots, shapes[ty].width())) }
    }

    /// # Safety
    /// As for [`View::new`], of a type that takes one slot.
    #[inline(always)]
    pub unsafe fn single(shapes: &'a Shapes, ty: TypeId, slot: u64) -> Self {
        Self { shapes, ty, slots: Slots::One(slot) }
    }

    #[inline(always)]
    pub fn ty(&self) -> TypeId {
        self.ty
    }

    #[inline(always)]
    pub fn shape(&self) -> &'a Shape {
        &self.shapes[self.ty]
    }

    #[inline(always)]
    pub fn slots(&self) -> &[u64] {
        match &self.slots {
            Slots::One(slot) => std::slice::from_ref(slot),
            Slots::Many(slots) => slots,
        }
    }

    /// The first slot, as a number, `Bool` or handle.
    #[inline(always)]
    pub fn get<T: Bits>(&self) -> T {
        T::from_slot(self.slots()[0])
    }

    /// The value of type `ty` that starts `offset` slots in: a field, or a leaf.
    pub fn part(&self, offset: usize, ty: TypeId) -> Self {
        let leaves = &self.shapes[ty].leaves;
        let range = offset..offset + leaves.len();
        assert!(self.shape().leaves[range.clone()] == **leaves);
        let slots = match self.slots {
            Slots::Many(slots) => Slots::Many(&slots[range]),
            Slots::One(_) if range.is_empty() => Slots::Many(&[]),
            one => one,
        };
        Self { shapes: self.shapes, ty, slots }
    }

    /// Its parts that are not structs, in order.
    pub fn leaves(self) -> impl Iterator<Item = View<'a>> {
        let mut offset = 0;
        std::iter::from_fn(move || {
            let leaf = self.part(offset, *self.shape().leaves.get(offset)?);
            offset += leaf.shape().width();
            Some(leaf)
        })
    }

    /// Of a string, or a name, for which `None` is empty.
    #[inline(always)]
    pub fn text(&self) -> &'a str {
        assert!(matches!(self.ty, TypeId::STRING | TypeId::NAME));
        // SAFETY: the type was just checked, and the view keeps the value alive.
        unsafe { text::read(self.get()) }
    }

    /// The elements of a container, or the characters of a string.
    #[inline(always)]
    pub fn len(&self) -> usize {
        let form = self.shape().form;
        assert!(matches!(form, Form::Array | Form::Sparse | Form::String | Form::Name));
        // SAFETY: these forms are owned.
        let Some(header) = Block::of(self.get()).map(|block| unsafe { &*block.header() }) else { return 0 };
        (if matches!(form, Form::String | Form::Name) { header.characters } else { header.len }) as usize
    }

    /// How many positions a container has, the holes of a set or map included.
    pub fn span(&self) -> usize {
        if self.shape().form == Form::Sparse { self.sparse().span() } else { self.len() }
    }

    /// The elements of work in going through a container once.
    #[inline]
    pub fn weight(&self) -> usize {
        self.span() * self.shape().entry.weight
    }

    #[inline(always)]
    pub fn array(&self) -> ArrayView<'a> {
        let shape = self.shape();
        assert!(shape.form == Form::Array);
        ArrayView { shapes: self.shapes, shape, slot: self.get() }
    }

    /// Of a set or map.
    #[inline(always)]
    pub fn sparse(&self) -> SparseView<'a> {
        let shape = self.shape();
        assert!(shape.form == Form::Sparse);
        SparseView { shapes: self.shapes, shape, slot: self.get() }
    }
}

#[derive(Clone, Copy)]
pub struct ArrayView<'a> {
    pub(super) shapes: &'a Shapes,
    pub(super) shape: &'a Shape,
    pub(super) slot: u64,
}

impl<'a> ArrayView<'a> {
    #[inline(always)]
    pub fn len(&self) -> usize {
        // SAFETY: an array is owned.
        unsafe { super::len(self.slot) }
    }

    pub fn capacity(&self) -> usize {
        // SAFETY: an array is owned.
        Block::of(self.slot).map_or(0, |block| unsafe { block.header().capacity as usize })
    }

    #[inline(always)]
    pub fn get(&self, index: usize) -> Option<View<'a>> {
        let block = Block::of(self.slot).filter(|_| index < self.len())?;
        let entry = &self.shape.entry;
        // SAFETY: the index is in range, and the shape says how elements are stored.
        Some(unsafe {
            let at = block.data::<u8>().add(index * entry.size);
            match entry.packing {
                Packing::Slots => View::new(self.shapes, entry.item, at.cast()),
                packed => View::single(self.shapes, entry.item, packed.read(at)),
            }
        })
    }

    /// The first element whose one slot holds exactly these bits.
    pub fn position_of(&self, bits: u64) -> Option<usize> {
        fn scan<T: PartialEq>(items: &[T], item: T) -> Option<usize> {
            // Testing a whole chunk vectorises, which stopping at the first match does not.
            let start =
                items.chunks(64).position(|chunk| chunk.iter().fold(false, |any, other| any | (*other == item)))?;
            items[start * 64..].iter().position(|other| *other == item).map(|index| start * 64 + index)
        }

        assert!(self.shape.entry.item_width == 1);
        let (block, len) = (Block::of(self.slot)?, self.len());
        // SAFETY: so many elements of this packing follow the header.
        unsafe {
            match self.shape.entry.packing {
                Packing::Byte => scan(std::slice::from_raw_parts(block.data(), len), bits as u8),
                Packing::Word => scan(std::slice::from_raw_parts(block.data(), len), bits as i32),
                Packing::Slots => scan(self.slots(), bits),
            }
        }
    }

    /// All the slots of an array that is not packed.
    pub fn slots(&self) -> &'a [u64] {
        assert!(self.shape.entry.packing == Packing::Slots);
        let len = self.len() * self.shape.entry.item_width;
        // SAFETY: so many slots follow the header.
        Block::of(self.slot).map_or(&[], |block| unsafe { std::slice::from_raw_parts(block.data(), len) })
    }

    pub fn iter(self) -> impl DoubleEndedIterator<Item = View<'a>> {
        (0..self.len()).filter_map(move |index| self.get(index))
    }
}

/// A set or a map.
#[derive(Clone, Copy)]
pub struct SparseView<'a> {
    pub(super) shapes: &'a Shapes,
    pub(super) shape: &'a Shape,
    pub(super) slot: u64,
}

impl<'a> SparseView<'a> {
    pub fn len(&self) -> usize {
        // SAFETY: a set or map is owned.
        unsafe { super::len(self.slot) }
    }

    /// How many positions there are, holes included.
    pub fn span(&self) -> usize {
        // SAFETY: the block is a set or map.
        Block::of(self.slot).map_or(0, |block| unsafe { sparse::extent(block).1 })
    }

    /// The key at a position, and the value if this is a map; `None` for a hole.
    #[inline(always)]
    pub fn at(&self, position: usize) -> Option<(View<'a>, Option<View<'a>>)> {
        let entry = &self.shape.entry;
        // SAFETY: `key_at` gives only a live entry, which is a key and then a value.
        unsafe {
            let key = sparse::key_at(Block::of(self.slot)?, self.shape, position)?;
            let value = entry.value.map(|ty| View::new(self.shapes, ty, key.add(entry.item_width)));
            Some((View::new(self.shapes, entry.item, key), value))
        }
    }

    /// The slots of the value at a position that was just found.
    #[inline(always)]
    pub fn value_slots(&self, position: usize) -> *const u64 {
        // SAFETY: the block has this shape.
        let key = Block::of(self.slot).and_then(|block| unsafe { sparse::key_at(block, self.shape, position) });
        key.expect("a position that was just found").wrapping_add(self.shape.entry.item_width)
    }

    /// In slot order.
    pub fn iter(self) -> impl DoubleEndedIterator<Item = (View<'a>, Option<View<'a>>)> {
        (0..self.span()).filter_map(move |position| self.at(position))
    }
}

impl Packing {
    /// # Safety
    /// `at` points at an element with this packing, or at one of its slots.
    #[inline(always)]
    pub unsafe fn read(self, at: *const u8) -> u64 {
        match self {
            Self::Byte => u64::from(*at),
            Self::Word => at.cast::<i32>().read().to_slot(),
            Self::Slots => at.cast::<u64>().read(),
        }
    }

    /// # Safety
    /// As for [`Packing::read`].
    #[inline(always)]
    pub unsafe fn write(self, at: *mut u8, slot: u64) {
        match self {
            Self::Byte => *at = slot as u8,
            Self::Word => at.cast::<i32>().write(slot as i32),
            Self::Slots => at.cast::<u64>().write(slot),
        }
    }
}
