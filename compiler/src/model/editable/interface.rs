//! Tells whether an edit of a graph leaves all that it declares as it was.

use crate::diagnostics::{Anchor, Span};
use crate::model::keyword::{Keyword, keyword};
use crate::model::syntax::{File, Function, Graph, Keyed, Macro, Node, State, Table, Text};

/// What a graph belongs to.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Holder {
    /// A blueprint or a state.
    Events,
    Function,
    Macro,
}

/// All that anything outside a graph knows of it, until that is checked.
pub struct Interface {
    /// The span of the name of what it belongs to.
    pub owner: Span,
    holder: Holder,
    /// Whether each event is disabled, and how many parameters it has.
    events: Vec<(bool, usize)>,
    /// The id, the kind and the parameters of each event in turn, with the spans that the symbols have for them.
    texts: Vec<Text>,
    /// A timeline that plays by itself hooks into `BeginPlay`.
    has_autoplay: bool,
    /// An abstract function must have no nodes.
    is_empty_function: bool,
}

impl Interface {
    pub fn of(owner: Span, holder: Holder, graph: &mut Graph) -> Self {
        let has_events = holder == Holder::Events;
        let events = events(graph, holder).map(|event| (event.value.disabled, event.value.params.len())).collect();
        Self {
            owner,
            holder,
            events,
            texts: texts(graph, holder).map(|text| text.clone()).collect(),
            has_autoplay: has_events && graph.iter().any(|node| node.value.autoplay && !node.value.disabled),
            is_empty_function: holder == Holder::Function && graph.is_empty(),
        }
    }

    /// If the edited graph has this interface, gives its events the spans that they had, and returns where those now are. The
    /// graph's own spans start at `origin`.
    pub fn adopt(&self, graph: &mut Graph, origin: usize) -> Option<Vec<Anchor>> {
        let new = Self::of(self.owner, self.holder, graph);
        let is_same = |(a, b): (&Text, &Text)| a.text == b.text && a.span.range().len() == b.span.range().len();
        if (&new.events, new.has_autoplay, new.is_empty_function)
            != (&self.events, self.has_autoplay, self.is_empty_function)
            || !self.texts.iter().zip(&new.texts).all(is_same)
        {
            return None;
        }
        let anchor = |(text, original): (&mut Text, &Text)| {
            let own = std::mem::replace(&mut text.span, original.span);
            Anchor { original: original.span.range(), offset: own.range().start - origin }
        };
        Some(texts(graph, self.holder).zip(&self.texts).map(anchor).collect())
    }
}

fn events(graph: &mut Graph, holder: Holder) -> impl Iterator<Item = &mut Keyed<Node>> {
    let is_event = |kind: &Text| matches!(keyword(kind), Some((Keyword::Event | Keyword::CustomEvent, _)));
    graph.iter_mut().filter(move |node| holder == Holder::Events && node.value.node.as_ref().is_some_and(is_event))
}

fn texts(graph: &mut Graph, holder: Holder) -> impl Iterator<Item = &mut Text> {
    events(graph, holder)
        .flat_map(|Keyed { key, value }| [key].into_iter().chain(&mut value.node).chain(&mut value.params))
}

/// Is shown the span of a graph's name, what it belongs to, and the graph.
type Visit<'v> = &'v mut dyn FnMut(Span, Holder, &mut Graph);

pub fn each_graph(file: &mut File, visit: Visit) {
    routines(&mut file.functions, &mut file.macros, visit);
    for Keyed { key, value: blueprint } in &mut file.blueprints {
        visit(key.span, Holder::Events, blueprint.graph.get_mut());
        routines(&mut blueprint.functions, &mut blueprint.macros, visit);
        for machine in &mut blueprint.machines {
            states(&mut machine.value.states, visit);
        }
    }
}

fn routines(functions: &mut Table<Function>, macros: &mut Table<Macro>, visit: Visit) {
    for Keyed { key, value } in functions {
        visit(key.span, Holder::Function, value.graph.get_mut());
    }
    for Keyed { key, value } in macros {
        visit(key.span, Holder::Macro, &mut value.graph);
    }
}

fn states(table: &mut Table<State>, visit: Visit) {
    for Keyed { key, value } in table {
        visit(key.span, Holder::Events, &mut value.graph);
        states(&mut value.states, visit);
    }
}
