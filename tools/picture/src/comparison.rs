//! Lays the diagrams of two versions of a file over one another, and marks what differs.

use bpvm_compiler::names::Name;
use foldhash::{HashMap, HashSet};
use indexmap::IndexMap;

use crate::model::{Annotation, Card, CardKind, Diagram, Endpoint, Point, Socket, Tone, Verdict, Wire};

/// How near, in the coordinates of `at`, a removed card may be to another and still be drawn where it was.
const NEAR: Point = Point { x: 160, y: 120 };

/// Something to say on a card.
#[doc(hidden)]
pub struct Remark {
    /// The name of its diagram. One that neither version has is made.
    pub graph: String,
    /// The card's id. One that neither version has is made too.
    pub card: String,
    /// The kind of thing that it is about, for a card that is made.
    pub title: String,
    /// What happened to it.
    pub verdict: Verdict,
    /// The same in words.
    pub text: String,
}

/// The diagrams in which anything differs.
pub fn overlay(old: Vec<Diagram>, new: Vec<Diagram>, remarks: Vec<Remark>) -> Vec<Diagram> {
    let mut pairs = IndexMap::<Name, [Option<Diagram>; 2]>::new();
    for (version, diagram) in new.into_iter().map(|new| (1, new)).chain(old.into_iter().map(|old| (0, old))) {
        let name = diagram.name.clone();
        pairs.entry(name).or_default()[version] = Some(diagram);
    }
    let mut said = HashMap::<Name, Vec<Remark>>::default();
    for remark in remarks {
        pairs.entry(remark.graph.as_str().into()).or_default();
        said.entry(remark.graph.as_str().into()).or_default().push(remark);
    }
    let diagrams = pairs.into_iter().map(|(name, [old, new])| {
        let what = new.as_ref().or(old.as_ref()).map_or("", |diagram| diagram.what);
        let [old, new] = [old, new]
            .map(|diagram| diagram.unwrap_or_else(|| Diagram { name: name.clone(), what, ..Diagram::default() }));
        let mut overlay = Overlay::new(new);
        overlay.add(old);
        overlay.remark(said.remove(&name).unwrap_or_default());
        overlay.diagram
    });
    diagrams.filter(|diagram| diagram.cards.iter().any(|card| !card.annotations.is_empty())).collect()
}

struct Overlay {
    diagram: Diagram,
    indices: HashMap<Name, usize>,
}

impl Overlay {
    fn new(mut diagram: Diagram) -> Self {
        diagram.annotations.clear();
        for card in &mut diagram.cards {
            card.annotations.clear();
        }
        Self { indices: diagram.cards.iter().map(|card| card.id.clone()).zip(0..).collect(), diagram }
    }

    /// Adds the cards and wires that only the old version has, and marks those that only one has.
    fn add(&mut self, old: Diagram) {
        let old_ids: HashSet<_> = old.cards.iter().map(|card| &card.id).collect();
        for card in self.diagram.cards.iter_mut().filter(|card| !old_ids.contains(&card.id)) {
            card.annotations.push(annotation(Verdict::Added, "added".to_owned()));
        }
        let cell = |at: Point| (at.x.div_euclid(NEAR.x), at.y.div_euclid(NEAR.y));
        let taken: HashMap<_, _> =
            self.diagram.cards.iter().filter_map(|card| card.at).map(|at| (cell(at), at)).collect();
        let is_free = |at: &Point| {
            let (column, row) = cell(*at);
            let around = (column - 1..=column + 1).flat_map(|column| (row - 1..=row + 1).map(move |row| (column, row)));
            around
                .filter_map(|cell| taken.get(&cell))
                .all(|other| (other.x - at.x).abs() >= NEAR.x || (other.y - at.y).abs() >= NEAR.y)
        };
        for card in &old.cards {
            if !self.indices.contains_key(&card.id) {
                let annotations = vec![annotation(Verdict::Removed, "removed".to_owned())];
                self.push(Card { at: card.at.filter(is_free), annotations, ..card.clone() });
            }
        }

        let present: HashSet<_> = self.diagram.wires.iter().map(|wire| (wire.from, wire.to)).collect();
        let count = self.diagram.wires.len();
        let mut former = HashSet::default();
        for wire in &old.wires {
            let from = self.endpoint(&old.cards[wire.from.card], wire.from.socket, false);
            let to = self.endpoint(&old.cards[wire.to.card], wire.to.socket, true);
            if former.insert((from, to)) && !present.contains(&(from, to)) {
                self.diagram.verdicts.insert(self.diagram.wires.len(), Verdict::Removed);
                self.diagram.wires.push(Wire { from, to, ..*wire });
            }
        }
        for (index, wire) in self.diagram.wires[..count].iter().enumerate() {
            if !former.contains(&(wire.from, wire.to)) {
                self.diagram.verdicts.insert(index, Verdict::Added);
            }
        }
    }

    /// The place in the overlay of a socket of an old card. It is added if the card has lost it.
    fn endpoint(&mut self, old: &Card, socket: usize, is_input: bool) -> Endpoint {
        let card = self.indices[&old.id];
        let Card { inputs, outputs, .. } = &mut self.diagram.cards[card];
        let (sockets, old): (_, &Socket) =
            if is_input { (inputs, &old.inputs[socket]) } else { (outputs, &old.outputs[socket]) };
        let socket = sockets.iter().position(|socket| socket.name == old.name).unwrap_or_else(|| {
            sockets.push(old.clone());
            sockets.len() - 1
        });
        sockets[socket].is_minor = false;
        Endpoint { card, socket }
    }

    fn remark(&mut self, mut remarks: Vec<Remark>) {
        // A card's ring has the tone of its first remark.
        remarks.sort_by_key(|remark| remark.verdict == Verdict::Moved);
        let mut made = HashMap::default();
        for Remark { card, title, verdict, text, .. } in remarks {
            let known = self.indices.get(card.as_str()).copied();
            let index = known.unwrap_or_else(|| {
                *made.entry((title.clone(), card.clone())).or_insert_with(|| {
                    let cards = &mut self.diagram.cards;
                    cards.push(Card { id: title.into(), title: card, kind: CardKind::Struct, ..Card::default() });
                    cards.len() - 1
                })
            });
            let annotations = &mut self.diagram.cards[index].annotations;
            if annotations.iter().all(|said| said.message != text) {
                annotations.push(annotation(verdict, text));
            }
        }
    }

    fn push(&mut self, card: Card) {
        self.indices.insert(card.id.clone(), self.diagram.cards.len());
        self.diagram.cards.push(card);
    }
}

fn annotation(verdict: Verdict, message: String) -> Annotation {
    Annotation { tone: Tone::Change(verdict), message, help: None }
}
