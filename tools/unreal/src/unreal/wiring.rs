//! Turns the objects of one graph into linked nodes, with nothing left that only passes a wire on.

use std::collections::VecDeque;

use foldhash::{HashMap, HashSet};

use super::{End, Graph, GraphKind, Node, Object, last_name, pins};
use crate::report::Notes;

/// Reads the nodes of a graph. Its collapsed graphs are either spread out in it or added to `macros`.
pub fn nodes<'t>(graph: &'t Object, macros: &mut Vec<Graph<'t>>, notes: &mut Notes) -> Vec<Node<'t>> {
    let mut nodes = drawn(graph, notes);
    link(&mut nodes, notes);
    let mut passes = Passes::default();
    for index in 0..nodes.len() {
        let Node { class, object, .. } = nodes[index];
        if object.text("EnabledState") == "Disabled" || object.text("bIsNodeEnabled").eq_ignore_ascii_case("false") {
            notes.differs(&object.origin, "it is disabled, and is left out");
            passes.skip(index, &nodes[index], true);
        } else if class == "Knot" {
            passes.skip(index, &nodes[index], false);
        } else if let Some(body) = object.children.iter().find(|child| child.class == "EdGraph") {
            let inner = self::nodes(body, macros, notes);
            if class == "MathExpression" || inner.iter().any(needs_its_surroundings) {
                passes.spread(index, &mut nodes, inner);
            } else {
                nodes[index].body = Some(format!("{}\n{}", body.name(), macros.len()));
                macros.push(Graph::new(nodes[index].body.as_deref().unwrap_or_default(), GraphKind::Macro, inner));
            }
        }
    }
    passes.dissolve(nodes, notes)
}

/// The editor keeps a deleted node for undoing, so an export may hold one, which has no links and is not listed.
fn drawn<'t>(graph: &'t Object, notes: &mut Notes) -> Vec<Node<'t>> {
    let listed: HashSet<&str> = graph.all("Nodes").map(|path| last_name(path.text())).collect();
    let is_drawn = |node: &Node| {
        listed.is_empty()
            || listed.contains(node.object.name())
            || node.pins.iter().any(|pin| !pin.written_links.is_empty())
    };
    let (drawn, deleted): (Vec<_>, _) =
        graph.children.iter().filter(|object| object.is_node()).map(node).partition(is_drawn);
    deleted
        .iter()
        .for_each(|node| notes.differs(&node.object.origin, "it was deleted from its graph, and is left out"));
    drawn
}

/// Whether a macro could not hold it.
fn needs_its_surroundings(node: &Node) -> bool {
    node.is_event() || node.class == "FunctionResult" || node.member("VariableReference").is_local
}

fn node(object: &Object) -> Node<'_> {
    let position = |key| object.text(key).parse::<i32>().unwrap_or(0).into();
    let class = object.class.strip_prefix("K2Node_").unwrap_or(&object.class);
    Node { class, object, pins: pins::read(object), at: Some((position("NodePosX"), position("NodePosY"))), body: None }
}

/// Records each link at both of its ends, wherever it is written.
fn link(nodes: &mut [Node], notes: &mut Notes) {
    // Pastes that were joined repeat names, so a link looks first among the nodes of its own paste.
    let (mut pastes, mut names, mut ends) = (Vec::new(), HashSet::default(), HashMap::default());
    let mut written = HashSet::default();
    for (index, node) in nodes.iter().enumerate() {
        let mut paste = pastes.last().copied().unwrap_or(0);
        if !names.insert((paste, node.object.name())) {
            paste += 1;
            names.insert((paste, node.object.name()));
        }
        pastes.push(paste);
        for (pin, own) in node.pins.iter().enumerate() {
            written.extend(own.written_links.iter().map(|(name, id)| (End { node: index, pin }, &**name, &**id)));
            for paste in [Some(paste), None] {
                ends.entry((paste, node.object.name(), &*own.id, own.is_output)).or_insert(End { node: index, pin });
            }
        }
    }
    let mut links = indexmap::IndexSet::new();
    for (index, node) in nodes.iter().enumerate() {
        for (pin, own) in node.pins.iter().enumerate() {
            for (name, id) in &own.written_links {
                let find = |paste| ends.get(&(paste, &**name, &**id, !own.is_output)).copied();
                let links_back = |&end: &End| written.contains(&(end, node.object.name(), &*own.id));
                // A paste may begin some nodes before the first name that it repeats.
                let next =
                    find(Some(pastes[index] + 1)).filter(|_| !names.contains(&(pastes[index] + 1, node.object.name())));
                let own_paste = find(Some(pastes[index]));
                let next = next.filter(|end| links_back(end) && !own_paste.as_ref().is_some_and(links_back));
                let Some(other) = next.or(own_paste).or_else(|| find(None)) else {
                    notes.dangles(&node.object.origin, format!("`{}` was linked to `{name}`", own.name));
                    continue;
                };
                let this = End { node: index, pin };
                links.insert(if own.is_output { (this, other) } else { (other, this) });
            }
        }
    }
    for (from, to) in links {
        match [from, to].into_iter().find(|end| nodes[end.node].pins[end.pin].is_orphan) {
            Some(End { node, pin }) => {
                let text =
                    format!("the pin `{}` no longer exists, so its link is left out", nodes[node].pins[pin].name);
                notes.differs(&nodes[node].object.origin, text);
            }
            None => connect(nodes, from, to),
        }
    }
}

fn connect(nodes: &mut [Node], a: End, b: End) {
    nodes[a.node].pins[a.pin].links.push(b);
    nodes[b.node].pins[b.pin].links.push(a);
}

/// If a pin is split, moves its parts to a new node, and wires that to the pin.
fn move_parts(nodes: &mut Vec<Node>, end: End) {
    let whole = &nodes[end.node].pins[end.pin];
    if whole.parts.is_empty() || whole.whole.is_some() {
        return;
    }
    let mut inner = whole.clone();
    (inner.is_output, inner.parts, inner.links) = (!whole.is_output, Vec::new(), Vec::new());
    let (node, mut pins, mut pending) = (nodes.len(), vec![inner], VecDeque::from([(end.pin, None)]));
    while let Some((old, whole)) = pending.pop_front() {
        let (own, new) = (&mut nodes[end.node].pins[old], pins.len());
        let (parts, links) = (std::mem::take(&mut own.parts), std::mem::take(&mut own.links));
        let mut pin = own.clone();
        pending.extend(parts.into_iter().map(|part| (part, Some(new))));
        for other in &links {
            let back = nodes[other.node].pins[other.pin].links.iter_mut();
            back.filter(|back| **back == End { pin: old, ..end }).for_each(|back| *back = End { node, pin: new });
        }
        (pin.whole, pin.links) = (whole, links);
        whole.into_iter().for_each(|whole: usize| pins[whole].parts.push(new));
        pins.push(pin);
    }
    nodes.push(Node { class: Node::SPLIT, object: nodes[end.node].object, pins, at: None, body: None });
    connect(nodes, end, End { node, pin: 0 });
}

/// Adds nodes that link only to one another.
pub fn append<'t>(nodes: &mut Vec<Node<'t>>, mut more: Vec<Node<'t>>) {
    more.iter_mut()
        .flat_map(|node| &mut node.pins)
        .flat_map(|pin| &mut pin.links)
        .for_each(|end| end.node += nodes.len());
    nodes.append(&mut more);
}

/// Deals nodes into `count` groups. No link may join two groups.
pub fn deal<'t>(nodes: Vec<Node<'t>>, groups: &[usize], count: usize) -> Vec<Vec<Node<'t>>> {
    let mut sizes = vec![0; count];
    let places: Vec<usize> = groups.iter().map(|&group| (sizes[group], sizes[group] += 1).0).collect();
    let mut dealt: Vec<Vec<Node>> = (0..count).map(|_| Vec::new()).collect();
    for (mut node, &group) in nodes.into_iter().zip(groups) {
        node.pins.iter_mut().flat_map(|pin| &mut pin.links).for_each(|end| end.node = places[end.node]);
        dealt[group].push(node);
    }
    dealt
}

/// The nodes that only pass wires on.
#[derive(Default)]
struct Passes {
    nodes: HashSet<usize>,
    /// From each of their pins to the one on the other side.
    across: HashMap<End, End>,
    /// Where a wire that reaches one of their pins really ends.
    ends: HashMap<End, Option<End>>,
}

impl Passes {
    fn skip(&mut self, index: usize, node: &Node, exec_only: bool) {
        self.nodes.insert(index);
        let first = |is_output| node.side(is_output).find(|(_, pin)| pin.is_exec() || !exec_only);
        if let (Some((input, _)), Some((output, _))) = (first(false), first(true)) {
            self.join(End { node: index, pin: input }, End { node: index, pin: output });
        }
    }

    /// Puts the nodes of a collapsed graph in its place.
    fn spread<'t>(&mut self, outer: usize, nodes: &mut Vec<Node<'t>>, inner: Vec<Node<'t>>) {
        let start = nodes.len();
        append(nodes, inner);
        for node in std::iter::once(outer).chain(start..nodes.len()) {
            if node == outer || nodes[node].class == "Tunnel" {
                (0..nodes[node].pins.len()).for_each(|pin| move_parts(nodes, End { node, pin }));
            }
        }
        self.nodes.insert(outer);
        let pins: HashMap<_, _> =
            nodes[outer].pins.iter().zip(0..).map(|(pin, index)| ((pin.name.clone(), pin.is_output), index)).collect();
        for (index, node) in nodes.iter_mut().enumerate().skip(start) {
            node.at = None;
            if node.class == "Tunnel" {
                self.nodes.insert(index);
                for (pin, own) in node.pins.iter().enumerate() {
                    if let Some(&other) = pins.get(&(own.name.clone(), !own.is_output)) {
                        self.join(End { node: index, pin }, End { node: outer, pin: other });
                    }
                }
            }
        }
    }

    fn join(&mut self, a: End, b: End) {
        self.across.extend([(a, b), (b, a)]);
    }

    /// Follows a link to a node that stays, or else to the last pin on the way, which has no link.
    fn follow(&mut self, mut end: End, nodes: &[Node]) -> Option<End> {
        let mut path = Vec::new();
        let found = loop {
            if !self.nodes.contains(&end.node) {
                break Some(end);
            }
            if let Some(&known) = self.ends.get(&end) {
                break known;
            }
            self.ends.insert(end, None);
            path.push(end);
            let Some(&other) = self.across.get(&end) else { break None };
            match nodes[other.node].pins[other.pin].links.first() {
                Some(&next) => end = next,
                None => break Some(other),
            }
        };
        self.ends.extend(path.into_iter().map(|end| (end, found)));
        found
    }

    fn dissolve<'t>(mut self, mut nodes: Vec<Node<'t>>, notes: &mut Notes) -> Vec<Node<'t>> {
        let (mut links, mut values) = (Vec::new(), Vec::new());
        for (index, node) in nodes.iter().enumerate() {
            // A data input has one source, unless it is a `Target`, and an exec output has one goal.
            for (pin, own) in node.pins.iter().enumerate().filter(|(_, pin)| pin.is_exec() == pin.is_output) {
                let count = if self.nodes.contains(&index) {
                    0
                } else if own.name == "self" {
                    usize::MAX
                } else {
                    1
                };
                for end in own.links.iter().take(count).filter_map(|&end| self.follow(end, &nodes)).collect::<Vec<_>>()
                {
                    let (this, other) = (End { node: index, pin }, &nodes[end.node].pins[end.pin]);
                    if !self.nodes.contains(&end.node) && other.is_exec() == own.is_exec() {
                        links.push((this, end));
                    } else if !other.is_output && !other.value.is_empty() && notes.affords(other.value.len()) {
                        values.push((this, other.value.clone()));
                    }
                }
            }
        }
        nodes.iter_mut().flat_map(|node| &mut node.pins).for_each(|pin| pin.links.clear());
        links.into_iter().for_each(|(a, b)| connect(&mut nodes, a, b));
        values.into_iter().for_each(|(end, value)| nodes[end.node].pins[end.pin].value = value);
        let mut groups = vec![0; nodes.len()];
        for (index, node) in nodes.iter_mut().enumerate().filter(|(index, _)| self.nodes.contains(index)) {
            // An event that is disabled bears the editor's hint, which no author wrote.
            if node.comment().is_empty() || node.is_event() {
                groups[index] = 1;
            }
            (node.class, node.pins) = (Node::COMMENT, Vec::new());
        }
        deal(nodes, &groups, 2).swap_remove(0)
    }
}
