//! Borrowed values that know their types, so that reading them is safe.
#![allow(unsafe_code)]

use super::block::{self, Block, Header};
use super::shape::{EntryLayout, Form, Packing, Shape, Shapes};
use super::table::{HOLE, RawTable};
use crate::bytecode::{Bits, TypeId};

/// A value of any type. Asking for a type that it does not have is a bug, and panics.
///
/// Invariant: the slots are a value of `ty`, and they and all the blocks that they lead to stay unchanged for `'a`.
#[derive(Clone, Copy)]
pub struct View<'a> {
    shapes: &'a Shapes,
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
    /// The slots must be a value of this type, which outlives `'a` unchanged.
    #[inline(always)]
    pub unsafe fn new(shapes: &'a Shapes, ty: TypeId, slots: *const u64) -> Self {
        // SAFETY: a value of the type has that many slots, and the caller vouches for their lifetime.
        let slots = unsafe { std::slice::from_raw_parts(slots, shapes[ty].width()) };
        Self { shapes, ty, slots: Slots::Many(slots) }
    }

    /// # Safety
    /// The slots must be exactly one value of this type, whose blocks outlive `'a` unchanged.
    #[inline(always)]
    pub unsafe fn of_slots(shapes: &'a Shapes, ty: TypeId, slots: &'a [u64]) -> Self {
        debug_assert!(slots.len() == shapes[ty].width());
        Self { shapes, ty, slots: Slots::Many(slots) }
    }

    /// # Safety
    /// As for [`View::new`], and the type must take one slot. A delegate may be given by its handle alone, if the view is
    /// never stored anywhere.
    #[inline(always)]
    pub unsafe fn single(shapes: &'a Shapes, ty: TypeId, slot: u64) -> Self {
        debug_assert!(shapes[ty].width() == 1 || shapes[ty].form == Form::Delegate);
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
    #[inline]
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

    /// The text of a string or name. That of the name `None` is empty.
    #[inline(always)]
    pub fn text(&self) -> &'a str {
        assert!(matches!(self.ty, TypeId::STRING | TypeId::NAME));
        let Some(block) = Block::of(self.get()) else { return "" };
        // SAFETY: the view keeps the block alive and unchanged, and a string's block is only ever given whole `str`s.
        unsafe { str::from_utf8_unchecked(std::slice::from_raw_parts(block.data(), block.header_ref().len as usize)) }
    }

    /// The string or name in one of its slots.
    #[inline(always)]
    pub fn text_at(&self, offset: usize) -> &'a str {
        Self { shapes: self.shapes, ty: self.shape().leaves[offset], slots: Slots::One(self.slots()[offset]) }.text()
    }

    /// The number of characters in a string or name.
    #[inline(always)]
    pub fn characters(&self) -> usize {
        assert!(matches!(self.ty, TypeId::STRING | TypeId::NAME));
        // SAFETY: the view keeps the block alive.
        Block::of(self.get()).map_or(0, |block| unsafe { block.header_ref().characters as usize })
    }

    /// Whether a string or name is all ASCII. This does not read its text.
    #[inline(always)]
    pub fn is_ascii(&self) -> bool {
        self.characters() == self.text().len()
    }

    /// The number of a container's elements, or of a string's characters.
    #[inline(always)]
    pub fn len(&self) -> usize {
        let Some(header) = self.header() else { return 0 };
        let is_text = matches!(self.shape().form, Form::String | Form::Name);
        (if is_text { header.characters } else { header.len }) as usize
    }

    /// Whether the block of a string or container has more than one reference.
    pub(super) fn is_shared(&self) -> bool {
        self.header().is_some_and(|header| header.refcount > 1)
    }

    /// The header of a string or container, unless its slot is empty.
    #[inline(always)]
    fn header(&self) -> Option<&Header> {
        assert!(matches!(self.shape().form, Form::Array | Form::Sparse | Form::String | Form::Name));
        // SAFETY: the slots of these forms are owned, the view keeps the block alive, and both callers only read a field.
        Block::of(self.get()).map(|block| unsafe { block.header_ref() })
    }

    /// How many positions a container has, the holes of a set or map included.
    pub fn span(&self) -> usize {
        if self.shape().form == Form::Sparse { self.sparse().span() } else { self.len() }
    }

    /// The work of going through a container once.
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

    /// The value as a set or map.
    #[inline(always)]
    pub fn sparse(&self) -> SparseView<'a> {
        let shape = self.shape();
        assert!(shape.form == Form::Sparse);
        SparseView { shapes: self.shapes, shape, slot: self.get() }
    }
}

/// An array. Invariant: `slot` is a value of `shape`, and stays unchanged for `'a`.
#[derive(Clone, Copy)]
pub struct ArrayView<'a> {
    shapes: &'a Shapes,
    shape: &'a Shape,
    slot: u64,
}

impl<'a> ArrayView<'a> {
    /// # Safety
    /// `slot` must be an array of this shape, which outlives `'a` unchanged.
    #[inline(always)]
    pub(super) unsafe fn new(shapes: &'a Shapes, shape: &'a Shape, slot: u64) -> Self {
        debug_assert!(shape.form == Form::Array);
        Self { shapes, shape, slot }
    }

    #[inline(always)]
    pub fn len(&self) -> usize {
        // SAFETY: an array's slot is owned.
        unsafe { block::len(self.slot) }
    }

    pub fn capacity(&self) -> usize {
        // SAFETY: the view keeps the block alive.
        Block::of(self.slot).map_or(0, |block| unsafe { block.header_ref().capacity as usize })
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

    #[inline(always)]
    pub(super) fn entry(&self) -> &'a EntryLayout {
        &self.shape.entry
    }

    /// The elements as they are stored.
    #[inline]
    pub(super) fn bytes(&self) -> &'a [u8] {
        let len = self.len() * self.shape.entry.size;
        // SAFETY: that many bytes of elements follow the header, and the view keeps them unchanged.
        Block::of(self.slot).map_or(&[], |block| unsafe { std::slice::from_raw_parts(block.data(), len) })
    }

    /// All the slots of an array that is not packed.
    #[inline]
    pub fn slots(&self) -> &'a [u64] {
        assert!(self.shape.entry.packing == Packing::Slots);
        let len = self.len() * self.shape.entry.item_width;
        // SAFETY: `len` slots follow the header, and the view keeps them unchanged.
        Block::of(self.slot).map_or(&[], |block| unsafe { std::slice::from_raw_parts(block.data(), len) })
    }

    /// The elements of an array of strings.
    #[inline]
    pub fn texts(self) -> impl Iterator<Item = &'a str> {
        assert!(self.shape.entry.item == TypeId::STRING);
        // SAFETY: each slot is a string, which lasts as long as the array.
        self.slots().iter().map(move |&slot| unsafe { View::single(self.shapes, TypeId::STRING, slot) }.text())
    }

    #[inline]
    pub fn iter(self) -> impl DoubleEndedIterator<Item = View<'a>> {
        (0..self.len()).filter_map(move |index| self.get(index))
    }
}

/// A set or a map. Invariant: `slot` is a value of `shape`, and its entries stay unchanged for `'a`.
#[derive(Clone, Copy)]
pub struct SparseView<'a> {
    shapes: &'a Shapes,
    shape: &'a Shape,
    slot: u64,
}

impl<'a> SparseView<'a> {
    /// # Safety
    /// `slot` must be a set or map of this shape, which outlives `'a` unchanged.
    #[inline(always)]
    pub(super) unsafe fn new(shapes: &'a Shapes, shape: &'a Shape, slot: u64) -> Self {
        debug_assert!(shape.form == Form::Sparse);
        Self { shapes, shape, slot }
    }

    pub fn len(&self) -> usize {
        // SAFETY: the slot of a set or map is owned.
        unsafe { block::len(self.slot) }
    }

    /// How many positions there are, holes included.
    pub fn span(&self) -> usize {
        self.table().map_or(0, |table| table.span())
    }

    /// The key at a position, and the value if this is a map; `None` for a hole.
    #[inline(always)]
    pub fn at(&self, position: usize) -> Option<(View<'a>, Option<View<'a>>)> {
        let entry = &self.shape.entry;
        let key = self.table()?.live_key(position)?;
        // SAFETY: a live entry is a key and then a value, which last as long as their set or map.
        unsafe {
            let value = entry.value.map(|ty| View::new(self.shapes, ty, key.add(entry.item_width)));
            Some((View::new(self.shapes, entry.item, key), value))
        }
    }

    /// The slots of the value at a position that was just found.
    #[inline(always)]
    pub fn value_slots(&self, position: usize) -> *const u64 {
        let key = self.table().and_then(|table| table.live_key(position));
        key.expect("a position that was just found").wrapping_add(self.shape.entry.item_width)
    }

    /// The keys and values, by position.
    pub fn iter(self) -> impl DoubleEndedIterator<Item = (View<'a>, Option<View<'a>>)> {
        (0..self.span()).filter_map(move |position| self.at(position))
    }

    /// The positions of the holes, in the order in which they will be filled.
    pub fn holes(self) -> impl Iterator<Item = usize> {
        self.table().into_iter().flat_map(RawTable::hole_positions)
    }

    /// The hash, respecting case, of the key of a live entry.
    pub(super) fn hash_at(self, position: usize) -> u32 {
        self.table().map_or(HOLE, |table| table.exact_hash(position))
    }

    #[inline(always)]
    pub(super) fn is_folded(self) -> bool {
        self.table().is_some_and(|table| table.is_folded())
    }

    /// The position of the entry with this hash whose key passes the test.
    #[inline(always)]
    pub(super) fn search<E>(
        self,
        hash: u32,
        mut is_key: impl FnMut(View<'a>) -> Result<bool, E>,
    ) -> Result<Option<usize>, E> {
        let Some(table) = self.table() else { return Ok(None) };
        // SAFETY: the table shows only the keys of live entries, which last as long as their set or map.
        table.search(hash, |key| is_key(unsafe { View::new(self.shapes, self.shape.entry.item, key) }))
    }

    #[inline(always)]
    pub(super) fn entry(self) -> &'a EntryLayout {
        &self.shape.entry
    }

    /// The raw table, or `None` for an empty slot.
    #[inline(always)]
    pub(super) fn table(self) -> Option<RawTable<'a>> {
        // SAFETY: the block has this shape and outlives `'a`, by the type's invariant.
        Block::of(self.slot).map(|block| unsafe { RawTable::new(block, self.shape.entry.size) })
    }
}
