//! A dispatcher's bindings: a list of delegates in the order that they were bound. Binding and unbinding take constant
//! time, because a long list has a map from each delegate to its position.
//!
//! That map is either empty or complete. While it is in use, unbinding leaves `None` in the list, which a call skips.
#![allow(unsafe_code)]

use super::array::ArrayMut;
use super::shape::Shapes;
use super::sparse::SparseMut;
use super::store::Heap;
use super::view::View;
use crate::bytecode::TypeId;
use crate::fault::OutOfMemory;

/// A handle and a method.
type Delegate = [u64; 2];

/// A dispatcher that may be changed. Invariant: `list` and `positions` are owned slots of their types, in `heap`.
pub struct Bindings<'a> {
    heap: &'a mut Heap,
    shapes: &'a Shapes,
    list_type: TypeId,
    list: &'a mut u64,
    positions_type: TypeId,
    positions: &'a mut u64,
}

impl<'a> Bindings<'a> {
    /// Up to this length, searching the list is quicker than hashing.
    pub const SHORT: usize = 32;

    /// # Safety
    /// The slots must be those of a [dispatcher](crate::bytecode::Types::dispatcher) of type `ty` in this heap, and nothing
    /// else may use them for `'a`.
    #[inline]
    pub unsafe fn new(heap: &'a mut Heap, shapes: &'a Shapes, ty: TypeId, [list, positions]: [*mut u64; 2]) -> Self {
        let leaves = &shapes[ty].leaves;
        debug_assert!(leaves.len() == 2 && list != positions);
        // SAFETY: the caller has sole access to the slot.
        let list = unsafe { &mut *list };
        // SAFETY: the caller has sole access to this one too, which is another slot.
        let positions = unsafe { &mut *positions };
        Self { heap, shapes, list_type: leaves[0], list, positions_type: leaves[1], positions }
    }

    /// Adds a delegate at the end unless it is bound already, and says whether it did.
    pub fn add(&mut self, delegate: Delegate, is_alive: impl Fn(u64) -> bool) -> Result<bool, OutOfMemory> {
        if self.position(delegate).is_some() {
            return Ok(false);
        }
        // Bindings of destroyed objects would otherwise pile up for as long as the dispatcher lives.
        if self.list().len() == self.list().view().capacity() {
            self.keep_only(is_alive)?;
            // Room to spare puts off the next sweep, even if this one found little.
            let len = self.list().len();
            self.list().set_capacity(len * 2)?;
        }
        let view = self.view(&delegate);
        let last = self.list().len();
        self.list().push(view)?;
        if last >= Self::SHORT || self.is_indexed() {
            self.index_from(if self.is_indexed() { last } else { 0 });
        }
        Ok(true)
    }

    /// Gives an empty dispatcher these distinct delegates, in the least memory: with no spare room, and no map yet.
    pub fn fill(&mut self, delegates: &[Delegate]) -> Result<(), OutOfMemory> {
        let capacity = self.list().len() + delegates.len();
        self.list().set_capacity(capacity)?;
        for delegate in delegates {
            let view = self.view(delegate);
            self.list().push(view)?;
        }
        Ok(())
    }

    /// Gives a long list its map, if there is memory for that.
    pub fn build_index(&mut self) {
        if self.list().len() > Self::SHORT {
            self.index_from(0);
        }
    }

    pub fn remove(&mut self, delegate: Delegate) -> Result<(), OutOfMemory> {
        let Some(position) = self.position(delegate) else { return Ok(()) };
        if !self.is_indexed() {
            return self.list().remove(position..position + 1);
        }
        let none = self.view(&[0; 2]);
        let key = self.view(&delegate);
        self.list().set(position, none)?;
        if self.positions().remove(key).is_err() || self.positions().view().len() < self.list().len() / 2 {
            self.keep_only(|object| object != 0)?;
        }
        Ok(())
    }

    pub fn contains(&mut self, delegate: Delegate) -> bool {
        self.position(delegate).is_some()
    }

    #[inline]
    fn position(&mut self, delegate: Delegate) -> Option<usize> {
        if !self.is_indexed() {
            return self.search(delegate);
        }
        // SAFETY: the slot has this type, by the type's invariant, and nothing below changes the map.
        let positions = unsafe { View::single(self.shapes, self.positions_type, *self.positions) }.sparse();
        // Hashing fails once the steps have run out, but the answer must still be right.
        let Ok(entry) = self.heap.find(positions, self.view(&delegate)) else { return self.search(delegate) };
        let position = positions.at(entry?)?.1?.get::<u64>() as usize;
        // Bytecode may have written anything to the map.
        (position < self.list().len()).then_some(position)
    }

    #[inline]
    fn search(&mut self, delegate: Delegate) -> Option<usize> {
        let len = self.list().len();
        self.heap.meter.charge(len / 8);
        self.list().view().slots().as_chunks().0.iter().position(|&bound| bound == delegate)
    }

    /// Closes the gaps, and drops the bindings of objects that fail the test.
    fn keep_only(&mut self, keep: impl Fn(u64) -> bool) -> Result<(), OutOfMemory> {
        self.drop_index();
        self.list().retain(|bound| keep(bound.get()))?;
        self.build_index();
        Ok(())
    }

    /// Adds the delegates from `first` on to the map. If memory runs out it drops the map, since the list works alone.
    fn index_from(&mut self, first: usize) {
        for position in first..self.list().len() {
            let delegate: Delegate = self.list().view().slots().as_chunks().0[position];
            let key = self.view(&delegate);
            // SAFETY: any bits are an `Int`.
            let value = unsafe { View::single(self.shapes, TypeId::INT, position as u64) };
            if delegate[0] != 0 && self.positions().add(key, Some(value)).is_err() {
                return self.drop_index();
            }
        }
    }

    #[inline]
    fn is_indexed(&self) -> bool {
        *self.positions != 0
    }

    fn drop_index(&mut self) {
        // SAFETY: the slot is owned, and zero is the empty map.
        unsafe { self.heap.replace(self.positions, 0) }
    }

    #[inline]
    fn view<'d>(&self, delegate: &'d Delegate) -> View<'d>
    where
        'a: 'd,
    {
        // SAFETY: any two plain slots are a delegate.
        unsafe { View::new(self.shapes, self.shapes[self.list_type].entry.item, delegate.as_ptr()) }
    }

    #[inline]
    fn list(&mut self) -> ArrayMut<'_> {
        // SAFETY: the slot has this type, and delegates own nothing.
        unsafe { ArrayMut::new(self.heap, self.shapes, self.list_type, self.list) }
    }

    fn positions(&mut self) -> SparseMut<'_> {
        // SAFETY: the slot has this type, and its keys and values own nothing.
        unsafe { SparseMut::new(self.heap, self.shapes, self.positions_type, self.positions) }
    }
}
