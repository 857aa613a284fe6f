//! Writes a whole graph file from a seed: `Main`, and a family of actors under `Unit`.
//!
//! It has either a few actors that do anything, or a crowd whose ticks mostly keep to what lanes can run.

use std::fmt::Write;

use fastrand::Rng;

use super::body::Body;
use super::dice::Dice;
use super::expression::Expressions;
use super::graph::{Graph, wires};
use super::scope::{Access, Item, Kind, Routine, Scope};
use super::types::Ty::{self, *};
use super::types::{self, DECLARATIONS, PLAIN};
use super::{director, flow, revisit, routines, world};

/// Each with its parent.
pub const CLASSES: [(&str, &str); 4] = [("Unit", "Actor"), ("Ant", "Unit"), ("Bee", "Unit"), ("Cub", "Ant")];

pub struct Generated {
    pub text: String,
    pub frames: u32,
    pub is_strict: bool,
    pub is_crowd: bool,
}

pub fn generate(seed: u64) -> Generated {
    let mut rng = Rng::with_seed(seed);
    let (is_crowd, is_strict) = (rng.bool(), rng.one_in(8));
    let most = rng.pick(&[40, 70, 70, 140, 300]);
    let actors = if is_crowd { rng.u32(15..=most) } else { rng.u32(1..4) };
    // Lanes that lose are tried again only after some thirty frames.
    let frames = if is_crowd && rng.one_in(12) { 40 } else { 8 };

    let variables = variables(&mut rng);
    let mut routines = routines::declare(&mut rng);
    let members = routines::define(&mut rng, &variables, &mut routines, is_crowd);
    let strict = if is_strict { " --strict" } else { "" };
    let mut text = format!("// args: --stamp --frames {frames}{strict}\n(\nversion: 1,\n{DECLARATIONS}\n");
    text += &routines::interface(&routines);
    text += &format!("macros: {{\n{}}},\nblueprints: {{\n", routines::REPEAT);
    text += &director::blueprint(&mut rng, actors, frames);
    text += "\"Note\": (parent: \"Object\", variables: [\"Count: Int\", \"Next: Note\"]),\n";
    for ((class, parent), mut members) in CLASSES.into_iter().zip(members) {
        let is_base = class == "Unit";
        _ = writeln!(text, "{class:?}: (parent: {parent:?},");
        if is_base {
            text += &declarations(&mut rng, &variables, &routines);
            members.functions += &report(&variables);
            members.functions += revisit::FUNCTIONS;
        }
        let values = Expressions { rng: rng.fork(), scope: Scope::new(&variables, &routines) };
        let events = Events { body: Body::new(values, Kind::Event, None), is_base, is_crowd }.write();
        _ = writeln!(text, "functions: {{\n{}}},\nmacros: {{\n{}}},\n{events}),", members.functions, members.macros);
    }
    Generated { text: text + "},\n)\n", frames, is_strict, is_crowd }
}

/// Every type has a variable that anything may write, and each plain type has one that lanes do not.
fn variables(rng: &mut Rng) -> Vec<Item> {
    let mut variables = vec![Item::new("Id", Int, Access::Read)];
    variables.extend(["Leader", "Before", "After"].map(|name| Item::new(name, Unit, Access::Settled)));
    let free = PLAIN.into_iter().filter(|ty| !matches!(ty, Int | Float) || rng.bool()).chain([Int, Float]);
    let settled = types::all().skip(PLAIN.len()).chain([Int, Float, Bool, Vector]);
    let all = free.map(|ty| (ty, Access::Write)).chain(settled.map(|ty| (ty, Access::Settled)));
    variables.extend(all.enumerate().map(|(index, (ty, access))| Item::new(format!("V{index}"), ty, access)));
    variables
}

pub fn declaration(rng: &mut Rng, name: &str, ty: Ty) -> String {
    let is_bare = matches!(ty, Unit | Array(Unit)) || (rng.one_in(6) && !matches!(ty, Array(_)));
    if is_bare { format!("{name}: {ty}") } else { format!("{name}: {ty} = {}", ty.constant(rng)) }
}

fn declarations(rng: &mut Rng, variables: &[Item], routines: &[Routine]) -> String {
    let mut text = String::from("implements: [\"Able\"],\nvariables: [\n    \"Boss: Main\",\n    \"Sum: Int\",\n");
    text += "    \"Followers: Int = -1\",\n    \"Memo: Note\",\n";
    text += revisit::VARIABLES;
    variables.iter().for_each(|item| _ = writeln!(text, "    {:?},", declaration(rng, &item.name, item.ty)));
    text += "],\ndispatchers: {\n";
    for event in routines.iter().filter(|routine| routine.kind == Kind::Event) {
        _ = writeln!(text, "    \"On{}\": {:?},", event.name, event.declared_inputs());
    }
    text + "},\n"
}

/// A function that prints every variable, and floats to their last bit.
fn report(variables: &[Item]) -> String {
    let mut line = String::from("'Sum=' + Sum + ' Memo=' + Memo + ' Tally=' + Tally + ' Marks=' + Marks");
    for Item { name, ty, .. } in variables {
        _ = write!(line, " + ' {name}=' + {name}");
        if *ty == Float {
            _ = write!(line, " + '/' + Fraction({name} * 1048576) * 1e9");
        }
    }
    let mut graph = Graph::default();
    graph.start("Entry", Vec::new());
    graph.step("PrintString", wires!["InString" => line]);
    format!("\"Report\": ({graph}),\n")
}

/// Writes the event graph of one class.
struct Events<'a> {
    body: Body<'a>,
    is_base: bool,
    is_crowd: bool,
}

impl Events<'_> {
    fn write(mut self) -> Graph {
        if self.is_base {
            self.start();
        }
        // Written in either order, each may read what the other stores.
        if self.is_crowd || self.body.rng().bool() {
            self.tick();
            self.custom_events();
        } else {
            self.custom_events();
            self.tick();
        }
        if self.body.rng().one_in(3) {
            self.body.graph.start("Event EndPlay", Vec::new());
            flow::chain(&mut self.body, 2, 1);
        }
        self.body.graph
    }

    /// Makes the actors differ, and binds them to one another.
    fn start(&mut self) {
        let body = &mut self.body;
        body.graph.start("CustomEvent Start", Vec::new());
        for Item { name, ty, .. } in body.values.scope.variables.iter().filter(|item| item.access != Access::Read) {
            let value = match ty {
                Int => "RandomIntegerInRange(-9, 30)",
                Float => "RandomFloatInRange(-4, 9)",
                Bool => "RandomBool()",
                Unit if name.starts_with('V') => "After",
                Array(Unit) => "[Before, After, Leader]",
                Array(Int) => "Id % 3 == 0 ? [Id, 1, 2] : [4, Id, 0, -Id]",
                _ => continue,
            };
            body.step(&format!("Set {name}"), &[("Value", value)]);
        }
        (0..3).for_each(|_| world::bind(body));
        if !self.is_crowd {
            flow::chain(body, 4, 2);
        }
    }

    fn tick(&mut self) {
        let body = &mut self.body;
        if !self.is_base && body.rng().one_in(4) {
            return;
        }
        let tick = body.graph.start("Event Tick", Vec::new());
        body.offer(tick, "DeltaSeconds", Float);
        body.values.scope.in_lanes = self.is_crowd;
        if !self.is_base && body.rng().bool() {
            body.step("Parent Tick", &[("DeltaSeconds", "$f")]);
        }
        for _ in 0..body.rng().u32(1..4) {
            flow::chain(body, 2, 2);
            if self.is_crowd && body.rng().bool() {
                flow::rare_exit(body);
            }
        }
        body.values.scope.in_lanes = false;
    }

    fn custom_events(&mut self) {
        let body = &mut self.body;
        for event in body.values.scope.routines.iter().filter(|routine| routine.kind == Kind::Event) {
            let node = match self.is_base {
                true => body.graph.start(&format!("CustomEvent {}", event.name), event.declared_inputs()),
                false if body.rng().one_in(4) => body.graph.start(&format!("Event {}", event.name), Vec::new()),
                false => continue,
            };
            body.values.scope.items.extend(event.parameters(&format!("{node}.")));
            if !self.is_base && body.rng().bool() {
                world::invoke(body, event, &format!("Parent {}", event.name), None);
            }
            flow::chain(body, if self.is_crowd { 2 } else { 4 }, if self.is_crowd { 1 } else { 2 });
        }
    }
}
