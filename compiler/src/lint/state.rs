//! `state-in-function`: a node that remembers its pulses, where it never gets a second one.

use super::Lint;
use super::effects::Effects;
use super::plan::Plan;
use super::report::Reporter;
use crate::check::graph::{Action, GraphKind};
use crate::declare::builtin::Flow;
use crate::diagnostics::Problem;

pub fn in_function(plan: &Plan, _: &Effects, reporter: &mut Reporter) {
    let function = plan.expansion.root();
    let GraphKind::Function(_) = function.kind else { return };
    for at in plan.flow.nodes() {
        let kind = match (plan.standard_macro(at), &plan.node(at).action) {
            (Some(name @ ("DoOnce" | "DoN" | "FlipFlop" | "Gate")), _) => name,
            (_, Action::Flow(Flow::MultiGate)) => "MultiGate",
            _ => continue,
        };
        if plan.flow.after(at).is_some_and(|after| !after.contains(at)) {
            let placing = plan.node(plan.expansion.outward(at).last().unwrap_or(at));
            let message = format!("`{}` forgets its state at each call of `{}`", placing.id, function.name);
            let problem = Problem::new(placing.span, message)
                .note(format!("each call of a function has a new `{kind}`, and this one gets only one pulse"))
                .help("move it to the event graph, or keep the state in a variable");
            reporter.at(Lint::StateInFunction, plan, &[at], problem);
        }
    }
}
