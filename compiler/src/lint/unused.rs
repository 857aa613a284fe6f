//! What has no part in any run: `unreachable-node` and `unused-variable`.

use bpvm_vm::bytecode::Id;
use foldhash::HashSet;

use super::Lint;
use super::flow::is_start;
use super::report::Reporter;
use crate::check::Checked;
use crate::check::graph::{Action, Graph, NodeId, Source};
use crate::declare::signature::Pin;
use crate::declare::symbols::Symbols;
use crate::diagnostics::{FileId, Problem, Span};

/// Those that the program's author wrote. A macro has one for each type that it is placed with.
fn own_graphs(checked: &Checked) -> impl Iterator<Item = &Graph> {
    checked.graphs.items().iter().filter(|graph| graph.is_written && graph.span != Span::NOWHERE)
}

/// Visits the source of every operand of a graph, and of every part of one.
fn sources(graph: &Graph, mut visit: impl FnMut(&Source)) {
    for input in graph.nodes.items().iter().flat_map(|node| &node.inputs) {
        input.operand.parts(&mut |part| visit(&part.source));
    }
}

/// Reports only the first node of a chain, and the last of some pure nodes: the rest follow from those.
pub fn nodes(checked: &Checked, reporter: &mut Reporter) {
    for graph in own_graphs(checked) {
        let mut reached = vec![false; graph.nodes.len()];
        let (mut linked, mut read) = (reached.clone(), reached.clone());
        for link in graph.nodes.items().iter().flat_map(|node| node.links.iter().flatten()) {
            linked[link.node.index()] = true;
        }
        sources(graph, |source| {
            if let Source::Output(node, _) = source {
                read[node.index()] = true;
            }
        });
        for (id, _) in graph.nodes.iter().filter(|(_, node)| is_start(node)) {
            follow(graph, id, &mut reached);
        }
        // What is left after the chains that have a first node are cycles.
        let (firsts, others): (Vec<_>, Vec<_>) = graph.nodes.iter().partition(|(id, _)| !linked[id.index()]);
        for (id, node) in firsts.into_iter().chain(others) {
            let is_exempt = node.inline || matches!(node.action, Action::Nothing | Action::Outputs);
            let problem = if is_exempt || reached[id.index()] || node.is_pure() && read[id.index()] {
                continue;
            } else if node.is_pure() {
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
            reporter.report(Lint::UnreachableNode, [node.span], problem);
        }
    }
}

/// Marks a node and all that its links lead to, and counts those that were not marked yet.
fn follow(graph: &Graph, first: NodeId, reached: &mut [bool]) -> usize {
    let (mut pending, mut count) = (vec![first], 0);
    while let Some(id) = pending.pop() {
        if !std::mem::replace(&mut reached[id.index()], true) {
            count += 1;
            pending.extend(graph.nodes[id].links.iter().flatten().map(|link| link.node));
        }
    }
    count
}

/// Writing counts as a use, since a host or a save may read the result. Gives the used variables of other files than `root`.
pub fn variables(symbols: &Symbols, checked: &Checked, root: FileId, reporter: &mut Reporter) -> Vec<Span> {
    let mut used = HashSet::default();
    for graph in own_graphs(checked) {
        let mut locals = vec![false; graph.locals.len()];
        sources(graph, |source| match *source {
            Source::Variable(field) | Source::Member(_, field) => _ = used.insert(field),
            Source::Local(local) => locals[local.index()] = true,
            _ => {}
        });
        for node in graph.nodes.items() {
            match &node.action {
                &Action::GetMember(field) | &Action::SetMember(field) => _ = used.insert(field),
                Action::Create { fields, .. } => {
                    let pins = fields.iter().zip(&node.inputs[1..]);
                    used.extend(
                        pins.filter(|(_, input)| !matches!(input.operand.source, Source::Absent)).map(|pin| *pin.0),
                    );
                }
                _ => {}
            }
        }
        for (_, local) in graph.locals.iter().filter(|(id, local)| local.initial.is_some() && !locals[id.index()]) {
            report(&local.pin, "local", graph.span, "remove it", reporter);
        }
    }
    for (id, class) in symbols.classes.iter() {
        let defaults = class.syntax.iter().flat_map(|blueprint| &blueprint.value.defaults);
        used.extend(defaults.filter_map(|default| symbols.expect_field(id, default.key.word(), false).ok()));
    }
    for class in symbols.classes.items() {
        // An imported blueprint may serve other programs too, and one with no graphs is only there to hold data.
        let Some(blueprint) = class.syntax.filter(|blueprint| blueprint.key.span.file == root) else { continue };
        if blueprint.value.graph.is_empty() && blueprint.value.functions.is_empty() {
            continue;
        }
        let unused = class.fields.iter().filter(|(_, field)| !used.contains(field)).map(|(_, &id)| &symbols.fields[id]);
        for field in unused.filter(|field| field.params.is_none()) {
            let help = "remove it; if it is for a host, give a node of the event graph `allow: [\"unused-variable\"]`";
            report(&field.pin, "variable", blueprint.key.span, help, reporter);
        }
    }
    let declarations = used.into_iter().map(|field| symbols.fields[field].pin.span);
    declarations.filter(|span| span.file != root && *span != Span::NOWHERE).collect()
}

fn report(pin: &Pin, what: &str, owner: Span, help: &str, reporter: &mut Reporter) {
    if !pin.name.starts_with('_') {
        let problem = Problem::new(pin.span, format!("the {what} `{}` is never used", pin.name));
        reporter.report(Lint::UnusedVariable, [owner], problem.note("no graph reads or writes it").help(help));
    }
}
