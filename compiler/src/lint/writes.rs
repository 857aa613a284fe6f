//! Writes that nothing can observe: `lost-write` and `event-ref`.

use foldhash::HashMap;

use super::effects::Effects;
use super::report::Reporter;
use super::view::ProgramView;
use super::view::{GraphView, Place};
use crate::check::graph::{Action, Source};
use crate::declare::signature::PinRole;

use crate::diagnostics::{Problem, Span};

/// `lost-write`: an impure node that writes to a temporary. Pure nodes are exempt, since they are placed for their results:
/// drawing from a new random stream is fine.
pub fn lost_write(view: &GraphView, effects: &Effects, reporter: &mut Reporter) {
    for at in view.statements() {
        let node = view.node(at);
        for (pin, place) in effects.written(view, at) {
            let source = match place {
                Place::Result(source) => Some(source),
                Place::Temporary => None,
                _ => continue,
            };
            let is_element = source
                .and_then(|source| view.standard_macro(view.written(source)))
                .is_some_and(|name| name.contains("ForEach"));
            // A function may use its array as scratch space for a result, or have a `ref` that this caller does not need.
            let is_scratch =
                node.pins().get(pin).is_some_and(|pin| pin.role == PinRole::Array) && !node.outputs.is_empty();
            let is_unwired =
                matches!((&node.action, &node.inputs[pin].operand.source), (Action::Call(_), Source::Default));
            if is_unwired || is_scratch && !is_element {
                continue;
            }
            // A macro may well write to its input, so the warning points at the placing that gave it a constant.
            let outermost = view.expansion.outward(at).last().unwrap_or(at);
            let (writer, origin) = view.in_common_graph(at, source.unwrap_or(outermost));
            let problem = Problem::new(writer.span, format!("what `{}` writes is lost", writer.id));
            let problem = match source {
                Some(_) if is_element => problem
                    .also(origin.span, "`ArrayElement` is a copy")
                    .note("the loop fetches a new copy at each use, and the array does not change")
                    .help(format!("write to the array itself, as in `Items[{}.ArrayIndex]`", origin.id)),
                Some(_) if origin.span != writer.span => problem
                    .also(origin.span, "a pure node")
                    .note("it changes the output of a pure node, which is made anew at each use")
                    .help("wire the variable itself, or a part of it such as `Hit.Damage` or `Items[i]`"),
                _ => problem
                    .note("it changes a temporary: a constant, a converted copy or the result of an expression")
                    .help("keep the value in a variable of exactly the pin's type, and wire that"),
            };
            reporter.at(view, &[at], problem);
        }
    }
}

/// `event-ref`: `ref` on a parameter of an event or dispatcher, which is always passed by value.
pub fn event_ref(program: &ProgramView, reporter: &mut Reporter) {
    let ProgramView { symbols, graphs, .. } = program;
    if symbols.ignored_refs.is_empty() {
        return;
    }
    // For each parameter, the nodes or blueprints whose `allow` covers it.
    let mut owners = HashMap::<Span, Vec<Span>>::default();
    for (graph, summary) in graphs {
        for &(node, id) in &summary.events {
            for pin in &symbols.routines[id].inputs {
                owners.entry(pin.span).or_default().push(graph.nodes[node].span);
            }
        }
    }
    for class in symbols.classes.items() {
        for pin in class.fields.iter().flat_map(|(_, &field)| symbols.fields[field].params.iter().flatten()) {
            owners.entry(pin.span).or_default().extend(class.span);
        }
    }
    for span in &symbols.ignored_refs {
        let problem = Problem::new(*span, "`ref` has no effect on a parameter of an event or dispatcher")
            .note("it is always a copy, so the caller does not see a write to it")
            .help("remove `ref`, or use a function, which can change its caller's value");
        reporter.report(owners.get(span).into_iter().flatten().copied(), problem);
    }
}
