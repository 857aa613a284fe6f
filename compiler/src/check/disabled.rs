//! Takes disabled nodes out of a graph's chains and wires. They stay in the graph, checked, so that pictures can show them.

use foldhash::HashMap;

use super::argument::Argument;
use super::builder::Builder;
use super::graph::{Action, Graph, Link, NodeId};
use super::wire::Binding;
use crate::diagnostics::Problem;
use crate::model::expression::{Expr, ExprKind, expression};
use crate::model::syntax::{Node, Text, Word};

/// Marks a node as disabled, unless its graph cannot do without it.
pub fn disable(builder: &mut Builder, id: NodeId) {
    let node = &mut builder.graph.nodes[id];
    if matches!(node.action, Action::Entry | Action::Inputs | Action::Outputs) {
        let problem =
            Problem::new(node.span, "the node at which a function or macro starts or ends cannot be disabled");
        return builder.report(problem);
    }
    node.is_disabled = true;
}

/// Removes each argument that is only a wire from a disabled node, so that its pin takes its default. A target keeps its
/// `None`, since its default would make the node act on Self.
pub fn cut_wires(builder: &Builder, id: NodeId, written: &Node, arguments: &mut [Option<Argument>]) {
    let node = &builder.graph.nodes[id];
    for wire in written.wires.iter().filter(|wire| is_from_disabled(builder, &wire.value)) {
        if let Some(&pin) = node.signature.inputs.find(&wire.key).one()
            && !node.pins()[pin].is_target()
        {
            arguments[pin] = None;
        }
    }
}

fn is_from_disabled(builder: &Builder, wire: &Text) -> bool {
    let disabled = |expr: &Expr| {
        let ExprKind::Name(text) = expr.kind else { return None };
        let Binding::Node(id) = builder.find(Word { text, span: expr.span })? else { return None };
        Some(&builder.graph.nodes[id]).filter(|node| node.is_disabled)
    };
    expression(wire).is_ok_and(|expr| match &expr.kind {
        ExprKind::Member(whole, pin) => {
            disabled(whole).is_some_and(|node| node.signature.outputs.find(pin.text).one().is_some())
        }
        _ => disabled(&expr).is_some(),
    })
}

/// Leads each link past the disabled nodes in its way. As in Unreal, a chain passes through a node that has one exec input
/// and one exec output, and ends at any other.
pub fn bypass(graph: &mut Graph) {
    // For each disabled node that has been passed, where the chain goes on.
    let mut beyond: HashMap<NodeId, Option<Link>> = HashMap::default();
    for id in graph.nodes.ids() {
        for output in 0..graph.nodes[id].links.len() {
            let mut link = graph.nodes[id].links[output];
            let mut passed = Vec::new();
            while let Some(Link { node: next, .. }) = link
                && graph.nodes[next].is_disabled
            {
                let node = &graph.nodes[next];
                // Until the end is known, coming back here means a cycle, which leads nowhere.
                link = match (beyond.insert(next, None), &node.links[..]) {
                    (Some(known), _) => known,
                    (None, &[only]) if node.signature.exec_inputs.len() == 1 => only,
                    (None, _) => None,
                };
                passed.push(next);
            }
            for node in passed {
                beyond.insert(node, link);
            }
            graph.nodes[id].links[output] = link;
        }
    }
}
