//! Finds the graphs that an author wrote, what their nodes are and lead to, and which node each problem is at.

use std::cell::RefCell;

use bpvm_vm::bytecode::{ClassId, FunctionId, Id, MethodId, Type, TypeId};
use foldhash::HashMap;

use super::cards::{Cards, Written};
use super::model::{Diagram, Mark};
use super::text::Font;
use bpvm_compiler::Diagnostics;
use bpvm_compiler::check::Checked;
use bpvm_compiler::check::graph::{Action, Callee, GraphId, GraphKind, Node};
use bpvm_compiler::declare::symbols::{Home, RoutineKind, Symbols};
use bpvm_compiler::diagnostics::{Problem, Sources};
use bpvm_compiler::names::Name;
use bpvm_compiler::order;

/// How many nodes and pins are drawn. Each takes hundreds of bytes of SVG.
const MAX_PARTS: usize = 2_000_000;

/// In pixels, of the text in a pin's tooltip. It is repeated at each pin.
const WIDEST_TYPE: i64 = 2_000;

/// What a graph's picture needs to know of the whole program.
pub struct Survey<'s, 'a> {
    pub symbols: &'s Symbols<'a>,
    pub sources: &'s Sources,
    /// The graph that holds each body.
    functions: HashMap<FunctionId, Name>,
    methods: HashMap<(ClassId, MethodId), Name>,
    /// For each graph, whether it has a latent node, however deep in its macros.
    waits: Vec<bool>,
    spellings: RefCell<HashMap<TypeId, Name>>,
}

/// In the order of the files, with the standard macros last. A macro is drawn as it was first checked.
pub fn diagrams(symbols: &Symbols, checked: &Checked, sources: &Sources) -> Result<Vec<Diagram>, Problem> {
    let survey = Survey::new(symbols, checked, sources);
    let mut unseen = HashMap::default();
    let mut add = |home, name: &str, span, nodes, inputs| {
        unseen.insert((Name::from(symbols.full_name(home, name)), span), Written { home, nodes, inputs });
    };
    for (class, blueprint) in symbols.classes.iter().filter_map(|(id, class)| Some((id, class.syntax?))) {
        add(Home::Class(class), "graph", blueprint.key.span, &blueprint.value.graph, &[][..]);
    }
    for routine in symbols.routines.items() {
        if let RoutineKind::Function(function) = routine.kind {
            add(routine.home, &routine.name, routine.span, &function.graph, &[]);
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
    Ok(found.into_iter().map(|(graph, written)| Cards::diagram(&survey, graph, written)).collect())
}

/// Puts each problem on the first of its places that is a node or the name of a graph.
pub fn mark(diagrams: &mut [Diagram], problems: &Diagnostics) {
    for problem in problems.iter() {
        let place = problem.locations.iter().find_map(|location| {
            let position = (location.line, location.column);
            let mut own =
                diagrams.iter().enumerate().filter(|(_, each)| !each.is_standard && each.file == location.file);
            own.find_map(|(index, diagram)| {
                let card = diagram.cards.partition_point(|card| card.written.start <= position).checked_sub(1);
                let card =
                    card.filter(|&card| card + 1 < diagram.cards.len() || position <= diagram.cards[card].written.end);
                (card.is_some() || position == diagram.position).then_some((index, card))
            })
        });
        let marks = match place {
            Some((diagram, Some(card))) => &mut diagrams[diagram].cards[card].marks,
            Some((diagram, None)) => &mut diagrams[diagram].marks,
            None => continue,
        };
        marks.push(Mark { severity: problem.severity, message: problem.message.clone(), help: problem.help.clone() });
    }
}

impl<'s, 'a> Survey<'s, 'a> {
    fn new(symbols: &'s Symbols<'a>, checked: &Checked, sources: &'s Sources) -> Self {
        let (functions, methods, spellings) = Default::default();
        let graphs = checked.graphs.items();
        let mut survey = Survey { symbols, sources, functions, methods, spellings, waits: vec![false; graphs.len()] };
        let bodies = |graph: usize| graphs[graph].nodes.items().iter().filter_map(body).map(Id::index);
        for graph in order::sort(graphs.len(), bodies).sorted {
            survey.waits[graph] = graphs[graph].nodes.items().iter().any(|node| survey.is_latent(node));
        }
        for graph in graphs {
            for node in graph.nodes.items() {
                if let (&Action::Event(event), GraphKind::Events(class)) = (&node.action, graph.kind) {
                    let event = &symbols.routines[event];
                    survey.functions.extend(event.function.map(|function| (function, graph.name.clone())));
                    survey.methods.extend(event.method.map(|method| ((class, method), graph.name.clone())));
                }
            }
        }
        for routine in symbols.routines.items().iter().filter(|each| matches!(each.kind, RoutineKind::Function(_))) {
            let name = Name::from(symbols.full_name(routine.home, &routine.name));
            survey.functions.extend(routine.function.map(|function| (function, name.clone())));
            if let (Home::Class(class), Some(method)) = (routine.home, routine.method) {
                survey.methods.insert((class, method), name);
            }
        }
        survey
    }

    pub fn spell(&self, ty: TypeId) -> Name {
        let spell = || Font::Code.cut(&self.symbols.types.spell(ty), WIDEST_TYPE).into();
        self.spellings.borrow_mut().entry(ty).or_insert_with(spell).clone()
    }

    pub fn is_latent(&self, node: &Node) -> bool {
        node.is_latent() || body(node).is_some_and(|body| self.waits[body.index()])
    }

    /// The graph that a node calls or places. Of a method's bodies, it is that of the target's declared class.
    pub fn opens(&self, node: &Node, home: Home) -> Option<Name> {
        let code = &self.symbols.types.code;
        match node.action {
            Action::Macro { id, body } => {
                let placed = &self.symbols.macros[id];
                (body.is_some() || placed.home != Home::Library)
                    .then(|| self.symbols.full_name(placed.home, &placed.name).into())
            }
            Action::Call(Callee::Function(function)) => self.functions.get(&function).cloned(),
            Action::Call(Callee::Method(method)) => {
                let class =
                    match (node.pins().last().filter(|pin| pin.is_target()).map(|pin| &code.types[pin.ty]), home) {
                        (Some(&Type::Object(class)), _) | (_, Home::Class(class)) => Some(class),
                        _ => None,
                    };
                std::iter::successors(class, |&class| code.classes[class].parent)
                    .find_map(|class| self.methods.get(&(class, method)).cloned())
            }
            _ => None,
        }
    }
}

fn body(node: &Node) -> Option<GraphId> {
    if let Action::Macro { body, .. } = node.action { body } else { None }
}
