//! Nodes for sets and maps. Their order is slot order: a removal leaves a hole, and the latest hole is filled first.

use super::arrays::VISIT_WORK;
use super::outcome::{Outcome, give};
use super::signature::NativeBody::Computes;
use crate::heap::View;
use crate::native::Call;

nodes! { "Sets and maps":
    /// Adds a key with its value, or overwrites the value where it is.
    "!MapAdd(ref Map: Map<K, V>, Key: K, Value: V)" as MapAdd => Computes(|call| add(call, Some(call.input(2))));
    /// A copy of a key's value. A missing key gives the default, with no warning.
    "MapFind(Map: Map<K, V>, Key: K) -> Value: V, Found: Bool" as MapFind => Computes(find);
    /// Removes a key, and says whether it was there.
    "!MapRemove(ref Map: Map<K, V>, Key: K) -> Bool" as MapRemove => Computes(remove);
    /// The keys, in the map's order.
    "!MapKeys(Map: Map<K, V>) -> Keys: Array<K>" => Computes(|call| list(call, |key, _| Some(key)));
    /// The values, in the map's order.
    "!MapValues(Map: Map<K, V>) -> Values: Array<V>" => Computes(|call| list(call, |_, value| value));

    /// Adds an item, unless it is there.
    "!SetAdd(ref Set: Set<T>, Item: T)" as SetAdd => Computes(|call| add(call, None));
    /// Removes an item, and says whether it was there.
    "!SetRemove(ref Set: Set<T>, Item: T) -> Bool" as SetRemove => Computes(remove);
    /// `SetAdd` for each element of an array.
    "!SetAddItems(ref Set: Set<T>, Items: Array<T>)" => Computes(add_items);
    /// `SetRemove` for each element of an array.
    "!SetRemoveItems(ref Set: Set<T>, Items: Array<T>)" => Computes(remove_items);
    /// The items, in the set's order.
    "!SetToArray(Set: Set<T>) -> Result: Array<T>" => Computes(|call| list(call, |item, _| Some(item)));
    /// The items of `A`, then those that only `B` has.
    "!SetUnion(A: Set<T>, B: Set<T>) -> Result: Set<T>" => Computes(union);
    /// The items of `A` that `B` has too.
    "!SetIntersection(A: Set<T>, B: Set<T>) -> Result: Set<T>" => Computes(|call| filter(call, true));
    /// The items of `A` that `B` lacks.
    "!SetDifference(A: Set<T>, B: Set<T>) -> Result: Set<T>" => Computes(|call| filter(call, false));
}

/// The work of finding, adding or removing a key, besides hashing what is in it.
pub(super) const LOOKUP_WORK: usize = 16;

#[inline]
fn add(call: &mut Call<'_>, value: Option<View<'_>>) -> Outcome {
    let key = call.input(1);
    call.sparse().add(key, value)
}

fn find(call: &mut Call<'_>) -> Outcome {
    let position = call.find(call.input(0).sparse(), call.input(1))?;
    give_value_at(call, position)
}

/// Ends a search of the map on the first pin.
#[inline(always)]
pub(super) fn give_value_at(call: &Call<'_>, position: Option<usize>) -> Outcome {
    let value = position.and_then(|position| call.input(0).sparse().at(position)?.1);
    match value {
        Some(value) => call.set_value(0, value),
        None => call.set_default(0),
    }
    call.set(1, value.is_some());
    Ok(())
}

pub(super) fn remove(call: &mut Call<'_>) -> Outcome {
    let key = call.input(1);
    let removed = call.sparse().remove(key)?;
    give(call, removed)
}

fn add_items(call: &mut Call<'_>) -> Outcome {
    let items = call.input(1).array();
    call.work(call.input(1).weight() + items.len() * LOOKUP_WORK)?;
    for item in items.iter() {
        call.sparse().add(item, None)?;
    }
    Ok(())
}

fn remove_items(call: &mut Call<'_>) -> Outcome {
    let items = call.input(1).array();
    call.work(items.len() * LOOKUP_WORK)?;
    for item in items.iter() {
        call.sparse().remove(item)?;
    }
    Ok(())
}

/// An array of one part of each entry.
fn list<'a>(call: &mut Call<'a>, part: impl Fn(View<'a>, Option<View<'a>>) -> Option<View<'a>>) -> Outcome {
    let entries = call.input(0).sparse();
    call.work(call.input(0).weight() + entries.len() * VISIT_WORK)?;
    let mut output = call.output_array(0);
    output.set_capacity(entries.len())?;
    Ok(output.extend(entries.len(), entries.iter().filter_map(|(key, value)| part(key, value)))?)
}

fn union(call: &mut Call<'_>) -> Outcome {
    let a = call.input(0).sparse();
    let b = call.input(1).sparse();
    call.work((a.span() + b.span()) * LOOKUP_WORK)?;
    let mut output = call.output_sparse(0);
    for (item, _) in a.iter().chain(b.iter()) {
        output.add(item, None)?;
    }
    Ok(())
}

fn filter(call: &mut Call<'_>, in_b: bool) -> Outcome {
    let a = call.input(0).sparse();
    let b = call.input(1).sparse();
    call.work(a.span() * 2 * LOOKUP_WORK)?;
    for (item, _) in a.iter() {
        if call.find(b, item)?.is_some() == in_b {
            call.output_sparse(0).add(item, None)?;
        }
    }
    Ok(())
}
