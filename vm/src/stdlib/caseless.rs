//! Nodes that search containers as Unreal does: strings that differ only in case are the same, also inside a struct or an
//! array. The importer places them, and each is otherwise like the node that it is named after.

use super::arrays;
use super::ordering::sort_ignoring_case;
use super::outcome::{Outcome, give};
use super::sets;
use super::sets::LOOKUP_WORK;
use super::signature::NativeBody::{Computes, ReadsWorld};
use crate::heap::Case::Ignored;
use crate::heap::View;
use crate::native::Call;

nodes! { "Ignoring case":
    /// `Contains`, with strings compared ignoring case.
    "ContainsIgnoreCase(Target: Array<T>, Item: T) -> Bool" =>
        ReadsWorld(|call| give(call, call.search(call.input(0).array(), 0, call.input(1), Ignored)?.is_some())),
        ("(Target: Set<T>, Item: T) -> Bool", Computes(has_key)),
        ("(Target: Map<K, V>, Item: K) -> Bool", Computes(has_key));
    /// Whether two arrays have the same elements in the same order, with strings compared ignoring case.
    "IdenticalIgnoreCase(A: Array<T>, B: Array<T>) -> Bool" =>
        ReadsWorld(|call| give(call, call.equal_ignoring_case(call.input(0), call.input(1))?));

    /// `ArrayFind`, with strings compared ignoring case.
    "ArrayFindIgnoreCase(Array: Array<T>, Item: T) -> Int" => ReadsWorld(|call| arrays::find(call, Ignored));
    /// `ArrayAddUnique`, with strings compared ignoring case.
    "!ArrayAddUniqueIgnoreCase(ref Array: Array<T>, Item: T) -> Int" => ReadsWorld(|call| arrays::add_unique(call, Ignored));
    /// `ArrayRemoveItem`, with strings compared ignoring case.
    "!ArrayRemoveItemIgnoreCase(ref Array: Array<T>, Item: T) -> Bool" => ReadsWorld(|call| arrays::remove_item(call, Ignored));
    /// Sorts strings ignoring case. Of those that differ only in case, a small letter is less than its capital.
    "!ArraySortIgnoreCase(ref Array: Array<String>, Descending: Bool)" => Computes(sort_ignoring_case);

    /// `MapAdd`, with strings compared ignoring case. A key that is there takes the new spelling.
    "!MapAddIgnoreCase(ref Map: Map<K, V>, Key: K, Value: V)" => Computes(|call| add(call, call.input(1), Some(call.input(2))));
    /// `MapFind`, with strings compared ignoring case.
    "MapFindIgnoreCase(Map: Map<K, V>, Key: K) -> Value: V, Found: Bool" => Computes(find);
    /// `MapRemove`, with strings compared ignoring case.
    "!MapRemoveIgnoreCase(ref Map: Map<K, V>, Key: K) -> Bool" => Computes(remove);
    /// A new map, by `MapAddIgnoreCase` for each key that has a value at its index.
    "ToMapIgnoreCase(Keys: Array<K>, Values: Array<V>) -> Map<K, V>" => Computes(to_map);

    /// `SetAdd`, with strings compared ignoring case. An item that is there takes the new spelling.
    "!SetAddIgnoreCase(ref Set: Set<T>, Item: T)" => Computes(|call| add(call, call.input(1), None));
    /// `SetRemove`, with strings compared ignoring case.
    "!SetRemoveIgnoreCase(ref Set: Set<T>, Item: T) -> Bool" => Computes(remove);
    /// `SetAddIgnoreCase` for each element of an array.
    "!SetAddItemsIgnoreCase(ref Set: Set<T>, Items: Array<T>)" => Computes(add_items);
    /// `SetRemoveIgnoreCase` for each element of an array.
    "!SetRemoveItemsIgnoreCase(ref Set: Set<T>, Items: Array<T>)" => Computes(remove_items);
    /// A new set, by `SetAddIgnoreCase` for each element of an array.
    "ToSetIgnoreCase(Items: Array<T>) -> Set<T>" => Computes(to_set);
    /// `SetUnion`, with strings compared ignoring case. An item of both is spelled as in `B`.
    "!SetUnionIgnoreCase(A: Set<T>, B: Set<T>) -> Result: Set<T>" => Computes(union);
    /// `SetIntersection`, with strings compared ignoring case.
    "!SetIntersectionIgnoreCase(A: Set<T>, B: Set<T>) -> Result: Set<T>" => Computes(|call| filter(call, true));
    /// `SetDifference`, with strings compared ignoring case.
    "!SetDifferenceIgnoreCase(A: Set<T>, B: Set<T>) -> Result: Set<T>" => Computes(|call| filter(call, false));
}

fn has_key(call: &mut Call<'_>) -> Outcome {
    give(call, call.find_ignoring_case(call.input(0).sparse(), call.input(1))?.is_some())
}

fn add(call: &mut Call<'_>, key: View<'_>, value: Option<View<'_>>) -> Outcome {
    call.sparse().add_ignoring_case(key, value)
}

fn find(call: &mut Call<'_>) -> Outcome {
    let position = call.find_ignoring_case(call.input(0).sparse(), call.input(1))?;
    sets::give_value_at(call, position)
}

fn remove(call: &mut Call<'_>) -> Outcome {
    let key = call.input(1);
    let removed = call.sparse().remove_ignoring_case(key)?;
    give(call, removed)
}

fn add_items(call: &mut Call<'_>) -> Outcome {
    let items = call.input(1).array();
    call.work(call.input(1).weight() + items.len() * LOOKUP_WORK)?;
    for item in items.iter() {
        add(call, item, None)?;
    }
    Ok(())
}

fn remove_items(call: &mut Call<'_>) -> Outcome {
    let items = call.input(1).array();
    call.work(call.input(1).weight() + items.len() * LOOKUP_WORK)?;
    for item in items.iter() {
        call.sparse().remove_ignoring_case(item)?;
    }
    Ok(())
}

fn to_map(call: &mut Call<'_>) -> Outcome {
    let keys = call.input(0).array();
    let values = call.input(1).array();
    call.work(call.input(0).weight() + call.input(1).weight() + keys.len() * LOOKUP_WORK)?;
    let mut output = call.output_sparse(0);
    for (key, value) in keys.iter().zip(values.iter()) {
        output.add_ignoring_case(key, Some(value))?;
    }
    Ok(())
}

fn to_set(call: &mut Call<'_>) -> Outcome {
    let items = call.input(0).array();
    call.work(call.input(0).weight() + items.len() * LOOKUP_WORK)?;
    let mut output = call.output_sparse(0);
    for item in items.iter() {
        output.add_ignoring_case(item, None)?;
    }
    Ok(())
}

fn union(call: &mut Call<'_>) -> Outcome {
    let a = call.input(0).sparse();
    let b = call.input(1).sparse();
    call.work((a.span() + b.span()) * LOOKUP_WORK)?;
    let mut output = call.output_sparse(0);
    for (item, _) in a.iter().chain(b.iter()) {
        output.add_ignoring_case(item, None)?;
    }
    Ok(())
}

/// The items of `A` that are in `B`, or those that are not.
fn filter(call: &mut Call<'_>, in_b: bool) -> Outcome {
    let a = call.input(0).sparse();
    let b = call.input(1).sparse();
    call.work(a.span() * 2 * LOOKUP_WORK)?;
    for (item, _) in a.iter() {
        if call.find_ignoring_case(b, item)?.is_some() == in_b {
            call.output_sparse(0).add(item, None)?;
        }
    }
    Ok(())
}
