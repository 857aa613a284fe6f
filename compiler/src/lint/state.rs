//! `state-in-function`: a stateful node, such as `DoOnce`, that runs only once in each call of a function. Its state
//! starts afresh at every call, so it has no effect.

use super::effects::Effects;
use super::report::Reporter;
use super::view::GraphView;
use crate::check::graph::{Action, GraphKind};
use crate::declare::builtin::Flow;
use crate::diagnostics::Problem;

pub fn state_in_function(view: &GraphView, _: &Effects, reporter: &mut Reporter) {
    let function = view.expansion.root();
    let GraphKind::Function(_) = function.kind else { return };
    for at in view.cfg.nodes() {
        let kind = match (view.standard_macro(at), &view.node(at).action) {
            (Some(name @ ("DoOnce" | "DoN" | "FlipFlop" | "Gate")), _) => name,
            (_, Action::Flow(Flow::MultiGate)) => "MultiGate",
            _ => continue,
        };
        if view.cfg.successors(at).is_some_and(|after| !after.contains(at)) {
            let placing = view.node(view.expansion.outward(at).last().unwrap_or(at));
            let message = format!("`{}` forgets its state at each call of `{}`", placing.id, function.name);
            let problem = Problem::new(placing.span, message)
                .note(format!("each call of a function has a new `{kind}`, and this one gets only one pulse"))
                .help("move it to the event graph, or keep the state in a variable");
            reporter.at(view, &[at], problem);
        }
    }
}
