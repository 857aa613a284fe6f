//! The type checker: turns the graph model and its symbols into the checked graphs of [`graph`]. Reports every error that
//! shows without expanding macros.
//!
//! `nodes` drives the check of one graph. For each node, `kinds` finds a `template`, `wire` checks the expressions, `infer`
//! works out the types, `convert` converts the arguments, and `links` checks the exec links.

mod argument;
pub(crate) mod builder;
mod components;
mod conflicts;
mod constants;
mod convert;
mod creation;
mod curves;
mod defaults;
pub(crate) mod details;
mod disabled;
mod enums;
mod gameplay_tags;
mod generate;
pub mod graph;
pub(crate) mod hooks;
mod infer;
mod kinds;
pub mod launch;
mod levels;
mod links;
pub(crate) mod machines;
mod macros;
mod memo;
pub(crate) mod nodes;
mod outline;
pub(crate) mod placing;
pub(crate) mod scope;
mod standard;
mod synthetic;
mod tables;
pub mod template;
mod text;
mod timelines;
mod trace;
mod uses;
mod variadic;
mod wire;

use bpvm_vm::bytecode::{ClassId, FieldId, FunctionId, Table, TypeId};
use foldhash::HashMap;

use self::builder::Builder;
use self::graph::{Graph, GraphId, GraphKind};
use self::machines::StateEvents;
pub use self::macros::{Generics, Macros};
pub use self::memo::Memo;
use self::nodes::check_nodes;
pub use self::nodes::pure_cycle;
pub use self::outline::outline;
use self::scope::{GraphContext, Scope};
use self::trace::traced;
pub use self::trace::{Trace, Written};
use crate::declare::symbols::{Home, Routine, RoutineId, RoutineKind, Symbols};
use crate::diagnostics::Problems;
use crate::model::syntax::{self, Blueprint, Keyed};

/// The graphs of a program.
pub struct Checked {
    pub graphs: Table<GraphId, Graph>,
    /// The functions and event graphs, and the macros that nothing places.
    pub roots: Vec<GraphId>,
    /// The function that gives each struct's default, after those of the structs that it holds by value. Some of these structs
    /// hold constants.
    pub struct_defaults: Vec<(TypeId, GraphId)>,
    /// The hidden events of the states of each machine, by its variable.
    states: HashMap<FieldId, Vec<StateEvents>>,
}

/// Checks every graph. The `synthetic` ones, which the compiler made, are checked already except for the macros that they place.
pub fn check(
    symbols: &mut Symbols,
    problems: &mut Problems,
    synthetic: Vec<Graph>,
    memo: Option<&mut Memo>,
) -> Checked {
    let mut checked = declared_graphs(symbols, problems, synthetic, memo);
    let mut generics = Generics::default();
    let mut macros = Macros::new(symbols, problems, &mut checked.graphs, &mut generics);
    macros.check_generics();
    macros.measure_generics();
    checked.roots.extend(macros.unplaced());
    checked.roots = macros.instantiate(checked.roots);
    add_generated_graphs(symbols, problems, &mut checked);
    checked
}

/// The first step of [`check`]: the graphs that declarations have, other than macros. Each is a root.
pub fn declared_graphs(
    symbols: &mut Symbols,
    problems: &mut Problems,
    synthetic: Vec<Graph>,
    mut memo: Option<&mut Memo>,
) -> Checked {
    if let Some(memo) = &mut memo {
        memo.begin();
    }
    let mut written = |symbols: &mut Symbols, problems: &mut Problems, owner, source| match &mut memo {
        Some(memo) => {
            memo.graph(symbols, problems, owner, |symbols, problems| written_graph(symbols, problems, source))
        }
        None => written_graph(symbols, problems, source),
    };
    let mut graphs = Table::from(synthetic);
    let struct_defaults = constants::among(defaults::of_structs(symbols, problems), symbols, problems);
    let struct_defaults = struct_defaults.into_iter().map(|(ty, graph)| (ty, graphs.push(graph))).collect();
    defaults::check_unused(symbols, problems);
    for class in symbols.classes.ids() {
        if let Some(graph) = defaults::of_class(symbols, problems, class) {
            graphs.push(graph);
        }
        if let Some(blueprint) = symbols.classes[class].syntax {
            graphs.push(written(symbols, problems, blueprint.key.span, Written::Events(class)));
        }
        if let Some(graph) = components::list(symbols, problems, class) {
            graphs.push(graph);
        }
        for graph in levels::functions(symbols, problems, class).into_iter().flatten() {
            graphs.push(graph);
        }
    }
    let mut states = HashMap::default();
    for machine in symbols.machines.clone().into_values() {
        for graph in machines::graphs(symbols, problems, &machine, states.entry(machine.variable).or_default()) {
            graphs.push(graph);
        }
    }
    for id in symbols.routines.ids() {
        if let Routine { kind: RoutineKind::Function(_), function: Some(_), span, .. } = symbols.routines[id] {
            graphs.push(written(symbols, problems, span, Written::Function(id)));
        }
    }
    for graph in graphs.items().iter().filter(|graph| graph.trace.source.is_none()) {
        details::check(symbols, problems, graph, graph.class(&symbols.types.code).map_or(Home::Program, Home::Class));
    }
    Checked { roots: graphs.ids().collect(), graphs, struct_defaults, states }
}

/// Checks a written graph again with other nodes, which must declare the same events, and have an `autoplay` only if it had.
pub fn check_again(
    symbols: &mut Symbols,
    problems: &mut Problems,
    checked: &mut Checked,
    generics: &mut Generics,
    id: GraphId,
    nodes: syntax::Graph,
) {
    let Trace { source: Some(source), ref hidden_events, .. } = checked.graphs[id].trace else {
        unreachable!("only a written graph is edited")
    };
    symbols.spare_events = hidden_events.iter().rev().copied().collect();
    checked.graphs[id] = match source {
        Written::Events(class) => {
            blueprint(symbols, class).value.graph.replace(nodes);
            written_graph(symbols, problems, source)
        }
        Written::Function(routine) => {
            function_syntax(symbols, routine).0.graph.replace(nodes);
            written_graph(symbols, problems, source)
        }
        Written::State(variable, state) => {
            let machine = symbols.machines[&variable].clone();
            machines::state_again(symbols, problems, &machine, state, &nodes, &checked.states[&variable])
        }
        Written::Macro(id) => {
            Macros::new(symbols, problems, &mut checked.graphs, generics).check_generic_again(id, nodes)
        }
    };
    // The hooks that it has asked for are installed already.
    symbols.hooks.clear();
    symbols.spare_events.clear();
}

/// The last step of [`check`]: the graphs that the others have turned out to need.
pub fn add_generated_graphs(symbols: &mut Symbols, problems: &mut Problems, checked: &mut Checked) {
    let Checked { graphs, roots, .. } = checked;
    // A hook may be all that makes a class tick, which the lifecycle has to know.
    roots.extend(hooks::install(symbols, problems).into_iter().map(|graph| graphs.push(graph)));
    roots.extend(standard_graphs(symbols, problems, graphs));
    for (function, routine) in std::mem::take(&mut symbols.adapters) {
        if problems.has_given_up() {
            break;
        }
        roots.push(graphs.push(synthetic::adapter(symbols, problems, function, routine)));
    }
    let curves = std::mem::take(&mut symbols.curves);
    for (&id, curve) in &curves {
        roots.push(graphs.push(curves::function(symbols, problems, id, curve)));
    }
    symbols.curves = curves;
    symbols.export_listings();
    conflicts::report(symbols, problems, graphs);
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
        let checked = checked.map(|graph| graphs.push(graph)).collect();
        roots.extend(Macros::new(symbols, problems, graphs, &mut Generics::default()).instantiate(checked));
    }
    for class in [ClassId::ACTOR, ClassId::COMPONENT] {
        roots.extend(defaults::of_standard_class(symbols, problems, class).map(|graph| graphs.push(graph)));
    }
    symbols.finish_lifecycle();
    roots
}

/// Checks a blueprint's event graph, or a function.
fn written_graph(symbols: &mut Symbols, problems: &mut Problems, source: Written) -> Graph {
    traced(symbols, problems, Some(source), |symbols, problems| match source {
        Written::Events(class) => event_graph(symbols, problems, class),
        Written::Function(id) => function(symbols, problems, id),
        Written::State(..) | Written::Macro(_) => unreachable!("these are checked along with others of their kind"),
    })
}

fn blueprint<'a>(symbols: &Symbols<'a>, class: ClassId) -> &'a Keyed<Blueprint> {
    symbols.classes[class].syntax.expect("only a blueprint has an event graph")
}

fn function_syntax<'a>(symbols: &Symbols<'a>, id: RoutineId) -> (&'a syntax::Function, FunctionId) {
    match symbols.routines[id] {
        Routine { kind: RoutineKind::Function(syntax), function: Some(function), .. } => (syntax, function),
        _ => unreachable!("it is a written function"),
    }
}

fn event_graph(symbols: &mut Symbols, problems: &mut Problems, class: ClassId) -> Graph {
    let blueprint = blueprint(symbols, class);
    let home = Home::Class(class);
    let graph = Graph::new(&symbols.full_name(home, "graph"), blueprint.key.span, GraphKind::Events(class));
    let scope = Scope::new(symbols, home, GraphContext::Events);
    let mut builder = Builder::new(symbols, problems, scope, graph);
    let nodes = blueprint.value.graph.borrow();
    check_nodes(&mut builder, &nodes);
    timelines::play_at_beginning(&mut builder, class, &nodes);
    Graph { is_written: !builder.symbols.is_of_game(blueprint.key.span), ..builder.graph }
}

fn function(symbols: &mut Symbols, problems: &mut Problems, id: RoutineId) -> Graph {
    let routine = symbols.routines[id].clone();
    let (syntax, function) = function_syntax(symbols, id);
    let graph =
        Graph::new(&symbols.full_name(routine.home, &routine.name), routine.span, GraphKind::Function(function));
    let context = GraphContext::Function { inputs: routine.inputs.clone(), outputs: routine.outputs.clone() };
    let scope = Scope::new(symbols, routine.home, context);
    let builder = Builder::new(symbols, problems, scope, graph);
    if builder.symbols.is_abstract(id) || builder.symbols.is_of_game(routine.span) {
        return details::abstract_body(builder, &routine);
    }
    builder.function_body(&routine, &syntax.locals, &syntax.graph.borrow())
}
