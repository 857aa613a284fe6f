//! Lays out nodes one after another, and writes them as RON, one to a line. Makes no random choice.

use std::fmt;

/// A wire: the pin and its expression.
pub type Wire = (String, String);

/// Takes any number of `"Pin" => expression`.
macro_rules! wires {
    ($($pin:expr => $expression:expr),* $(,)?) => { vec![$(($pin.to_string(), $expression.to_string())),*] };
}
pub(crate) use wires;

#[derive(Clone, Copy)]
pub struct NodeId(usize);

/// An exec output.
pub type Exit = (NodeId, String);

#[derive(Default)]
pub struct Graph {
    nodes: Vec<Node>,
    /// The exec outputs that lead to the next node.
    pub open: Vec<Exit>,
}

struct Node {
    kind: String,
    params: Vec<String>,
    wires: Vec<Wire>,
    links: Vec<(String, String)>,
}

impl Graph {
    /// A node that nothing leads to.
    pub fn place(&mut self, kind: &str, wires: Vec<Wire>) -> NodeId {
        self.nodes.push(Node { kind: kind.into(), params: Vec::new(), wires, links: Vec::new() });
        NodeId(self.nodes.len() - 1)
    }

    /// Starts a new chain at an event or a function's entry.
    pub fn start(&mut self, kind: &str, params: Vec<String>) -> NodeId {
        let node = self.place(kind, Vec::new());
        self.nodes[node.0].params = params;
        self.resume(node, "Then");
        node
    }

    /// Ends the chain at a new node.
    pub fn enter(&mut self, kind: &str, wires: Vec<Wire>) -> NodeId {
        let node = self.place(kind, wires);
        self.link(&node.to_string());
        node
    }

    /// Adds a node to the chain, which goes on at its *Then*.
    pub fn step(&mut self, kind: &str, wires: Vec<Wire>) -> NodeId {
        let node = self.enter(kind, wires);
        self.resume(node, "Then");
        node
    }

    /// Ends the chain at an exec input.
    pub fn link(&mut self, target: &str) {
        for (node, pin) in self.open.drain(..) {
            self.nodes[node.0].links.push((pin, target.into()));
        }
    }

    /// Leaves the chain as it is, and goes on from this exec output.
    pub fn resume(&mut self, node: NodeId, pin: &str) {
        self.open = vec![(node, pin.into())];
    }

    /// Goes on only if the condition holds. Gives the exit that is taken otherwise.
    pub fn provided(&mut self, condition: &str) -> Exit {
        let branch = self.enter("Branch", wires!["Condition" => condition]);
        self.resume(branch, "True");
        (branch, "False".into())
    }
}

impl fmt::Display for NodeId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "n{}", self.0)
    }
}

impl fmt::Display for Graph {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        writeln!(f, "graph: {{")?;
        for (index, node) in self.nodes.iter().enumerate() {
            write!(f, "    \"{}\": (node: {:?}", NodeId(index), node.kind)?;
            if !node.params.is_empty() {
                write!(f, ", params: {:?}", node.params)?;
            }
            for (field, pairs) in [("wires", &node.wires), ("exec", &node.links)] {
                if !pairs.is_empty() {
                    let pairs: Vec<_> = pairs.iter().map(|(pin, text)| format!("{pin:?}: {text:?}")).collect();
                    write!(f, ", {field}: {{{}}}", pairs.join(", "))?;
                }
            }
            writeln!(f, "),")?;
        }
        write!(f, "}}")
    }
}
