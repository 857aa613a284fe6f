//! Numbers the nodes and pins that a run reaches, and counts each node's runs. Grows with the program, never with the run.

use std::collections::HashMap;

use serde::Serialize;

use bpvm_vm::Node;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize)]
pub struct NodeId(usize);

#[derive(Clone, Copy, Serialize)]
pub struct PinId(usize);

#[derive(Default, Serialize)]
pub struct Nodes {
    nodes: Vec<Row>,
    pins: Vec<String>,
    #[serde(skip)]
    by_key: HashMap<u64, NodeId>,
    /// A place, unlike a key, stays the same through a reload.
    #[serde(skip)]
    by_place: HashMap<Place, NodeId>,
    #[serde(skip)]
    by_name: HashMap<String, PinId>,
}

#[derive(Clone, PartialEq, Eq, Hash, Serialize)]
struct Place {
    graph: String,
    id: String,
    placing: Option<NodeId>,
}

#[derive(Serialize)]
struct Row {
    #[serde(flatten)]
    place: Place,
    standard: bool,
    runs: u64,
}

impl Nodes {
    pub fn node(&mut self, node: Node<'_>) -> NodeId {
        if let Some(&id) = self.by_key.get(&node.key()) {
            return id;
        }
        // Most keys are then those of programs that reloads have replaced.
        if self.by_key.len() > 2 * self.nodes.len() {
            self.by_key.clear();
        }
        let placing = node.placed_by().map(|placing| self.node(placing));
        let place = Place { graph: node.graph().to_owned(), id: node.id().to_owned(), placing };
        let id = *self.by_place.entry(place).or_insert_with_key(|place| {
            self.nodes.push(Row { place: place.clone(), standard: node.is_standard(), runs: 0 });
            NodeId(self.nodes.len() - 1)
        });
        self.by_key.insert(node.key(), id);
        id
    }

    pub fn count_run(&mut self, NodeId(index): NodeId) {
        self.nodes[index].runs += 1;
    }

    pub fn pin(&mut self, name: &str) -> PinId {
        self.by_name.get(name).copied().unwrap_or_else(|| {
            let id = PinId(self.pins.len());
            self.pins.push(name.to_owned());
            self.by_name.insert(name.to_owned(), id);
            id
        })
    }
}
