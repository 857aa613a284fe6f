//! Makes a diagram of each graph in the source files, and attaches each diagnostic to its node.

use bpvm_compiler::Diagnostics;
use bpvm_compiler::check::Checked;
use bpvm_compiler::check::graph::GraphKind;
use bpvm_compiler::declare::symbols::{Home, RoutineKind, Symbols};
use bpvm_compiler::diagnostics::{Problem, Sources};
use bpvm_compiler::names::Name;
use foldhash::HashMap;

use crate::cards::{DiagramBuilder, SourceGraph};
use crate::index::ProgramIndex;
use crate::model::{Annotation, Diagram, Tone};
use crate::{chart, parts};

/// The most nodes and pins that are drawn. Each takes hundreds of bytes of SVG.
const MAX_PARTS: usize = 2_000_000;

/// Returns the diagrams in the order of the files, with the standard macros last. A macro is drawn with the types of
/// its first expansion.
pub fn diagrams(symbols: &Symbols, checked: &Checked, sources: &Sources) -> Result<Vec<Diagram>, Problem> {
    let program = ProgramIndex::new(symbols, checked, sources);
    let events = symbols.classes.iter().filter_map(|(class, declared)| {
        let blueprint = declared.syntax?;
        Some((Home::Class(class), "graph", blueprint.key.span, blueprint.value.graph.borrow()))
    });
    let functions = symbols.routines.items().iter().filter_map(|routine| {
        let RoutineKind::Function(function) = routine.kind else { return None };
        Some((routine.home, &*routine.name, routine.span, function.graph.borrow()))
    });
    let runnable: Vec<_> = events.chain(functions).collect();
    let mut unseen = HashMap::default();
    let mut add = |home, name: &str, span, nodes, inputs| {
        unseen.insert((Name::from(symbols.full_name(home, name)), span), SourceGraph { home, nodes, inputs });
    };
    for (home, name, span, nodes) in &runnable {
        add(*home, name, *span, &**nodes, &[][..]);
    }
    for machine in symbols.machines.values() {
        for (id, state) in machine.chart.states.iter().enumerate() {
            add(Home::Class(machine.class), &machine.chart.graph_name(id), state.name.span, state.graph, &[]);
        }
    }
    for each in symbols.macros.items() {
        add(each.home, &each.name, each.span, &each.syntax.graph, &each.signature.form().inputs);
    }
    let graphs = checked.graphs.items().iter().filter(|graph| graph.is_written);
    let mut found: Vec<_> = graphs
        .filter_map(|graph| Some((graph, unseen.remove(&(graph.name.clone(), graph.span))?)))
        .filter(|(graph, written)| !(written.nodes.is_empty() && matches!(graph.kind, GraphKind::Events(_))))
        .collect();
    found.sort_by_key(|(graph, _)| graph.span);
    let mut parts = 0;
    for (graph, _) in &found {
        let nodes = graph.nodes.items().iter().filter(|node| !node.inline);
        parts += nodes.map(|node| node.signature.size() + 1).sum::<usize>();
        if parts > MAX_PARTS {
            let message = format!("with `{}`, there are more than {MAX_PARTS} nodes and pins to draw", graph.name);
            return Err(Problem::new(graph.span, message));
        }
    }
    let graphs =
        found.into_iter().map(|(graph, written)| (graph.span, DiagramBuilder::diagram(&program, graph, written)));
    let charts =
        symbols.machines.values().map(|machine| (machine.chart.name().span, chart::diagram(&program, machine)));
    let blueprints = symbols.classes.items().iter().filter_map(|class| class.syntax);
    let lists = blueprints.flat_map(|blueprint| parts::diagrams(&program, blueprint));
    let mut all: Vec<_> = graphs.chain(charts).chain(lists).collect();
    all.sort_by_key(|&(span, _)| span);
    Ok(all.into_iter().map(|(_, diagram)| diagram).collect())
}

/// Attaches each diagnostic to the first of its locations that is in a node, or is the name of a graph.
pub fn annotate(diagrams: &mut [Diagram], problems: &Diagnostics) {
    for problem in problems.iter() {
        let place = problem.locations.iter().find_map(|location| {
            let position = (location.line, location.column);
            // A state's graph lies within its machine's text, and comes after it.
            let mut own =
                diagrams.iter().enumerate().rev().filter(|(_, each)| !each.is_standard && each.file == location.file);
            own.find_map(|(index, diagram)| {
                let card = diagram.cards.partition_point(|card| card.written.start <= position).checked_sub(1);
                let card =
                    card.filter(|&card| card + 1 < diagram.cards.len() || position <= diagram.cards[card].written.end);
                (card.is_some() || position == diagram.position).then_some((index, card))
            })
        });
        let annotations = match place {
            Some((diagram, Some(card))) => &mut diagrams[diagram].cards[card].annotations,
            Some((diagram, None)) => &mut diagrams[diagram].annotations,
            None => continue,
        };
        annotations.push(Annotation {
            tone: Tone::Problem(problem.severity),
            message: problem.message.clone(),
            help: problem.help.clone(),
        });
    }
}
