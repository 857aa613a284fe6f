//! Gives each placing of a macro its body: the macro's graph, checked with that placing's types.
//!
//! Every macro of the program is first checked with its types unknown. That shows which macros place which, so one
//! that contains itself, or a graph that would expand too far, is refused before anything is expanded.

use std::rc::Rc;

use bpvm_vm::bytecode::{Id, Table, Type, TypeId};
use foldhash::HashMap;

use super::builder::Builder;
use super::details;
use super::graph::{Action, Graph, GraphId, GraphKind, Source};
use super::nodes::check_nodes;
use super::scope::{GraphContext, Scope};
use super::timelines;
use super::trace::{Written, traced};
use crate::declare::symbols::{Home, MacroId, Symbols};
use crate::declare::types::{Params, UNKNOWN};
use crate::diagnostics::{MAX_SIZE, Problem, Problems, Span};
use crate::model::syntax;
use crate::order;

/// How many nodes a graph may expand to, not counting placings and their `Inputs` and `Outputs`.
const MAX_NODES: u64 = 1_000_000;

/// In the expanded size of a program, a node counts once, and once more for every this many pins.
const PINS_PER_NODE: usize = 4;

/// How deep macros may be placed in macros. This bounds every pass that recurses into a macro.
const MAX_DEPTH: u32 = 256;

/// Identifies one instantiation: the macro, what its type parameters stand for, and the type of Self. Only a standard macro
/// can have a second parameter.
type Instantiation = (MacroId, Params, Option<TypeId>);

pub struct Macros<'m, 'a> {
    symbols: &'m mut Symbols<'a>,
    problems: &'m mut Problems,
    graphs: &'m mut Table<GraphId, Graph>,
    bodies: HashMap<Instantiation, GraphId>,
    /// One for each macro of the program. The standard macros have later ids, and are not here.
    generic: &'m mut Vec<GenericMacro>,
    total: &'m mut u64,
}

/// What is known of a program's macros, apart from any placing. With none, graphs can place only standard macros.
#[derive(Default)]
pub struct Generics {
    macros: Vec<GenericMacro>,
    /// The expanded size of all the graphs that have been given bodies.
    total: u64,
}

impl Generics {
    /// The graphs of the macros that are not among `placed`. They have to be expanded as roots to be checked in full.
    pub fn other_than(&self, placed: impl IntoIterator<Item = MacroId>) -> Vec<GraphId> {
        other_than(&self.macros, placed)
    }
}

/// A macro, checked apart from any placing.
struct GenericMacro {
    graph: GraphId,
    /// Its nodes, if they have been edited since it was declared.
    edited: Option<Rc<syntax::Graph>>,
    /// How far it expands, or `None` if it cannot be expanded.
    size: Option<ExpandedSize>,
}

/// How far a graph expands.
#[derive(Clone, Copy, Default)]
struct ExpandedSize {
    /// The nodes that count towards [`MAX_NODES`].
    nodes: u64,
    /// All the nodes, including placings and those in expressions, along with locals and a share for pins.
    total: u64,
    /// How deeply macros are nested.
    depth: u32,
}

impl<'m, 'a> Macros<'m, 'a> {
    pub fn new(
        symbols: &'m mut Symbols<'a>,
        problems: &'m mut Problems,
        graphs: &'m mut Table<GraphId, Graph>,
        generics: &'m mut Generics,
    ) -> Self {
        let Generics { macros: generic, total } = generics;
        Macros { symbols, problems, graphs, bodies: HashMap::default(), generic, total }
    }

    /// Checks the program's macros.
    pub fn check_generics(&mut self) {
        let count = self.symbols.macros.items().iter().take_while(|declared| declared.home != Home::Library).count();
        for id in (0..count).map(MacroId::at) {
            let graph = self.check(self.generic_key(id), None);
            self.generic.push(GenericMacro { graph: self.graphs.push(graph), edited: None, size: None });
        }
    }

    /// Checks one of the program's macros with other nodes, which its later bodies have too.
    pub(super) fn check_generic_again(&mut self, id: MacroId, nodes: syntax::Graph) -> Graph {
        self.generic[id.index()].edited = Some(Rc::new(nodes));
        self.check(self.generic_key(id), None)
    }

    /// The graphs of the macros that nothing places.
    pub(super) fn unplaced(&self) -> Vec<GraphId> {
        other_than(self.generic, self.graphs.items().iter().flat_map(Graph::placings).map(|(id, _)| id))
    }

    /// Gives bodies to all the placings in `roots`. Returns those of them that can be expanded.
    pub fn instantiate(mut self, roots: Vec<GraphId>) -> Vec<GraphId> {
        let mut pending: Vec<_> = roots.iter().map(|&root| (root, self.type_of_self(root))).collect();
        pending.retain(|&(root, _)| self.is_within_limits(root));
        let roots = pending.iter().map(|&(root, _)| root).collect();
        while let Some((graph, this)) = pending.pop() {
            for id in self.graphs[graph].nodes.ids() {
                let node = &self.graphs[graph].nodes[id];
                if let Action::Macro { id: placed, .. } = node.action {
                    let body = self.body(placed, node.params, this, node.span, &mut pending);
                    self.graphs[graph].nodes[id].action = Action::Macro { id: placed, body };
                }
            }
        }
        roots
    }

    fn type_of_self(&mut self, root: GraphId) -> Option<TypeId> {
        let graph = &self.graphs[root];
        match graph.trace.source {
            Some(Written::Macro(id)) => self.generic_key(id).2,
            _ => graph.class(&self.symbols.types.code).map(|class| self.symbols.types.object(class)),
        }
    }

    fn generic_key(&self, id: MacroId) -> Instantiation {
        let this = match self.symbols.macros[id].home {
            Home::Class(class) => self.symbols.types.code.types.find(&Type::Object(class)),
            _ => Some(UNKNOWN),
        };
        (id, [UNKNOWN; 2], this)
    }

    /// The checked body for one placing. A body that is new goes on `pending`, since it may place other macros.
    fn body(
        &mut self,
        id: MacroId,
        mut params: Params,
        this: Option<TypeId>,
        placed_at: Span,
        pending: &mut Vec<(GraphId, Option<TypeId>)>,
    ) -> Option<GraphId> {
        if self.problems.is_full() {
            return None;
        }
        params[self.symbols.macros[id].signature.form().arity(&self.symbols.types)..].fill(UNKNOWN);
        let key = match self.generic.get(id.index()) {
            Some(GenericMacro { size: None, .. }) => return None,
            Some(generic) if !self.graphs[generic.graph].trace.errors.is_empty() => self.generic_key(id),
            generic => (id, params, generic.map_or(Some(UNKNOWN), |_| this)),
        };
        if let Some(&body) = self.bodies.get(&key) {
            return Some(body);
        }
        let body = match self.generic.get(id.index()) {
            Some(generic) if key == self.generic_key(id) => generic.graph,
            _ => {
                let body = self.check(key, Some(placed_at));
                self.graphs.push(body)
            }
        };
        self.bodies.insert(key, body);
        pending.push((body, key.2));
        Some(body)
    }

    /// Checks the body of a macro with the types in `key`.
    fn check(&mut self, key @ (id, ..): Instantiation, placed_at: Option<Span>) -> Graph {
        let edited = self.generic.get(id.index()).and_then(|generic| generic.edited.clone());
        let source = placed_at.is_none().then_some(Written::Macro(id));
        traced(self.symbols, self.problems, source, |symbols, problems| {
            check_body(symbols, problems, key, placed_at, edited.as_deref())
        })
    }

    /// Works out how far each of the program's macros expands, and reports those that contain themselves.
    pub fn measure_generics(&mut self) {
        for generic in self.generic.iter_mut() {
            generic.size = None;
        }
        let count = self.generic.len();
        let own = |index: usize| {
            self.graphs[self.generic[index].graph].placings().map(|(id, _)| id.index()).filter(|&other| other < count)
        };
        let order = order::sort(count, own);
        for cycle in &order.cycles {
            let declared = |index| &self.symbols.macros[MacroId::at(index)];
            let problem = Problem::new(
                declared(cycle[0]).span,
                format!("the macro `{}` contains itself", declared(cycle[0]).name),
            );
            let problem = problem.note(order::spell_cycle(cycle, |index| &declared(index).name));
            self.problems.report(problem.help("it could never be expanded; recursion needs a function"));
        }
        for index in order.sorted {
            self.generic[index].size = self.measure(self.generic[index].graph);
        }
    }

    /// How far a graph expands, if it can be expanded at all.
    fn measure(&self, graph: GraphId) -> Option<ExpandedSize> {
        let mut size = ExpandedSize { total: self.graphs[graph].locals.len() as u64, ..ExpandedSize::default() };
        let mut depths = HashMap::default();
        for (id, node) in self.graphs[graph].nodes.iter() {
            let mut inner = match node.action {
                Action::Macro { id, .. } => match self.generic.get(id.index()) {
                    Some(generic) => generic.size?,
                    None => {
                        let standard = &self.symbols.macros[id];
                        let written = (standard.syntax.graph.len() + standard.track_nodes()) as u64;
                        ExpandedSize { nodes: written - 2, total: written, depth: 1 }
                    }
                },
                Action::Inputs | Action::Outputs => ExpandedSize::default(),
                _ => ExpandedSize { nodes: u64::from(!node.inline), ..ExpandedSize::default() },
            };
            if node.inline && inner.depth > 0 {
                // A macro among another's arguments is evaluated from within that one.
                let within = node.inputs.iter().flat_map(|input| &input.steps).filter_map(|step| depths.get(step));
                inner.depth = within.fold(inner.depth, |depth, argument| depth.max(argument + 1));
                depths.insert(id, inner.depth);
            }
            size.nodes = size.nodes.saturating_add(inner.nodes);
            let own = 1 + (node.inputs.len() + node.links.len()) / PINS_PER_NODE;
            size.total = size.total.saturating_add(inner.total).saturating_add(own as u64);
            size.depth = size.depth.max(inner.depth);
        }
        Some(ExpandedSize { depth: size.depth + 1, ..size })
    }

    fn is_within_limits(&mut self, root: GraphId) -> bool {
        let Some(size) = self.measure(root) else { return false };
        let Graph { name, span, .. } = &self.graphs[root];
        let most = self.problems.max_size() as u64;
        let help = "a macro is copied into every placing, but a function is not";
        let message = if size.nodes > MAX_NODES || size.total > MAX_SIZE as u64 {
            format!("`{name}` expands to more than {MAX_NODES} nodes")
        } else if size.depth > MAX_DEPTH + 1 {
            format!("`{name}` has macros within macros more than {MAX_DEPTH} deep")
        } else if self.total.saturating_add(size.total) > most {
            let message = format!("with `{name}`, the program expands to more than {most} nodes");
            // Give up altogether, since expanding just the graphs before this one could take all the memory that the limit allows.
            self.problems.give_up(Problem::new(*span, message).help(help));
            return false;
        } else {
            *self.total += size.total;
            return true;
        };
        self.problems.report(Problem::new(*span, message).help(help));
        false
    }
}

/// Checks the nodes of a macro, or the `edited` ones in their place, with the types in `key`.
fn check_body(
    symbols: &mut Symbols,
    problems: &mut Problems,
    key: Instantiation,
    placed_at: Option<Span>,
    edited: Option<&syntax::Graph>,
) -> Graph {
    let (id, params @ [wildcard, _], this) = key;
    let declared = &symbols.macros[id];
    let home = declared.home;
    let syntax = declared.syntax;
    let signature = declared.signature.clone();
    let locals = declared.locals.clone();
    let tracks = declared.tracks.clone();
    let graph = Graph::new(&symbols.full_name(home, &declared.name), declared.span, GraphKind::Macro);
    let scope = Scope { this, ..Scope::new(symbols, home, GraphContext::Macro { id, params }) };
    let types = if wildcard == UNKNOWN {
        String::new()
    } else {
        format!(", with `{}` as `Wildcard`", symbols.types.spell(wildcard))
    };
    let mut builder = Builder::new(symbols, problems, scope, graph);
    builder.placing = placed_at.map(|span| (span, format!("placed here{types}")));
    for (index, pin) in builder.symbols.fill_pins(&signature.form().inputs, params).iter().enumerate() {
        // The default of a `Wildcard` has to fit only the placings that use it.
        builder.default(pin, if pin.ty == signature.form().inputs[index].ty { pin.ty } else { UNKNOWN });
        builder.name_local(pin, Source::Input(index));
    }
    for (pin, declared) in builder.symbols.fill_pins(&locals, params).iter().zip(&locals) {
        if let Err(error) = builder.symbols.types.fill(declared.ty, params) {
            builder.report(error.at(pin.span));
        }
        builder.local(pin, false);
    }
    check_nodes(&mut builder, edited.unwrap_or(&syntax.graph));
    details::check(builder.symbols, builder.problems, &builder.graph, home);
    timelines::add_tracks(&mut builder, &tracks);
    builder.graph
}

fn other_than(macros: &[GenericMacro], placed: impl IntoIterator<Item = MacroId>) -> Vec<GraphId> {
    let mut graphs: Vec<_> = macros.iter().map(|generic| Some(generic.graph)).collect();
    for id in placed.into_iter().filter(|id| id.index() < macros.len()) {
        graphs[id.index()] = None;
    }
    graphs.into_iter().flatten().collect()
}
