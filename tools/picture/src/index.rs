//! Answers what a picture must know of the whole program: which nodes may wait, and which graph each call leads to.

use std::cell::RefCell;

use bpvm_compiler::check::Checked;
use bpvm_compiler::check::graph::{Action, Callee, GraphId, GraphKind, Node};
use bpvm_compiler::declare::symbols::{Home, RoutineKind, Symbols};
use bpvm_compiler::diagnostics::Sources;
use bpvm_compiler::names::Name;
use bpvm_compiler::order;
use bpvm_vm::bytecode::{ClassId, FunctionId, Id, MethodId, Type, TypeId};
use foldhash::HashMap;

use crate::text::Font;

/// The widest that a type's name may be in a pin's tooltip, in pixels. It is limited because each pin repeats it.
const WIDEST_TYPE: i64 = 2_000;

/// What a graph's picture needs to know of the whole program.
pub struct ProgramIndex<'s, 'a> {
    pub symbols: &'s Symbols<'a>,
    pub sources: &'s Sources,
    /// The name of the graph that holds the body of each function, and of each method.
    functions: HashMap<FunctionId, Name>,
    methods: HashMap<(ClassId, MethodId), Name>,
    /// For each graph, whether it has a latent node, however deep in its macros.
    waits: Vec<bool>,
    spellings: RefCell<HashMap<TypeId, Name>>,
}

impl<'s, 'a> ProgramIndex<'s, 'a> {
    pub fn new(symbols: &'s Symbols<'a>, checked: &Checked, sources: &'s Sources) -> Self {
        let graphs = checked.graphs.items();
        let mut program = ProgramIndex {
            symbols,
            sources,
            functions: HashMap::default(),
            methods: HashMap::default(),
            spellings: RefCell::default(),
            waits: vec![false; graphs.len()],
        };
        let bodies = |graph: usize| graphs[graph].nodes.items().iter().filter_map(body).map(Id::index);
        for graph in order::sort(graphs.len(), bodies).sorted {
            program.waits[graph] = graphs[graph].nodes.items().iter().any(|node| program.is_latent(node));
        }
        for graph in graphs {
            for node in graph.nodes.items() {
                if let (&Action::Event(event), GraphKind::Events(class)) = (&node.action, graph.kind) {
                    let event = &symbols.routines[event];
                    if let Some(function) = event.function {
                        program.functions.insert(function, graph.name.clone());
                    }
                    if let Some(method) = event.method {
                        program.methods.insert((class, method), graph.name.clone());
                    }
                }
            }
        }
        for routine in symbols.routines.items().iter().filter(|each| matches!(each.kind, RoutineKind::Function(_))) {
            let name = Name::from(symbols.full_name(routine.home, &routine.name));
            if let Some(function) = routine.function {
                program.functions.insert(function, name.clone());
            }
            if let (Home::Class(class), Some(method)) = (routine.home, routine.method) {
                program.methods.insert((class, method), name);
            }
        }
        program
    }

    pub fn spell(&self, ty: TypeId) -> Name {
        let spell = || Font::Code.cut(&self.symbols.types.spell(ty), WIDEST_TYPE).into();
        self.spellings.borrow_mut().entry(ty).or_insert_with(spell).clone()
    }

    pub fn is_latent(&self, node: &Node) -> bool {
        node.is_latent() || body(node).is_some_and(|body| self.waits[body.index()])
    }

    /// Returns the graph that a node calls or places. For a method, that is the body in the target's declared class.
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
                let target = node.pins().last().filter(|pin| pin.is_target()).map(|pin| &code.types[pin.ty]);
                let class = match (target, home) {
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
