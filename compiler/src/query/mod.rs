//! Answers an editor's questions about one graph: what may be written at a place, and what a name there stands for.
//!
//! Only that graph is checked, with or without mistakes. Each answer is a candidate that the checker has been asked to resolve,
//! so the rules of scopes, pins and types are written once.

mod item;
mod names;
mod pins;
mod titles;
mod types;

use bpvm_vm::bytecode::{ClassId, FileId, TypeId};

pub use self::item::{Item, ItemKind};
pub use self::pins::Side;
use crate::check::builder::Builder;
use crate::check::graph::{Graph, GraphKind, Source};
use crate::check::machines;
use crate::check::nodes::check_nodes;
use crate::check::scope::{GraphContext, Scope};
use crate::declare::machines::Machine;
use crate::declare::symbols::{Home, RoutineKind, Symbols};
use crate::declare::types::UNKNOWN;
use crate::diagnostics::{Problems, Span};
use crate::model::syntax::Text;
use crate::names::folded;

/// How many candidates are resolved for one list.
const MAX_CANDIDATES: usize = 2_000;

/// Whose names a query sees. An offset is that of a byte in a name, where that is declared.
#[derive(Clone, Copy)]
pub enum Viewpoint {
    /// Outside any blueprint or graph.
    File,
    /// Among the declarations of this blueprint.
    Blueprint(usize),
    /// In the graph of this blueprint, function, macro, machine or state.
    Graph(usize),
}

/// The names that one place sees.
pub struct Query<'q, 'a> {
    builder: Builder<'q, 'a>,
    file: FileId,
    /// In a state's graph, its machine and its number.
    state: Option<(std::rc::Rc<Machine<'a>>, usize)>,
    /// What has been typed of the name that is wanted. Only a list that would be too long is narrowed by it.
    typed: String,
    is_cut_short: bool,
}

impl<'q, 'a> Query<'q, 'a> {
    /// Checks the graph that `viewpoint` names in `file`, if any. Its mistakes go to `problems`, and are of no use.
    pub fn new(symbols: &'q mut Symbols<'a>, problems: &'q mut Problems, file: FileId, viewpoint: Viewpoint) -> Self {
        let scope = Scope::new(symbols, Home::Program, GraphContext::Events);
        let builder = Builder::new(symbols, problems, scope, Graph::new("", Span::NOWHERE, GraphKind::Macro));
        let mut query = Query { builder, file, state: None, typed: String::new(), is_cut_short: false };
        let holds = |offset: usize| move |span: Span| span.file == file && span.range().contains(&offset);
        match viewpoint {
            Viewpoint::File => {}
            Viewpoint::Blueprint(offset) => _ = query.enter_blueprint(&holds(offset)),
            Viewpoint::Graph(offset) => _ = query.enter_graph(&holds(offset)),
        }
        query
    }

    /// From here on, only what a default may name is seen.
    pub fn keep_to_constants(&mut self) {
        self.builder.scope = Scope::of_constant(self.builder.symbols, Span::new(self.file, 0..0));
    }

    /// Says what has been typed of the name that is wanted.
    pub fn narrow_to(&mut self, typed: &str) {
        self.typed = folded(typed);
    }

    /// Whether a list has left out names, which further typing may bring in.
    pub fn is_cut_short(&self) -> bool {
        self.is_cut_short
    }

    /// Whether a value of one type may be wired to a pin of the other, not counting conversion to text.
    pub fn converts(&self, from: TypeId, to: TypeId) -> bool {
        self.builder.symbols.types.converts(from, to)
    }

    fn enter_blueprint(&mut self, is_named: &dyn Fn(Span) -> bool) -> Option<ClassId> {
        let (class, _) = self.builder.symbols.classes.iter().find(|(_, class)| class.span.is_some_and(is_named))?;
        self.enter(Home::Class(class), GraphContext::Events);
        Some(class)
    }

    fn enter_graph(&mut self, is_named: &dyn Fn(Span) -> bool) -> Option<()> {
        if let Some(class) = self.enter_blueprint(is_named) {
            let blueprint = self.builder.symbols.classes[class].syntax?;
            check_nodes(&mut self.builder, &blueprint.value.graph.borrow());
            return Some(());
        }
        self.enter_function(is_named).or_else(|| self.enter_macro(is_named)).or_else(|| self.enter_state(is_named))
    }

    fn enter_function(&mut self, is_named: &dyn Fn(Span) -> bool) -> Option<()> {
        let mut named = self.builder.symbols.routines.items().iter().filter(|routine| is_named(routine.span));
        let (routine, syntax) = named.find_map(|routine| match routine.kind {
            RoutineKind::Function(syntax) => Some((routine.clone(), syntax)),
            _ => None,
        })?;
        let context = GraphContext::Function { inputs: routine.inputs.clone(), outputs: routine.outputs.clone() };
        self.enter(routine.home, context);
        self.builder.function_locals(&routine, &syntax.locals);
        check_nodes(&mut self.builder, &syntax.graph.borrow());
        Some(())
    }

    fn enter_macro(&mut self, is_named: &dyn Fn(Span) -> bool) -> Option<()> {
        let (id, declared) = self.builder.symbols.macros.iter().find(|(_, declared)| is_named(declared.span))?;
        let (home, syntax, signature) = (declared.home, declared.syntax, declared.signature.clone());
        let locals = declared.locals.clone();
        let params = [UNKNOWN; 2];
        self.enter(home, GraphContext::Macro { id, params });
        self.builder.scope.this.get_or_insert(UNKNOWN);
        for (index, pin) in self.builder.symbols.fill_pins(&signature.form().inputs, params).iter().enumerate() {
            self.builder.name_local(pin, Source::Input(index));
        }
        for pin in &self.builder.symbols.fill_pins(&locals, params) {
            self.builder.local(pin, false);
        }
        check_nodes(&mut self.builder, &syntax.graph);
        Some(())
    }

    fn enter_state(&mut self, is_named: &dyn Fn(Span) -> bool) -> Option<()> {
        let (machine, state) = self.builder.symbols.machines.values().find_map(|machine| {
            Some((machine.clone(), machine.chart.states.iter().position(|state| is_named(state.name.span))?))
        })?;
        // The events of a state's graph are declared only as its machine is checked.
        machines::graphs(self.builder.symbols, &mut Problems::default(), &machine, &mut Vec::new());
        self.enter(Home::Class(machine.class), GraphContext::Events);
        check_nodes(&mut self.builder, machine.chart.states[state].graph);
        self.state = Some((machine, state));
        Some(())
    }

    fn enter(&mut self, home: Home, context: GraphContext) {
        self.builder.scope = Scope::new(self.builder.symbols, home, context);
    }

    /// Text as if the file had it, so that it sees what the file imports. Also forgets the mistakes so far, since too many end
    /// all checking.
    fn written(&mut self, text: &str) -> Text {
        *self.builder.problems = Problems::default();
        Text::new(text, Span::new(self.file, 0..0))
    }

    /// The items for those of the candidates that `resolve` accepts, each once.
    fn resolve_all(
        &mut self,
        candidates: impl IntoIterator<Item = String>,
        mut resolve: impl FnMut(&mut Self, &str) -> Option<Item>,
    ) -> Vec<Item> {
        let mut candidates: indexmap::IndexSet<String> = candidates.into_iter().collect();
        if candidates.len() > MAX_CANDIDATES {
            self.is_cut_short = true;
            candidates.retain(|name| folded(name).contains(&self.typed));
            candidates.truncate(MAX_CANDIDATES);
        }
        candidates.into_iter().filter_map(|name| resolve(self, &name).map(|item| Item { name, ..item })).collect()
    }
}
