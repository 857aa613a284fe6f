//! The exec links of an expanded graph, and which nodes may run after which.

use std::cell::Cell;

use foldhash::{HashMap, HashSet};
use petgraph::Direction::Incoming;
use petgraph::graph::{DiGraph, NodeIndex};
use petgraph::visit::EdgeRef;

use crate::check::graph::{Action, Link, Node};
use crate::declare::builtin;
use crate::expand::{At, Expansion, InstanceId};

/// An exec input of a node, or a node that starts a chain.
pub type Step = NodeIndex;

#[derive(Clone, Copy)]
pub struct Edge {
    /// The exec output that it leaves by.
    pub output: usize,
    /// Whether it leaves a latent node, and so is followed in a later call.
    pub waits: bool,
    /// Whether it leaves a `Sequence`.
    pub in_sequence: bool,
}

/// Holds only what a chain can reach.
pub struct Flow {
    pub steps: DiGraph<(At, usize), Edge>,
    /// The steps of each node.
    entries: HashMap<At, Vec<Step>>,
    /// When a depth-first walk entered and left each step.
    visits: Vec<(usize, usize)>,
    pub budget: Budget,
}

/// Keeps a series of searches linear, though each could cover the whole graph. Once it is spent, they give no answer.
pub struct Budget {
    whole: usize,
    left: Cell<usize>,
}

impl Budget {
    pub fn refill(&self) {
        self.left.set(self.whole);
    }

    pub fn spend(&self, work: usize) -> Option<()> {
        let left = self.left.get().checked_sub(work);
        self.left.set(left.unwrap_or(0));
        left.map(|_| ())
    }
}

/// What may run after a node, before that runs again.
#[derive(Default)]
pub struct After {
    /// With no wait in between.
    pub now: HashSet<At>,
    pub later: HashSet<At>,
    /// The events, or the entry, that lead to the node.
    pub starts: Vec<Step>,
}

impl After {
    pub fn contains(&self, at: At) -> bool {
        self.now.contains(&at) || self.later.contains(&at)
    }
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum When {
    Before,
    Now,
    Later,
}

impl Flow {
    pub fn new(expansion: &Expansion) -> Self {
        let size = expansion.instances.items().iter().map(|instance| instance.graph.nodes.len()).sum::<usize>();
        let budget = Budget { whole: 200_000 + 64 * size, left: Cell::new(0) };
        let mut flow = Flow { steps: DiGraph::new(), entries: HashMap::default(), visits: Vec::new(), budget };
        let mut known = HashMap::default();
        let starts = expansion.root().nodes.iter().filter(|(_, node)| is_start(node));
        let starts = starts.map(|(node, _)| (None, Some((At { instance: InstanceId::ROOT, node }, 0))));
        // An item with no target marks the leaving of its step.
        let mut pending: Vec<(Option<(Step, Edge)>, _)> = starts.collect();
        pending.reverse();
        while let Some((from, to)) = pending.pop() {
            let Some((at, pin)) = to else {
                from.into_iter().for_each(|(step, _)| flow.visits[step.index()].1 = flow.steps.node_count());
                continue;
            };
            let step = *known.entry((at, pin)).or_insert_with(|| {
                let (step, node) = (flow.steps.add_node((at, pin)), expansion.node(at));
                flow.entries.entry(at).or_default().push(step);
                flow.visits.push((step.index(), 0));
                let in_sequence = matches!(node.action, Action::Flow(builtin::Flow::Sequence));
                let edge = |output| Some((step, Edge { output, waits: node.is_latent(), in_sequence }));
                pending.push((edge(0), None));
                let (owner, first, links) = exits(expansion, at, pin);
                for (output, link) in links.iter().enumerate().rev() {
                    pending.extend(
                        link.map(|Link { node, pin }| (edge(first + output), Some((At { node, ..owner }, pin)))),
                    );
                }
                step
            });
            from.into_iter().for_each(|(from, edge)| _ = flow.steps.add_edge(from, step, edge));
        }
        flow
    }

    pub fn at(&self, step: Step) -> At {
        self.steps[step].0
    }

    pub fn entries(&self, at: At) -> &[Step] {
        self.entries.get(&at).map_or(&[], Vec::as_slice)
    }

    /// Each node that a chain can reach, once.
    pub fn nodes(&self) -> impl Iterator<Item = At> {
        self.steps.node_indices().filter(|&step| self.entries(self.at(step))[0] == step).map(|step| self.at(step))
    }

    /// A quick test that links lead from one node to another. It misses some that do.
    pub fn plainly_leads(&self, from: At, to: At) -> bool {
        let first = |at| self.entries(at).first().map(|step| self.visits[step.index()]);
        first(from).zip(first(to)).is_some_and(|(from, to)| from.0 < to.0 && to.0 < from.1)
    }

    /// The steps that links lead to from `pending`, and those themselves.
    pub fn reach(&self, mut pending: Vec<Step>, through_waits: bool) -> Option<Vec<Step>> {
        let (mut seen, mut found) = (HashSet::default(), Vec::new());
        while let Some(step) = pending.pop() {
            self.budget.spend(1)?;
            if seen.insert(step) {
                found.push(step);
                let edges = self.steps.edges(step).filter(|edge| through_waits || !edge.weight().waits);
                pending.extend(edges.map(|edge| edge.target()));
            }
        }
        Some(found)
    }

    /// Follows the node's links, and the other outputs of each `Sequence` that leads to it.
    pub fn after(&self, at: At) -> Option<After> {
        let mut after = After::default();
        let onward = |step, when| {
            self.steps
                .edges(step)
                .map(move |edge| (edge.target(), if edge.weight().waits { When::Later } else { when }))
        };
        let mut ahead: Vec<_> = self.entries(at).iter().flat_map(|&step| onward(step, When::Now)).collect();
        let mut behind: Vec<_> = self.entries(at).iter().map(|&step| (step, false)).collect();
        let mut seen = HashSet::default();
        while let Some((step, waited)) = behind.pop() {
            self.budget.spend(1)?;
            if !seen.insert((step, waited)) {
                continue;
            }
            after.starts.extend(self.steps.edges_directed(step, Incoming).next().is_none().then_some(step));
            for edge in self.steps.edges_directed(step, Incoming) {
                behind.push((edge.source(), waited || edge.weight().waits));
                for other in self.steps.edges(edge.source()).take_while(|_| edge.weight().in_sequence) {
                    self.budget.spend(1)?;
                    let is_next = !waited && other.weight().output > edge.weight().output;
                    if other.id() != edge.id() {
                        ahead.push((other.target(), if is_next { When::Now } else { When::Before }));
                    }
                }
            }
        }
        let mut seen = HashSet::default();
        while let Some((step, when)) = ahead.pop() {
            self.budget.spend(1)?;
            match when {
                When::Before => {}
                When::Now => _ = after.now.insert(self.at(step)),
                When::Later => _ = after.later.insert(self.at(step)),
            }
            if self.at(step) != at && seen.insert((step, when)) {
                ahead.extend(onward(step, when));
            }
        }
        Some(after)
    }
}

pub fn is_start(node: &Node) -> bool {
    matches!(node.action, Action::Event(_) | Action::Entry | Action::Inputs)
}

/// Where entering `pin` may lead: the node that has those links, the number of the first, and the links.
fn exits<'g>(expansion: &Expansion<'g>, at: At, pin: usize) -> (At, usize, &'g [Option<Link>]) {
    let passed_to = match expansion.node(at).action {
        Action::Macro { .. } => expansion
            .child(at)
            .and_then(|instance| Some(At { instance, node: expansion.instances[instance].graph.entry? })),
        Action::Outputs => expansion.instances[at.instance].parent,
        _ if pin == 0 => return (at, 0, &expansion.node(at).links),
        // A `Cancel` or `Reset`.
        _ => None,
    };
    passed_to.map_or((at, 0, &[]), |to| (to, pin, &expansion.node(to).links[pin..=pin]))
}
