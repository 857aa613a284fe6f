//! Makes the diagrams of what a blueprint lists: its components and, for a level, its actors. Each entry is a card, and a wire
//! leads from an actor to each pin that names it.

use bpvm_compiler::diagnostics::{SourceFile, Span};
use bpvm_compiler::model::expression::{ExprKind, expression, mentions};
use bpvm_compiler::model::syntax::{Blueprint, Keyed, ListedComponent, PlacedActor, Table, Text};
use bpvm_compiler::names::Names;
use foldhash::HashSet;

use crate::index::ProgramIndex;
use crate::model::{Card, CardKind, Diagram, Endpoint, Field, OBJECT_COLOUR, Socket, Wire};

/// A diagram for each of the two lists that has entries, with the span of its first.
pub fn diagrams(program: &ProgramIndex, Keyed { key, value: blueprint }: &Keyed<Blueprint>) -> Vec<(Span, Diagram)> {
    let Some(source) = program.sources.get(key.span.file) else { return Vec::new() };
    let diagram = |list: &str, what, (cards, wires): (Vec<Card>, Vec<Wire>)| Diagram {
        name: format!("{}.{list}", &**key).into(),
        what,
        is_standard: false,
        file: source.name.clone(),
        position: cards[0].written.start,
        cards,
        wires,
        ..Diagram::default()
    };
    let mut diagrams = Vec::new();
    if let Some(first) = blueprint.components.first() {
        let cards = blueprint.components.iter().map(|entry| component(source, entry)).collect();
        diagrams.push((first.key.span, diagram("components", "listed components", (cards, Vec::new()))));
    }
    if let Some(actors) = &blueprint.actors
        && let Some(first) = actors.first()
    {
        diagrams.push((first.key.span, diagram("actors", "level", level(source, actors))));
    }
    diagrams
}

fn component(source: &SourceFile, Keyed { key, value: listed }: &Keyed<ListedComponent>) -> Card {
    let inputs = listed.defaults.iter().map(|entry| input(&entry.key, Field::expression(&entry.value))).collect();
    let spans = listed.defaults.iter().map(|entry| &entry.value).chain(&listed.class).map(|text| text.span);
    Card { inputs, ..card(source, key, listed.class.as_deref().unwrap_or("Inherited"), spans) }
}

fn level(source: &SourceFile, actors: &Table<PlacedActor>) -> (Vec<Card>, Vec<Wire>) {
    let names = Names::numbered(actors.iter().map(|actor| &*actor.key));
    let mut cards: Vec<Card> = actors.iter().map(|entry| actor(source, entry)).collect();
    let mut wires = Vec::new();
    for (card, Keyed { value: actor, .. }) in actors.iter().enumerate() {
        let written = actor.wires.iter().map(|wire| (&*wire.key, &wire.value));
        for (pin, text) in written.chain(actor.attach_to.iter().map(|parent| ("attached to", parent))) {
            let to = Endpoint { card, socket: cards[card].inputs.len() };
            let mut socket = input(pin, Field::expression(text));
            if let Ok(expr) = expression(text) {
                let mut seen = HashSet::default();
                mentions(&expr, None, &mut |name, _| {
                    if let Some(&named) = names.exact(name).filter(|&&named| seen.insert(named)) {
                        cards[named].outputs[0].wire = Some(OBJECT_COLOUR);
                        wires.push(Wire { from: Endpoint { card: named, socket: 0 }, to, is_exec: false });
                    }
                });
                socket.wire = (!seen.is_empty()).then_some(OBJECT_COLOUR);
                if socket.wire.is_some() && matches!(expr.kind, ExprKind::Name(_)) {
                    socket.field = None;
                }
            }
            cards[card].inputs.push(socket);
        }
    }
    (cards, wires)
}

/// The card of an actor, with only its `values` as inputs so far.
fn actor(source: &SourceFile, Keyed { key, value: actor }: &Keyed<PlacedActor>) -> Card {
    let texts = actor.wires.iter().map(|wire| &wire.value).chain(&actor.class).chain(&actor.attach_to);
    let spans = texts.map(|text| text.span).chain(actor.values.iter().map(|entry| entry.value.span));
    Card {
        inputs: actor.values.iter().map(|entry| input(&entry.key, Field::value(&entry.value.literal))).collect(),
        outputs: vec![Socket { colour: OBJECT_COLOUR, is_minor: true, ..Socket::untyped("Actor") }],
        ..card(source, key, actor.class.as_deref().unwrap_or("?"), spans)
    }
}

/// A card with no pins. `spans` are those of the texts in its entry.
fn card(source: &SourceFile, name: &Text, class: &str, spans: impl Iterator<Item = Span>) -> Card {
    let end = spans.fold(name.span, Ord::max).range().end;
    Card {
        id: (**name).into(),
        title: class.to_owned(),
        kind: CardKind::Struct,
        is_latent: false,
        is_disabled: false,
        opens: None,
        inputs: Vec::new(),
        outputs: Vec::new(),
        comment: None,
        at: None,
        size: None,
        written: source.position(name.span.range().start)..source.position(end),
        annotations: Vec::new(),
    }
}

fn input(name: &str, field: Field) -> Socket {
    Socket { field: Some(field), ..Socket::untyped(name) }
}
