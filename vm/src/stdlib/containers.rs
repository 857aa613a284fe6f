//! Nodes that serve arrays, sets and maps alike.

use super::outcome::{Outcome, give};
use super::signature::NativeBody::{Computes, ReadsWorld};
use crate::heap::Case;
use crate::native::Call;

nodes! { "Containers":
    /// Whether an array or set holds `Item`, or a map has it as a key.
    "Contains(Target: Array<T>, Item: T) -> Bool" as Contains =>
        ReadsWorld(|call| give(call, call.search(call.input(0).array(), 0, call.input(1), Case::Respected)?.is_some())),
        ("(Target: Set<T>, Item: T) -> Bool", Computes(has_key)),
        ("(Target: Map<K, V>, Item: K) -> Bool", Computes(has_key));
    /// Empties a container, and frees its storage.
    "!Clear(ref Target: Array<T>)" =>
        Computes(clear),
        ("(ref Target: Set<T>)", Computes(clear)),
        ("(ref Target: Map<K, V>)", Computes(clear));
}

fn has_key(call: &mut Call<'_>) -> Outcome {
    give(call, call.find(call.input(0).sparse(), call.input(1))?.is_some())
}

fn clear(call: &mut Call<'_>) -> Outcome {
    call.clear_subject();
    Ok(())
}
