//! Compares values, and searches an array for one, slot by slot. Only what holds a container, a delegate, `None` or long text
//! needs a [`Comparer`].
#![allow(unsafe_code)]

use super::compare::{Case, Comparer, Sameness};
use super::keys::{same_name, same_text};
use super::shape::{Form, Packing};
use super::store::Heap;
use super::view::{ArrayView, View};
use crate::bytecode::TypeId;
use crate::fault::Stop;

/// The work of comparing one slot of an element that is not compared by its bits alone.
const SLOT_WORK: usize = 16;

impl Heap {
    /// Whether two values of one type are [equal](Sameness::Equal).
    #[inline]
    pub fn equal(&self, a: View<'_>, b: View<'_>, is_alive: &dyn Fn(u64) -> bool) -> Result<bool, Stop> {
        assert!(a.ty() == b.ty());
        let mut work = 0;
        // SAFETY: both views are live values of this type.
        let is_same = unsafe { self.same_slots(&a.shape().leaves, a.slots(), b.slots(), Case::Respected, &mut work) };
        self.meter.spend(work)?;
        is_same.map_or_else(|| Comparer::new(self, Sameness::Equal(is_alive)).same(a, b), Ok)
    }

    /// The position of the first element, from `start` on, that a [search](Sameness::Search) for `item` finds.
    #[inline(always)]
    pub fn search(
        &self,
        array: ArrayView<'_>,
        start: usize,
        item: View<'_>,
        case: Case,
        is_alive: &dyn Fn(u64) -> bool,
    ) -> Result<Option<usize>, Stop> {
        if !is_found_by_bits(item) {
            return self.search_by_content(array, start, item, case, is_alive);
        }
        let bits: u64 = item.get();
        let found = match array.entry().packing {
            Packing::Byte => scan(array.bytes(), start, bits as u8),
            Packing::Word => scan(array.bytes().as_chunks().0, start, (bits as i32).to_ne_bytes()),
            Packing::Slots => scan(array.slots(), start, bits),
        };
        self.meter.spend(found.unwrap_or(array.len()) - start)?;
        Ok(found)
    }

    #[inline(never)]
    fn search_by_content(
        &self,
        array: ArrayView<'_>,
        start: usize,
        item: View<'_>,
        case: Case,
        is_alive: &dyn Fn(u64) -> bool,
    ) -> Result<Option<usize>, Stop> {
        assert!(item.shape().erased == self.shapes[array.entry().item].erased);
        let leaves = &*item.shape().leaves;
        let wanted = item.slots();
        let slots = array.slots();
        let mut work = 0;
        for index in start..array.len() {
            // SAFETY: the element is alive, and has the item's type.
            let is_same = unsafe { self.same_slots(leaves, &slots[index * leaves.len()..], wanted, case, &mut work) };
            if is_same == Some(false) {
                continue;
            }
            self.meter.spend(std::mem::take(&mut work))?;
            let element = array.get(index).expect("an index below the length");
            if is_same.is_some()
                || Comparer::new(self, Sameness::Search(is_alive)).with_case(case).same(element, item)?
            {
                return Ok(Some(index));
            }
        }
        self.meter.spend(work)?;
        Ok(None)
    }

    /// Whether two values match, or `None` if it takes a [`Comparer`] to tell. Adds to `work`, for the caller to charge.
    ///
    /// # Safety
    /// Both must start with the slots of a live value that has these leaves.
    #[inline(always)]
    unsafe fn same_slots(&self, leaves: &[TypeId], a: &[u64], b: &[u64], case: Case, work: &mut usize) -> Option<bool> {
        for ((&leaf, &a), &b) in leaves.iter().zip(a).zip(b) {
            *work += SLOT_WORK;
            // SAFETY: both are live slots of this leaf.
            if !unsafe { self.same_leaf(leaf, a, b, case) }? {
                return Some(false);
            }
        }
        Some(true)
    }

    /// Like [`Heap::same_slots`], for one slot.
    ///
    /// # Safety
    /// Both must be live slots of a leaf of this type.
    #[inline(always)]
    unsafe fn same_leaf(&self, leaf: TypeId, a: u64, b: u64, case: Case) -> Option<bool> {
        match self.shapes[leaf].form {
            Form::Integer => Some(a == b),
            Form::Float => Some(f64::from_bits(a) == f64::from_bits(b)),
            // `None` may match a dead handle.
            Form::Object if (a == 0) == (b == 0) => Some(a == b),
            // SAFETY: both are live names.
            Form::Name => unsafe { same_name(a, b) },
            // SAFETY: both are live strings.
            Form::String if case == Case::Respected => unsafe { same_text(a, b) },
            _ => None,
        }
    }
}

/// Whether a search for a value finds just the elements whose one slot has the same bits.
#[inline(always)]
fn is_found_by_bits(item: View<'_>) -> bool {
    match item.shape().form {
        Form::Integer => true,
        Form::Object => item.get::<u64>() != 0,
        // Zero has two signs, and not-a-number equals nothing.
        Form::Float => item.get::<f64>().abs() > 0.0,
        _ => false,
    }
}

#[inline]
fn scan<T: PartialEq>(items: &[T], start: usize, item: T) -> Option<usize> {
    const CHUNK: usize = 16;
    // Testing a whole chunk vectorises, which stopping at the first match does not.
    let lacks_item = |chunk: &&[T; CHUNK]| chunk.iter().fold(true, |all, other| all & (*other != item));
    let start = start + CHUNK * items[start..].as_chunks().0.iter().take_while(lacks_item).count();
    items[start..].iter().position(|other| *other == item).map(|index| start + index)
}
