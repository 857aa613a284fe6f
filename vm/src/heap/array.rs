//! Changes arrays, and grows them as `TArray` does. An operation that runs out of memory changes nothing.
#![allow(unsafe_code)]

use std::ops::Range;

use super::block::{Block, Header, MAX_LEN, retain_at};
use super::elements::Elements;
use super::entries::retain_entries;
use super::meter::Meter;
use super::shape::{Form, Shape, Shapes};
use super::short::copy_slots;
use super::store::Heap;
use super::view::{ArrayView, View};
use crate::bytecode::TypeId;
use crate::fault::OutOfMemory;

/// The least capacity of an array's first block.
const FIRST_CAPACITY: usize = 4;

impl Heap {
    /// A new array, with one reference, that holds copies of the elements in `slots`.
    ///
    /// # Safety
    /// The slots must be whole elements of this shape of array. An element that takes no slots is given as one of any bits.
    #[inline(always)]
    pub unsafe fn array(&mut self, shape: &Shape, slots: &[u64]) -> Result<u64, OutOfMemory> {
        let entry = &shape.entry;
        let len = if entry.item_width <= 1 { slots.len() } else { slots.len() / entry.item_width };
        if len == 0 {
            return Ok(0);
        }
        debug_assert!(slots.len() == len * entry.item_width.max(1));
        // SAFETY: the shape is an array's, and the loop writes all `len` elements, whose blocks the caller keeps alive.
        unsafe {
            let block = self.unfilled_array(shape, len)?;
            if entry.size != 0 {
                for (index, &slot) in slots.iter().enumerate() {
                    entry.packing.write(block.data::<u8>().add(index * entry.size.min(8)), slot);
                }
            }
            retain_entries(block, shape);
            Ok(block.slot())
        }
    }

    /// A new array, with one reference, whose elements are not written yet.
    ///
    /// # Safety
    /// The shape must be an array's, and the caller must write all the elements before anything else sees the block.
    #[inline(always)]
    pub unsafe fn unfilled_array(&mut self, shape: &Shape, len: usize) -> Result<Block, OutOfMemory> {
        debug_assert!(shape.form == Form::Array);
        let block = self.allocate(shape, len.max(FIRST_CAPACITY))?;
        // SAFETY: the block is new.
        unsafe { block.header().len = len as u32 };
        Ok(block)
    }
}

/// An array that may be changed. A bad index or a value of another type is a bug, and panics.
///
/// Invariant: `slot` is an owned slot of `shape`, in `heap`.
pub struct ArrayMut<'a> {
    heap: &'a mut Heap,
    shapes: &'a Shapes,
    shape: &'a Shape,
    slot: &'a mut u64,
}

impl<'a> ArrayMut<'a> {
    /// # Safety
    /// `slot` must be an owned slot of type `ty` in this heap, and `shapes` must be the heap's. Each view that is passed to a
    /// method must be of the same heap, and must not rely on this slot's reference to stay alive.
    #[inline(always)]
    pub unsafe fn new(heap: &'a mut Heap, shapes: &'a Shapes, ty: TypeId, slot: &'a mut u64) -> Self {
        let shape = &shapes[ty];
        assert!(shape.form == Form::Array);
        // SAFETY: an owned slot keeps its block alive.
        debug_assert!(Block::of(*slot).is_none_or(|block| unsafe { block.header_ref().ty() } == shape.erased));
        Self { heap, shapes, shape, slot }
    }

    #[inline(always)]
    pub fn view(&self) -> ArrayView<'_> {
        // SAFETY: the slot has this shape, by the type's invariant, and borrowing `self` keeps it unchanged.
        unsafe { ArrayView::new(self.shapes, self.shape, *self.slot) }
    }

    #[inline(always)]
    pub fn len(&self) -> usize {
        self.view().len()
    }

    #[inline(always)]
    pub fn meter(&self) -> &Meter {
        &self.heap.meter
    }

    #[inline(always)]
    pub fn push(&mut self, item: View<'_>) -> Result<(), OutOfMemory> {
        self.insert(self.len(), item)
    }

    /// Adds to an array of strings.
    #[inline]
    pub fn push_text(&mut self, text: &str) -> Result<(), OutOfMemory> {
        let text = self.heap.text(text)?;
        // SAFETY: the string is new, and its one reference is released only after the array has taken its own.
        unsafe {
            let pushed = self.push(View::single(self.shapes, TypeId::STRING, text));
            self.heap.release(text);
            pushed
        }
    }

    /// Adds to an array of handles, or of any other plain slots.
    #[inline]
    pub fn extend_plain(&mut self, slots: &[u64]) -> Result<(), OutOfMemory> {
        assert!(self.shape.entry.size == size_of::<u64>() && self.shape.entry.owned.is_empty());
        if slots.is_empty() {
            return Ok(());
        }
        let len = self.len();
        let block = self.make_room(len + slots.len(), 0..0)?;
        // SAFETY: there is room for the slots, each of which is one element, and any bits are a value of a plain type.
        unsafe {
            self.at(block, len).cast::<u64>().copy_from_nonoverlapping(slots.as_ptr(), slots.len());
            block.header().len = (len + slots.len()) as u32;
        }
        Ok(())
    }

    /// Adds the first `count` items.
    #[inline]
    pub fn extend<'v>(&mut self, count: usize, items: impl Iterator<Item = View<'v>>) -> Result<(), OutOfMemory> {
        if count == 0 {
            return Ok(());
        }
        let len = self.len();
        let block = self.make_room(len + count, 0..0)?;
        for (index, item) in (len..len + count).zip(items) {
            assert!(self.holds(item));
            // SAFETY: there is room for this element, which is the first that is not written, and the item has its type.
            unsafe {
                self.fill(block, index, item.slots());
                block.header().len = index as u32 + 1;
            }
        }
        Ok(())
    }

    #[inline(always)]
    pub fn insert(&mut self, index: usize, item: View<'_>) -> Result<(), OutOfMemory> {
        let len = self.len();
        assert!(index <= len && self.holds(item));
        let block = self.make_room(len + 1, index..len)?;
        // SAFETY: `make_room` allows writing from `index` to `len`, the item has the elements' type, and it fills the gap.
        unsafe {
            if index < len {
                self.at(block, index + 1).copy_from(self.at(block, index), (len - index) * self.shape.entry.size);
                self.heap.meter.charge_bytes((len - index) * self.shape.entry.size);
            }
            self.fill(block, index, item.slots());
            block.header().len += 1;
        }
        Ok(())
    }

    pub fn set(&mut self, index: usize, item: View<'_>) -> Result<(), OutOfMemory> {
        assert!(index < self.len() && self.holds(item));
        let block = self.make_room(0, index..index + 1)?;
        // SAFETY: the element is in range and writable. `new` requires that the item does not rely on it to stay alive.
        unsafe {
            self.heap.release_at(self.at(block, index).cast(), &self.shape.entry.owned);
            self.fill(block, index, item.slots());
        }
        Ok(())
    }

    pub fn append(&mut self, source: ArrayView<'_>) -> Result<(), OutOfMemory> {
        let Some(first) = source.get(0) else { return Ok(()) };
        assert!(self.holds(first));
        let len = self.len();
        let count = source.len();
        let block = self.make_room(len + count, 0..0)?;
        let entry = &self.shape.entry;
        let bytes = source.bytes();
        // SAFETY: there is room for the elements, which have this type and so this packing. They come after all that the
        // source has, even if that is the same block. The source keeps their blocks alive.
        unsafe {
            self.at(block, len).copy_from_nonoverlapping(bytes.as_ptr(), bytes.len());
            if !entry.owned.is_empty() {
                for index in len..len + count {
                    retain_at(self.at(block, index).cast(), &entry.owned);
                }
            }
            block.header().len = (len + count) as u32;
        }
        Ok(())
    }

    /// Removes an element, and fills the gap with the last one.
    #[inline(always)]
    pub fn swap_remove(&mut self, index: usize) -> Result<(), OutOfMemory> {
        let len = self.len();
        assert!(index < len);
        let last = len - 1;
        let block = self.make_writable([index, last])?;
        // SAFETY: both elements are writable, and the one that is released is then cut off.
        unsafe {
            self.elements_of(block).swap(index, last);
            self.heap.release_at(self.at(block, last).cast(), &self.shape.entry.owned);
            block.header().len = last as u32;
        }
        Ok(())
    }

    /// Removes elements, and closes the gap. The capacity stays.
    #[inline(always)]
    pub fn remove(&mut self, range: Range<usize>) -> Result<(), OutOfMemory> {
        let len = self.len();
        assert!(range.start <= range.end && range.end <= len);
        if range.is_empty() {
            return Ok(());
        }
        let block = self.make_room(0, range.start..len)?;
        let entry = &self.shape.entry;
        // SAFETY: the elements from the range on are writable, and those that are released are overwritten or cut off.
        unsafe {
            if !entry.owned.is_empty() {
                for index in range.clone() {
                    self.heap.release_at(self.at(block, index).cast(), &entry.owned);
                }
            }
            if range.end < len {
                self.at(block, range.start).copy_from(self.at(block, range.end), (len - range.end) * entry.size);
            }
            block.header().len -= range.len() as u32;
        }
        self.heap.meter.charge_bytes((len - range.start) * entry.size);
        Ok(())
    }

    /// Removes the elements that fail the test, and keeps the order of the rest.
    pub fn retain(&mut self, mut keep: impl FnMut(View<'_>) -> bool) -> Result<(), OutOfMemory> {
        let mut kept = 0;
        for index in 0..self.len() {
            if self.view().get(index).is_some_and(&mut keep) {
                self.swap(kept, index)?;
                kept += 1;
            }
        }
        self.remove(kept..self.len())
    }

    /// Cuts the array, or fills it up with defaults.
    pub fn resize(&mut self, new_len: usize) -> Result<(), OutOfMemory> {
        let len = self.len();
        if new_len <= len {
            return self.remove(new_len..len);
        }
        let block = self.make_room(new_len, 0..0)?;
        let default = self.heap.default_of(self.shape.entry.item);
        // SAFETY: there is room for `new_len` elements, and the default has their type, as `set_default` requires.
        unsafe {
            if default.iter().all(|&slot| slot == 0) {
                self.at(block, len).write_bytes(0, (new_len - len) * self.shape.entry.size);
            } else {
                for index in len..new_len {
                    self.fill(block, index, default);
                }
            }
            block.header().len = new_len as u32;
        }
        self.heap.meter.charge((new_len - len) * self.shape.entry.weight);
        Ok(())
    }

    /// Makes the capacity exactly this, which is at least the length.
    pub fn set_capacity(&mut self, capacity: usize) -> Result<(), OutOfMemory> {
        assert!(capacity >= self.len());
        if capacity == 0 {
            // SAFETY: the slot is owned, and zero is the empty array.
            unsafe { self.heap.replace(self.slot, 0) };
        } else if capacity != self.view().capacity() {
            // SAFETY: the slot is an array of this shape, and its elements fit.
            unsafe { self.heap.reallocate(self.slot, self.shape, capacity)? };
        }
        Ok(())
    }

    #[inline(always)]
    pub fn swap(&mut self, a: usize, b: usize) -> Result<(), OutOfMemory> {
        assert!(a.max(b) < self.len());
        let block = self.make_writable([a, b])?;
        // SAFETY: the block is this array's, and both elements are writable.
        unsafe { self.elements_of(block) }.swap(a, b);
        Ok(())
    }

    /// All the elements, to be rearranged. The array must not be empty.
    #[inline]
    pub fn elements(&mut self) -> Result<Elements<'_>, OutOfMemory> {
        assert!(self.len() > 0);
        let block = self.make_room(0, 0..self.len())?;
        // SAFETY: the block is this array's, and all of it is writable.
        Ok(unsafe { self.elements_of(block) })
    }

    /// Like [`ArrayMut::elements`], if there is a block, and it need be neither copied nor logged.
    #[inline(always)]
    pub fn unshared(&mut self) -> Option<Elements<'_>> {
        let block = self.unshared_block()?;
        // SAFETY: the block is this array's, and all of a block with one reference is writable.
        Some(unsafe { self.elements_of(block) })
    }

    #[inline(always)]
    fn unshared_block(&self) -> Option<Block> {
        // SAFETY: the slot keeps its block alive.
        Block::of(*self.slot).filter(|block| unsafe { block.header_ref().refcount } == 1)
    }

    /// Copies or logs the block as needed, so that the elements at two indices may be written.
    #[inline(always)]
    fn make_writable(&mut self, [a, b]: [usize; 2]) -> Result<Block, OutOfMemory> {
        if let Some(block) = self.unshared_block() {
            return Ok(block);
        }
        std::hint::cold_path();
        self.make_room(0, a..a + 1)?;
        self.make_room(0, b..b + 1)
    }

    /// # Safety
    /// The block must be this array's, and each element that is exchanged must be writable.
    #[inline(always)]
    unsafe fn elements_of(&mut self, block: Block) -> Elements<'_> {
        // SAFETY: the block has this shape, and the result borrows the slot that owns it.
        unsafe { Elements::new(&self.heap.meter, self.shapes, self.shape, block) }
    }

    /// The address of an element that may be written, with the array's packing.
    #[inline(always)]
    pub fn element(&mut self, index: usize) -> Result<*mut u8, OutOfMemory> {
        assert!(index < self.len());
        let block = self.make_room(0, index..index + 1)?;
        Ok(self.at(block, index))
    }

    /// Whether a value has the type of the elements.
    #[inline(always)]
    fn holds(&self, item: View<'_>) -> bool {
        let ty = self.shape.entry.item;
        item.ty() == ty || item.shape().erased == self.shapes[ty].erased
    }

    #[inline(always)]
    fn at(&self, block: Block, index: usize) -> *mut u8 {
        block.data::<u8>().wrapping_add(index * self.shape.entry.size)
    }

    /// Copies a value into an element, and takes references to its blocks.
    ///
    /// # Safety
    /// The element must be writable and own nothing, and `slots` must be a value of its type.
    #[inline(always)]
    unsafe fn fill(&self, block: Block, index: usize, slots: &[u64]) {
        let at = self.at(block, index);
        let entry = &self.shape.entry;
        debug_assert!(slots.len() == entry.item_width);
        // SAFETY: the caller vouches for the element and the value, so their widths and owned slots agree.
        unsafe {
            debug_assert!(index < block.header_ref().capacity as usize);
            match *slots {
                [slot] => entry.packing.write(at, slot),
                _ => copy_slots(at.cast(), slots),
            }
            retain_at(slots.as_ptr(), &entry.owned);
        }
    }

    /// Copies or grows the block as needed, so that it has room for `needed` elements. Those in `changed`, and new ones, may
    /// then be written.
    #[inline(always)]
    fn make_room(&mut self, needed: usize, changed: Range<usize>) -> Result<Block, OutOfMemory> {
        let capacity = match Block::of(*self.slot) {
            None => needed.max(FIRST_CAPACITY),
            Some(block) => {
                // SAFETY: the slot keeps its block alive.
                let &Header { refcount, capacity, .. } = unsafe { block.header_ref() };
                if needed > capacity as usize {
                    (needed + needed * 3 / 8 + 16).min(MAX_LEN).max(needed)
                } else {
                    // SAFETY: the block has this shape, and callers write no old element outside `changed`.
                    if refcount == 1 || unsafe { self.heap.log_change(block, self.shape, changed) } {
                        return Ok(block);
                    }
                    capacity as usize
                }
            }
        };
        // SAFETY: the slot is an array of this shape, and no capacity above is less than its length.
        unsafe { self.heap.reallocate(self.slot, self.shape, capacity) }
    }
}
