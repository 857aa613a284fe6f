//! Declares the events, functions and macros of `Unit`, and writes the bodies of all but the events.

use fastrand::Rng;

use super::body::Body;
use super::dice::Dice;
use super::expression::Expressions;
use super::graph::wires;
use super::program::{CLASSES, declaration};
use super::scope::{Access, Item, Kind, Routine, Scope};
use super::types::Ty::{self, *};
use super::types::{self, PLAIN};
use super::{flow, world};

/// A `ForLoop` made of `WhileLoop`.
pub const REPEAT: &str = r#""Repeat": (inputs: ["In: Exec", "FirstIndex: Int", "LastIndex: Int"],
    outputs: ["LoopBody: Exec", "Index: Int", "Completed: Exec"], locals: ["Next: Int"], graph: {
    "in": (node: "Inputs", then: "first"),
    "first": (node: "Set Next", wires: {"Value": "FirstIndex"}, then: "loop"),
    "loop": (node: "WhileLoop", wires: {"Condition": "Next <= LastIndex"},
        exec: {"LoopBody": "up", "Completed": "out.Completed"}),
    "up": (node: "Increment", wires: {"Value": "Next"}, then: "out.LoopBody"),
    "out": (node: "Outputs", wires: {"Index": "Next - 1"}),
}),
"#;

/// The entries of a class's `functions` and `macros`.
#[derive(Default)]
pub struct Members {
    pub functions: String,
    pub macros: String,
}

pub fn declare(rng: &mut Rng) -> Vec<Routine> {
    let mut kinds = [vec![Kind::Function; rng.usize(3..7)], vec![Kind::Macro; rng.usize(..3)]].concat();
    rng.shuffle(&mut kinds);
    kinds.extend([Kind::Event; 3]);
    kinds.into_iter().enumerate().map(|(index, kind)| signature(rng, index, kind)).collect()
}

fn signature(rng: &mut Rng, index: usize, kind: Kind) -> Routine {
    let suits_lanes = kind != Kind::Event && index < 3 && !rng.one_in(3);
    let is_pure = kind != Kind::Event && rng.one_in(3);
    let choices: Vec<Ty> = if suits_lanes { PLAIN.into() } else { types::all().chain([Array(&Int), Int]).collect() };
    let mut inputs = Vec::new();
    for _ in 0..rng.usize(..4) {
        let fresh = (rng.pick(&choices), kind == Kind::Function && rng.one_in(3));
        inputs.push(inputs.last().copied().filter(|_| rng.one_in(3)).unwrap_or(fresh));
    }
    let output = match kind {
        _ if is_pure && rng.bool() => Some(rng.pick(&[Int, Int, Float, Bool])),
        Kind::Event => None,
        _ => (is_pure || rng.bool()).then(|| rng.pick(&choices)),
    };
    let name = match kind {
        Kind::Event => "Event",
        Kind::Macro => "Macro",
        Kind::Function => "Function",
    };
    Routine { name: format!("{name}{index}"), kind, is_pure, suits_lanes, inputs, output, cost: None }
}

/// The field of a file that declares `Able`, which has every function that is not pure.
pub fn interface(routines: &[Routine]) -> String {
    let functions = routines.iter().filter(|routine| routine.kind == Kind::Function && !routine.is_pure);
    let entry = |it: &Routine| {
        format!("    {:?}: (inputs: {:?}, outputs: {:?}),\n", it.name, it.declared_inputs(), it.declared_outputs())
    };
    format!("interfaces: {{\"Able\": {{\n{}}}}},\n", functions.map(entry).collect::<String>())
}

/// Gives the members of each of the [`CLASSES`], and sets the cost of each routine that it writes.
pub fn define(rng: &mut Rng, variables: &[Item], routines: &mut [Routine], is_crowd: bool) -> [Members; 4] {
    let mut members: [Members; CLASSES.len()] = Default::default();
    for index in 0..routines.len() {
        let routine = &routines[index];
        if routine.kind == Kind::Event {
            continue;
        }
        let is_overridden = routine.kind == Kind::Function && rng.one_in(if routine.suits_lanes { 8 } else { 2 });
        let mut cost = 0;
        for (class, members) in members.iter_mut().enumerate() {
            if class == 0 || (is_overridden && rng.bool()) {
                let mut scope = Scope::new(variables, routines);
                scope.in_lanes = routine.suits_lanes;
                let mut body = Body::new(Expressions { rng: rng.fork(), scope }, routine.kind, routine.output);
                let length = rng.usize(..if is_crowd { 3 } else { 5 });
                let list = if routine.kind == Kind::Macro { &mut members.macros } else { &mut members.functions };
                *list += &definition(&mut body, routine, length, class > 0);
                cost += body.values.scope.cost + 1;
            }
        }
        routines[index].cost = Some(cost);
    }
    members
}

fn definition(body: &mut Body, routine: &Routine, length: usize, overrides: bool) -> String {
    let mut locals = Vec::new();
    for index in 0..body.rng().usize(..4) {
        let local = Item::new(format!("L{index}"), body.values.any_type(), Access::Write);
        locals.push(declaration(body.rng(), &local.name, local.ty));
        body.values.scope.items.push(local);
    }
    body.values.scope.items.extend(routine.parameters(""));
    let (mut inputs, mut outputs) = (routine.declared_inputs(), routine.declared_outputs());
    if routine.kind == Kind::Macro {
        let start = body.graph.place("Inputs", wires![]);
        if !routine.is_pure {
            inputs.insert(0, "In: Exec".into());
            outputs.insert(0, "Then: Exec".into());
            body.graph.resume(start, "In");
            flow::chain(body, length + 1, 1);
        }
        let result = routine.output.map(|ty| ("Result".into(), body.values.of(ty)));
        body.graph.enter("Outputs", Vec::from_iter(result));
    } else {
        body.graph.start("Entry", Vec::new());
        if overrides && body.rng().bool() {
            world::invoke(body, routine, &format!("Parent {}", routine.name), None);
        }
        flow::chain(body, length, if routine.suits_lanes { 1 } else { 2 });
        body.finish();
    }
    let pure = if routine.is_pure && routine.kind == Kind::Function { "pure: true, " } else { "" };
    let (name, graph) = (&routine.name, &body.graph);
    format!("{name:?}: ({pure}inputs: {inputs:?}, outputs: {outputs:?}, locals: {locals:?}, {graph}),\n")
}
