//! Numbers the nodes and pins that a run reaches, and counts each node's runs. Grows with the program, never with the run.

use std::collections::HashMap;

use bpvm_vm::Node;
use serde::Serialize;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize)]
pub struct NodeId(usize);

#[derive(Clone, Copy, Serialize)]
pub struct PinId(usize);

#[derive(Default, Serialize)]
pub struct Nodes {
    nodes: Vec<NodeRow>,
    pins: Vec<String>,
    #[serde(skip)]
    by_key: HashMap<u64, NodeId>,
    /// A node's path, unlike its key, stays the same through a reload.
    #[serde(skip)]
    by_path: HashMap<NodePath, NodeId>,
    #[serde(skip)]
    by_name: HashMap<String, PinId>,
}

/// Identifies a node by its graph, its id, and the node that placed its macro, if it is in one.
#[derive(Clone, PartialEq, Eq, Hash, Serialize)]
struct NodePath {
    graph: String,
    id: String,
    placing: Option<NodeId>,
}

#[derive(Serialize)]
struct NodeRow {
    #[serde(flatten)]
    path: NodePath,
    standard: bool,
    runs: u64,
}

impl Nodes {
    pub fn node(&mut self, node: Node<'_>) -> NodeId {
        if let Some(&id) = self.by_key.get(&node.key()) {
            return id;
        }
        // Each reload gives the nodes new keys. Drop the keys once most of them are stale.
        if self.by_key.len() > 2 * self.nodes.len() {
            self.by_key.clear();
        }
        let placing = node.placed_by().map(|placing| self.node(placing));
        let path = NodePath { graph: node.graph().to_owned(), id: node.id().to_owned(), placing };
        let id = *self.by_path.entry(path).or_insert_with_key(|path| {
            self.nodes.push(NodeRow { path: path.clone(), standard: node.is_standard(), runs: 0 });
            NodeId(self.nodes.len() - 1)
        });
        self.by_key.insert(node.key(), id);
        id
    }

    pub fn count_run(&mut self, NodeId(index): NodeId) {
        self.nodes[index].runs += 1;
    }

    pub fn pin(&mut self, name: &str) -> PinId {
        if let Some(&id) = self.by_name.get(name) {
            return id;
        }
        let id = PinId(self.pins.len());
        self.pins.push(name.to_owned());
        self.by_name.insert(name.to_owned(), id);
        id
    }
}
