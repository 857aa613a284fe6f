//! Builds the [`Expansion`] of one graph, and finds the unit that each wire comes from.

use std::fmt::Write;

use bpvm_vm::bytecode::{Id, Table};
use bpvm_vm::ids;

use crate::check::graph::{Action, Graph, GraphId, GraphKind, Input, LocalId, Node, NodeId, Operand, Source};
use crate::check::pure_cycle;
use crate::diagnostics::{Problem, Problems};
use crate::order;

ids! {
    /// The graph itself, or one placing of a macro in it at any depth.
    InstanceId;
    UnitId;
}

/// A function or event graph with its macros expanded.
pub struct Expansion<'g> {
    pub instances: Table<InstanceId, Instance<'g>>,
    pub units: Table<UnitId, Unit>,
}

/// The graph itself, or the body of a macro at one placing.
pub struct Instance<'g> {
    pub graph: &'g Graph,
    /// The node that places it.
    pub parent: Option<At>,
    /// For a macro that is placed in an expression, how many others precede it in the wires of the same node, in pin order.
    ordinal: usize,
    nodes: Table<NodeId, ExpandedNode>,
}

/// What an instance knows of one of its nodes.
struct ExpandedNode {
    first_unit: UnitId,
    /// For a macro, the instance that it places.
    child: Option<InstanceId>,
    /// How many exec links lead to it.
    links_in: u32,
}

/// A node of an instance.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct At {
    pub instance: InstanceId,
    pub node: NodeId,
}

/// A pure node, or one data input of a macro's placing or of its `Outputs`.
#[derive(Clone, Copy)]
pub struct Unit {
    pub at: At,
    pub pin: Option<usize>,
}

impl InstanceId {
    pub const ROOT: Self = InstanceId(0);
}

impl<'g> Expansion<'g> {
    /// Expands `root`, and reports what only its expansion shows: cycles of data wires, and waits in a function.
    pub fn new(graphs: &'g Table<GraphId, Graph>, root: GraphId, problems: &mut Problems) -> Self {
        let mut expansion = Expansion { instances: Table::default(), units: Table::default() };
        expansion.instantiate(graphs, root, None);
        expansion.refuse_cycles(problems);
        if let GraphKind::Function(_) = graphs[root].kind {
            expansion.refuse_waits(problems);
        }
        expansion
    }

    fn instantiate(&mut self, graphs: &'g Table<GraphId, Graph>, graph: GraphId, parent: Option<At>) -> InstanceId {
        let nodes = Vec::with_capacity(graphs[graph].nodes.len()).into();
        let instance = self.instances.push(Instance { graph: &graphs[graph], parent, ordinal: 0, nodes });
        for (id, node) in graphs[graph].nodes.iter() {
            let at = At { instance, node: id };
            let first_unit = UnitId::at(self.units.len());
            if matches!(node.action, Action::Macro { .. } | Action::Outputs) {
                for pin in 0..node.inputs.len() {
                    self.units.push(Unit { at, pin: Some(pin) });
                }
            } else if node.is_pure() {
                self.units.push(Unit { at, pin: None });
            }
            let body = if let Action::Macro { body, .. } = node.action { body } else { None };
            let child = body.map(|body| self.instantiate(graphs, body, Some(at)));
            self.instances[instance].nodes.push(ExpandedNode { first_unit, child, links_in: 0 });
        }
        for node in graphs[graph].nodes.items().iter().filter(|node| !node.inline) {
            self.number_inline_macros(instance, node, &mut 0);
            for link in node.links.iter().flatten() {
                self.instances[instance].nodes[link.node].links_in += 1;
            }
        }
        instance
    }

    fn number_inline_macros(&mut self, instance: InstanceId, node: &Node, count: &mut usize) {
        for at in node.inputs.iter().flat_map(|input| &input.steps).map(|&node| At { instance, node }) {
            if let Some(child) = self.child(at) {
                self.number_inline_macros(instance, self.node(at), count);
                self.instances[child].ordinal = *count;
                *count += 1;
            }
        }
    }

    pub fn root(&self) -> &'g Graph {
        self.instances[InstanceId::ROOT].graph
    }

    pub fn node(&self, at: At) -> &'g Node {
        &self.instances[at.instance].graph.nodes[at.node]
    }

    /// The instance that a macro's placing stands for.
    pub fn child(&self, at: At) -> Option<InstanceId> {
        self.instances[at.instance].nodes[at.node].child
    }

    /// Whether more than one exec link leads to the node.
    pub fn is_join(&self, at: At) -> bool {
        self.instances[at.instance].nodes[at.node].links_in > 1
    }

    /// The node, and then the placings around it from the inside out.
    pub fn outward(&self, at: At) -> impl Iterator<Item = At> {
        std::iter::successors(Some(at), |at| self.instances[at.instance].parent)
    }

    /// The ids of the placings that lead to a node, and its own, such as `loop/test`. A macro in an expression has the
    /// id of its written node and a number, such as `say#0`. Saves hold these, so none depends on any other written node.
    pub fn path(&self, at: At) -> String {
        let mut path = String::new();
        self.write_path(at, &mut path);
        path
    }

    fn write_path(&self, at: At, path: &mut String) {
        if let Some(parent) = self.instances[at.instance].parent {
            self.write_path(parent, path);
            path.push('/');
        } else if let Some(graph) = &self.root().path {
            path.extend([graph, "/"]);
        }
        let node = self.node(at);
        path.push_str(&node.id);
        if let Some(child) = self.child(at).filter(|_| node.inline) {
            let _ = write!(path, "#{}", self.instances[child].ordinal);
        }
    }

    /// The name of a local, after the path of the node that places its macro.
    pub fn local_path(&self, instance: InstanceId, local: LocalId) -> String {
        let name = &self.instances[instance].graph.locals[local].pin.name;
        self.path_around(&self.instances[instance]).map_or_else(|| name.to_string(), |path| format!("{path}/{name}"))
    }

    /// What the paths of an instance's nodes start with, if anything: the path of its placing, or that of the graph.
    pub fn path_around(&self, instance: &Instance) -> Option<String> {
        instance.parent.map(|at| self.path(at)).or_else(|| self.root().path.as_deref().map(str::to_owned))
    }

    /// The wires that a unit evaluates.
    pub fn inputs(&self, unit: UnitId) -> &'g [Input] {
        let Unit { at, pin } = self.units[unit];
        let inputs = &self.node(at).inputs;
        pin.map_or(inputs, |pin| &inputs[pin..=pin])
    }

    /// The unit that gives an operand, and which of its results that is. A stored output has none.
    pub fn producer(&self, instance: InstanceId, operand: &Operand) -> Option<(UnitId, usize)> {
        let unit =
            |at: At, offset: usize| UnitId::at(self.instances[at.instance].nodes[at.node].first_unit.index() + offset);
        match operand.source {
            Source::Input(pin) => Some((unit(self.instances[instance].parent?, pin), 0)),
            Source::Output(node, pin) => {
                let at = At { instance, node };
                if let Action::Macro { .. } = self.node(at).action {
                    let child = self.child(at)?;
                    return Some((unit(At { instance: child, node: self.instances[child].graph.exit? }, pin), 0));
                }
                self.node(at).is_pure().then(|| (unit(at, 0), pin))
            }
            _ => None,
        }
    }

    /// Adds to `found` the units that must run before `inputs` are evaluated. The nodes within their own expressions are
    /// not among those.
    pub fn needs(&self, instance: InstanceId, inputs: &[Input], found: &mut Vec<UnitId>) {
        let nodes = &self.instances[instance].graph.nodes;
        for Input { steps, operand } in inputs {
            for &step in steps {
                self.needs(instance, &nodes[step].inputs, found);
            }
            operand.leaves(&mut |leaf| {
                let is_inline = matches!(leaf.source, Source::Output(node, _) if nodes[node].inline);
                if !is_inline && let Some((unit, _)) = self.producer(instance, leaf) {
                    found.push(unit);
                }
            });
        }
    }

    pub fn needs_of(&self, unit: UnitId) -> Vec<UnitId> {
        let mut found = Vec::new();
        self.needs(self.units[unit].at.instance, self.inputs(unit), &mut found);
        found
    }

    fn refuse_cycles(&self, problems: &mut Problems) {
        let at = |unit: usize| self.units[UnitId::at(unit)].at;
        let order = order::sort(self.units.len(), |unit| self.needs_of(UnitId::at(unit)).into_iter().map(Id::index));
        for mut cycle in order.cycles {
            // Report the cycle in the outermost graph that it passes through, since a wire there closed it.
            let outermost = cycle.iter().map(|&unit| at(unit).instance).min().expect("a cycle has a unit");
            cycle.retain(|&unit| at(unit).instance == outermost);
            let node = self.node(at(cycle[0]));
            let path = order::spell_cycle(&cycle, |unit| &self.node(at(unit)).id);
            problems.report(pure_cycle(&node.id, node.span, &self.instances[outermost].graph.name, path));
        }
    }

    fn refuse_waits(&self, problems: &mut Problems) {
        for (instance, Instance { graph, .. }) in self.instances.iter() {
            for (node, latent) in graph.nodes.iter().filter(|(_, node)| node.is_latent()) {
                if problems.is_full() {
                    return;
                }
                let placing = self.node(self.outward(At { instance, node }).last().expect("the node itself is first"));
                let message =
                    format!("the function `{}` cannot wait, but its node `{}` does", self.root().name, placing.id);
                let mut problem = Problem::new(placing.span, message);
                if instance != InstanceId::ROOT {
                    problem = problem.also(latent.span, format!("the macro `{}` waits here", graph.name));
                }
                problems.report(problem.help("only an event graph can hold a latent node; use a `CustomEvent`"));
            }
        }
    }
}
