//! `overwritten-parameter`: an event's parameter that is read after a wait, by when a second call may have replaced it.

use indexmap::IndexMap;

use super::effects::Effects;
use super::report::Reporter;
use super::view::GraphView;
use crate::check::graph::{Action, Source};
use crate::diagnostics::Problem;
use crate::expand::{At, InstanceId};

pub fn overwritten_parameter(view: &GraphView, _: &Effects, reporter: &mut Reporter) {
    if !view.statements().any(|at| view.node(at).is_latent()) {
        return;
    }
    for (event, reads) in parameter_reads(view) {
        let Some(after) = view.cfg.successors(event) else { return };
        let mut first_readers = IndexMap::new();
        for (pin, reader) in reads.into_iter().filter(|(_, reader)| after.later.contains(reader)) {
            first_readers.entry(pin).or_insert(reader);
        }
        for (pin, reader) in first_readers {
            let (reading, called) = view.in_common_graph(reader, event);
            let parameter = called.signature.outputs.name_at(pin);
            let message = format!("`{}` reads `{}.{parameter}` after a wait", reading.id, called.id);
            let problem = Problem::new(reading.span, message)
                .also(called.span, "a second call during the wait overwrites its parameters")
                .note("an instance has one copy of an event's parameters, so this gets the latest call's, not its own")
                .help("queue the values in an array, or give each call an object of its own to wait in");
            reporter.at(view, &[reader, event], problem);
        }
    }
}

/// For each event, the pins that are read, each with the impure node that reads it.
fn parameter_reads(view: &GraphView) -> IndexMap<At, Vec<(usize, At)>> {
    let mut reads = IndexMap::<At, Vec<_>>::new();
    for reader in view.statements() {
        view.reads(reader, &view.node(reader).inputs, |at, operand| {
            let (InstanceId::ROOT, &Source::Output(node, pin)) = (at.instance, &operand.source) else { return };
            let source = At { node, ..at };
            // `Tick` is exempt, since a chain wants the latest `DeltaSeconds`.
            if matches!(view.node(source).action, Action::Event(id) if &*view.symbols.routines[id].name != "Tick") {
                reads.entry(source).or_default().push((pin, reader));
            }
        });
    }
    reads
}
