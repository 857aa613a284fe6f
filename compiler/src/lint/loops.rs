//! Loops that do not do what they seem to: `latent-in-loop` and `endless-loop`.

use bpvm_vm::bytecode::Type;
use bpvm_vm::catalog::{Effect, NodeTag};
use foldhash::HashSet;
use petgraph::algo::kosaraju_scc;
use petgraph::visit::EdgeRef;

use super::cfg::{Cfg, Vertex};
use super::effects::{Effects, SideEffect, catalog_effect};
use super::report::Reporter;
use super::view::{GraphView, Place};
use crate::check::graph::{Action, GraphKind, Source};
use crate::diagnostics::Problem;
use crate::expand::{At, InstanceId};

/// `latent-in-loop`: a latent node in the body of a loop that does not wait for it.
pub fn latent_in_loop(view: &GraphView, _: &Effects, reporter: &mut Reporter) {
    let graph = &view.cfg.graph;
    let mut pending = loop_bodies(&view.cfg);
    let mut seen = HashSet::default();
    while let Some((vertex, header)) = pending.pop() {
        if !seen.insert(vertex) || passes_once(view, vertex) {
            continue;
        }
        let (at, pin) = graph[vertex];
        if !view.node(at).is_latent() {
            pending.extend(graph.neighbors(vertex).map(|next| (next, header)));
        } else if pin == 0 {
            let loop_at = view.cfg.at(header);
            let (wait, loop_node) = view.in_common_graph(at, loop_at);
            let problem = Problem::new(wait.span, format!("the loop `{}` does not wait for `{}`", loop_node.id, wait.id))
                .also(loop_node.span, "this runs all its rounds at once")
                .note("a latent node ends its chain, and has one wait at a time: it goes on once, after the loop is over")
                .help("use `ForLoopAsync` or `ForEachLoopAsync` and link the wait to its `Next`, or link it back to a `Branch`");
            reporter.at(view, &[at, loop_at], problem);
        }
    }
}

/// The first vertices of the body of each loop, each with the loop's header.
///
/// A header is a `Sequence` with an output that leads back to it with no wait. The body is the outputs before that one.
fn loop_bodies(cfg: &Cfg) -> Vec<(Vertex, Vertex)> {
    let graph = &cfg.graph;
    let without_waits = graph.filter_map(|_, _| Some(()), |_, edge| (!edge.waits).then_some(()));
    let mut components = vec![0; graph.node_count()];
    for (component, members) in kosaraju_scc(&without_waits).into_iter().enumerate() {
        for vertex in members {
            components[vertex.index()] = component;
        }
    }
    let mut bodies = Vec::new();
    for header in graph.node_indices() {
        let outputs = || graph.edges(header).filter(|edge| edge.weight().in_sequence);
        let back_edges = outputs().filter(|edge| components[edge.target().index()] == components[header.index()]);
        let last = back_edges.map(|edge| edge.weight().output).max().unwrap_or(0);
        bodies.extend(outputs().filter(|edge| edge.weight().output < last).map(|edge| (edge.target(), header)));
    }
    bodies
}

/// Whether only one iteration gets past the vertex: it is a `DoOnce`, or a `Sequence` that also breaks a loop.
fn passes_once(view: &GraphView, vertex: Vertex) -> bool {
    let breaks = |next: Vertex| {
        let (at, pin) = view.cfg.graph[next];
        view.is_standard_loop(at) && &*view.node(at).signature.exec_inputs.name_at(pin) == "Break"
    };
    view.standard_macro(view.cfg.at(vertex)) == Some("DoOnce")
        || view.cfg.graph.edges(vertex).any(|edge| edge.weight().in_sequence && breaks(edge.target()))
}

/// `endless-loop`: a `WhileLoop` whose condition is invariant in its body.
pub fn endless_loop(view: &GraphView, effects: &Effects, reporter: &mut Reporter) {
    for at in view.cfg.nodes().filter(|&at| view.standard_macro(at) == Some("WhileLoop")) {
        let Some(condition) = Condition::of(view, effects, at) else { continue };
        let Some(InvariantLoop { waits }) = condition.invariant_in(view, effects, at) else { continue };
        let node = view.node(at);
        let problem = Problem::new(node.span, format!("the body of `{}` cannot change its condition", node.id))
            .note("once the loop starts, it runs until the limit on steps stops it with a fault");
        let problem = if waits {
            problem.help("time stands still in a loop, and what follows a wait comes too late; use `WaitUntil`")
        } else {
            problem.help("change what `Condition` reads in `LoopBody`, or use `WaitUntil` to wait for it")
        };
        reporter.at(view, &[at], problem);
    }
}

/// A loop whose body cannot change its condition.
struct InvariantLoop {
    /// Whether the body has a latent node.
    waits: bool,
}

/// What the condition of a `WhileLoop` depends on.
#[derive(Default)]
struct Condition {
    places: HashSet<Place>,
    /// Whether it reads what a call could change.
    is_shared: bool,
    /// Whether it may read variables that are not among `places`, through a function or a reference.
    reads_unknown: bool,
    reads_timers: bool,
}

impl Condition {
    /// The condition of the loop `at`. Returns `None` if it may change by itself, or is never true.
    fn of(view: &GraphView, effects: &Effects, at: At) -> Option<Self> {
        let mut condition = Condition::default();
        let inputs = &view.node(at).inputs;
        if matches!(inputs[0].operand.source, Source::Default | Source::Bits(0)) {
            return None;
        }
        let in_events = !matches!(view.expansion.root().kind, GraphKind::Function(_));
        let units = view.reads(at, inputs, |at, operand| {
            let place = view.place(at, operand);
            condition.reads_unknown |= view.is_reference(place);
            condition.is_shared |= matches!(view.symbols.types[operand.ty], Type::Object(_))
                || matches!(place, Place::Variable(_))
                || in_events && matches!(place, Place::Local(..) | Place::Stored(_));
            if !matches!(place, Place::Result(_) | Place::Temporary) {
                condition.places.insert(place);
            }
        })?;
        for unit in units.into_iter().map(|unit| view.expansion.units[unit]).filter(|unit| unit.pin.is_none()) {
            match view.node(unit.at).action {
                Action::Host { .. } => return None,
                _ if effects.has_any(view, unit.at) => return None,
                Action::Call(_) => condition.reads_unknown = true,
                _ => condition.reads_timers |= catalog_effect(view, unit.at) == Effect::ReadsWorld,
            }
        }
        let host_may_change = |place: &Place| match *place {
            Place::Variable(field) => view.symbols.fields[field].property.is_some(),
            place => place == Place::Unknown,
        };
        if condition.places.iter().any(host_may_change) {
            return None;
        }
        Some(condition)
    }

    /// Returns `None` if the body of the loop `at` may change the condition, or may leave the loop.
    fn invariant_in(&self, view: &GraphView, effects: &Effects, at: At) -> Option<InvariantLoop> {
        let mut waits = false;
        for vertex in view.cfg.reachable(body(view, at)?, false)? {
            let at = view.cfg.at(vertex);
            let node = view.node(at);
            match node.action {
                Action::Return => return None,
                Action::Outputs if at.instance == InstanceId::ROOT => return None,
                Action::Macro { .. } | Action::Outputs => continue,
                _ if self.places.contains(&Place::Stored(at)) && !node.is_latent() => return None,
                _ => waits |= node.is_latent(),
            }
            let units = view.upstream(at, &node.inputs)?.into_iter().map(|unit| view.expansion.units[unit]);
            let mut nodes = units.filter(|unit| unit.pin.is_none()).map(|unit| unit.at).chain([at]);
            if nodes.any(|at| self.is_changed_by(view, effects, at)) {
                return None;
            }
        }
        Some(InvariantLoop { waits })
    }

    fn is_changed_by(&self, view: &GraphView, effects: &Effects, at: At) -> bool {
        let is_open = self.is_shared || self.reads_unknown || self.reads_timers;
        let touches = |&(_, place): &(usize, Place)| {
            self.places.contains(&place)
                || self.reads_unknown && matches!(place, Place::Variable(_))
                || is_open && view.is_reference(place)
        };
        let only_prints = view.catalog_tag(at) == Some(NodeTag::PrintString);
        is_open && effects.has(view, at, SideEffect::WritesVariables)
            || (self.reads_unknown || self.reads_timers)
                && effects.has(view, at, SideEffect::ChangesWorld)
                && !only_prints
            || effects.written(view, at).iter().any(touches)
    }
}

/// The vertices at which a standard loop enters its body: those of its first exec output.
fn body(view: &GraphView, at: At) -> Option<Vec<Vertex>> {
    let instance = view.expansion.child(at)?;
    let exits = view.cfg.vertices(At { instance, node: view.expansion.instances[instance].graph.exit? });
    Some(exits.iter().copied().filter(|&vertex| view.cfg.graph[vertex].1 == 0).collect())
}
