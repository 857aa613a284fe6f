//! Reports the externs that are declared in two different ways, each with a node that uses it.

use bpvm_vm::bytecode::{MethodId, Table};
use foldhash::{HashMap, HashSet};

use super::graph::{Action, Callee, Graph, GraphId, Node, Source};
use crate::declare::symbols::{Conflict, Symbols};
use crate::diagnostics::{Problems, Span};

pub fn report(symbols: &mut Symbols, problems: &mut Problems, graphs: &Table<GraphId, Graph>) {
    let conflicts = std::mem::take(&mut symbols.host.conflicts);
    if conflicts.is_empty() {
        return;
    }
    // A method's first routine declares it, and the later ones implement it.
    let routines = symbols.routines.items().iter().rev();
    let uses = Uses { symbols, methods: routines.filter_map(|each| Some((each.method?, each.span))).collect() };
    let declarations: HashSet<Span> = conflicts.iter().map(|conflict| conflict.kept).collect();
    let mut users = HashMap::default();
    for graph in graphs.items() {
        // A node that gives a variable its default has the span of the declaration, and is no user.
        for node in graph.nodes.items().iter().filter(|node| !declarations.contains(&node.span)) {
            uses.of_node(node, &mut |declared| {
                users.entry(declared).or_insert((graph, node));
            });
        }
    }
    for Conflict { kept, problem } in conflicts {
        problems.report(match users.get(&kept) {
            Some((graph, node)) => problem.also(node.span, format!("node `{}` in `{}` uses it", node.id, graph.name)),
            None => problem,
        });
    }
}

/// Finds where the routines and variables that a node uses are declared.
struct Uses<'u, 'a> {
    symbols: &'u Symbols<'a>,
    methods: HashMap<MethodId, Span>,
}

impl Uses<'_, '_> {
    fn of_node(&self, node: &Node, visit: &mut impl FnMut(Span)) {
        let declared = match node.action {
            Action::Host { node, .. } => Some(self.symbols.routines[node].span),
            Action::Event(id) => self.symbols.routines[id].method.map(|method| self.methods[&method]),
            Action::Call(Callee::Method(method) | Callee::Message(method)) => self.methods.get(&method).copied(),
            Action::GetMember(field) | Action::SetMember(field) => Some(self.symbols.fields[field].pin.span),
            _ => None,
        };
        if let Some(span) = declared {
            visit(span);
        }
        for input in &node.inputs {
            input.operand.parts(&mut |part| {
                if let Source::Variable(field) | Source::Member(_, field) = part.source {
                    visit(self.symbols.fields[field].pin.span);
                }
            });
        }
    }
}
