//! Turns the objects of one graph into linked nodes, without reroute nodes, or disabled ones that cannot stay.

use foldhash::{HashMap, HashSet};

use super::links::connect;
use super::model::{Graph, GraphKind, Node};
use super::objects::Object;
use super::pass_through::PassThroughs;
use super::paths::last_name;
use super::pins::{self, PinRef};
use crate::report::Notes;

/// Reads the nodes of a graph. Each collapsed graph is either inlined or added to `macros`.
pub fn nodes<'t>(graph: &'t Object, macros: &mut Vec<Graph<'t>>, notes: &mut Notes) -> Vec<Node<'t>> {
    let mut nodes = live_nodes(graph, notes);
    link(&mut nodes, notes);
    let mut pass_throughs = PassThroughs::default();
    for index in 0..nodes.len() {
        let Node { class, object, .. } = nodes[index];
        if nodes[index].is_disabled() && !can_stay_disabled(&nodes[index]) {
            notes.note_difference(&object.origin, "it is disabled, and is left out");
            pass_throughs.bypass(index, &nodes[index], true);
        } else if class == "Knot" {
            pass_throughs.bypass(index, &nodes[index], false);
        } else if let Some(body) = object.children.iter().find(|child| child.class == "EdGraph") {
            let inner = self::nodes(body, macros, notes);
            if class == "MathExpression" || inner.iter().any(prevents_macro) {
                pass_throughs.inline(index, &mut nodes, inner);
            } else {
                nodes[index].body = Some(format!("{}\n{}", body.name(), macros.len()));
                macros.push(Graph::new(nodes[index].body.as_deref().unwrap_or_default(), GraphKind::Macro, inner));
            }
        }
    }
    pass_throughs.remove_from(nodes, notes)
}

/// Reads the nodes that are really in the graph. The editor keeps deleted nodes for undo, so an export may hold some;
/// they have no links and are not in the graph's `Nodes` list.
fn live_nodes<'t>(graph: &'t Object, notes: &mut Notes) -> Vec<Node<'t>> {
    let listed: HashSet<&str> = graph.all("Nodes").map(|path| last_name(path.text())).collect();
    let is_live = |node: &Node| {
        listed.is_empty()
            || listed.contains(node.object.name())
            || node.pins.iter().any(|pin| !pin.written_links.is_empty())
    };
    let (live, deleted): (Vec<_>, _) =
        graph.children.iter().filter(|object| object.is_node()).map(node).partition(is_live);
    for node in &deleted {
        notes.note_difference(&node.object.origin, "it was deleted from its graph, and is left out");
    }
    live
}

/// Whether the node becomes items that can each be disabled, with the same effect on the chain.
fn can_stay_disabled(node: &Node) -> bool {
    let is_step = matches!(node.class, "CallFunction" | "CallArrayFunction" | "VariableSet");
    node.class == "IfThenElse" || is_step && node.exec(false).count() == 1 && node.exec(true).count() == 1
}

/// Whether a macro could not hold this node, so that its collapsed graph must be inlined.
fn prevents_macro(node: &Node) -> bool {
    node.is_event() || node.class == "FunctionResult" || node.member("VariableReference").is_local
}

fn node(object: &Object) -> Node<'_> {
    let position = |key| object.text(key).parse::<i32>().unwrap_or(0).into();
    let class = object.class.strip_prefix("K2Node_").unwrap_or(&object.class);
    Node { class, object, pins: pins::read(object), at: Some((position("NodePosX"), position("NodePosY"))), body: None }
}

/// Resolves the written links, and records each at both of its ends, even if only one end lists it.
fn link(nodes: &mut [Node], notes: &mut Notes) {
    // A file may hold several pastes, which reuse node names. A repeated name starts a new paste, and a link is looked
    // up in its own paste first.
    let mut pastes = Vec::new();
    let mut names = HashSet::default();
    let mut ends = HashMap::default();
    let mut written = HashSet::default();
    for (index, node) in nodes.iter().enumerate() {
        let mut paste = pastes.last().copied().unwrap_or(0);
        if !names.insert((paste, node.object.name())) {
            paste += 1;
            names.insert((paste, node.object.name()));
        }
        pastes.push(paste);
        for (pin, pin_info) in node.pins.iter().enumerate() {
            written
                .extend(pin_info.written_links.iter().map(|(name, id)| (PinRef { node: index, pin }, &**name, &**id)));
            for paste in [Some(paste), None] {
                ends.entry((paste, node.object.name(), &*pin_info.id, pin_info.is_output))
                    .or_insert(PinRef { node: index, pin });
            }
        }
    }
    let mut links = indexmap::IndexSet::new();
    for (index, node) in nodes.iter().enumerate() {
        for (pin, pin_info) in node.pins.iter().enumerate() {
            for (name, id) in &pin_info.written_links {
                let find = |paste| ends.get(&(paste, &**name, &**id, !pin_info.is_output)).copied();
                let links_back = |&end: &PinRef| written.contains(&(end, node.object.name(), &*pin_info.id));
                // The next paste may really begin before its first repeated name, so prefer a node there if only that
                // one links back.
                let next_paste = pastes[index] + 1;
                let next =
                    if names.contains(&(next_paste, node.object.name())) { None } else { find(Some(next_paste)) };
                let own_paste = find(Some(pastes[index]));
                let next = next.filter(|end| links_back(end) && !own_paste.as_ref().is_some_and(links_back));
                let Some(other) = next.or(own_paste).or_else(|| find(None)) else {
                    notes
                        .note_dangling_link(&node.object.origin, format!("`{}` was linked to `{name}`", pin_info.name));
                    continue;
                };
                let this = PinRef { node: index, pin };
                links.insert(if pin_info.is_output { (this, other) } else { (other, this) });
            }
        }
    }
    for (from, to) in links {
        match [from, to].into_iter().find(|end| nodes[end.node].pins[end.pin].is_orphan) {
            Some(PinRef { node, pin }) => {
                let text =
                    format!("the pin `{}` no longer exists, so its link is left out", nodes[node].pins[pin].name);
                notes.note_difference(&nodes[node].object.origin, text);
            }
            None => connect(nodes, from, to),
        }
    }
}
