//! Nodes that sort arrays, and keep them as binary heaps with the least element first.

use std::cmp::Ordering;

use super::binary_heap::{heapify, pop, push};
use super::order::{compare, is_number, prefix, weight, weight_without_text};
use super::outcome::Outcome;
use super::signature::NativeBody::{Computes, Warns};
use crate::heap::{ArrayView, Elements, FOLDING_WORK, View, fold_case};
use crate::native::Call;

nodes! { "Sorting and heaps":
    /// Sorts numbers, enums, strings or structs of them, field by field. It is stable, and not-a-number always comes last.
    "!ArraySort(ref Array: Array<Ordered>, Descending: Bool)" => Computes(sort);
    /// Sorts any array as `ArraySort` would sort `Keys`, which has a key for each element. Another number of keys warns.
    "!ArraySortByKeys(ref Array: Array<T>, Keys: Array<OrderedV>, Descending: Bool)" => Warns(sort_by_keys);
    /// Adds an element to a heap.
    "!HeapPush(ref Array: Array<Ordered>, Item: Ordered)" => Computes(push);
    /// Takes the least element out of a heap. An empty one warns.
    "!HeapPop(ref Array: Array<Ordered>) -> Item: Ordered" => Warns(pop);
    /// Rearranges an array into a heap.
    "!Heapify(ref Array: Array<Ordered>)" => Computes(heapify);
}

fn sort(call: &mut Call<'_>) -> Outcome {
    let descending = call.get(1);
    sort_with(call, |mut elements| match elements.as_words() {
        // Equal words cannot be told apart, so their sort need not be stable.
        Some(words) => {
            words.sort_unstable();
            if descending {
                words.reverse();
            }
        }
        None => sort_by(elements, |value| prefix(value, descending), |a, b| compare(a, b, descending)),
    })
}

fn sort_by_keys(call: &mut Call<'_>) -> Outcome {
    let keys = call.input(1).array();
    let descending = call.get(2);
    let len = call.subject().len();
    if keys.len() != len {
        return call.warn(format!("an array of length {len} cannot be sorted by keys of length {}", keys.len()));
    } else if len < 2 {
        return Ok(());
    }
    pay_for_sorting(call, keys)?;
    call.work(call.subject().weight())?;
    let key = |index| keys.get(index).expect("an index below the length");
    let mut order = sorted(len, key, |value| prefix(value, descending), |a, b| compare(a, b, descending));
    permute(&mut call.array().elements()?, &mut order);
    Ok(())
}

pub(super) fn sort_ignoring_case(call: &mut Call<'_>) -> Outcome {
    let descending = call.get(1);
    let compare = |a: View<'_>, b: View<'_>| {
        // A capital has the lower code point.
        let order = fold_case(a.text()).cmp(fold_case(b.text())).then_with(|| b.text().cmp(a.text()));
        if descending { order.reverse() } else { order }
    };
    let bytes: usize = call.subject().array().texts().map(str::len).sum();
    let rounds = call.array().len().max(1).ilog2() as usize;
    call.work(bytes.saturating_mul(rounds * FOLDING_WORK))?;
    sort_with(call, |elements| sort_by(elements, |_| 0, compare))
}

/// Pays for sorting the array on the `ref` pin, and then lets `sort` do it.
fn sort_with(call: &mut Call<'_>, sort: impl FnOnce(Elements<'_>)) -> Outcome {
    let array = call.subject().array();
    if array.len() > 1 {
        pay_for_sorting(call, array)?;
        sort(call.array().elements()?);
    }
    Ok(())
}

/// A sort cannot stop halfway, so it pays beforehand.
fn pay_for_sorting(call: &Call<'_>, array: ArrayView<'_>) -> Outcome {
    let len = array.len();
    let Some(second) = array.get(1) else { return Ok(()) };
    // This also bounds the length, which the array itself does not if its elements take no room.
    call.need(len.saturating_mul(size_of::<SortKey>()))?;
    let round = if second.shape().owned.is_empty() {
        len * weight_without_text(second.shape())
    } else {
        array.iter().map(weight).fold(0, usize::saturating_add)
    };
    call.work(round.saturating_mul(len.ilog2() as usize))
}

/// An element's prefix, and then its index, which keeps ties in order. One integer compares without a branch.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct SortKey(u128);

impl SortKey {
    fn new(prefix: u64, index: usize) -> Self {
        Self(u128::from(prefix) << 64 | index as u128)
    }

    fn prefix(self) -> u64 {
        (self.0 >> 64) as u64
    }

    fn index(self) -> usize {
        self.0 as usize
    }
}

fn sort_by(
    mut elements: Elements<'_>,
    prefix: impl Fn(View<'_>) -> u64,
    compare: impl Fn(View<'_>, View<'_>) -> Ordering,
) {
    let mut order = sorted(elements.len(), |index| elements.get(index), prefix, compare);
    permute(&mut elements, &mut order);
}

/// Orders `len` values, which is not 0, by their prefixes, and where those tie by `compare`.
fn sorted<'v>(
    len: usize,
    value: impl Fn(usize) -> View<'v>,
    prefix: impl Fn(View<'_>) -> u64,
    compare: impl Fn(View<'_>, View<'_>) -> Ordering,
) -> Vec<SortKey> {
    let mut keys: Vec<_> = (0..len).map(|index| SortKey::new(prefix(value(index)), index)).collect();
    keys.sort_unstable();
    let is_prefix_whole = matches!(*value(0).shape().leaves, [leaf] if is_number(leaf));
    if !is_prefix_whole {
        for ties in keys.chunk_by_mut(|a, b| a.prefix() == b.prefix()) {
            ties.sort_unstable_by(|a, b| compare(value(a.index()), value(b.index())).then(a.cmp(b)));
        }
    }
    keys
}

/// Moves each element to the position of its key, one cycle at a time. A key that is done gets its own position.
fn permute(elements: &mut Elements<'_>, keys: &mut [SortKey]) {
    for start in 0..keys.len() {
        let mut index = start;
        loop {
            let source = std::mem::replace(&mut keys[index], SortKey::new(0, index)).index();
            if source == start || source == index {
                break;
            }
            elements.swap(index, source);
            index = source;
        }
    }
}
