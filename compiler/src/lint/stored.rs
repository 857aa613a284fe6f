//! Stored outputs that are read at the wrong time: `unset-output` and `cross-event-read`.

use foldhash::HashSet;
use indexmap::{IndexMap, IndexSet};

use super::Lint;
use super::effects::Effects;
use super::flow::After;
use super::plan::Plan;
use super::report::Reporter;
use crate::check::graph::{Action, GraphKind, Source};
use crate::declare::builtin::Flow;
use crate::declare::construction::CONSTRUCTION_SCRIPT;
use crate::diagnostics::Problem;
use crate::expand::At;

/// For each impure node or standard loop whose outputs are read, the impure nodes that read them.
pub fn readers(plan: &Plan) -> IndexMap<At, IndexSet<At>> {
    let mut readers = IndexMap::<At, IndexSet<At>>::new();
    for reader in plan.statements() {
        plan.reads(reader, &plan.node(reader).inputs, |at, operand| {
            let Source::Output(node, _) = operand.source else { return };
            let source = At { node, ..at };
            // The outputs of other macros are state, such as a `Timeline`'s position, which means something at any time.
            let is_stored = match plan.node(source).action {
                Action::Macro { .. } => plan.standard_macro(source).is_some_and(|name| name.contains("Loop")),
                _ => !plan.node(source).is_pure(),
            };
            if is_stored && plan.written(reader) != source {
                readers.entry(source).or_default().insert(reader);
            }
        });
    }
    readers
}

pub fn unset(plan: &Plan, _: &Effects, reporter: &mut Reporter) {
    let readers = readers(plan);
    plan.flow.budget.refill();
    for (source, mut readers) in readers {
        readers.retain(|&reader| !plan.flow.plainly_leads(source, reader));
        if !readers.is_empty() {
            judge(plan, source, readers, reporter);
        }
    }
}

fn judge(plan: &Plan, source: At, mut readers: IndexSet<At>, reporter: &mut Reporter) -> Option<()> {
    let after = plan.flow.after(source)?;
    let is_latent = plan.node(source).is_latent();
    readers.retain(|&reader| !if is_latent { after.later.contains(&reader) } else { after.contains(reader) });
    readers.first()?;
    let in_events = matches!(plan.expansion.root().kind, GraphKind::Events(_));
    let same_event: HashSet<At> =
        plan.flow.reach(after.starts.clone(), true)?.into_iter().map(|step| plan.flow.at(step)).collect();
    let may_repeat = may_repeat(plan, &after);
    for reader in readers {
        let (reading, read) = plan.together(reader, source);
        // An event that runs again may mean to read its last run's result, as the two arms of a `FlipFlop` do.
        let is_surely_first =
            plan.flow.plainly_leads(reader, source) && !matches!(plan.node(reader).action, Action::Flow(Flow::Branch));
        if in_events && !after.starts.is_empty() && !same_event.contains(&reader) {
            let problem = Problem::new(
                reading.span,
                format!("`{}` reads `{}`, which belongs to another event", reading.id, read.id),
            )
            .also(read.span, "only another event runs this")
            .note("it gets whatever that event left there last, or a default if it has not run")
            .help("pass the value as a parameter, or keep it in a variable");
            reporter.at(Lint::CrossEventRead, plan, &[reader, source], problem);
        } else if !may_repeat || in_events && is_surely_first {
            let label = if is_latent { "this has not finished by then" } else { "no chain runs this first" };
            let reason = match is_latent {
                true => "a latent node's outputs are defaults until its wait ends",
                false => "a wire does not run a node that has exec pins; until a chain does, its outputs are defaults",
            };
            let problem =
                Problem::new(reading.span, format!("`{}` reads `{}` before that has run", reading.id, read.id))
                    .also(read.span, label)
                    .note(reason)
                    .help(format!("link the nodes so that `{}` comes after `{}`", reading.id, read.id));
            reporter.at(Lint::UnsetOutput, plan, &[reader, source], problem);
        }
    }
    Some(())
}

/// Whether a chain that leads to the node may start more than once with the same frame.
fn may_repeat(plan: &Plan, after: &After) -> bool {
    after.starts.iter().any(|&start| match plan.node(plan.flow.at(start)).action {
        Action::Event(id) => !matches!(&*plan.symbols.routines[id].name, CONSTRUCTION_SCRIPT | "BeginPlay" | "EndPlay"),
        Action::Entry => false,
        _ => true,
    })
}
