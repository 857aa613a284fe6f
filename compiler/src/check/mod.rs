//! The type checker: turns the graph model and its symbols into the checked graphs of [`graph`]. Reports every error that
//! shows without expanding macros.
//!
//! `nodes` drives the check of one graph. For each node, `kinds` finds a `template`, `wire` checks the expressions, `infer`
//! works out the types, `convert` converts the arguments, and `links` checks the exec links.

mod argument;
mod builder;
mod components;
mod conflicts;
mod constants;
mod convert;
mod creation;
mod curves;
mod defaults;
mod details;
mod disabled;
mod enums;
mod gameplay_tags;
mod generate;
pub mod graph;
mod hooks;
mod infer;
mod kinds;
pub mod launch;
mod levels;
mod links;
mod machines;
mod macros;
mod nodes;
mod outline;
mod placing;
mod scope;
mod standard;
mod synthetic;
mod tables;
pub mod template;
mod text;
mod timelines;
mod uses;
mod variadic;
mod wire;

use bpvm_vm::bytecode::{ClassId, Table, TypeId};

use self::builder::Builder;
use self::graph::{Graph, GraphId, GraphKind};
use self::macros::Macros;
use self::nodes::check_nodes;
pub use self::nodes::pure_cycle;
pub use self::outline::outline;
use self::scope::{GraphContext, Scope};
use crate::declare::symbols::{Home, RoutineId, RoutineKind, Symbols};
use crate::diagnostics::Problems;
use crate::model::syntax::{Blueprint, Keyed};

/// The graphs of a program.
pub struct Checked {
    pub graphs: Table<GraphId, Graph>,
    /// The functions and event graphs, and the macros that nothing places.
    pub roots: Vec<GraphId>,
    /// The function that gives each struct's default, after those of the structs that it holds by value. Some of these structs
    /// hold constants.
    pub struct_defaults: Vec<(TypeId, GraphId)>,
}

/// Checks every graph. The `synthetic` ones, which the compiler made, are checked already except for the macros that they place.
pub fn check(symbols: &mut Symbols, problems: &mut Problems, synthetic: Vec<Graph>) -> Checked {
    let mut graphs = Table::from(synthetic);
    let struct_defaults = constants::among(defaults::of_structs(symbols, problems), symbols, problems);
    let struct_defaults = struct_defaults.into_iter().map(|(ty, graph)| (ty, graphs.push(graph))).collect();
    defaults::check_unused(symbols, problems);
    for class in symbols.classes.ids() {
        if let Some(graph) = defaults::of_class(symbols, problems, class) {
            graphs.push(graph);
        }
        if let Some(blueprint) = symbols.classes[class].syntax {
            graphs.push(event_graph(symbols, problems, class, blueprint));
        }
        if let Some(graph) = components::list(symbols, problems, class) {
            graphs.push(graph);
        }
        for graph in levels::functions(symbols, problems, class).into_iter().flatten() {
            graphs.push(graph);
        }
    }
    for machine in symbols.machines.clone().into_values() {
        for graph in machines::graphs(symbols, problems, &machine) {
            graphs.push(graph);
        }
    }
    for routine in symbols.routines.ids() {
        if let Some(graph) = function(symbols, problems, routine) {
            graphs.push(graph);
        }
    }
    for graph in graphs.items() {
        details::check(symbols, problems, graph, graph.class(&symbols.types.code).map_or(Home::Program, Home::Class));
    }
    let mut this = |graph: &Graph| graph.class(&symbols.types.code).map(|class| symbols.types.object(class));
    let roots = graphs.iter().map(|(id, graph)| (id, this(graph))).collect();
    let mut roots = Macros::new(symbols, problems, &mut graphs).instantiate(roots);
    // A hook may be all that makes a class tick, which the lifecycle has to know.
    roots.extend(hooks::install(symbols, problems).into_iter().map(|graph| graphs.push(graph)));
    roots.extend(standard_graphs(symbols, problems, &mut graphs));
    for (function, routine) in std::mem::take(&mut symbols.adapters) {
        if problems.has_given_up() {
            break;
        }
        roots.push(graphs.push(synthetic::adapter(symbols, problems, function, routine)));
    }
    for (id, curve) in std::mem::take(&mut symbols.curves) {
        roots.push(graphs.push(curves::function(symbols, problems, id, &curve)));
    }
    symbols.export_listings();
    conflicts::report(symbols, problems, &graphs);
    Checked { graphs, roots, struct_defaults }
}

/// Adds the graphs of the standard members that the program uses, and of those that they use in turn. Returns them.
fn standard_graphs(symbols: &mut Symbols, problems: &mut Problems, graphs: &mut Table<GraphId, Graph>) -> Vec<GraphId> {
    let mut roots = Vec::new();
    loop {
        let bodies = symbols.take_standard_bodies();
        if bodies.is_empty() {
            break;
        }
        let checked = bodies.into_iter().filter_map(|routine| standard::function(symbols, problems, routine));
        let checked = checked.map(|graph| (graphs.push(graph), None)).collect();
        roots.extend(Macros::standard(symbols, problems, graphs).instantiate(checked));
    }
    for class in [ClassId::ACTOR, ClassId::COMPONENT] {
        roots.extend(defaults::of_standard_class(symbols, problems, class).map(|graph| graphs.push(graph)));
    }
    symbols.finish_lifecycle();
    roots
}

fn event_graph(symbols: &mut Symbols, problems: &mut Problems, class: ClassId, blueprint: &Keyed<Blueprint>) -> Graph {
    let home = Home::Class(class);
    let graph = Graph::new(&symbols.full_name(home, "graph"), blueprint.key.span, GraphKind::Events(class));
    let scope = Scope::new(symbols, home, GraphContext::Events);
    let mut builder = Builder::new(symbols, problems, scope, graph);
    let nodes = blueprint.value.graph.borrow();
    check_nodes(&mut builder, &nodes);
    timelines::play_at_beginning(&mut builder, class, &nodes);
    Graph { is_written: !builder.symbols.is_of_game(blueprint.key.span), ..builder.graph }
}

fn function(symbols: &mut Symbols, problems: &mut Problems, id: RoutineId) -> Option<Graph> {
    let routine = symbols.routines[id].clone();
    let RoutineKind::Function(syntax) = routine.kind else { return None };
    let graph = Graph::new(
        &symbols.full_name(routine.home, &routine.name),
        routine.span,
        GraphKind::Function(routine.function?),
    );
    let context = GraphContext::Function { inputs: routine.inputs.clone(), outputs: routine.outputs.clone() };
    let scope = Scope::new(symbols, routine.home, context);
    let builder = Builder::new(symbols, problems, scope, graph);
    if builder.symbols.is_abstract(id) || builder.symbols.is_of_game(routine.span) {
        return Some(details::abstract_body(builder, &routine));
    }
    Some(builder.function_body(&routine, &syntax.locals, &syntax.graph.borrow()))
}
