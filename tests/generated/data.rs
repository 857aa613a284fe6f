//! Writes the statements that compute, change and print values.

use super::body::Body;
use super::dice::Dice;
use super::graph::wires;
use super::scope::Access;
use super::types::Ty::{self, *};
use super::types::{ARRAYS, MAPS, SETS};

/// A container grows only while it is shorter than this.
const LONGEST: usize = 7;

pub fn compute(body: &mut Body) {
    let ty = body.values.any_type();
    match body.rng().u32(..12) {
        // What is folded into `Sum` shows at the end, though it is overwritten meanwhile.
        0 | 1 => _ = body.step("Set Sum", &[("Value", "Sum * 31 + $i")]),
        2 => _ = body.step("Set Sum", &[("Value", "Sum * 31 + Truncate($f * 1000) + ToInt($b)")]),
        3 => {
            let (ty, amount) = body.rng().pick(&[(Int, "1"), (Int, "$i"), (Float, "$f"), (Int64, "$l")]);
            let (kind, target) = (body.rng().pick(&["Increment", "Decrement"]), body.values.target(ty));
            let node = body.step(kind, &[("Value", &target), ("Amount", amount)]);
            body.offer(node, "Result", ty);
        }
        4 => shared_pure_node(body),
        5 if !body.values.scope.in_lanes => {
            let text = body.values.target(Text);
            let longer = format!("{text} + {}", body.rng().pick(&["$s", "$i", "$i + ',' + $s", &text]));
            body.provided(&format!("Len({text}) < 16"), |body| {
                _ = body.step("Assign", &[("Target", &text), ("Value", &longer)])
            });
        }
        6 | 7 => {
            let (ty, change) =
                body.rng().pick(&[(Int, "+ $i"), (Float, "+ $f * $f"), (Vector, "+ $v * $f"), (Int, "% $d")]);
            let target = body.values.target(ty);
            body.step("Assign", &[("Target", &target), ("Value", &format!("{target} {change}"))]);
        }
        _ => {
            let wires = wires!["Target" => body.values.target(ty), "Value" => body.values.of(ty)];
            let node = body.graph.step("Assign", wires);
            body.landings.push(node.to_string());
        }
    }
}

/// One that several wires may name.
fn shared_pure_node(body: &mut Body) {
    let (kind, ty, form) = body.rng().pick(&[("Add", Int, "$i"), ("Multiply", Float, "$f"), ("Less", Bool, "$i")]);
    let wires = body.wire(&[("A", form), ("B", form)]);
    let node = body.graph.place(kind, wires);
    body.offer(node, "ReturnValue", ty);
}

pub fn print(body: &mut Body) {
    body.step("PrintString", &[("InString", "'#' + Id + ' ' + $* + ' ' + $*")]);
}

/// Reads or writes a variable of some actor, which a `Tick` in lanes may be using.
pub fn meddle(body: &mut Body) {
    let variables = body.values.scope.variables.iter().filter(|variable| variable.access != Access::Read);
    let is_plain = !body.rng().one_in(4);
    let variable = body.rng().pick(&variables.filter(|it| it.ty.is_plain() == is_plain).collect::<Vec<_>>());
    let holder = body.rng().pick(&["", "Leader.", "Before.", "After.", "After."]);
    let place = format!("{holder}{}", variable.name);
    if body.rng().one_in(3) {
        body.step("PrintString", &[("InString", &format!("'#' + Id + ' sees ' + {place}"))]);
    } else {
        let value = body.values.of(variable.ty);
        body.graph.step("Assign", wires!["Target" => place, "Value" => value]);
    }
}

pub fn change_container(body: &mut Body) {
    let ty = body.rng().pick(&[&ARRAYS[..], &MAPS, &SETS, &[Array(&Int), Map(&Int, &Int)].repeat(3)].concat());
    let place = body.values.target(ty);
    change_place(body, &place, ty);
}

/// Changes the container at a place.
pub fn change_place(body: &mut Body, place: &str, ty: Ty) {
    match ty {
        _ if body.rng().one_in(20) => _ = body.step("Clear", &[("Target", place)]),
        Array(&item) => change_array(body, place, ty, item),
        Map(&key, &value) => change_map(body, place, key, value),
        Set(&item) => change_set(body, place, ty, item),
        _ => unreachable!("{ty} is no container"),
    }
}

fn change_array(body: &mut Body, place: &str, ty: Ty, item: Ty) {
    let value = body.values.of(item);
    let (array, value, index) = (("Array", place), ("Item", &*value), ("Index", "$x"));
    let grow = |body: &mut Body, kind, wires: &[(&str, &str)]| {
        // Without this, a loop over the array might never reach its end.
        body.provided(&format!("Length({place}) < {LONGEST}"), |body| _ = body.step(kind, wires));
    };
    let is_ordered = matches!(item, Int | Float | Text | Pair);
    match body.rng().u32(..16) {
        0 => grow(body, "ArrayAddUnique", &[array, value]),
        1 => grow(body, "ArrayInsert", &[array, value, index]),
        2 => {
            let source = body.values.stored(ty);
            let is_short = format!("Length({source}) < {LONGEST}");
            body.provided(&is_short, |body| grow(body, "ArrayAppend", &[array, ("Source", &source)]));
        }
        3 | 4 => _ = body.step("ArraySet", &[array, value, index]),
        5 => _ = body.step("ArraySet", &[array, value, ("Index", "$i % 6"), ("SizeToFit", "$b")]),
        6 => {
            let kind = body.rng().pick(&["ArrayRemoveIndex", "ArrayRemoveSwap"]);
            body.step(kind, &[array, index]);
        }
        7 => {
            let node = body.step("ArrayRemoveItem", &[array, value]);
            body.offer(node, "ReturnValue", Bool);
        }
        8 => _ = body.step("ArrayResize", &[array, ("Size", "$i % 4 + 2")]),
        9 | 10 => _ = body.step("ArraySwap", &[array, ("FirstIndex", "$x"), ("SecondIndex", "$x")]),
        11 => {
            let kind = body.rng().pick(&["ArrayReverse", "ArrayShuffle"]);
            body.step(kind, &[array]);
        }
        12 if is_ordered => _ = body.step("ArraySort", &[array, ("Descending", "$b")]),
        13 if is_ordered => {
            let node = body.step("HeapPop", &[array]);
            body.offer(node, "Item", item);
        }
        _ => grow(body, "ArrayAdd", &[array, value]),
    }
}

fn change_map(body: &mut Body, place: &str, key: Ty, value: Ty) {
    let (map, key_wire) = (("Map", place), ("Key", key_form(key)));
    match body.rng().u32(..7) {
        0 | 1 => {
            let node = body.step("MapRemove", &[map, key_wire]);
            body.offer(node, "ReturnValue", Bool);
        }
        2 => {
            let wires = body.wire(&[map, key_wire]);
            let node = body.graph.place("MapFind", wires);
            body.offer(node, "Value", value);
            body.offer(node, "Found", Bool);
        }
        3 => {
            let node = body.step("MapKeys", &[map]);
            body.offer(node, "Keys", Array(if key == Int { &Int } else { &Text }));
        }
        _ => {
            let value = body.values.of(value);
            body.step("MapAdd", &[map, key_wire, ("Value", &value)]);
        }
    }
}

fn change_set(body: &mut Body, place: &str, ty: Ty, item: Ty) {
    if body.rng().one_in(4) {
        let (kind, other) = (body.rng().pick(&["SetUnion", "SetIntersection", "SetDifference"]), body.values.of(ty));
        let node = body.step(kind, &[("A", place), ("B", &other)]);
        body.offer(node, "Result", ty);
    } else {
        let kind = body.rng().pick(&["SetAdd", "SetAdd", "SetRemove"]);
        body.step(kind, &[("Set", place), ("Item", key_form(item))]);
    }
}

fn key_form(key: Ty) -> &'static str {
    if key == Int { "$k" } else { "$s" }
}
