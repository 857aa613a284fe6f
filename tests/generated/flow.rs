//! Writes chains of statements, and the statements that steer them.

use super::body::Body;
use super::dice::Dice;
use super::graph::NodeId;
use super::scope::Kind;
use super::types::Ty::{self, *};
use super::types::{ARRAYS, MOODS, PLAIN};
use super::{data, revisit, world};

/// The most rounds of a loop, near enough.
pub const ROUNDS: usize = 4;

/// `depth` is how far its statements may nest.
pub fn chain(body: &mut Body, length: usize, depth: u32) {
    for _ in 0..length {
        body.values.scope.cost += body.values.scope.rounds;
        let in_lanes = body.values.scope.in_lanes;
        match body.rng().u32(..if depth == 0 { 14 } else { 22 }) {
            0 | 1 => world::call(body),
            2..=4 if !in_lanes => data::change_container(body),
            5 | 6 if !in_lanes => data::print(body),
            7 if !in_lanes => world::act(body),
            8 | 9 if !in_lanes && depth > 0 => revisit::revisit(body),
            0..=13 => data::compute(body),
            14..=16 => choose(body, depth - 1),
            17 | 18 => repeat(body, depth - 1),
            19 => sequence(body, depth - 1),
            20 => gate(body, depth - 1),
            _ if in_lanes => rare_exit(body),
            _ if body.kind == Kind::Event && body.rng().bool() => world::wait(body),
            _ => jump(body),
        }
    }
}

/// A branch that few actors take, and that lanes cannot run.
pub fn rare_exit(body: &mut Body) {
    let (period, id) = (body.rng().u32(11..70), body.rng().u32(..40));
    // An exit near the end puts few actors back, so the lanes do not give up and it can happen in every frame.
    let condition = match body.rng().u32(..8) {
        0 => format!("Id == {id}"),
        1 => format!("Id % {period} == {} && $b", id % period),
        2 => format!("(Id + GetFrameCount() * {id}) % {period} == 0"),
        3 | 4 => format!("Id == GetFrameCount() * {} - {id}", period / 4),
        _ => format!("Followers == (GetFrameCount() + {id}) % {}", period / 8 + 2),
    };
    body.provided(&condition, |body| {
        let was_in_lanes = std::mem::replace(&mut body.values.scope.in_lanes, false);
        let known = body.values.scope.items.len();
        for _ in 0..body.rng().u32(1..3) {
            match body.rng().u32(..10) {
                0 => chain(body, 1, 1),
                1 => data::print(body),
                2..=4 => data::meddle(body),
                5 if body.kind == Kind::Event => world::wait(body),
                _ => world::act(body),
            }
        }
        body.values.scope.items.truncate(known);
        body.values.scope.in_lanes = was_in_lanes;
    });
}

/// Writes a short chain from each exec output, and joins them.
fn arms(body: &mut Body, node: NodeId, pins: &[&str], depth: u32) {
    let mut ends = Vec::new();
    for pin in pins {
        body.graph.resume(node, pin);
        let length = body.rng().usize(..3);
        chain(body, length, depth);
        ends.append(&mut body.graph.open);
    }
    body.graph.open = ends;
}

fn choose(body: &mut Body, depth: u32) {
    let choices = if body.values.scope.in_lanes { 8 } else { 10 };
    let (kind, wire, pins): (_, _, &[&str]) = match body.rng().u32(..choices) {
        0 => ("Switch", ("Selection", "$i % 4"), &["0", "1", "-1", "3", "Default"]),
        1 => ("Switch", ("Selection", "$m"), &MOODS),
        2 => ("IfValid", ("InputObject", "$u"), &["IsValid", "IsNotValid"]),
        3 => ("Cast Ant", ("Object", "$u"), &["Then", "CastFailed"]),
        8 => ("Switch", ("Selection", "$s"), &["a", "oak", "Default"]),
        9 => ("Switch", ("Selection", "$n"), &["a", "oak", "Default"]),
        _ => ("Branch", ("Condition", "$b"), &["True", "False"]),
    };
    let node = body.enter(kind, &[wire]);
    body.landings.push(node.to_string());
    arms(body, node, pins, depth);
}

fn repeat(body: &mut Body, depth: u32) {
    let in_lanes = body.values.scope.in_lanes;
    let kind = body.rng().pick(&[
        "ForLoop",
        "ForLoop",
        "ForLoopWithBreak",
        "ForEachLoop",
        "ForEachLoopWithBreak",
        "ReverseForEachLoop",
        "Repeat",
    ]);
    let known = body.values.scope.items.len();
    let node = if kind.contains("Each") {
        let fits = |array: &Ty| matches!(array, Array(item) if !in_lanes || PLAIN.contains(item));
        let ty = body.rng().pick(&ARRAYS.into_iter().filter(fits).collect::<Vec<_>>());
        let array = if in_lanes { body.values.stored(ty) } else { body.values.of(ty) };
        let node = body.enter(kind, &[("Array", &array)]);
        body.offer(node, "ArrayIndex", Int);
        if let Array(&item) = ty {
            body.offer(node, "ArrayElement", item);
        }
        node
    } else {
        let first = body.rng().pick(&["0", "1", "$i % 2"]);
        let last = body.rng().pick(&["2", "3", "Id % 4", "$i % 4"]);
        let node = body.enter(kind, &[("FirstIndex", first), ("LastIndex", last)]);
        body.offer(node, "Index", Int);
        node
    };
    let breaks = body.breaks.len();
    body.breaks.extend(kind.ends_with("Break").then(|| format!("{node}.Break")));
    body.values.scope.rounds *= ROUNDS;
    body.graph.resume(node, "LoopBody");
    let length = body.rng().usize(1..4);
    chain(body, length, depth);
    if let Some(target) = body.breaks.last().cloned() {
        body.provided("$b", |body| body.graph.link(&target));
    }
    body.values.scope.rounds /= ROUNDS;
    body.breaks.truncate(breaks);
    if in_lanes || body.rng().bool() {
        body.values.scope.items.truncate(known);
    }
    body.graph.resume(node, "Completed");
}

fn sequence(body: &mut Body, depth: u32) {
    let node = body.enter("Sequence", &[]);
    body.landings.push(node.to_string());
    arms(body, node, &["Then0"], depth);
    if body.rng().one_in(3) && !body.values.scope.in_lanes {
        jump(body);
    }
    // The first chain either ends or runs on into the rest, which then runs twice.
    let first = if body.rng().one_in(4) { std::mem::take(&mut body.graph.open) } else { Vec::new() };
    arms(body, node, &["Then1"], depth);
    body.graph.open.extend(first);
}

/// A node with a memory. A `Sequence` pulses one of its other inputs now and then, and keeps the chain going.
fn gate(body: &mut Body, depth: u32) {
    type Gate = (&'static str, &'static [(&'static str, &'static str)], &'static str, &'static [&'static str]);
    const GATES: [Gate; 6] = [
        ("DoOnce", &[("StartClosed", "$b")], "Reset", &["Completed"]),
        ("DoN", &[("N", "$x")], "Reset", &["Exit"]),
        ("Gate", &[("StartClosed", "$b")], "Toggle", &["Exit"]),
        ("FlipFlop", &[], "In", &["A", "B"]),
        ("WaitAll", &[], "Reset", &["Completed"]),
        ("MultiGate", &[("Loop", "$b"), ("IsRandom", "$b")], "Reset", &["Out0", "Out1", "Out2"]),
    ];
    let gates = if body.values.scope.in_lanes { &GATES[..5] } else { &GATES };
    let (kind, wires, input, outputs) = body.rng().pick(gates);
    let order = body.enter("Sequence", &[]);
    body.graph.resume(order, "Then0");
    let node = body.enter(kind, wires);
    arms(body, node, outputs, depth);
    body.graph.resume(order, "Then1");
    body.provided("$b", |body| body.graph.link(&format!("{node}.{input}")));
    body.graph.resume(order, "Then2");
}

/// Sometimes leaves the chain: by returning, by ending, or for an earlier node, which may be unfinished.
fn jump(body: &mut Body) {
    let landing = body.values.rng.choice(&body.landings).cloned();
    match (body.rng().u32(..6), landing) {
        (0, _) if body.kind == Kind::Function => body.provided("$b", Body::finish),
        (1, _) => body.provided("$b && $b", |body| body.graph.open.clear()),
        (2, _) => _ = body.step("Assert", &[("Condition", "$i % 7 != 3"), ("Message", "$s")]),
        (_, Some(landing)) => body.with_fuel(|body| body.provided("$b || $b", |body| body.graph.link(&landing))),
        (_, None) => {}
    }
}
