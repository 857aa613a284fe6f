//! Keeps an array as a binary heap, with the least element first.
//!
//! Graphs can see the array, and may pass one that is no heap. So each way of [storing](Storage) the elements goes through
//! the same comparisons and exchanges.

use std::hint::select_unpredictable;

use super::arrays::{VISIT_WORK, element, swap_work};
use super::order::{compare, is_number, rank, weight};
use super::outcome::Outcome;
use crate::bytecode::TypeId;
use crate::fault::Stop;
use crate::heap::{Elements, Meter, View};
use crate::native::Call;

pub(super) fn push(call: &mut Call<'_>) -> Outcome {
    let item = call.input(1);
    call.array().push(item)?;
    repair(call, Disorder::Last)
}

pub(super) fn pop(call: &mut Call<'_>) -> Outcome {
    let Some(least) = call.subject().array().get(0) else {
        call.set_default(0);
        return call.warn("the heap is empty");
    };
    call.set_value(0, least);
    call.array().swap_remove(0)?;
    repair(call, Disorder::First)
}

pub(super) fn heapify(call: &mut Call<'_>) -> Outcome {
    repair(call, Disorder::All)
}

/// Which elements may be out of place.
#[derive(Clone, Copy)]
enum Disorder {
    First,
    Last,
    All,
}

/// Makes the array on the `ref` pin a heap again, by the quickest storage that suits it.
#[inline(always)]
fn repair(call: &mut Call<'_>, disorder: Disorder) -> Outcome {
    let mut array = call.array();
    let Some(elements) = array.unshared() else { return repair_any(call, disorder) };
    match (elements.item().leaves.first(), elements.size()) {
        (Some(&TypeId::FLOAT), 8) => repair_ranked::<_, true>(elements.sized::<8>(), disorder),
        (Some(&TypeId::FLOAT), 16) => repair_ranked::<_, true>(elements.sized::<16>(), disorder),
        (Some(&TypeId::FLOAT), _) => repair_ranked::<_, true>(elements, disorder),
        (None | Some(&(TypeId::STRING | TypeId::NAME)), _) => repair_any(call, disorder),
        (_, 4) => repair_ranked::<_, false>(elements.sized::<4>(), disorder),
        (_, 16) => repair_ranked::<_, false>(elements.sized::<16>(), disorder),
        _ => repair_ranked::<_, false>(elements, disorder),
    }
}

#[inline(never)]
fn repair_any(call: &mut Call<'_>, disorder: Disorder) -> Outcome {
    sift(call, disorder)
}

#[inline(always)]
fn repair_ranked<const SIZE: usize, const IS_FLOAT: bool>(elements: Elements<'_, SIZE>, disorder: Disorder) -> Outcome {
    let second = elements.item().leaves.get(1).copied().filter(|&leaf| is_number(leaf));
    let mut ranked = Ranked::<SIZE, IS_FLOAT> { elements, second, comparisons: 0 };
    sift(&mut ranked, disorder)?;
    ranked.elements.meter().spend(ranked.comparisons * (2 * VISIT_WORK + 2 * ranked.elements.width()))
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
fn sift_up(heap: &mut impl Storage, mut child: usize) -> Outcome {
    while let Some(parent) = child.checked_sub(1).map(|before| before / 2)
        && heap.is_less(child, parent)?
    {
        heap.swap(child, parent)?;
        child = parent;
    }
    Ok(())
}

#[inline(always)]
fn sift_down(heap: &mut impl Storage, mut parent: usize) -> Outcome {
    loop {
        let mut child = 2 * parent + 1;
        if child + 1 < heap.len() {
            child = select_unpredictable(heap.is_less(child + 1, child)?, child + 1, child);
        }
        if child >= heap.len() || !heap.is_less(child, parent)? {
            return Ok(());
        }
        heap.swap(child, parent)?;
        parent = child;
    }
}

/// The elements of a heap, by their indices.
trait Storage {
    fn len(&self) -> usize;
    fn is_less(&mut self, a: usize, b: usize) -> Result<bool, Stop>;
    fn swap(&mut self, a: usize, b: usize) -> Outcome;
}

/// The array on the `ref` pin, which may have any elements, and may be shared or on loan.
impl Storage for Call<'_> {
    fn len(&self) -> usize {
        self.subject().array().len()
    }

    fn is_less(&mut self, a: usize, b: usize) -> Result<bool, Stop> {
        self.work(swap_work(self) + 2 * VISIT_WORK)?;
        is_less(element(self, a), element(self, b), self.meter())
    }

    fn swap(&mut self, a: usize, b: usize) -> Outcome {
        Ok(self.array().swap(a, b)?)
    }
}

/// Elements whose first field is a number. Their first two fields make one integer, which compares without a branch.
struct Ranked<'a, const SIZE: usize, const IS_FLOAT: bool> {
    elements: Elements<'a, SIZE>,
    /// The type of the second field, if that is a number too.
    second: Option<TypeId>,
    comparisons: usize,
}

impl<const SIZE: usize, const IS_FLOAT: bool> Ranked<'_, SIZE, IS_FLOAT> {
    #[inline(always)]
    fn key(&self, index: usize) -> u128 {
        let first = if IS_FLOAT { TypeId::FLOAT } else { TypeId::INT64 };
        let high = rank(first, self.elements.slot(index, 0), false);
        let low = match self.second {
            Some(second) if self.elements.width() > 1 => rank(second, self.elements.slot(index, 1), false),
            _ => 0,
        };
        u128::from(high) << 64 | u128::from(low)
    }

    /// Whether the key holds every field.
    #[inline(always)]
    fn is_key_whole(&self) -> bool {
        self.elements.width() == 1 || (self.elements.width() == 2 && self.second.is_some())
    }
}

impl<const SIZE: usize, const IS_FLOAT: bool> Storage for Ranked<'_, SIZE, IS_FLOAT> {
    #[inline(always)]
    fn len(&self) -> usize {
        self.elements.len()
    }

    #[inline(always)]
    fn is_less(&mut self, a: usize, b: usize) -> Result<bool, Stop> {
        self.comparisons += 1;
        if !self.is_key_whole() && self.key(a) == self.key(b) {
            return is_less(self.elements.get(a), self.elements.get(b), self.elements.meter());
        }
        Ok(self.key(a) < self.key(b))
    }

    #[inline(always)]
    fn swap(&mut self, a: usize, b: usize) -> Outcome {
        self.elements.swap(a, b);
        Ok(())
    }
}

/// Compares whole elements, and charges for that.
#[inline(never)]
fn is_less(a: View<'_>, b: View<'_>, meter: &Meter) -> Result<bool, Stop> {
    meter.spend(weight(a))?;
    Ok(compare(a, b, false).is_lt())
}
