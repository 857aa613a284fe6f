//! Nodes that search and change arrays. A bad index or a negative size warns, and changes nothing.
//!
//! A search for `None` finds dead handles too, so searches read the world.

use super::outcome::{Outcome, give};
use super::random::{Generator, WorldGenerator};
use super::signature::NativeBody::{ChangesWorld, Computes, ReadsWorld, Warns};
use crate::bytecode::Bits;
use crate::fault::Stop;
use crate::heap::Case;
use crate::native::Call;

nodes! { "Arrays":
    /// The index of the first element that equals `Item`, or -1.
    "ArrayFind(Array: Array<T>, Item: T) -> Int" => ReadsWorld(|call| find(call, Case::Respected));
    /// How many elements fit before the array must grow. A diagnostic: tiers and saves need not agree on it.
    "ArrayCapacity(Array: Array<T>) -> Int" => Computes(|call| give(call, call.input(0).array().capacity() as i32));
    /// A random element and its index; for an empty array, the default and -1.
    "ArrayRandom(Array: Array<T>) -> Item: T, Index: Int" => ChangesWorld(random);
    /// The least number and its first index; for an empty array, 0 and -1.
    "ArrayMin(Array: Array<Int>) -> Item: Int, Index: Int" =>
        Computes(|call| extreme(call, i32::lt)),
        ("(Array: Array<Float>) -> Item: Float, Index: Int", Computes(|call| extreme(call, f64::lt))),
        ("(Array: Array<Byte>) -> Item: Byte, Index: Int", Computes(|call| extreme(call, u8::lt)));
    /// The greatest number and its first index; for an empty array, 0 and -1.
    "ArrayMax(Array: Array<Int>) -> Item: Int, Index: Int" =>
        Computes(|call| extreme(call, i32::gt)),
        ("(Array: Array<Float>) -> Item: Float, Index: Int", Computes(|call| extreme(call, f64::gt))),
        ("(Array: Array<Byte>) -> Item: Byte, Index: Int", Computes(|call| extreme(call, u8::gt)));
    /// The mean of some points; zero for an empty array.
    "ArrayAverage(Array: Array<Vector>) -> Vector" => Computes(average);

    /// Adds an element at the end, and gives its index.
    "!ArrayAdd(ref Array: Array<T>, Item: T) -> Int" as ArrayAdd => Computes(add);
    /// Like `ArrayAdd`, but gives -1 and adds nothing if an element equals `Item`.
    "!ArrayAddUnique(ref Array: Array<T>, Item: T) -> Int" => ReadsWorld(|call| add_unique(call, Case::Respected));
    /// Puts an element before the one at `Index`, which may also be the length.
    "!ArrayInsert(ref Array: Array<T>, Item: T, Index: Int)" => Warns(insert);
    /// Replaces an element. With `SizeToFit`, an array that is too short first grows with defaults.
    "!ArraySet(ref Array: Array<T>, Index: Int, Item: T, SizeToFit: Bool)" => Warns(set);
    /// Adds the elements of `Source` at the end.
    "!ArrayAppend(ref Array: Array<T>, Source: Array<T>)" => Computes(append);

    /// Takes the last element out. An empty array warns, and gives the default.
    "!ArrayPop(ref Array: Array<T>) -> Item: T" => Warns(pop);
    /// Removes an element, and moves the later ones down.
    "!ArrayRemoveIndex(ref Array: Array<T>, Index: Int)" as ArrayRemoveIndex => Warns(remove_index);
    /// Removes an element, and fills the gap with the last one.
    "!ArrayRemoveSwap(ref Array: Array<T>, Index: Int)" => Warns(remove_swap);
    /// Removes every element that equals `Item`, and says whether there was one.
    "!ArrayRemoveItem(ref Array: Array<T>, Item: T) -> Bool" => ReadsWorld(|call| remove_item(call, Case::Respected));

    /// Cuts the array to `Size` elements, or fills it up with defaults.
    "!ArrayResize(ref Array: Array<T>, Size: Int)" => Warns(resize);
    /// Makes the capacity exactly `Size`, if that is more.
    "!ArrayReserve(ref Array: Array<T>, Size: Int)" => Warns(reserve);
    /// Cuts the capacity to the length.
    "!ArrayShrink(ref Array: Array<T>)" => Computes(shrink);

    /// Exchanges two elements.
    "!ArraySwap(ref Array: Array<T>, FirstIndex: Int, SecondIndex: Int)" as ArraySwap => Warns(swap);
    /// Turns the order of the elements around.
    "!ArrayReverse(ref Array: Array<T>)" => Computes(reverse);
    /// Puts the elements in a random order.
    "!ArrayShuffle(ref Array: Array<T>)" => ChangesWorld(shuffle);
}

/// The work of reading or moving one element by itself.
pub(super) const VISIT_WORK: usize = 6;

/// The index on a pin, if it is below `end`; else `None`, after a warning.
#[inline]
fn index_below(call: &mut Call<'_>, pin: usize, end: usize) -> Result<Option<usize>, Stop> {
    #[cold]
    fn warn(call: &mut Call<'_>, index: i32) -> Outcome {
        call.warn(format!("index {index} is out of range for an array of length {}", call.subject().len()))
    }

    let index = call.get::<i32>(pin);
    match usize::try_from(index) {
        Ok(index) if index < end => Ok(Some(index)),
        _ => warn(call, index).map(|()| None),
    }
}

/// The `Size` pin, unless it is negative; else `None`, after a warning.
fn size(call: &mut Call<'_>) -> Result<Option<usize>, Stop> {
    let size = call.get::<i32>(1);
    match usize::try_from(size) {
        Ok(size) => Ok(Some(size)),
        Err(_) => call.warn(format!("an array cannot have the negative size {size}")).map(|()| None),
    }
}

pub(super) fn find(call: &mut Call<'_>, case: Case) -> Outcome {
    give(call, call.search(call.input(0).array(), 0, call.input(1), case)?.map_or(-1, |index| index as i32))
}

fn random(call: &mut Call<'_>) -> Outcome {
    let array = call.input(0).array();
    let len = array.len() as u64;
    let index = if len == 0 { None } else { Some(WorldGenerator::index(call, len) as usize) };
    match index.and_then(|index| array.get(index)) {
        Some(item) => call.set_value(0, item),
        None => call.set_default(0),
    }
    call.set(1, index.map_or(-1, |index| index as i32));
    Ok(())
}

fn extreme<T: Bits>(call: &mut Call<'_>, beats: impl Fn(&T, &T) -> bool) -> Outcome {
    let array = call.input(0).array();
    call.work(array.len() * VISIT_WORK)?;
    let numbers = array.iter().map(|element| element.get::<T>()).enumerate();
    let best = numbers.reduce(|best, next| if beats(&next.1, &best.1) { next } else { best });
    call.set(1, best.map_or(-1, |(index, _)| index as i32));
    best.map_or(Ok(()), |(_, number)| give(call, number))
}

fn average(call: &mut Call<'_>) -> Outcome {
    let points = call.input(0).array();
    call.work(points.len() * VISIT_WORK)?;
    let sum = |axis: usize| points.iter().fold(0.0, |sum, point| sum + f64::from_bits(point.slots()[axis]));
    call.set_slots(0, &[0, 1, 2].map(|axis| (sum(axis) / points.len().max(1) as f64).to_slot()));
    Ok(())
}

fn add(call: &mut Call<'_>) -> Outcome {
    let item = call.input(1);
    let mut array = call.array();
    let index = array.len();
    array.push(item)?;
    give(call, index as i32)
}

pub(super) fn add_unique(call: &mut Call<'_>, case: Case) -> Outcome {
    if call.search(call.subject().array(), 0, call.input(1), case)?.is_some() { give(call, -1) } else { add(call) }
}

fn insert(call: &mut Call<'_>) -> Outcome {
    let item = call.input(1);
    let len = call.array().len();
    let Some(index) = index_below(call, 2, len + 1)? else { return Ok(()) };
    Ok(call.array().insert(index, item)?)
}

fn set(call: &mut Call<'_>) -> Outcome {
    let item = call.input(2);
    let len = call.array().len();
    let Some(index) = index_below(call, 1, if call.get(3) { usize::MAX } else { len })? else { return Ok(()) };
    let mut array = call.array();
    if index >= len {
        array.resize(index + 1)?;
    }
    Ok(array.set(index, item)?)
}

fn append(call: &mut Call<'_>) -> Outcome {
    let source = call.input(1).array();
    call.work(call.input(1).weight())?;
    Ok(call.array().append(source)?)
}

fn pop(call: &mut Call<'_>) -> Outcome {
    let Some(last) = call.subject().array().iter().next_back() else {
        call.set_default(0);
        return call.warn("the array is empty");
    };
    call.set_value(0, last);
    let mut array = call.array();
    Ok(array.swap_remove(array.len() - 1)?)
}

fn remove_index(call: &mut Call<'_>) -> Outcome {
    let len = call.array().len();
    let Some(index) = index_below(call, 1, len)? else { return Ok(()) };
    Ok(call.array().remove(index..index + 1)?)
}

fn remove_swap(call: &mut Call<'_>) -> Outcome {
    let len = call.array().len();
    let Some(index) = index_below(call, 1, len)? else { return Ok(()) };
    Ok(call.array().swap_remove(index)?)
}

/// Swaps the elements between matches to the front, so that any number of matches takes one pass.
pub(super) fn remove_item(call: &mut Call<'_>, case: Case) -> Outcome {
    let item = call.input(1);
    let Some(mut kept) = call.search(call.subject().array(), 0, item, case)? else { return give(call, false) };
    let mut rest = kept + 1;
    while let Some(next) = call.search(call.subject().array(), rest, item, case)? {
        call.work((next - rest) * swap_work(call) + 4 * VISIT_WORK)?;
        for index in rest..next {
            call.array().swap(kept, index)?;
            kept += 1;
        }
        rest = next + 1;
    }
    call.array().remove(kept..rest)?;
    give(call, true)
}

fn resize(call: &mut Call<'_>) -> Outcome {
    let Some(size) = size(call)? else { return Ok(()) };
    Ok(call.array().resize(size)?)
}

fn reserve(call: &mut Call<'_>) -> Outcome {
    let Some(size) = size(call)? else { return Ok(()) };
    let mut array = call.array();
    Ok(array.set_capacity(size.max(array.view().capacity()))?)
}

fn shrink(call: &mut Call<'_>) -> Outcome {
    let mut array = call.array();
    Ok(array.set_capacity(array.len())?)
}

/// The work of exchanging two elements of the array on the `ref` pin.
#[inline]
fn swap_work(call: &Call<'_>) -> usize {
    2 + call.subject().shape().entry.item_width
}

fn swap(call: &mut Call<'_>) -> Outcome {
    let len = call.array().len();
    let Some(first) = index_below(call, 1, len)? else { return Ok(()) };
    let Some(second) = index_below(call, 2, len)? else { return Ok(()) };
    call.work(swap_work(call))?;
    Ok(call.array().swap(first, second)?)
}

fn reverse(call: &mut Call<'_>) -> Outcome {
    let len = call.array().len();
    call.work(len / 2 * swap_work(call))?;
    if len > 1 {
        let mut array = call.array();
        let mut elements = array.elements()?;
        for index in 0..len / 2 {
            elements.swap(index, len - 1 - index);
        }
    }
    Ok(())
}

/// A Fisher-Yates shuffle, from the last element down.
fn shuffle(call: &mut Call<'_>) -> Outcome {
    let len = call.array().len();
    call.work(len * (swap_work(call) + VISIT_WORK))?;
    for index in (1..len).rev() {
        let other = WorldGenerator::index(call, index as u64 + 1) as usize;
        call.array().swap(index, other)?;
    }
    Ok(())
}
