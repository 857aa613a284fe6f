//! Turns a state machine into event graphs of its blueprint, so that it needs no op and no state of the world's.
//!
//! Each state has a graph: what its author wrote, and the tests of its transitions. That is the job of `state`. One more graph,
//! which `driver` generates, leaves and enters the states. These graphs call one another's hidden events.

mod driver;
mod ranges;
mod state;

use std::fmt::Write;

use bpvm_vm::bytecode::{Id, StatefulKind, StatefulNode};

use self::ranges::{current, is_within};
use self::state::Lifecycle;
pub use self::state::{STATE_EVENTS, StateEvents};
use super::graph::{Graph, LocalId, Operand, Source};
use super::hooks;
use super::synthetic::SyntheticFunction;
use super::trace::{Written, traced};
use crate::declare::machines::Machine;
use crate::declare::symbols::Symbols;
use crate::diagnostics::{Problem, Problems};
use crate::model::syntax::{self, Word};

/// Checks a machine, and returns all its graphs. Fills `events` with those of each state.
pub fn graphs(
    symbols: &mut Symbols,
    problems: &mut Problems,
    machine: &Machine,
    events: &mut Vec<StateEvents>,
) -> Vec<Graph> {
    let name = machine.chart.name();
    let Some(lifecycle) = lifecycle(symbols, machine) else {
        let message = format!("`{}` cannot have a state machine", symbols.class_name(machine.class));
        let problem =
            Problem::new(name.span, message).help("a machine runs from `BeginPlay` to `EndPlay`, which it lacks");
        problems.report(problem);
        return Vec::new();
    };
    let mut graphs = Vec::new();
    events.resize_with(machine.chart.states.len(), StateEvents::default);
    // A state passes events on to its children, so those come first.
    for id in (0..events.len()).rev() {
        if problems.is_full() {
            return Vec::new();
        }
        let (graph, own) = check_state(symbols, problems, machine, id, machine.chart.states[id].graph, events);
        graphs.push(graph);
        events[id] = own;
    }
    graphs.push(driver::generate(symbols, problems, machine, lifecycle, events));
    graphs.push(is_in(symbols, problems, machine));

    let kind = StatefulKind::Machine { states: machine.chart.ty, outline: outline(symbols, machine, events) };
    symbols.types.code.classes[machine.class].stateful.push(StatefulNode { path: name.to_string(), kind });
    graphs
}

/// Checks one state again, with other nodes that have the same events.
pub fn state_again(
    symbols: &mut Symbols,
    problems: &mut Problems,
    machine: &Machine,
    id: usize,
    nodes: &syntax::Graph,
    events: &[StateEvents],
) -> Graph {
    check_state(symbols, problems, machine, id, nodes, events).0
}

fn check_state(
    symbols: &mut Symbols,
    problems: &mut Problems,
    machine: &Machine,
    id: usize,
    nodes: &syntax::Graph,
    events: &[StateEvents],
) -> (Graph, StateEvents) {
    let lifecycle = lifecycle(symbols, machine).expect("a machine that cannot run has no graphs");
    let mut state = machine.chart.states[id].clone();
    state.graph = nodes;
    let mut own = StateEvents::default();
    let graph = traced(symbols, problems, Some(Written::State(machine.variable, id)), |symbols, problems| {
        let (graph, found) = state::check(symbols, problems, machine, lifecycle, (id, &state), events);
        own = found;
        graph
    });
    (graph, own)
}

fn lifecycle(symbols: &Symbols, machine: &Machine) -> Option<Lifecycle> {
    let event = |text| hooks::event(symbols, machine.class, Word { text, span: machine.chart.name().span }).ok();
    Some(Lifecycle { begin: event("BeginPlay")?, tick: event("Tick")?, end: event("EndPlay")? })
}

/// The body of the function that tests for a state.
fn is_in(symbols: &mut Symbols, problems: &mut Problems, machine: &Machine) -> Graph {
    let name = machine.chart.name();
    let function = symbols.routines[machine.is_in].function.expect("it was declared with a function");
    SyntheticFunction::new(symbols, problems, function, name.span).generate(|code| {
        code.stand_for(name, name.span);
        let asked = Operand::new(machine.chart.ty, Source::Local(LocalId::at(0)));
        let mut cases = Vec::new();
        for (id, state) in machine.chart.states.iter().enumerate().skip(1).filter(|(_, state)| state.initial.is_some())
        {
            let is_active = is_within(code, &current(machine), &state.range);
            cases.push((id, code.give(vec![is_active])));
        }
        let is_current = code.compute("Equal", [current(machine).into(), asked.clone().into()]);
        let innermost = code.give(vec![is_current]);
        code.switch(&asked, &cases, innermost)
    })
}

/// Spells all that a running machine relies on. If a reload changes this, the machine is woken to put itself right.
fn outline(symbols: &Symbols, machine: &Machine, events: &[StateEvents]) -> String {
    let mut outline = symbols.class_name(machine.class).to_owned();
    for (state, events) in machine.chart.states.iter().zip(events) {
        let _ = write!(outline, " {}<{}({})", &**state.name, state.parent, events.timed.join(" "));
    }
    outline
}
