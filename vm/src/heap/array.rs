//! Changes arrays, and grows them as `TArray` does. An operation that runs out of memory changes nothing.

use std::ops::Range;

use super::{ArrayView, Block, Form, Heap, OutOfMemory, Packing, Shape, Shapes, View, retain_at};
use crate::bytecode::TypeId;

/// What an array's first allocation holds at least.
const FIRST_CAPACITY: usize = 4;

impl Heap {
    /// A new array, with one count, of the elements whose slots these are.
    ///
    /// # Safety
    /// The slots are whole elements of this shape of array, or one for each element that takes none.
    #[inline(always)]
    pub unsafe fn array(&mut self, shape: &Shape, slots: &[u64]) -> Result<u64, OutOfMemory> {
        let entry = &shape.entry;
        let len = if entry.item_width <= 1 { slots.len() } else { slots.len() / entry.item_width };
        if len == 0 {
            return Ok(0);
        }
        let block = self.unfilled_array(shape, len)?;
        for (index, &slot) in slots.iter().enumerate().filter(|_| entry.size != 0) {
            entry.packing.write(block.data::<u8>().add(index * entry.size.min(8)), slot);
        }
        super::for_each_slot(block, shape, &entry.owned, |slot| _ = super::retain(slot));
        Ok(block.slot())
    }

    /// A new array, with one count.
    ///
    /// # Safety
    /// The shape is an array's, and the caller writes all the elements at once.
    #[inline(always)]
    pub unsafe fn unfilled_array(&mut self, shape: &Shape, len: usize) -> Result<Block, OutOfMemory> {
        let block = self.allocate(shape, len.max(FIRST_CAPACITY))?;
        block.header().len = len as u32;
        Ok(block)
    }
}

/// An array that may be changed. A bad index or a value of another type is a bug, and panics.
pub struct ArrayMut<'a> {
    heap: &'a mut Heap,
    shapes: &'a Shapes,
    shape: &'a Shape,
    slot: &'a mut u64,
}

impl<'a> ArrayMut<'a> {
    /// # Safety
    /// The slot is owned and of type `ty`. Any view that is passed to a method holds a count of its own on what it sees.
    #[inline(always)]
    pub unsafe fn new(heap: &'a mut Heap, shapes: &'a Shapes, ty: TypeId, slot: &'a mut u64) -> Self {
        let shape = &shapes[ty];
        assert!(shape.form == Form::Array);
        Self { heap, shapes, shape, slot }
    }

    #[inline(always)]
    pub fn view(&self) -> ArrayView<'_> {
        ArrayView { shapes: self.shapes, shape: self.shape, slot: *self.slot }
    }

    #[inline(always)]
    pub fn len(&self) -> usize {
        self.view().len()
    }

    #[inline(always)]
    pub fn push(&mut self, item: View<'_>) -> Result<(), OutOfMemory> {
        self.insert(self.len(), item)
    }

    /// Adds to an array of strings.
    pub fn push_text(&mut self, text: &str) -> Result<(), OutOfMemory> {
        let text = self.heap.text(text)?;
        // SAFETY: the string is new, and its one count is let go after the array has taken its own.
        unsafe {
            let pushed = self.push(View::single(self.shapes, TypeId::STRING, text));
            self.heap.release(text);
            pushed
        }
    }

    /// Adds to an array of numbers or handles.
    pub fn push_plain(&mut self, slot: u64) -> Result<(), OutOfMemory> {
        assert!(self.shape.entry.item_width == 1 && self.shape.entry.owned.is_empty());
        // SAFETY: any bits are a value of a plain type.
        self.push(unsafe { View::single(self.shapes, self.shape.entry.item, slot) })
    }

    #[inline(always)]
    pub fn insert(&mut self, index: usize, item: View<'_>) -> Result<(), OutOfMemory> {
        let len = self.len();
        assert!(index <= len && self.holds(item));
        let block = self.make_room(len + 1, index..len)?;
        // SAFETY: there is room for one more, and the gap is filled at once.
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
        // SAFETY: the index is in range, and the item does not depend on the old element to stay alive.
        unsafe {
            self.heap.release_at(self.at(block, index).cast(), &self.shape.entry.owned);
            self.fill(block, index, item.slots());
        }
        Ok(())
    }

    pub fn append(&mut self, source: ArrayView<'_>) -> Result<(), OutOfMemory> {
        if source.len() > 0 {
            self.make_room(self.len() + source.len(), 0..0)?;
        }
        source.iter().try_for_each(|item| self.push(item))
    }

    /// Removes elements, and closes the gap. The capacity stays.
    pub fn remove(&mut self, range: Range<usize>) -> Result<(), OutOfMemory> {
        let len = self.len();
        assert!(range.start <= range.end && range.end <= len);
        if range.is_empty() {
            return Ok(());
        }
        let block = self.make_room(0, range.start..len)?;
        let entry = &self.shape.entry;
        // SAFETY: the range is inside the array, and what it held is overwritten or cut off.
        unsafe {
            if !entry.owned.is_empty() {
                range.clone().for_each(|index| self.heap.release_at(self.at(block, index).cast(), &entry.owned));
            }
            self.at(block, range.start).copy_from(self.at(block, range.end), (len - range.end) * entry.size);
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
        // SAFETY: there is room, and the default is of the elements' type.
        unsafe {
            if default.iter().all(|&slot| slot == 0) {
                self.at(block, len).write_bytes(0, (new_len - len) * self.shape.entry.size);
            } else {
                (len..new_len).for_each(|index| self.fill(block, index, default));
            }
            block.header().len = new_len as u32;
        }
        self.heap.meter.charge((new_len - len) * self.shape.entry.weight);
        Ok(())
    }

    /// Makes the capacity exactly this, which is at least the length.
    pub fn set_capacity(&mut self, capacity: usize) -> Result<(), OutOfMemory> {
        assert!(capacity >= self.len());
        // SAFETY: the slot is an array of this shape, and its elements fit.
        unsafe {
            match capacity {
                0 => self.heap.replace(self.slot, 0),
                _ if capacity == self.view().capacity() => {}
                _ => _ = self.heap.reallocate(self.slot, self.shape, capacity)?,
            }
        }
        Ok(())
    }

    #[inline(always)]
    pub fn swap(&mut self, a: usize, b: usize) -> Result<(), OutOfMemory> {
        assert!(a.max(b) < self.len());
        self.make_room(0, a..a + 1)?;
        let block = self.make_room(0, b..b + 1)?;
        if a != b {
            // SAFETY: both are in range, and they differ.
            unsafe {
                let (a, b, entry) = (self.at(block, a), self.at(block, b), &self.shape.entry);
                for (a, b) in (0..entry.item_width).map(|slot| (a.add(slot * 8), b.add(slot * 8))) {
                    let first = entry.packing.read(a);
                    entry.packing.write(a, entry.packing.read(b));
                    entry.packing.write(b, first);
                }
            }
        }
        Ok(())
    }

    /// Rearranges the elements, so that the one at `order[i]` comes to be at `i`.
    pub fn permute(&mut self, mut order: Vec<u32>) -> Result<(), OutOfMemory> {
        assert!(order.len() == self.len());
        for start in 0..order.len() {
            let mut index = start;
            loop {
                let source = std::mem::replace(&mut order[index], index as u32) as usize;
                if source == start || source == index {
                    break;
                }
                self.swap(index, source)?;
                index = source;
            }
        }
        Ok(())
    }

    /// The address of an element that may be written, with the array's packing.
    #[inline(always)]
    pub fn element(&mut self, index: usize) -> Result<*mut u8, OutOfMemory> {
        assert!(index < self.len());
        let block = self.make_room(0, index..index + 1)?;
        Ok(self.at(block, index))
    }

    #[inline(always)]
    fn holds(&self, item: View<'_>) -> bool {
        let ty = self.shape.entry.item;
        item.ty() == ty || item.shape().erased == self.shapes[ty].erased
    }

    #[inline(always)]
    fn at(&self, block: Block, index: usize) -> *mut u8 {
        block.data::<u8>().wrapping_add(index * self.shape.entry.size)
    }

    /// Copies a value into an element that holds nothing.
    #[inline(always)]
    unsafe fn fill(&self, block: Block, index: usize, slots: &[u64]) {
        let (at, entry) = (self.at(block, index), &self.shape.entry);
        match (entry.packing, slots) {
            (Packing::Slots, [] | [_, _, ..]) => at.cast::<u64>().copy_from_nonoverlapping(slots.as_ptr(), slots.len()),
            (packing, _) => packing.write(at, slots[0]),
        }
        retain_at(slots.as_ptr(), &entry.owned);
    }

    /// The block, with room for `needed` elements. Those in `changed`, and new ones, may be written.
    #[inline(always)]
    fn make_room(&mut self, needed: usize, changed: Range<usize>) -> Result<Block, OutOfMemory> {
        // SAFETY: the slot is an array of this shape, and no capacity below is less than its length.
        unsafe {
            let capacity = match Block::of(*self.slot) {
                None => needed.max(FIRST_CAPACITY),
                Some(block) if needed > block.header().capacity as usize => {
                    (needed + needed * 3 / 8 + 16).min(super::MAX_LEN).max(needed)
                }
                Some(block) if block.header().refcount == 1 => return Ok(block),
                Some(block) if self.heap.log_change(block, self.shape, changed) => return Ok(block),
                Some(shared) => shared.header().capacity as usize,
            };
            self.heap.reallocate(self.slot, self.shape, capacity)
        }
    }
}
