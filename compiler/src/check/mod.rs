//! From the graph model and its symbols to checked graphs. Reports every mistake that one graph alone can show.

mod builder;
mod conflicts;
mod convert;
mod defaults;
mod fit;
pub mod graph;
mod kinds;
pub mod launch;
mod links;
mod macros;
mod nodes;
mod scope;
mod script;
mod shape;
pub mod template;
mod wire;

use bpvm_vm::bytecode::{ClassId, Table, TypeId};

use self::builder::Builder;
use self::graph::{Graph, GraphId, GraphKind};
use self::macros::Macros;
use self::nodes::check_nodes;
use self::scope::{Scope, Within};
use crate::declare::pins::{DeclarationKind, pins};
use crate::declare::symbols::{Home, RoutineId, RoutineKind, Symbols};
use crate::diagnostics::{Problem, Problems, Span};
use crate::model::syntax::{Blueprint, Entry};

/// The graphs of a program.
pub struct Checked {
    pub graphs: Table<GraphId, Graph>,
    /// The functions and event graphs, and the macros that nothing places.
    pub roots: Vec<GraphId>,
    /// The function that gives each struct's default, after those of the structs that it holds by value.
    pub struct_defaults: Vec<(TypeId, GraphId)>,
}

/// Checks every graph. The `scripts` have been checked already, but for the macros that they place.
pub fn check(symbols: &mut Symbols, problems: &mut Problems, scripts: Vec<Graph>) -> Checked {
    let mut graphs = Table::from(scripts);
    let struct_defaults =
        defaults::of_structs(symbols, problems).into_iter().map(|(ty, graph)| (ty, graphs.push(graph))).collect();
    defaults::check_unused(symbols, problems);
    for class in symbols.classes.ids() {
        defaults::of_class(symbols, problems, class).map(|graph| graphs.push(graph));
        if let Some(blueprint) = symbols.classes[class].syntax {
            graphs.push(event_graph(symbols, problems, class, blueprint));
        }
    }
    for routine in symbols.routines.ids() {
        function(symbols, problems, routine).map(|graph| graphs.push(graph));
    }
    let mut this = |graph: &Graph| graph.class(&symbols.types.code).map(|class| symbols.types.object(class));
    let roots = graphs.iter().map(|(id, graph)| (id, this(graph))).collect();
    let mut roots = Macros::new(symbols, problems, &mut graphs).instantiate(roots);
    for (function, routine) in std::mem::take(&mut symbols.adapters) {
        if problems.has_given_up() {
            break;
        }
        roots.push(graphs.push(script::adapter(symbols, problems, function, routine)));
    }
    conflicts::report(symbols, problems, &graphs);
    Checked { graphs, roots, struct_defaults }
}

fn event_graph(symbols: &mut Symbols, problems: &mut Problems, class: ClassId, blueprint: &Entry<Blueprint>) -> Graph {
    let home = Home::Class(class);
    let graph = Graph::new(&symbols.full_name(home, "graph"), blueprint.key.span, GraphKind::Events(class));
    let scope = Scope::new(symbols, home, Within::Events);
    let mut builder = Builder::new(symbols, problems, scope, graph);
    check_nodes(&mut builder, &blueprint.value.graph);
    builder.graph
}

fn function(symbols: &mut Symbols, problems: &mut Problems, id: RoutineId) -> Option<Graph> {
    let routine = symbols.routines[id].clone();
    let RoutineKind::Function(syntax) = routine.kind else { return None };
    let graph = Graph::new(
        &symbols.full_name(routine.home, &routine.name),
        routine.span,
        GraphKind::Function(routine.function?),
    );
    let locals = pins(symbols, problems, routine.home, DeclarationKind::Values, &syntax.locals);
    let within = Within::Function { inputs: routine.inputs.clone(), outputs: routine.outputs.clone() };
    let scope = Scope::new(symbols, routine.home, within);
    let mut builder = Builder::new(symbols, problems, scope, graph);
    routine.inputs.iter().for_each(|pin| builder.local(pin, true));
    locals.iter().for_each(|pin| builder.local(pin, false));
    builder.graph.results = routine.outputs.iter().map(|pin| builder.default(pin, pin.ty)).collect();
    check_nodes(&mut builder, &syntax.graph);
    Some(builder.graph)
}

/// The refusal of a cycle of data wires, which `path` spells.
pub fn pure_cycle(node: &str, span: Span, graph: &str, path: String) -> Problem {
    let problem = Problem::new(span, format!("the node `{node}` in `{graph}` needs its own result")).note(path);
    problem.help("data wires through pure nodes may not form a cycle; keep the value in a variable")
}
