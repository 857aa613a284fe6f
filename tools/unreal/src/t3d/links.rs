//! Edits lists of nodes while keeping their links, which are indices, valid.

use super::model::Node;
use super::pins::PinRef;

/// Records a link at both of its ends.
pub fn connect(nodes: &mut [Node], a: PinRef, b: PinRef) {
    nodes[a.node].pins[a.pin].links.push(b);
    nodes[b.node].pins[b.pin].links.push(a);
}

/// Appends nodes that link only to one another, and renumbers their links.
pub fn append<'t>(nodes: &mut Vec<Node<'t>>, mut more: Vec<Node<'t>>) {
    for end in more.iter_mut().flat_map(|node| &mut node.pins).flat_map(|pin| &mut pin.links) {
        end.node += nodes.len();
    }
    nodes.append(&mut more);
}

/// Partitions nodes into `count` groups, and renumbers their links. `groups` gives each node's group. No link may join
/// two groups.
pub fn partition<'t>(nodes: Vec<Node<'t>>, groups: &[usize], count: usize) -> Vec<Vec<Node<'t>>> {
    let mut sizes = vec![0; count];
    let mut new_indices = Vec::new();
    for &group in groups {
        new_indices.push(sizes[group]);
        sizes[group] += 1;
    }
    let mut partitioned: Vec<Vec<Node>> = (0..count).map(|_| Vec::new()).collect();
    for (mut node, &group) in nodes.into_iter().zip(groups) {
        for end in node.pins.iter_mut().flat_map(|pin| &mut pin.links) {
            end.node = new_indices[end.node];
        }
        partitioned[group].push(node);
    }
    partitioned
}
