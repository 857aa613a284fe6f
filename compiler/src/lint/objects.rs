//! `unheld-object`: a new object that is used after a wait, though no variable keeps it alive.

use bpvm_vm::bytecode::TypeId;

use super::effects::{Effects, SideEffect};
use super::outputs::readers;
use super::report::Reporter;
use super::view::GraphView;
use crate::check::graph::{Action, Input, Source};
use crate::diagnostics::Problem;
use crate::expand::At;

pub fn unheld_object(view: &GraphView, effects: &Effects, reporter: &mut Reporter) {
    let constructs = |at: At| match view.node(at).action {
        Action::Create { class, .. } => !view.symbols.types.code.has_lifecycle(class),
        _ => false,
    };
    if !view.statements().any(constructs) || !view.statements().any(|at| view.node(at).is_latent()) {
        return;
    }
    for (source, readers) in readers(view).into_iter().filter(|&(source, _)| constructs(source)) {
        let Some(after) = view.cfg.successors(source) else { return };
        let (early, late): (Vec<At>, Vec<At>) = readers.iter().partition(|reader| after.now.contains(reader));
        let Some(&user) = late.iter().find(|reader| after.later.contains(reader)) else { continue };
        if early.into_iter().any(|reader| may_keep(view, effects, reader, source)) {
            continue;
        }
        let (made, using) = view.in_common_graph(source, user);
        let problem =
            Problem::new(made.span, format!("nothing keeps the object from `{}` alive during a wait", made.id))
                .also(using.span, "this uses it after the wait")
                .note("only variables keep an object alive, so a collection during the wait makes this output `None`")
                .help("store it in a variable before the wait");
        reporter.at(view, &[source, user], problem);
    }
}

/// Whether `reader` may put the object from `source` into a variable.
fn may_keep(view: &GraphView, effects: &Effects, reader: At, source: At) -> bool {
    let node = view.node(reader);
    let carries = |input: &Input| {
        let mut found = false;
        let units = view.reads(reader, std::slice::from_ref(input), |at, operand| {
            found |= matches!(operand.source, Source::Output(node, _) if At { node, ..at } == source);
        });
        found || units.is_none()
    };
    node.inputs.iter().zip(node.pins()).any(|(input, pin)| {
        let is_plain =
            [TypeId::BOOL, TypeId::INT, TypeId::INT64, TypeId::FLOAT, TypeId::STRING].contains(&input.operand.ty);
        let keeps = match node.action {
            Action::Call(_) if pin.is_target() => effects.has(view, reader, SideEffect::LeaksSelf),
            Action::Host { .. } => true,
            _ => !pin.is_target() && !matches!(input.operand.source, Source::Member(..)),
        };
        // Writing to an element of a map adds its key.
        let mut adds_key = false;
        input.operand.parts(&mut |part| adds_key |= pin.by_ref() && matches!(part.source, Source::Element(_)));
        (adds_key || keeps && !is_plain) && carries(input)
    })
}
