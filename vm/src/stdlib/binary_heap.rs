//! Keeps an array as a binary heap, with the least element first.
//!
//! Graphs can see the array, and may pass one that is no heap. So each way of [storing](Storage) the elements goes through
//! the same comparisons and exchanges.

use std::hint::select_unpredictable;

use super::arrays::VISIT_WORK;
use super::order::{compare, is_number, rank, weight};
use super::outcome::Outcome;
use crate::bytecode::TypeId;
use crate::fault::Stop;
use crate::heap::{ArrayMut, Elements, Meter, View};
use crate::native::Call;

pub(super) fn push(call: &mut Call<'_>) -> Outcome {
    let item = call.input(1);
    let mut array = call.array();
    array.push(item)?;
    repair(array, Disorder::Last)
}

pub(super) fn pop(call: &mut Call<'_>) -> Outcome {
    let Some(least) = call.subject().array().get(0) else {
        call.set_default(0);
        return call.warn("the heap is empty");
    };
    call.set_value(0, least);
    let mut array = call.array();
    array.swap_remove(0)?;
    repair(array, Disorder::First)
}

pub(super) fn heapify(call: &mut Call<'_>) -> Outcome {
    repair_any(call.array(), Disorder::All)
}

/// Which elements may be out of place.
#[derive(Clone, Copy)]
enum Disorder {
    First,
    Last,
    All,
}

/// Makes an array a heap again. Each arm is compiled for one of the commonest elements: a priority, perhaps with an index.
#[inline(always)]
fn repair(mut array: ArrayMut<'_>, disorder: Disorder) -> Outcome {
    const INT: TypeId = TypeId::INT;
    const FLOAT: TypeId = TypeId::FLOAT;
    let Some(elements) = array.unshared() else { return repair_any(array, disorder) };
    match (&*elements.item().leaves, elements.size()) {
        ([INT], 4) => repair_ranked(elements.sized::<4>(), INT, None, disorder),
        ([FLOAT], _) => repair_ranked(elements.sized::<8>(), FLOAT, None, disorder),
        ([INT, INT], _) => repair_ranked(elements.sized::<16>(), INT, Some(INT), disorder),
        ([FLOAT, INT], _) => repair_ranked(elements.sized::<16>(), FLOAT, Some(INT), disorder),
        _ => repair_any(array, disorder),
    }
}

#[inline(never)]
fn repair_any(mut array: ArrayMut<'_>, disorder: Disorder) -> Outcome {
    if let Some(elements) = array.unshared() {
        let number = |offset: usize| elements.item().leaves.get(offset).copied().filter(|&leaf| is_number(leaf));
        let second = number(1);
        match number(0) {
            Some(TypeId::FLOAT) => return repair_ranked(elements, TypeId::FLOAT, second, disorder),
            Some(_) => return repair_ranked(elements, TypeId::INT64, second, disorder),
            None => {}
        }
    }
    sift(&mut array, disorder)
}

#[inline(always)]
fn repair_ranked<const SIZE: usize>(
    elements: Elements<'_, SIZE>,
    first: TypeId,
    second: Option<TypeId>,
    disorder: Disorder,
) -> Outcome {
    let mut ranked = Ranked { elements, first, second, swaps: 0 };
    sift(&mut ranked, disorder)?;
    let sifts = if let Disorder::All = disorder { ranked.len() / 2 } else { 1 };
    ranked.elements.meter().spend((sifts + ranked.swaps) * level_work(ranked.elements.width()))
}

/// The work of moving an element of this many slots by one level, besides comparing whole elements.
#[inline(always)]
fn level_work(width: usize) -> usize {
    4 * (VISIT_WORK + width)
}

#[inline(always)]
fn sift(heap: &mut impl Storage, disorder: Disorder) -> Outcome {
    match disorder {
        Disorder::First => sift_down(heap, 0),
        Disorder::Last => sift_up(heap, heap.len() - 1),
        Disorder::All => (0..heap.len() / 2).rev().try_for_each(|parent| sift_down(heap, parent)),
    }
}

#[inline(always)]
fn sift_up(heap: &mut impl Storage, index: usize) -> Outcome {
    let mut moving = heap.keyed(index);
    while moving.index > 0 {
        let parent = heap.keyed((moving.index - 1) / 2);
        if !heap.is_less(moving, parent)? {
            break;
        }
        heap.swap(moving.index, parent.index)?;
        moving.index = parent.index;
    }
    Ok(())
}

#[inline(always)]
fn sift_down(heap: &mut impl Storage, index: usize) -> Outcome {
    if index >= heap.len() {
        return Ok(());
    }
    let mut moving = heap.keyed(index);
    while 2 * moving.index + 1 < heap.len() {
        let mut child = heap.keyed(2 * moving.index + 1);
        if child.index + 1 < heap.len() {
            let right = heap.keyed(child.index + 1);
            child = child.or_if(heap.is_less(right, child)?, right);
        }
        if !heap.is_less(child, moving)? {
            break;
        }
        heap.swap(child.index, moving.index)?;
        moving.index = child.index;
    }
    Ok(())
}

/// The index of an element, and a key for it. Where two keys differ, they are in the order of their elements.
#[derive(Clone, Copy)]
struct Keyed {
    index: usize,
    key: u128,
}

impl Keyed {
    /// Chooses without a branch, since either child is as likely to be the lesser.
    #[inline(always)]
    fn or_if(self, condition: bool, other: Self) -> Self {
        let index = select_unpredictable(condition, other.index, self.index);
        let key = select_unpredictable(condition, other.key, self.key);
        Self { index, key }
    }
}

/// The elements of a heap.
trait Storage {
    fn len(&self) -> usize;
    fn keyed(&self, index: usize) -> Keyed;
    fn is_less(&self, a: Keyed, b: Keyed) -> Result<bool, Stop>;
    fn swap(&mut self, a: usize, b: usize) -> Outcome;
}

/// An array of any elements, which may be shared or on loan. All its keys tie.
impl Storage for ArrayMut<'_> {
    fn len(&self) -> usize {
        self.view().len()
    }

    fn keyed(&self, index: usize) -> Keyed {
        Keyed { index, key: 0 }
    }

    fn is_less(&self, a: Keyed, b: Keyed) -> Result<bool, Stop> {
        let [a, b] = [a, b].map(|keyed| self.view().get(keyed.index).expect("an index below the length"));
        self.meter().charge(level_work(a.slots().len()) / 2);
        is_less(a, b, self.meter())
    }

    fn swap(&mut self, a: usize, b: usize) -> Outcome {
        Ok(ArrayMut::swap(self, a, b)?)
    }
}

/// Elements whose first field is a number. The ranks of their first two fields make the key.
struct Ranked<'a, const SIZE: usize> {
    elements: Elements<'a, SIZE>,
    first: TypeId,
    /// The type of the second field, if that is a number too.
    second: Option<TypeId>,
    swaps: usize,
}

impl<const SIZE: usize> Storage for Ranked<'_, SIZE> {
    #[inline(always)]
    fn len(&self) -> usize {
        self.elements.len()
    }

    #[inline(always)]
    fn keyed(&self, index: usize) -> Keyed {
        let high = rank(self.first, self.elements.slot(index, 0), false);
        let low = match self.second {
            Some(second) => rank(second, self.elements.slot(index, 1), false),
            None => 0,
        };
        Keyed { index, key: u128::from(high) << 64 | u128::from(low) }
    }

    #[inline(always)]
    fn is_less(&self, a: Keyed, b: Keyed) -> Result<bool, Stop> {
        let has_more_fields = self.elements.width() > 1 + usize::from(self.second.is_some());
        if has_more_fields && a.key == b.key {
            return is_less(self.elements.get(a.index), self.elements.get(b.index), self.elements.meter());
        }
        Ok(a.key < b.key)
    }

    #[inline(always)]
    fn swap(&mut self, a: usize, b: usize) -> Outcome {
        self.elements.swap(a, b);
        self.swaps += 1;
        Ok(())
    }
}

/// Compares whole elements, and charges for that.
#[inline(never)]
fn is_less(a: View<'_>, b: View<'_>, meter: &Meter) -> Result<bool, Stop> {
    meter.spend(weight(a))?;
    Ok(compare(a, b, false).is_lt())
}
