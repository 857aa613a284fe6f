//! Removes the nodes that only pass wires through: reroutes, disabled nodes and the edges of inlined graphs.

use std::collections::VecDeque;

use foldhash::{HashMap, HashSet};

use super::links::{append, connect, partition};
use super::model::Node;
use super::pins::PinRef;
use crate::report::Notes;

/// The most reroute points that are kept for one link.
const MAX_REROUTES: usize = 16;

/// The nodes of a graph that only pass wires through, and are to be removed.
#[derive(Default)]
pub struct PassThroughs {
    nodes: HashSet<usize>,
    /// Maps each of their pins to the matching pin on the other side.
    opposite: HashMap<PinRef, PinRef>,
    /// The memoised results of `follow`.
    ends: HashMap<PinRef, Option<PinRef>>,
}

impl PassThroughs {
    /// Marks a node for removal, and joins its first input to its first output.
    pub fn bypass(&mut self, index: usize, node: &Node, exec_only: bool) {
        self.nodes.insert(index);
        let first = |is_output| node.side(is_output).find(|(_, pin)| pin.is_exec() || !exec_only);
        if let (Some((input, _)), Some((output, _))) = (first(false), first(true)) {
            self.join(PinRef { node: index, pin: input }, PinRef { node: index, pin: output });
        }
    }

    /// Inlines the `inner` nodes of a collapsed graph, and marks its `outer` node and its tunnels for removal.
    pub fn inline<'t>(&mut self, outer: usize, nodes: &mut Vec<Node<'t>>, inner: Vec<Node<'t>>) {
        let start = nodes.len();
        append(nodes, inner);
        for node in std::iter::once(outer).chain(start..nodes.len()) {
            if node == outer || nodes[node].class == "Tunnel" {
                for pin in 0..nodes[node].pins.len() {
                    move_parts(nodes, PinRef { node, pin });
                }
            }
        }
        self.nodes.insert(outer);
        let pins: HashMap<_, _> =
            nodes[outer].pins.iter().zip(0..).map(|(pin, index)| ((pin.name.clone(), pin.is_output), index)).collect();
        for (index, node) in nodes.iter_mut().enumerate().skip(start) {
            node.at = None;
            if node.class == "Tunnel" {
                self.nodes.insert(index);
                for (pin, pin_info) in node.pins.iter().enumerate() {
                    if let Some(&other) = pins.get(&(pin_info.name.clone(), !pin_info.is_output)) {
                        self.join(PinRef { node: index, pin }, PinRef { node: outer, pin: other });
                    }
                }
            }
        }
    }

    fn join(&mut self, a: PinRef, b: PinRef) {
        self.opposite.extend([(a, b), (b, a)]);
    }

    /// Follows a link through the marked nodes to a node that stays, or else to the unlinked pin where the wire stops.
    /// `None` for a cycle or a pin with no other side.
    fn follow(&mut self, mut end: PinRef, nodes: &[Node]) -> Option<PinRef> {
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
            let Some(&other) = self.opposite.get(&end) else { break None };
            match nodes[other.node].pins[other.pin].links.first() {
                Some(&next) => end = next,
                None => break Some(other),
            }
        };
        self.ends.extend(path.into_iter().map(|end| (end, found)));
        found
    }

    /// The positions of the reroute nodes that a link passes, starting with the one that has the pin `first`.
    fn reroutes(&self, first: PinRef, nodes: &[Node]) -> Vec<(i64, i64)> {
        let next = |end: &PinRef| {
            let other = self.opposite.get(end)?;
            nodes[other.node].pins[other.pin].links.first().copied()
        };
        let passed = std::iter::successors(Some(first), next).take(MAX_REROUTES).map(|end| &nodes[end.node]);
        passed.filter(|node| node.class == "Knot").filter_map(|node| node.at).collect()
    }

    /// Links the remaining nodes directly, and removes the marked ones. One that has a comment becomes a comment box.
    pub fn remove_from<'t>(mut self, mut nodes: Vec<Node<'t>>, notes: &mut Notes) -> Vec<Node<'t>> {
        let mut links = Vec::new();
        let mut values = Vec::new();
        let mut routes = Vec::new();
        for (index, node) in nodes.iter().enumerate() {
            if self.nodes.contains(&index) {
                continue;
            }
            // Follow links from the side that has only one: data inputs and exec outputs. A `Target` may have many.
            for (pin, pin_info) in node.pins.iter().enumerate().filter(|(_, pin)| pin.is_exec() == pin.is_output) {
                let count = if pin_info.name == "self" { usize::MAX } else { 1 };
                for &link in pin_info.links.iter().take(count) {
                    let Some(end) = self.follow(link, &nodes) else { continue };
                    let this = PinRef { node: index, pin };
                    let other = &nodes[end.node].pins[end.pin];
                    if !self.nodes.contains(&end.node) && other.is_exec() == pin_info.is_exec() {
                        links.push((this, end));
                        routes.push((this, self.reroutes(link, &nodes)));
                    } else if !other.is_output && !other.value.is_empty() && notes.charge(other.value.len()) {
                        values.push((this, other.value.clone()));
                    }
                }
            }
        }
        for pin in nodes.iter_mut().flat_map(|node| &mut node.pins) {
            pin.links.clear();
        }
        for (a, b) in links {
            connect(&mut nodes, a, b);
        }
        for (end, mut points) in routes.into_iter().filter(|(_, points)| !points.is_empty()) {
            let pin = &mut nodes[end.node].pins[end.pin];
            if !pin.is_output {
                points.reverse();
            }
            pin.reroutes = points;
        }
        for (end, value) in values {
            nodes[end.node].pins[end.pin].value = value;
        }
        // Group 0 stays, and group 1 is dropped.
        let mut groups = vec![0; nodes.len()];
        for (index, node) in nodes.iter_mut().enumerate().filter(|(index, _)| self.nodes.contains(index)) {
            // The comment on a disabled event is the editor's own hint, so it is dropped too.
            if node.comment().is_empty() || node.is_event() {
                groups[index] = 1;
            }
            node.class = Node::COMMENT;
            node.pins = Vec::new();
        }
        partition(nodes, &groups, 2).swap_remove(0)
    }
}

/// If a pin is split, moves its parts to a new [`Node::SPLIT`] node, and wires that to the pin. The parts then survive
/// the removal of the pin's node.
fn move_parts(nodes: &mut Vec<Node>, end: PinRef) {
    let split = &nodes[end.node].pins[end.pin];
    if split.parts.is_empty() || split.parent.is_some() {
        return;
    }
    let mut inner = split.clone();
    inner.is_output = !split.is_output;
    inner.parts = Vec::new();
    inner.links = Vec::new();
    let node = nodes.len();
    let mut pins = vec![inner];
    let mut pending = VecDeque::from([(end.pin, None)]);
    while let Some((old, parent)) = pending.pop_front() {
        let old_pin = &mut nodes[end.node].pins[old];
        let new = pins.len();
        let parts = std::mem::take(&mut old_pin.parts);
        let links = std::mem::take(&mut old_pin.links);
        let mut pin = old_pin.clone();
        pending.extend(parts.into_iter().map(|part| (part, Some(new))));
        for other in &links {
            let back = nodes[other.node].pins[other.pin].links.iter_mut();
            for back in back.filter(|back| **back == PinRef { pin: old, ..end }) {
                *back = PinRef { node, pin: new };
            }
        }
        pin.parent = parent;
        pin.links = links;
        if let Some(parent) = parent {
            pins[parent].parts.push(new);
        }
        pins.push(pin);
    }
    nodes.push(Node { class: Node::SPLIT, object: nodes[end.node].object, pins, at: None, body: None });
    connect(nodes, end, PinRef { node, pin: 0 });
}
