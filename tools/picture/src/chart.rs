//! Makes the diagram of a state machine: a card for each state, with an exec wire for each way to another.

use bpvm_compiler::declare::machines::{Machine, State, TOP};
use bpvm_compiler::declare::symbols::Home;
use bpvm_compiler::model::syntax::{Literal, Transition};

use crate::index::ProgramIndex;
use crate::model::{Card, CardKind, Colour, Diagram, Endpoint, Socket, Wire};

/// The colour of the wire that leads into a machine's or a state's initial state.
const INITIAL: Colour = "#cb94fc";

pub fn diagram(program: &ProgramIndex, machine: &Machine) -> Diagram {
    let states = &machine.chart.states;
    let names = &program.symbols.variants[&machine.chart.ty];
    let mut cards: Vec<Card> = (0..states.len()).map(|id| card(program, machine, id)).collect();
    let mut wires = Vec::new();
    for (id, state) in states.iter().enumerate() {
        let initial = state.initial.map(|child| (Socket { colour: INITIAL, ..Socket::exec("Initial") }, Some(child)));
        let transitions = state.transitions.iter().map(|transition| {
            let target = transition.to.as_ref().and_then(|to| names.find(to).one().copied());
            (Socket::exec(label(transition, target)), target.filter(|&target| target != TOP))
        });
        for (mut socket, target) in initial.into_iter().chain(transitions) {
            if let Some(target) = target {
                socket.wire = Some(socket.colour);
                cards[target].inputs[0].wire = socket.wire;
                let from = Endpoint { card: id, socket: cards[id].outputs.len() };
                wires.push(Wire { from, to: Endpoint { card: target, socket: 0 }, is_exec: true });
            }
            cards[id].outputs.push(socket);
        }
    }
    Diagram {
        name: graph_name(program, machine, TOP).into(),
        what: "state machine",
        is_standard: false,
        file: program.sources[machine.chart.name().span.file].name.clone(),
        position: cards[TOP].written.start,
        cards,
        wires,
        ..Diagram::default()
    }
}

/// Such as `Guard.Brain.Idle`.
pub fn graph_name(program: &ProgramIndex, machine: &Machine, state: usize) -> String {
    program.symbols.full_name(Home::Class(machine.class), &machine.chart.graph_name(state))
}

fn card(program: &ProgramIndex, machine: &Machine, id: usize) -> Card {
    let state = &machine.chart.states[id];
    let source = &program.sources[state.name.span.file];
    let title = match (id, state.parent) {
        (TOP, _) => "Any state".to_owned(),
        (_, TOP) => state.name.to_string(),
        (_, parent) => format!("{}, in {}", &**state.name, &**machine.chart.states[parent].name),
    };
    Card {
        is_disabled: false,
        id: (**state.name).into(),
        title,
        kind: match id {
            TOP => CardKind::Event,
            _ if state.children.is_empty() => CardKind::Call,
            _ => CardKind::Terminal,
        },
        is_latent: state.transitions.iter().any(|transition| transition.after.is_some()),
        opens: (!state.graph.is_empty()).then(|| graph_name(program, machine, id).into()),
        inputs: if id == TOP { Vec::new() } else { vec![Socket::exec("In")] },
        outputs: Vec::new(),
        comment: None,
        at: None,
        size: None,
        written: source.position(state.name.span.range().start)..source.position(end_offset(state)),
        annotations: Vec::new(),
    }
}

/// Such as `on Hurt when Health < 5`.
fn label(transition: &Transition, target: Option<usize>) -> String {
    let on = transition.on.as_deref().map(|event| format!("on {event}"));
    let after = transition.after.as_ref().map(|after| match &after.literal {
        Literal::Bool(value) => format!("after {value}"),
        Literal::Integer(seconds) => format!("after {seconds} s"),
        Literal::Float(seconds) => format!("after {seconds} s"),
        Literal::Text(seconds) => format!("after {seconds}"),
    });
    let when = transition.when.as_deref().map(|condition| format!("when {}", condition.trim()));
    let stops = (target == Some(TOP)).then(|| "stop".to_owned());
    [stops, on, after, when].into_iter().flatten().collect::<Vec<_>>().join(" ")
}

/// The offset at which the last text of a state's transitions ends.
fn end_offset(state: &State) -> usize {
    let texts = state.transitions.iter().flat_map(|each| [&each.to, &each.on, &each.when]).flatten();
    let times = state.transitions.iter().filter_map(|each| Some(each.after.as_ref()?.span));
    texts.map(|text| text.span).chain(times).fold(state.name.span, Ord::max).range().end
}
