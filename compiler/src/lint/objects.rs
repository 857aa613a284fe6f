//! `unheld-object`: a new object that is used after a wait, though no variable keeps it alive.

use bpvm_vm::bytecode::{ClassId, TypeId};

use super::Lint;
use super::effects::{Deed, Effects};
use super::plan::Plan;
use super::report::Reporter;
use super::stored::readers;
use crate::check::graph::{Action, Input, Source};
use crate::diagnostics::Problem;
use crate::expand::At;

pub fn unheld(plan: &Plan, effects: &Effects, reporter: &mut Reporter) {
    let constructs = |at: At| matches!(plan.node(at).action, Action::Create { class, .. } if !plan.symbols.types.code.is_a(class, ClassId::ACTOR));
    if !plan.statements().any(constructs) || !plan.statements().any(|at| plan.node(at).is_latent()) {
        return;
    }
    for (source, readers) in readers(plan).into_iter().filter(|&(source, _)| constructs(source)) {
        let Some(after) = plan.flow.after(source) else { return };
        let (early, late): (Vec<At>, Vec<At>) = readers.iter().partition(|reader| after.now.contains(reader));
        let Some(&user) = late.iter().find(|reader| after.later.contains(reader)) else { continue };
        if early.into_iter().any(|reader| may_keep(plan, effects, reader, source)) {
            continue;
        }
        let (made, using) = plan.together(source, user);
        let problem =
            Problem::new(made.span, format!("nothing keeps the object from `{}` alive during a wait", made.id))
                .also(using.span, "this uses it after the wait")
                .note("only variables keep an object alive, so a collection during the wait makes this output `None`")
                .help("store it in a variable before the wait");
        reporter.at(Lint::UnheldObject, plan, &[source, user], problem);
    }
}

/// Whether `reader` may put the object from `source` into a variable.
fn may_keep(plan: &Plan, effects: &Effects, reader: At, source: At) -> bool {
    let node = plan.node(reader);
    let carries = |input: &Input| {
        let mut found = false;
        let units = plan.reads(reader, std::slice::from_ref(input), |at, operand| {
            found |= matches!(operand.source, Source::Output(node, _) if At { node, ..at } == source);
        });
        found || units.is_none()
    };
    node.inputs.iter().zip(node.pins()).any(|(input, pin)| {
        let is_plain =
            [TypeId::BOOL, TypeId::INT, TypeId::INT64, TypeId::FLOAT, TypeId::STRING].contains(&input.operand.ty);
        let keeps = match node.action {
            Action::Call(_) if pin.is_target() => effects.does(plan, reader, Deed::SharesSelf),
            Action::Host { .. } => true,
            _ => !pin.is_target() && !matches!(input.operand.source, Source::Member(..)),
        };
        // Writing to an element of a map adds its key.
        let mut adds_key = false;
        input.operand.parts(&mut |part| adds_key |= pin.by_ref() && matches!(part.source, Source::Element(_)));
        (adds_key || keeps && !is_plain) && carries(input)
    })
}
