//! Nodes that sort arrays, and keep them as binary heaps with the least element first.

use std::cmp::Ordering;

use super::arrays::{VISIT_WORK, element, swap_work};
use super::outcome::Outcome;
use super::signature::NativeBody::{Computes, Warns};
use crate::bytecode::TypeId;
use crate::fault::Stop;
use crate::heap::{FOLDING_WORK, View, fold_case};
use crate::native::Call;

nodes! { "Sorting and heaps":
    /// Sorts numbers, strings or structs of them, field by field. It is stable, and not-a-number always comes last.
    "!ArraySort(ref Array: Array<Ordered>, Descending: Bool)" => Computes(sort);
    /// Adds an element to a heap.
    "!HeapPush(ref Array: Array<Ordered>, Item: Ordered)" => Computes(push);
    /// Takes the least element out of a heap. An empty one warns.
    "!HeapPop(ref Array: Array<Ordered>) -> Item: Ordered" => Warns(pop);
    /// Rearranges an array into a heap.
    "!Heapify(ref Array: Array<Ordered>)" => Computes(heapify);
}

fn sort(call: &mut Call<'_>) -> Outcome {
    let descending = call.get(1);
    sort_by(call, |value| prefix(value, descending), |a, b| compare(a, b, descending))
}

pub(super) fn sort_ignoring_case(call: &mut Call<'_>) -> Outcome {
    let descending = call.get(1);
    let compare = |a: View<'_>, b: View<'_>| {
        // A capital has the lower code point.
        let order = fold_case(a.text()).cmp(fold_case(b.text())).then_with(|| b.text().cmp(a.text()));
        if descending { order.reverse() } else { order }
    };
    let bytes: usize = call.subject().array().iter().map(|text| text.text().len()).sum();
    let rounds = call.array().len().max(1).ilog2() as usize;
    call.work(bytes.saturating_mul(rounds * FOLDING_WORK))?;
    sort_by(call, |_| 0, compare)
}

/// Orders the elements by their prefixes, and where those tie by `compare`.
fn sort_by(
    call: &mut Call<'_>,
    prefix: impl Fn(View<'_>) -> u64,
    compare: impl Fn(View<'_>, View<'_>) -> Ordering,
) -> Outcome {
    let len = call.array().len();
    if len < 2 {
        return Ok(());
    }
    // This also bounds the length, which the array itself does not if its elements take no room.
    call.need(len.saturating_mul(size_of::<(u64, u32)>() + size_of::<u32>()))?;
    // A sort cannot stop halfway, so it is paid for first.
    let round = call.subject().array().iter().map(weight).fold(0, usize::saturating_add);
    call.work(round.saturating_mul(len.ilog2() as usize))?;
    // Most comparisons are settled by the prefixes, which lie side by side; the index keeps ties in order.
    let prefixes = call.subject().array().iter().map(prefix);
    let mut ranked: Vec<(u64, u32)> = prefixes.zip(0..).collect();
    let whole = |a: u32, b: u32| compare(element(call, a as usize), element(call, b as usize));
    ranked.sort_unstable_by(|a, b| a.0.cmp(&b.0).then_with(|| whole(a.1, b.1)).then(a.1.cmp(&b.1)));
    Ok(call.array().permute(ranked.iter().map(|&(_, index)| index).collect())?)
}

fn push(call: &mut Call<'_>) -> Outcome {
    let item = call.input(1);
    let mut child = call.array().len();
    call.array().push(item)?;
    while let Some(parent) = child.checked_sub(1).map(|before| before / 2)
        && is_less(call, child, parent)?
    {
        call.array().swap(child, parent)?;
        child = parent;
    }
    Ok(())
}

fn pop(call: &mut Call<'_>) -> Outcome {
    let Some(last) = call.array().len().checked_sub(1) else {
        call.set_default(0);
        return call.warn("the heap is empty");
    };
    call.array().swap(0, last)?;
    call.set_value(0, element(call, last));
    call.array().resize(last)?;
    sift_down(call, 0, last)
}

fn heapify(call: &mut Call<'_>) -> Outcome {
    let len = call.array().len();
    for parent in (0..len / 2).rev() {
        sift_down(call, parent, len)?;
    }
    Ok(())
}

fn sift_down(call: &mut Call<'_>, mut parent: usize, len: usize) -> Outcome {
    while parent < len / 2 {
        let left = 2 * parent + 1;
        let child = left + usize::from(left + 1 < len && is_less(call, left + 1, left)?);
        if !is_less(call, child, parent)? {
            break;
        }
        call.array().swap(child, parent)?;
        parent = child;
    }
    Ok(())
}

#[inline(always)]
fn is_less(call: &Call<'_>, a: usize, b: usize) -> Result<bool, Stop> {
    let a = element(call, a);
    let b = element(call, b);
    call.work(weight(a) + swap_work(call) + 2 * VISIT_WORK)?;
    Ok(compare(a, b, false).is_lt())
}

/// The most work that comparing a value can take.
#[inline(always)]
fn weight(value: View<'_>) -> usize {
    let texts = value.shape().owned.iter().map(|&slot| value.part(slot as usize, value.shape().leaves[slot as usize]));
    let text_work = |text: View<'_>| match text.ty() {
        TypeId::NAME => 24 + text.text().len() * FOLDING_WORK,
        _ => 32 + text.text().len() / 8,
    };
    4 + 2 * value.shape().width() + texts.map(text_work).sum::<usize>()
}

/// Compares two values field by field. Every field of a type that sorts takes one slot.
#[inline(always)]
fn compare(a: View<'_>, b: View<'_>, descending: bool) -> Ordering {
    for (offset, ((&leaf, &x), &y)) in a.shape().leaves.iter().zip(a.slots()).zip(b.slots()).enumerate() {
        let order = match leaf {
            _ if x == y => continue,
            TypeId::STRING | TypeId::NAME => {
                let order = compare_text(a.part(offset, leaf), b.part(offset, leaf));
                if descending { order.reverse() } else { order }
            }
            _ => rank(leaf, x, descending).cmp(&rank(leaf, y, descending)),
        };
        if order.is_ne() {
            return order;
        }
    }
    Ordering::Equal
}

fn compare_text(a: View<'_>, b: View<'_>) -> Ordering {
    if a.ty() == TypeId::NAME { fold_case(a.text()).cmp(fold_case(b.text())) } else { a.text().cmp(b.text()) }
}

/// A number's place in the order. -0 ties with 0, and not-a-number is last in both directions.
#[inline]
fn rank(ty: TypeId, slot: u64, descending: bool) -> u64 {
    const SIGN: u64 = 1 << 63;
    let ascending = match (ty, f64::from_bits(slot)) {
        (TypeId::FLOAT, number) if number.is_nan() => return u64::MAX,
        (TypeId::FLOAT, number) if number < 0.0 => !slot,
        (TypeId::FLOAT, _) => slot | SIGN,
        _ => slot ^ SIGN,
    };
    if descending { !ascending } else { ascending }
}

/// A sort key of one word. Where the prefixes of two values differ, [`compare`] puts the values in the same order.
fn prefix(value: View<'_>, descending: bool) -> u64 {
    match value.shape().leaves.first() {
        None | Some(&TypeId::NAME) => 0,
        Some(&TypeId::STRING) => {
            let mut bytes = [0; 8];
            for (to, byte) in bytes.iter_mut().zip(value.part(0, TypeId::STRING).text().bytes()) {
                *to = byte;
            }
            if descending { !u64::from_be_bytes(bytes) } else { u64::from_be_bytes(bytes) }
        }
        Some(&leaf) => rank(leaf, value.get(), descending),
    }
}
