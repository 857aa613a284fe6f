//! Writes the statements that read one place several times, with something in between that may or may not change it. These
//! reach what the optimiser knows of places, of callees and of loops, which independent statements seldom would.

use super::body::Body;
use super::dice::Dice;
use super::types::Ty::{self, *};
use super::{data, flow, world};

/// Functions of `Unit` that are small enough to be inlined on another object, or that only compute their results.
pub const FUNCTIONS: &str = r#""Peek": (pure: true, outputs: ["Result: Int"], graph: {
    "in": (node: "Entry", then: "out"), "out": (node: "Return", wires: {"Result": "Tally"}),
}),
"Rate": (pure: true, inputs: ["Key: Int"], outputs: ["Result: Int"], graph: {
    "in": (node: "Entry", then: "out"), "out": (node: "Return", wires: {"Result": "Tally * Id + Length(Marks) + Key"}),
}),
"Mark": (pure: true, inputs: ["Key: Int"], outputs: ["Result: Int"], graph: {
    "in": (node: "Entry", then: "out"), "out": (node: "Return", wires: {"Result": "Marks[Key]"}),
}),
"Poke": (inputs: ["Amount: Int"], graph: {
    "in": (node: "Entry", then: "set"), "set": (node: "Set Tally", wires: {"Value": "100 / Amount"}),
}),
"Bump": (inputs: ["ref Number: Int"], outputs: ["Result: Int"], graph: {
    "in": (node: "Entry", then: "up"), "up": (node: "Increment", wires: {"Value": "Number"}, then: "own"),
    "own": (node: "Increment", wires: {"Value": "Tally"}, then: "out"), "out": (node: "Return", wires: {"Result": "Number"}),
}),
"#;

/// The variables of `Unit` that those functions use.
pub const VARIABLES: &str = "    \"Tally: Int\",\n    \"Marks: Array<Int> = [5, 0, 7]\",\n";

/// Each may be Self, None or dead.
const HOLDERS: [&str; 6] = ["Self", "Before", "After", "After", "Leader", "After.Before"];

/// A place, and the ways to test and to disturb it.
struct Subject {
    /// An expression that reads it.
    value: String,
    /// A condition under which it is present.
    test: String,
    /// The container that it is in, with its type.
    container: Option<(String, Ty)>,
    holder: &'static str,
}

pub fn revisit(body: &mut Body) {
    let holder = body.rng().pick(&HOLDERS);
    let (subject, ty) = match body.rng().u32(..4) {
        0 => variable(body, holder),
        1 => entry(body, holder),
        _ => element(body, holder),
    };
    match (body.rng().u32(..4), &subject.container) {
        (0, _) => body.provided(&subject.test, |body| visit(body, &subject, ty)),
        (1 | 2, Some((array, Array(_)))) => walk(body, array.clone(), subject, ty),
        _ => visit(body, &subject, ty),
    }
}

fn variable(body: &mut Body, holder: &'static str) -> (Subject, Ty) {
    let name = body.rng().pick(&["Tally", "Tally", "Peek()", "Rate(1)", "Mark(Id % 4)"]);
    (Subject { value: format!("{holder}.{name}"), test: format!("IsValid({holder})"), container: None, holder }, Int)
}

fn entry(body: &mut Body, holder: &'static str) -> (Subject, Ty) {
    let value: &Ty = body.rng().pick(&[&Int, &Pack, &Array(&Int)]);
    let map = container(body, holder, Map(&Int, value));
    let key = body.values.fill("$k");
    let test = format!("Contains({map}, {key})");
    (Subject { value: format!("{map}[{key}]"), test, container: Some((map, Map(&Int, value))), holder }, *value)
}

fn element(body: &mut Body, holder: &'static str) -> (Subject, Ty) {
    let item: &Ty = body.rng().pick(&[&Int, &Int, &Int, &Pair, &Pack]);
    let array = container(body, holder, Array(item));
    let index = body.values.fill("$x");
    let test = match body.rng().bool() {
        true => format!("IsValidIndex({array}, {index})"),
        false => format!("{index} < Length({array})"),
    };
    (Subject { value: format!("{array}[{index}]"), test, container: Some((array, Array(item))), holder }, *item)
}

fn container(body: &mut Body, holder: &str, ty: Ty) -> String {
    let variable =
        body.values.scope.variables.iter().find(|variable| variable.ty == ty).expect("each type has a variable");
    match body.rng().u32(..4) {
        0 if ty == Array(&Int) => format!("{holder}.Marks"),
        0 | 1 => format!("{holder}.{}", variable.name),
        _ => body.values.target(ty),
    }
}

/// Visits each element of an array in a loop.
fn walk(body: &mut Body, array: String, subject: Subject, ty: Ty) {
    let (node, index) = if body.rng().bool() {
        (body.enter("ForEachLoop", &[("Array", &array)]), "ArrayIndex")
    } else {
        let first = body.rng().pick(&["0", "0", "1", "-1"]);
        let last = format!("{}({array})", body.rng().pick(&["LastIndex", "LastIndex", "Length"]));
        (body.enter("ForLoop", &[("FirstIndex", first), ("LastIndex", &last)]), "Index")
    };
    body.graph.resume(node, "LoopBody");
    body.values.scope.rounds *= flow::ROUNDS;
    visit(body, &Subject { value: format!("{array}[{node}.{index}]"), ..subject }, ty);
    body.values.scope.rounds /= flow::ROUNDS;
    body.graph.resume(node, "Completed");
}

fn visit(body: &mut Body, subject: &Subject, ty: Ty) {
    for round in 0..body.rng().u32(2..4) {
        if round > 0 {
            disturb(body, subject, ty);
        }
        body.values.scope.cost += body.values.scope.rounds;
        let value = &subject.value;
        match body.rng().u32(..4) {
            0 => _ = body.step("PrintString", &[("InString", &format!("'#' + Id + ' ' + {value}"))]),
            1 => body.provided(&format!("{} > 0", number(value, ty)), |body| add_to_sum(body, &number(value, ty))),
            _ => add_to_sum(body, &number(value, ty)),
        }
    }
}

fn add_to_sum(body: &mut Body, number: &str) {
    body.step("Set Sum", &[("Value", &format!("Sum * 31 + {number}"))]);
}

/// An `Int` in or about a value.
fn number(value: &str, ty: Ty) -> String {
    match ty {
        Int => value.into(),
        Array(_) => format!("Length({value})"),
        _ => format!("{value}.Count"),
    }
}

fn disturb(body: &mut Body, subject: &Subject, ty: Ty) {
    let other = body.rng().pick(&HOLDERS);
    let is_place = !subject.value.ends_with(')') && !matches!(ty, Array(_));
    let number = if is_place && body.rng().bool() { number(&subject.value, ty) } else { format!("{other}.Tally") };
    match (body.rng().u32(..14), &subject.container) {
        (0, _) => _ = body.step("Assign", &[("Target", &number), ("Value", "$i")]),
        (1, _) => _ = body.step("Increment", &[("Value", &number)]),
        (2, _) => {
            let node = body.step("Bump", &[("Number", &number)]);
            add_to_sum(body, &format!("{node}.Result"));
        }
        (3, _) => _ = body.step("Unit.Poke", &[("Amount", "$d"), ("Target", other)]),
        (4, _) => _ = body.step("Set Tally", &[("Value", "$i")]),
        (5, _) if body.rng().one_in(3) => {
            body.with_fuel(|body| _ = body.step("DestroyActor", &[("Target", subject.holder)]));
        }
        (6 | 7, Some((place, ty))) => data::change_place(body, place, *ty),
        (8, _) => _ = body.step("ArrayRemoveIndex", &[("Array", &format!("{other}.Marks")), ("Index", "2")]),
        (9, _) => world::call(body),
        (10, _) => flow::chain(body, 1, 0),
        _ => {}
    }
}
