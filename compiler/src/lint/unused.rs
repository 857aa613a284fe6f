//! Dead code: `unreachable-node` and `unused-variable`.

use bpvm_vm::bytecode::{FieldId, Id};
use foldhash::HashSet;

use super::cfg::is_start;
use super::report::Reporter;
use super::view::{ProgramView, Summary};
use crate::check::graph::{Action, Creation, Graph, LocalId, Node, NodeId, Source, Start};
use crate::declare::signature::Pin;
use crate::declare::symbols::Symbols;
use crate::diagnostics::{Problem, Span};

/// Whether the program's author wrote the graph.
fn is_own(graph: &Graph) -> bool {
    graph.is_written && graph.span != Span::NOWHERE
}

/// Visits the source of every operand in a graph, nested ones too.
fn sources(graph: &Graph, mut visit: impl FnMut(&Source)) {
    for input in graph.nodes.items().iter().flat_map(|node| &node.inputs) {
        input.operand.parts(&mut |part| visit(&part.source));
    }
}

/// `unreachable-node`.
pub fn unreachable_node(program: &ProgramView, reporter: &mut Reporter) {
    for problem in program.graphs.iter().flat_map(|(_, summary)| &summary.unreachable) {
        if reporter.is_full() {
            return;
        }
        reporter.report([problem.span()], problem.clone());
    }
}

/// Warns only of the first node of a dead chain, and the last of a dead group of pure nodes, since those explain the rest.
pub fn unreachable_nodes(graph: &Graph) -> Vec<Problem> {
    let mut problems = Vec::new();
    if !is_own(graph) {
        return problems;
    }
    let mut reached = vec![false; graph.nodes.len()];
    let mut linked = reached.clone();
    let mut read = reached.clone();
    for link in graph.nodes.items().iter().flat_map(|node| node.links.iter().flatten()) {
        linked[link.node.index()] = true;
    }
    sources(graph, |source| {
        if let Source::Output(node, _) = source {
            read[node.index()] = true;
        }
    });
    for (id, _) in graph.nodes.iter().filter(|(_, node)| is_start(node) || node.is_disabled) {
        follow(graph, id, &mut reached);
    }
    // The first nodes of chains go first. Any node that is still unmarked after those is on a cycle, or follows one.
    let (firsts, others): (Vec<_>, Vec<_>) = graph.nodes.iter().partition(|(id, _)| !linked[id.index()]);
    for (id, node) in firsts.into_iter().chain(others) {
        let is_exempt = node.inline || matches!(node.action, Action::Nothing | Action::Outputs);
        if is_exempt || reached[id.index()] || node.is_pure() && read[id.index()] {
            continue;
        }
        let problem = if node.is_pure() {
            Problem::new(node.span, format!("nothing reads the pure node `{}`", node.id))
                .note("a pure node runs only for a node that needs its result")
                .help("wire it to an input, or remove it")
        } else {
            let reason = match follow(graph, id, &mut reached) - 1 {
                0 => "so it never runs".to_owned(),
                1 => "so it never runs, nor does the node after it".to_owned(),
                more => format!("so it never runs, nor do the {more} nodes after it"),
            };
            Problem::new(node.span, format!("no chain reaches `{}`", node.id))
                .note(reason)
                .help("name it in the `then` or `exec` of a node that runs, or remove it")
        };
        problems.push(problem);
    }
    problems
}

/// Marks a node and all that its links lead to, and counts those that were not marked yet.
fn follow(graph: &Graph, first: NodeId, reached: &mut [bool]) -> usize {
    let mut pending = vec![first];
    let mut count = 0;
    while let Some(id) = pending.pop() {
        if !std::mem::replace(&mut reached[id.index()], true) {
            count += 1;
            pending.extend(graph.nodes[id].links.iter().flatten().map(|link| link.node));
        }
    }
    count
}

/// Whether the node is one that the compiler made of an entry in a level's `actors`.
fn places_actor(node: &Node) -> bool {
    matches!(node.action, Action::Create { how: Creation { start: Start::Later, .. }, .. })
}

/// The variables that some graph or default names. Writing counts as a use, since a host or a save may read the result.
pub fn used_fields(symbols: &Symbols, graphs: &[(&Graph, &Summary)]) -> HashSet<FieldId> {
    // A component or placed actor does its work whether or not anything names it.
    let mut used = symbols.managed.clone();
    used.extend(symbols.machines.keys());
    used.extend(symbols.types.code.modding.exports.iter().flat_map(|exports| exports.fields.keys()));
    used.extend(graphs.iter().flat_map(|(_, summary)| &summary.used_fields));
    for (id, class) in symbols.classes.iter() {
        let defaults = class.defaults.iter().copied().flatten();
        used.extend(defaults.filter_map(|default| symbols.expect_field(id, default.key.word(), false).ok()));
    }
    used
}

/// The variables that one graph names, if an author wrote it or it places a level's actors.
pub fn fields_of(graph: &Graph) -> Vec<FieldId> {
    let mut used = Vec::new();
    let counts = if graph.is_written { is_own(graph) } else { graph.nodes.items().iter().any(places_actor) };
    if !counts {
        return used;
    }
    sources(graph, |source| {
        if let Source::Variable(field) | Source::Member(_, field) = *source {
            used.push(field);
        }
    });
    for node in graph.nodes.items() {
        match &node.action {
            &Action::GetMember(field) | &Action::SetMember(field) => used.push(field),
            Action::Create { fields, .. } => {
                for (&field, input) in fields.iter().zip(&node.inputs[1..]) {
                    if !matches!(input.operand.source, Source::Absent) {
                        used.push(field);
                    }
                }
            }
            _ => {}
        }
    }
    used.sort_unstable();
    used.dedup();
    used.shrink_to_fit();
    used
}

/// The locals that no node names, in a graph that an author wrote.
pub fn unused_locals(graph: &Graph) -> Vec<LocalId> {
    if !is_own(graph) || graph.locals.is_empty() {
        return Vec::new();
    }
    let mut is_used = vec![false; graph.locals.len()];
    sources(graph, |source| {
        if let Source::Local(local) = source {
            is_used[local.index()] = true;
        }
    });
    let is_input = |id: LocalId| graph.locals[id].initial.is_none();
    graph.locals.ids().filter(|&id| !is_input(id) && !is_used[id.index()]).collect()
}

/// `unused-variable`: a local, or a variable of the main file, that no graph names.
pub fn unused_variable(program: &ProgramView, reporter: &mut Reporter) {
    let &ProgramView { symbols, ref graphs, root, used_fields: ref used } = program;
    for (graph, summary) in graphs {
        for &local in &summary.unused_locals {
            report(&graph.locals[local].pin, "local", graph.span, "remove it", reporter);
        }
    }
    for class in symbols.classes.items() {
        // An imported blueprint may serve other programs too, and one with no graphs is only there to hold data.
        let Some(blueprint) = class.syntax.filter(|blueprint| blueprint.key.span.file == root) else { continue };
        if blueprint.value.graph.borrow().is_empty() && blueprint.value.functions.is_empty() {
            continue;
        }
        let unused = class.fields.iter().filter(|(_, field)| !used.contains(field)).map(|(_, &id)| &symbols.fields[id]);
        for field in unused.filter(|field| field.params.is_none()) {
            let help = "remove it; if it is for a host, give a node of the event graph `allow: [\"unused-variable\"]`";
            report(&field.pin, "variable", blueprint.key.span, help, reporter);
        }
    }
}

fn report(pin: &Pin, what: &str, owner: Span, help: &str, reporter: &mut Reporter) {
    if !pin.name.starts_with('_') && !reporter.is_full() {
        let problem = Problem::new(pin.span, format!("the {what} `{}` is never used", pin.name));
        reporter.report([owner], problem.note("no graph reads or writes it").help(help));
    }
}
