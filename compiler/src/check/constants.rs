//! Builds the function that gives each constant and table, and puts those in an order in which a world can run them.

use bpvm_vm::bytecode::TypeId;
use foldhash::HashMap;

use super::argument::Argument;
use super::graph::{Action, Graph, Source};
use super::synthetic::SyntheticFunction;
use super::tables;
use crate::declare::constants::ConstantId;
use crate::declare::signature::Pin;
use crate::declare::symbols::{Home, Symbols, machine_signature};
use crate::diagnostics::{Problem, Problems};
use crate::order;

/// Adds the constants' functions to those that give the `defaults` of structs. Either kind may need the other, so each comes
/// after those that it needs.
pub fn among(
    mut defaults: Vec<(TypeId, Graph)>,
    symbols: &mut Symbols,
    problems: &mut Problems,
) -> Vec<(TypeId, Graph)> {
    if symbols.constants.is_empty() {
        return defaults;
    }
    let structs = defaults.len();
    for id in symbols.constants.ids() {
        defaults.push((symbols.constants[id].holder, function(symbols, problems, id)));
    }
    let positions: HashMap<TypeId, usize> = defaults.iter().map(|&(ty, _)| ty).zip(0..).collect();
    let order = order::sort(defaults.len(), |index| {
        needed_defaults(symbols, &defaults[index].1).into_iter().filter_map(|ty| positions.get(&ty).copied())
    });
    for cycle in &order.cycles {
        // A cycle of structs alone is for `defaults` to judge.
        let Some(&first) = cycle.iter().find(|&&index| index >= structs) else { continue };
        let constant = &symbols.constants.items()[first - structs];
        let problem = Problem::new(constant.pin.span, format!("{} needs itself", constant.describe()));
        problems.report(problem.note(order::spell_cycle(cycle, |index| &defaults[index].1.name)));
    }
    symbols.types.code.default_order = order.sorted.iter().map(|&index| defaults[index].0).collect();
    let mut unsorted: Vec<_> = defaults.into_iter().map(Some).collect();
    order.sorted.into_iter().filter_map(|index| unsorted[index].take()).collect()
}

fn function(symbols: &mut Symbols, problems: &mut Problems, id: ConstantId) -> Graph {
    let pin = symbols.constants[id].pin.clone();
    let table = symbols.constants[id].table;
    let name = format!("{}.value", pin.name);
    let function = symbols.add_function(Home::Program, &name, machine_signature(&[], &[Pin::new("Value", pin.ty)]));
    symbols.types.code.types.set_default(symbols.constants[id].holder, function);
    let mut body = SyntheticFunction::new(symbols, problems, function, pin.span);
    body.visit(&pin.name, pin.span);
    let value = match table {
        Some(table) => tables::read(&mut body.builder, &pin, table),
        None => body.builder.default(&pin, pin.ty),
    };
    body.finish(vec![Argument::new(value, pin.span)])
}

/// The types whose defaults a graph may read. A missing element or key gives one too.
fn needed_defaults(symbols: &Symbols, graph: &Graph) -> Vec<TypeId> {
    let mut needed = Vec::new();
    for node in graph.nodes.items() {
        let has_gap = node.inputs.iter().any(|input| matches!(input.operand.source, Source::Absent));
        if has_gap || matches!(node.action, Action::Catalog(_) | Action::Compute(_)) {
            needed.extend(&node.outputs);
        }
        for input in &node.inputs {
            input.operand.parts(&mut |part| match &part.source {
                &Source::Constant(id) => needed.push(symbols.constants[id].holder),
                Source::Default | Source::Element(_) => needed.push(part.ty),
                Source::Composite(parts) if parts.iter().any(|part| matches!(part.source, Source::Absent)) => {
                    needed.push(part.ty)
                }
                _ => {}
            });
        }
    }
    needed.dedup();
    needed
}
