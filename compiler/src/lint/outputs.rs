//! Reads of an impure node's output when that node has not run: `unset-output` and `cross-event-read`.

use foldhash::HashSet;
use indexmap::{IndexMap, IndexSet};

use super::cfg::Successors;
use super::effects::Effects;
use super::report::Reporter;
use super::view::GraphView;
use crate::check::graph::{Action, GraphKind, Source};
use crate::declare::builtin::Flow;
use crate::declare::lifecycle::{CONSTRUCTION_SCRIPT, DESTROYED};
use crate::diagnostics::Problem;
use crate::expand::At;

/// The lint that [`unset_output`] reports instead of its own when the output belongs to another event.
pub const CROSS_EVENT_READ: &str = "cross-event-read";

/// For each impure node or standard loop whose outputs are read, the impure nodes that read them.
pub fn readers(view: &GraphView) -> IndexMap<At, IndexSet<At>> {
    let mut readers = IndexMap::<At, IndexSet<At>>::new();
    for reader in view.statements() {
        view.reads(reader, &view.node(reader).inputs, |at, operand| {
            let Source::Output(node, _) = operand.source else { return };
            let source = At { node, ..at };
            // The outputs of other macros are state, such as a `Timeline`'s position, which means something at any time.
            let is_stored = match view.node(source).action {
                Action::Macro { .. } => view.is_standard_loop(source),
                _ => !view.node(source).is_pure(),
            };
            if is_stored && view.written(reader) != source {
                readers.entry(source).or_default().insert(reader);
            }
        });
    }
    readers
}

pub fn unset_output(view: &GraphView, _: &Effects, reporter: &mut Reporter) {
    let readers = readers(view);
    view.cfg.budget.refill();
    for (source, mut readers) in readers {
        readers.retain(|&reader| !view.cfg.is_ancestor(source, reader));
        if !readers.is_empty() {
            report_early_reads(view, source, readers, reporter);
        }
    }
}

/// Reports those of `readers` that cannot run after `source`. Returns `None` if the budget runs out.
fn report_early_reads(view: &GraphView, source: At, mut readers: IndexSet<At>, reporter: &mut Reporter) -> Option<()> {
    let after = view.cfg.successors(source)?;
    let is_latent = view.node(source).is_latent();
    let runs_after = |reader: At| if is_latent { after.later.contains(&reader) } else { after.contains(reader) };
    readers.retain(|&reader| !runs_after(reader));
    if readers.is_empty() {
        return Some(());
    }
    let in_events = matches!(view.expansion.root().kind, GraphKind::Events(_));
    let same_event: HashSet<At> =
        view.cfg.reachable(after.starts.clone(), true)?.into_iter().map(|vertex| view.cfg.at(vertex)).collect();
    let may_repeat = may_repeat(view, &after);
    for reader in readers {
        let (reading, read) = view.in_common_graph(reader, source);
        // An event that runs again may mean to read its last run's result, as the two arms of a `FlipFlop` do.
        let is_surely_first =
            view.cfg.is_ancestor(reader, source) && !matches!(view.node(reader).action, Action::Flow(Flow::Branch));
        if in_events && !after.starts.is_empty() && !same_event.contains(&reader) {
            let problem = Problem::new(
                reading.span,
                format!("`{}` reads `{}`, which belongs to another event", reading.id, read.id),
            )
            .also(read.span, "only another event runs this")
            .note("it gets whatever that event left there last, or a default if it has not run")
            .help("pass the value as a parameter, or keep it in a variable");
            reporter.at_as(CROSS_EVENT_READ, view, &[reader, source], problem);
        } else if !may_repeat || in_events && is_surely_first {
            let label = if is_latent { "this has not finished by then" } else { "no chain runs this first" };
            let reason = if is_latent {
                "a latent node's outputs are defaults until its wait ends"
            } else {
                "a wire does not run a node that has exec pins; until a chain does, its outputs are defaults"
            };
            let problem =
                Problem::new(reading.span, format!("`{}` reads `{}` before that has run", reading.id, read.id))
                    .also(read.span, label)
                    .note(reason)
                    .help(format!("link the nodes so that `{}` comes after `{}`", reading.id, read.id));
            reporter.at(view, &[reader, source], problem);
        }
    }
    Some(())
}

/// Whether a chain that leads to the node may start again while the outputs of its last run are still stored.
fn may_repeat(view: &GraphView, after: &Successors) -> bool {
    after.starts.iter().any(|&start| match view.node(view.cfg.at(start)).action {
        Action::Event(id) => {
            !matches!(&*view.symbols.routines[id].name, CONSTRUCTION_SCRIPT | "BeginPlay" | "EndPlay" | DESTROYED)
        }
        Action::Entry => false,
        _ => true,
    })
}
