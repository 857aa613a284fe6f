//! `repeated-pure`: a pure node that is random or has side effects, and runs more often than its author expects.

use indexmap::{IndexMap, IndexSet};

use super::effects::Effects;
use super::report::Reporter;
use super::view::GraphView;
use crate::diagnostics::Problem;
use crate::expand::At;

const HELP: &str = "store its result in a variable with `Set`, and read that";

pub fn repeated_pure(view: &GraphView, effects: &Effects, reporter: &mut Reporter) {
    let effectful: foldhash::HashSet<At> = view.pure_nodes().filter(|&at| effects.has_any(view, at)).collect();
    if effectful.is_empty() {
        return;
    }
    let feeding = |at, inputs| {
        let units = view.upstream(at, inputs).into_iter().flatten();
        units.map(|unit| view.expansion.units[unit].at).filter(|at| effectful.contains(at))
    };
    // A loop evaluates its bound or its array in every iteration.
    let mut in_loops = IndexMap::new();
    for at in view.cfg.nodes().filter(|&at| view.is_standard_loop(at)) {
        let node = view.node(at);
        for (pin, input) in node.pins().iter().zip(&node.inputs) {
            if matches!(&*pin.name, "LastIndex" | "Array") {
                in_loops.extend(feeding(at, std::slice::from_ref(input)).map(|source| (source, (at, &pin.name))));
            }
        }
    }
    for (&source, &(at, pin)) in &in_loops {
        let (pure, loop_node) = view.in_common_graph(source, at);
        let mut problem = Problem::new(
            pure.span,
            format!("{} runs anew in each round of `{}`", subject(view, source, at), loop_node.id),
        );
        if pure.span != loop_node.span {
            problem = problem.also(loop_node.span, format!("`{pin}` is evaluated again and again"));
        }
        reporter.at(view, &[source, at], problem.note(reason(view, source)).help(HELP));
    }
    // Each impure node that reads the result evaluates it anew.
    let mut readers = IndexMap::<At, IndexSet<At>>::new();
    for at in view.statements() {
        for source in feeding(at, &view.node(at).inputs).filter(|source| !in_loops.contains_key(source)) {
            readers.entry(source).or_default().insert(view.written(at));
        }
    }
    for (&source, readers) in readers.iter().filter(|(_, readers)| readers.len() > 1) {
        let Some((first, second)) = in_one_run(view, readers) else { continue };
        let (pure, _) = view.in_common_graph(source, first);
        let (one, other) = view.in_common_graph(first, second);
        let message =
            format!("{} runs once for `{}` and again for `{}`", subject(view, source, first), one.id, other.id);
        let problem = Problem::new(pure.span, message).also(one.span, "one result").also(other.span, "another");
        reporter.at(view, &[source, first, second], problem.note(reason(view, source)).help(HELP));
    }
}

/// Finds two readers of which one may run after the other. Readers on the two arms of a `Branch` never both run.
fn in_one_run(view: &GraphView, readers: &IndexSet<At>) -> Option<(At, At)> {
    // Try the constant-time test on neighbours, before any search.
    for (&first, &second) in readers.iter().zip(readers.iter().skip(1)) {
        if view.cfg.is_ancestor(first, second) {
            return Some((first, second));
        }
    }
    readers.iter().find_map(|&first| {
        let after = view.cfg.successors(first)?;
        view.cfg.budget.spend(readers.len())?;
        let &second = readers.iter().find(|&&second| second != first && after.contains(second))?;
        Some((first, second))
    })
}

/// What a message calls the pure node `source`.
fn subject(view: &GraphView, source: At, reader: At) -> String {
    let (node, _) = view.in_common_graph(source, reader);
    if node.inline { format!("a call in a wire of `{}`", node.id) } else { format!("the pure node `{}`", node.id) }
}

fn reason(view: &GraphView, source: At) -> String {
    let rule = "a pure node runs each time that an impure node needs it";
    match view.catalog_name(source) {
        Some(name) => format!("{rule}, and `{name}` draws anew each time"),
        None => format!("{rule}, and this function is random or has side effects"),
    }
}
