//! `missing-parent-call`: a blueprint that overrides `BeginPlay`, `Tick` or `EndPlay`, and never calls its parent's. The
//! parent's body then does not run, which is easy to overlook, since no graph names these events in a call.

use bpvm_vm::bytecode::{ClassId, FunctionId, MethodId};
use foldhash::{HashMap, HashSet};

use super::report::Reporter;
use super::view::ProgramView;
use crate::check::graph::{GraphKind, Node};
use crate::declare::symbols::{Callable, Routine, Symbols};
use crate::diagnostics::Problem;

pub fn missing_parent_call(program: &ProgramView, reporter: &mut Reporter) {
    let symbols = program.symbols;
    let mut events = Vec::new();
    // The event node of each body that does anything.
    let mut bodies = HashMap::default();
    // Each direct call, with the class that makes it. A macro's graph does not say whose it is.
    let mut calls: HashSet<(Option<ClassId>, FunctionId)> = HashSet::default();
    for (graph, summary) in program.graphs.iter().filter(|(graph, _)| graph.is_written) {
        let class = graph.class(&symbols.types.code);
        calls.extend(summary.callees.iter().map(|&function| (class, function)));
        let GraphKind::Events(class) = graph.kind else { continue };
        for &(node, id) in &summary.events {
            let (node, event) = (&graph.nodes[node], &symbols.routines[id]);
            if is_lifecycle_event(event) {
                bodies.extend(event.function.filter(|_| is_linked(node)).map(|function| (function, node)));
                events.push((class, event, node));
            }
        }
    }
    for (class, event, node) in events {
        let Some(inherited) = inherited_body(symbols, class, event) else { continue };
        let Some(body) = bodies.get(&inherited) else { continue };
        if node.is_disabled || calls.contains(&(Some(class), inherited)) || calls.contains(&(None, inherited)) {
            continue;
        }
        let name = &event.name;
        let problem =
            Problem::new(node.span, format!("`{}` overrides `{name}`, and never calls its parent's", node.id))
                .also(body.span, format!("this does not run for `{}`", symbols.types.code.classes[class].name))
                .note("an event replaces the one that its blueprint inherits")
                .help(format!("add a `Parent {name}` node to the chain, or allow this lint if that is meant"));
        reporter.report([node.span], problem);
    }
}

fn is_lifecycle_event(event: &Routine) -> bool {
    matches!(event.method, Some(MethodId::BEGIN_PLAY | MethodId::TICK | MethodId::END_PLAY))
}

fn is_linked(node: &Node) -> bool {
    node.links.iter().any(Option::is_some)
}

/// The function that a `Parent` node in `class` would call.
fn inherited_body(symbols: &Symbols, class: ClassId, event: &Routine) -> Option<FunctionId> {
    let parent = symbols.types.code.classes[class].parent?;
    match *symbols.lineage(parent).find_map(|class| class.callables.exact(&event.name))? {
        Callable::Routine(id) => symbols.routines[id].function,
        _ => None,
    }
}
