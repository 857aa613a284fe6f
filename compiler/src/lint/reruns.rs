//! `repeated-pure`: a pure node that gives another answer each time, where its author expects one.

use indexmap::{IndexMap, IndexSet};

use super::Lint;
use super::effects::Effects;
use super::plan::Plan;
use super::report::Reporter;
use crate::diagnostics::Problem;
use crate::expand::At;

const HELP: &str = "store its result in a variable with `Set`, and read that";

pub fn repeated(plan: &Plan, effects: &Effects, reporter: &mut Reporter) {
    let restless: foldhash::HashSet<At> = plan.pure_nodes().filter(|&at| effects.is_restless(plan, at)).collect();
    if restless.is_empty() {
        return;
    }
    let feeding = |at, inputs| {
        let units = plan.upstream(at, inputs).into_iter().flatten();
        units.map(|unit| plan.expansion.units[unit].at).filter(|at| restless.contains(at))
    };
    let mut in_loops = IndexMap::new();
    for at in plan.flow.nodes().filter(|&at| plan.standard_macro(at).is_some_and(|name| name.contains("Loop"))) {
        let node = plan.node(at);
        for (pin, input) in node.pins().iter().zip(&node.inputs) {
            if matches!(&*pin.name, "LastIndex" | "Array") {
                in_loops.extend(feeding(at, std::slice::from_ref(input)).map(|source| (source, (at, &pin.name))));
            }
        }
    }
    for (&source, &(at, pin)) in &in_loops {
        let (pure, repeater) = plan.together(source, at);
        let mut problem = Problem::new(
            pure.span,
            format!("{} runs anew in each round of `{}`", subject(plan, source, at), repeater.id),
        );
        if pure.span != repeater.span {
            problem = problem.also(repeater.span, format!("`{pin}` is evaluated again and again"));
        }
        reporter.at(Lint::RepeatedPure, plan, &[source, at], problem.note(reason(plan, source)).help(HELP));
    }
    let mut readers = IndexMap::<At, IndexSet<At>>::new();
    for at in plan.statements() {
        for source in feeding(at, &plan.node(at).inputs).filter(|source| !in_loops.contains_key(source)) {
            readers.entry(source).or_default().insert(plan.written(at));
        }
    }
    for (&source, readers) in readers.iter().filter(|(_, readers)| readers.len() > 1) {
        let Some((first, second)) = in_one_run(plan, readers) else { continue };
        let (pure, (one, other)) = (plan.together(source, first).0, plan.together(first, second));
        let message =
            format!("{} runs once for `{}` and again for `{}`", subject(plan, source, first), one.id, other.id);
        let problem = Problem::new(pure.span, message).also(one.span, "one result").also(other.span, "another");
        reporter.at(Lint::RepeatedPure, plan, &[source, first, second], problem.note(reason(plan, source)).help(HELP));
    }
}

/// Two readers of which one may run after the other. Those on the two arms of a `Branch` never disagree.
fn in_one_run(plan: &Plan, readers: &IndexSet<At>) -> Option<(At, At)> {
    let mut neighbours = readers.iter().copied().zip(readers.iter().copied().skip(1));
    neighbours.find(|&(first, second)| plan.flow.plainly_leads(first, second)).or_else(|| {
        readers.iter().find_map(|&first| {
            let after = plan.flow.after(first)?;
            plan.flow.budget.spend(readers.len())?;
            readers.iter().find(|&&second| second != first && after.contains(second)).map(|&second| (first, second))
        })
    })
}

fn subject(plan: &Plan, source: At, reader: At) -> String {
    let (node, _) = plan.together(source, reader);
    if node.inline { format!("a call in a wire of `{}`", node.id) } else { format!("the pure node `{}`", node.id) }
}

fn reason(plan: &Plan, source: At) -> String {
    let rule = "a pure node runs each time that an impure node needs it";
    match plan.catalog_name(source) {
        Some(name) => format!("{rule}, and `{name}` draws anew each time"),
        None => format!("{rule}, and this function is random or has side effects"),
    }
}
