//! Loops that do not do what they seem to: `latent-in-loop` and `endless-loop`.

use bpvm_vm::bytecode::Type;
use bpvm_vm::catalog::Effect;
use foldhash::HashSet;
use petgraph::algo::kosaraju_scc;
use petgraph::visit::EdgeRef;

use super::Lint;
use super::effects::{Deed, Effects, effect};
use super::flow::Step;
use super::plan::{Place, Plan};
use super::report::Reporter;
use crate::check::graph::{Action, GraphKind, Source};
use crate::diagnostics::Problem;
use crate::expand::{At, InstanceId};

/// A loop is any `Sequence` with an output that leads back to it at once. Its body is the outputs before that one.
pub fn latent(plan: &Plan, _: &Effects, reporter: &mut Reporter) {
    let steps = &plan.flow.steps;
    let at_once = steps.filter_map(|_, _| Some(()), |_, edge| (!edge.waits).then_some(()));
    let mut cycles = vec![0; steps.node_count()];
    for (cycle, members) in kosaraju_scc(&at_once).into_iter().enumerate() {
        members.into_iter().for_each(|step| cycles[step.index()] = cycle);
    }
    let mut pending = Vec::new();
    for step in steps.node_indices() {
        let outputs = || steps.edges(step).filter(|edge| edge.weight().in_sequence);
        let back = outputs().filter(|edge| cycles[edge.target().index()] == cycles[step.index()]);
        let last = back.map(|edge| edge.weight().output).max().unwrap_or(0);
        pending.extend(outputs().filter(|edge| edge.weight().output < last).map(|edge| (edge.target(), step)));
    }
    let mut seen = HashSet::default();
    while let Some((step, round)) = pending.pop() {
        let ((at, pin), round_at) = (steps[step], plan.flow.at(round));
        if !seen.insert(step) || passes_once(plan, step) {
            continue;
        } else if !plan.node(at).is_latent() {
            pending.extend(steps.neighbors(step).map(|next| (next, round)));
        } else if pin == 0 {
            let (wait, repeater) = plan.together(at, round_at);
            let problem = Problem::new(wait.span, format!("the loop `{}` does not wait for `{}`", repeater.id, wait.id))
                .also(repeater.span, "this runs all its rounds at once")
                .note("a latent node ends its chain, and has one wait at a time: it goes on once, after the loop is over")
                .help("use `ForLoopAsync` or `ForEachLoopAsync` and link the wait to its `Next`, or link it back to a `Branch`");
            reporter.at(Lint::LatentInLoop, plan, &[at, round_at], problem);
        }
    }
}

/// Whether only one round gets past it: it is a `DoOnce`, or a `Sequence` that also breaks a loop.
fn passes_once(plan: &Plan, step: Step) -> bool {
    let breaks = |next: Step| {
        let (at, pin) = plan.flow.steps[next];
        plan.standard_macro(at).is_some_and(|name| name.contains("Loop"))
            && &*plan.node(at).signature.exec_inputs.name_at(pin) == "Break"
    };
    plan.standard_macro(plan.flow.at(step)) == Some("DoOnce")
        || plan.flow.steps.edges(step).any(|edge| edge.weight().in_sequence && breaks(edge.target()))
}

pub fn endless(plan: &Plan, effects: &Effects, reporter: &mut Reporter) {
    for at in plan.flow.nodes().filter(|&at| plan.standard_macro(at) == Some("WhileLoop")) {
        let Some(waits) = Condition::of(plan, effects, at).and_then(|condition| condition.stays(plan, effects, at))
        else {
            continue;
        };
        let node = plan.node(at);
        let problem = Problem::new(node.span, format!("the body of `{}` cannot change its condition", node.id))
            .note("once the loop starts, it runs until the limit on steps stops it with a fault");
        let problem = match waits {
            true => {
                problem.help("time stands still in a loop, and what follows a wait comes too late; use `WaitUntil`")
            }
            false => problem.help("change what `Condition` reads in `LoopBody`, or use `WaitUntil` to wait for it"),
        };
        reporter.at(Lint::EndlessLoop, plan, &[at], problem);
    }
}

/// What the condition of a `WhileLoop` depends on.
#[derive(Default)]
struct Condition {
    places: HashSet<Place>,
    /// Whether it reads what a call could change.
    is_shared: bool,
    /// Whether it reads variables that are not among the places, through a function or a reference.
    is_vague: bool,
    reads_timers: bool,
}

impl Condition {
    /// Gives nothing if it may change by itself, or is never true.
    fn of(plan: &Plan, effects: &Effects, at: At) -> Option<Self> {
        let (mut condition, inputs) = (Condition::default(), &plan.node(at).inputs);
        if matches!(inputs[0].operand.source, Source::Default | Source::Bits(0)) {
            return None;
        }
        let in_events = !matches!(plan.expansion.root().kind, GraphKind::Function(_));
        let units = plan.reads(at, inputs, |at, operand| {
            let place = plan.place(at, operand);
            condition.is_vague |= plan.is_reference(place);
            condition.is_shared |= matches!(plan.symbols.types[operand.ty], Type::Object(_))
                || matches!(place, Place::Variable(_))
                || in_events && matches!(place, Place::Local(..) | Place::Stored(_));
            if !matches!(place, Place::Result(_) | Place::Temporary) {
                condition.places.insert(place);
            }
        })?;
        for unit in units.into_iter().map(|unit| plan.expansion.units[unit]).filter(|unit| unit.pin.is_none()) {
            match plan.node(unit.at).action {
                Action::Host { .. } => return None,
                _ if effects.is_restless(plan, unit.at) => return None,
                Action::Call(_) => condition.is_vague = true,
                _ => condition.reads_timers |= effect(plan, unit.at) == Effect::ReadsWorld,
            }
        }
        let is_hosts = |place: &Place| match *place {
            Place::Variable(field) => plan.symbols.fields[field].property.is_some(),
            place => place == Place::Unknown,
        };
        (!condition.places.iter().any(is_hosts)).then_some(condition)
    }

    /// If the body of the loop `at` surely leaves it as it is, says whether that body has a wait.
    fn stays(&self, plan: &Plan, effects: &Effects, at: At) -> Option<bool> {
        let mut waits = false;
        for step in plan.flow.reach(body(plan, at)?, false)? {
            let (at, node) = (plan.flow.at(step), plan.node(plan.flow.at(step)));
            match node.action {
                Action::Return => return None,
                Action::Outputs if at.instance == InstanceId::ROOT => return None,
                Action::Macro { .. } | Action::Outputs => continue,
                _ if self.places.contains(&Place::Stored(at)) && !node.is_latent() => return None,
                _ => waits |= node.is_latent(),
            }
            let units = plan.upstream(at, &node.inputs)?.into_iter().map(|unit| plan.expansion.units[unit]);
            let mut nodes = units.filter(|unit| unit.pin.is_none()).map(|unit| unit.at).chain([at]);
            if nodes.any(|at| self.is_changed_by(plan, effects, at)) {
                return None;
            }
        }
        Some(waits)
    }

    fn is_changed_by(&self, plan: &Plan, effects: &Effects, at: At) -> bool {
        let is_open = self.is_shared || self.is_vague || self.reads_timers;
        let touches = |&(_, place): &(usize, Place)| {
            self.places.contains(&place)
                || self.is_vague && matches!(place, Place::Variable(_))
                || is_open && plan.is_reference(place)
        };
        let only_prints = plan.catalog_name(at) == Some("PrintString");
        is_open && effects.does(plan, at, Deed::Changes)
            || (self.is_vague || self.reads_timers) && effects.does(plan, at, Deed::Acts) && !only_prints
            || effects.written(plan, at).iter().any(touches)
    }
}

/// The step by which a standard loop leaves for its body, which is its first exec output.
fn body(plan: &Plan, at: At) -> Option<Vec<Step>> {
    let instance = plan.expansion.child(at)?;
    let exits = plan.flow.entries(At { instance, node: plan.expansion.instances[instance].graph.exit? });
    Some(exits.iter().copied().filter(|&step| plan.flow.steps[step].1 == 0).collect())
}
