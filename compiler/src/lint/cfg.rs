//! The control-flow graph of an expanded graph: its exec links, and which nodes may run after which.

use foldhash::{HashMap, HashSet};
use petgraph::Direction::Incoming;
use petgraph::graph::{DiGraph, NodeIndex};
use petgraph::visit::EdgeRef;

use super::budget::Budget;
use crate::check::graph::{Action, Link, Node};
use crate::declare::builtin::Flow;
use crate::expand::{At, Expansion, InstanceId};

/// A control-flow graph. It holds only the nodes that a chain can reach.
pub struct Cfg {
    /// The weight of a vertex is its node, and the index of its exec input.
    pub graph: DiGraph<(At, usize), Edge>,
    /// The vertices of each node.
    vertices: HashMap<At, Vec<Vertex>>,
    /// For each vertex, the end of its subtree in the depth-first walk. Vertices are numbered in preorder, so its
    /// descendants are those between itself and this.
    subtree_ends: Vec<usize>,
    pub budget: Budget,
}

/// An exec input of a node, or a node that starts a chain.
pub type Vertex = NodeIndex;

/// An exec link.
#[derive(Clone, Copy)]
pub struct Edge {
    /// The index of the exec output that it leaves by.
    pub output: usize,
    /// Whether it leaves a latent node, and so is followed only after a wait.
    pub waits: bool,
    /// Whether it leaves a `Sequence`.
    pub in_sequence: bool,
}

/// The nodes that may run after a given node, and before that node runs again.
#[derive(Default)]
pub struct Successors {
    /// Those that may run with no wait in between.
    pub now: HashSet<At>,
    /// Those that may run after a wait.
    pub later: HashSet<At>,
    /// The events, or the function's entry, that lead to the given node.
    pub starts: Vec<Vertex>,
}

impl Successors {
    pub fn contains(&self, at: At) -> bool {
        self.now.contains(&at) || self.later.contains(&at)
    }
}

/// When a vertex runs, relative to the node whose successors are wanted.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Timing {
    /// Earlier, though what follows a wait from there still comes later.
    Before,
    Now,
    Later,
}

/// An item on the stack of the depth-first walk that builds the graph.
enum Visit {
    /// Follow an edge, or start a chain, into an exec input.
    Enter { from: Option<(Vertex, Edge)>, at: At, pin: usize },
    /// All of this vertex's edges have been followed.
    Leave(Vertex),
}

impl Cfg {
    pub fn new(expansion: &Expansion) -> Self {
        let size = expansion.instances.items().iter().map(|instance| instance.graph.nodes.len()).sum();
        let mut cfg = Cfg {
            graph: DiGraph::new(),
            vertices: HashMap::default(),
            subtree_ends: Vec::new(),
            budget: Budget::new(size),
        };
        let mut stack = Vec::new();
        for (node, _) in expansion.root().nodes.iter().filter(|(_, node)| is_start(node)) {
            stack.push(Visit::Enter { from: None, at: At { instance: InstanceId::ROOT, node }, pin: 0 });
        }
        stack.reverse();
        let mut known = HashMap::default();
        while let Some(visit) = stack.pop() {
            match visit {
                Visit::Enter { from, at, pin } => {
                    let vertex =
                        *known.entry((at, pin)).or_insert_with(|| cfg.add_vertex(expansion, at, pin, &mut stack));
                    if let Some((from, edge)) = from {
                        cfg.graph.add_edge(from, vertex, edge);
                    }
                }
                Visit::Leave(vertex) => cfg.subtree_ends[vertex.index()] = cfg.graph.node_count(),
            }
        }
        cfg
    }

    /// Adds the vertex for an exec input, and pushes the visits that follow from it.
    fn add_vertex(&mut self, expansion: &Expansion, at: At, pin: usize, stack: &mut Vec<Visit>) -> Vertex {
        let vertex = self.graph.add_node((at, pin));
        self.vertices.entry(at).or_default().push(vertex);
        self.subtree_ends.push(0);
        stack.push(Visit::Leave(vertex));

        let node = expansion.node(at);
        let in_sequence = matches!(node.action, Action::Flow(Flow::Sequence));
        let (owner, first, links) = outgoing_links(expansion, at, pin);
        for (offset, link) in links.iter().enumerate().rev() {
            let Some(link) = link else { continue };
            let edge = Edge { output: first + offset, waits: node.is_latent(), in_sequence };
            stack.push(Visit::Enter { from: Some((vertex, edge)), at: At { node: link.node, ..owner }, pin: link.pin });
        }
        vertex
    }

    /// The node that a vertex belongs to.
    pub fn at(&self, vertex: Vertex) -> At {
        self.graph[vertex].0
    }

    /// One vertex for each exec input of the node that a chain can reach.
    pub fn vertices(&self, at: At) -> &[Vertex] {
        self.vertices.get(&at).map_or(&[], Vec::as_slice)
    }

    /// Each node that a chain can reach, once.
    pub fn nodes(&self) -> impl Iterator<Item = At> {
        let is_first = |&vertex: &Vertex| self.vertices(self.at(vertex))[0] == vertex;
        self.graph.node_indices().filter(is_first).map(|vertex| self.at(vertex))
    }

    /// Whether `to` is a descendant of `from` in the depth-first tree. This takes constant time and proves that there is a
    /// path, but it misses some paths.
    pub fn is_ancestor(&self, from: At, to: At) -> bool {
        let (Some(from), Some(to)) = (self.vertices(from).first(), self.vertices(to).first()) else { return false };
        from < to && to.index() < self.subtree_ends[from.index()]
    }

    /// The vertices that can be reached from those in `pending`, which are included.
    pub fn reachable(&self, mut pending: Vec<Vertex>, through_waits: bool) -> Option<Vec<Vertex>> {
        let mut seen = HashSet::default();
        let mut found = Vec::new();
        while let Some(vertex) = pending.pop() {
            self.budget.spend(1)?;
            if seen.insert(vertex) {
                found.push(vertex);
                let edges = self.graph.edges(vertex).filter(|edge| through_waits || !edge.weight().waits);
                pending.extend(edges.map(|edge| edge.target()));
            }
        }
        Some(found)
    }

    /// What may run after the node: whatever its links lead to, and the other outputs of each `Sequence` that leads to it.
    pub fn successors(&self, at: At) -> Option<Successors> {
        let mut pending: Vec<_> = self.vertices(at).iter().flat_map(|&vertex| self.next(vertex, Timing::Now)).collect();
        let starts = self.walk_back(at, &mut pending)?;
        let mut successors = Successors { starts, ..Successors::default() };
        let mut seen = HashSet::default();
        while let Some((vertex, timing)) = pending.pop() {
            self.budget.spend(1)?;
            match timing {
                Timing::Before => {}
                Timing::Now => _ = successors.now.insert(self.at(vertex)),
                Timing::Later => _ = successors.later.insert(self.at(vertex)),
            }
            if self.at(vertex) != at && seen.insert((vertex, timing)) {
                pending.extend(self.next(vertex, timing));
            }
        }
        Some(successors)
    }

    /// The targets of a vertex's edges, each with its timing.
    fn next(&self, vertex: Vertex, timing: Timing) -> impl Iterator<Item = (Vertex, Timing)> {
        self.graph
            .edges(vertex)
            .map(move |edge| (edge.target(), if edge.weight().waits { Timing::Later } else { timing }))
    }

    /// Walks back from a node, and returns the starts of the chains that lead to it. Adds to `siblings` the other outputs
    /// of each `Sequence` on the way.
    fn walk_back(&self, at: At, siblings: &mut Vec<(Vertex, Timing)>) -> Option<Vec<Vertex>> {
        let mut starts = Vec::new();
        let mut pending: Vec<_> = self.vertices(at).iter().map(|&vertex| (vertex, false)).collect();
        let mut seen = HashSet::default();
        while let Some((vertex, waited)) = pending.pop() {
            self.budget.spend(1)?;
            if !seen.insert((vertex, waited)) {
                continue;
            }
            if self.graph.edges_directed(vertex, Incoming).next().is_none() {
                starts.push(vertex);
            }
            for edge in self.graph.edges_directed(vertex, Incoming) {
                pending.push((edge.source(), waited || edge.weight().waits));
                if !edge.weight().in_sequence {
                    continue;
                }
                for other in self.graph.edges(edge.source()) {
                    self.budget.spend(1)?;
                    // A `Sequence` does not wait, so all its outputs have run by the time that a wait ends.
                    let runs_after = !waited && other.weight().output > edge.weight().output;
                    if other.id() != edge.id() {
                        siblings.push((other.target(), if runs_after { Timing::Now } else { Timing::Before }));
                    }
                }
            }
        }
        Some(starts)
    }
}

/// Whether the node starts a chain.
pub fn is_start(node: &Node) -> bool {
    matches!(node.action, Action::Event(_) | Action::Entry | Action::Inputs)
}

/// The links that entering `pin` may follow: the node that has them, the index of the first, and the links themselves.
/// A placing passes control to its macro's `Inputs`, and `Outputs` passes it back to the placing.
fn outgoing_links<'g>(expansion: &Expansion<'g>, at: At, pin: usize) -> (At, usize, &'g [Option<Link>]) {
    let passed_to = match expansion.node(at).action {
        Action::Macro { .. } => expansion
            .child(at)
            .and_then(|instance| Some(At { instance, node: expansion.instances[instance].graph.entry? })),
        Action::Outputs => expansion.instances[at.instance].parent,
        _ if pin == 0 => return (at, 0, &expansion.node(at).links),
        // Any other exec input is a `Cancel` or `Reset`, which ends the chain.
        _ => None,
    };
    match passed_to {
        Some(to) => (to, pin, &expansion.node(to).links[pin..=pin]),
        None => (at, 0, &[]),
    }
}
