//! Nodes that sort arrays, and keep them as binary heaps with the least element first.

use std::cmp::Ordering;

use super::Outcome;
use super::arrays::element;
use super::signature::Native::{Computes, Warns};
use crate::exec::{Call, Stop};
use crate::heap::{Form, View, fold_case};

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
    let (len, descending) = (call.array().len(), call.get(1));
    if len < 2 {
        return Ok(());
    }
    // A sort cannot stop halfway, so it is paid for first.
    let round = call.subject().array().iter().map(weight).fold(0, usize::saturating_add);
    call.work(round.saturating_mul(len.ilog2() as usize))?;
    // The order, and as much again for merging.
    call.need(len.saturating_mul(2 * size_of::<u32>()))?;
    let mut order: Vec<u32> = (0..len as u32).collect();
    order.sort_by(|&a, &b| compare(element(call, a as usize), element(call, b as usize), descending));
    Ok(call.array().permute(order)?)
}

fn push(call: &mut Call<'_>) -> Outcome {
    let (item, mut child) = (call.input(1), call.array().len());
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
    (0..len / 2).rev().try_for_each(|parent| sift_down(call, parent, len))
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

#[inline]
fn is_less(call: &Call<'_>, a: usize, b: usize) -> Result<bool, Stop> {
    let (a, b) = (element(call, a), element(call, b));
    call.work(weight(a))?;
    Ok(compare(a, b, false).is_lt())
}

/// The most work that comparing a value can take.
#[inline]
fn weight(value: View<'_>) -> usize {
    let texts = value.shape().owned.iter().map(|&slot| value.part(slot as usize, value.shape().leaves[slot as usize]));
    1 + value.shape().width() + texts.map(|text| text.text().len() / 4).sum::<usize>()
}

/// A total order, which sorting needs: -0 ties with 0, and not-a-number with itself.
fn compare(a: View<'_>, b: View<'_>, descending: bool) -> Ordering {
    let ascending = match a.shape().form {
        Form::Struct => {
            let mut fields = a.leaves().zip(b.leaves()).map(|(a, b)| compare(a, b, descending));
            return fields.find(|order| order.is_ne()).unwrap_or(Ordering::Equal);
        }
        Form::Float => {
            let (a, b) = (a.get::<f64>(), b.get::<f64>());
            let Some(order) = a.partial_cmp(&b) else { return a.is_nan().cmp(&b.is_nan()) };
            order
        }
        Form::String => a.text().cmp(b.text()),
        Form::Name => fold_case(a.text()).cmp(fold_case(b.text())),
        _ => a.get::<i64>().cmp(&b.get()),
    };
    if descending { ascending.reverse() } else { ascending }
}
