//! Keeps the checked functions and event graphs of one compilation for the next, whose declarations must be the same.
//!
//! Types and standard members are numbered as graphs first use them. So a graph is kept only if it added nothing to the symbols, and
//! is used again only if the graphs before it have added just what they did last time.

use bpvm_vm::bytecode::{ClassId, Id, MethodKind, Type, TypeId};
use foldhash::HashMap;

use super::Checked;
use super::graph::Graph;
use super::trace::Written;
use crate::declare::symbols::{RoutineKind, Symbols};
use crate::diagnostics::{Problems, Span};
use crate::names::Name;

#[derive(Default)]
pub struct Memo {
    /// By the spans of their names.
    graphs: HashMap<Span, Kept>,
    /// All that the symbols have gained in the compilation under way, followed by what they went on to gain in the last.
    history: Vec<Addition>,
    /// How much of the history is of the compilation under way.
    position: usize,
    /// How long each table was when it was last looked at.
    lengths: [usize; 6],
    /// How many graphs the latest compilation has had to check.
    pub misses: usize,
}

struct Kept {
    /// `None` while a compilation has it.
    graph: Option<Graph>,
    /// How long the history was when it was checked.
    position: usize,
    /// What it adds to the program's size.
    size: usize,
}

/// An entry of one of the symbols' tables, as far as it takes to tell it from any other that could be in its place.
#[derive(PartialEq)]
enum Addition {
    Type(Type),
    Field(String),
    Method(ClassId, String, MethodKind),
    Function(String),
    Routine { name: Name, is_standard: bool },
    Macro(Name, Span),
}

impl Memo {
    /// Drops the graph whose name is at `owner`, because it has been edited.
    pub fn forget(&mut self, owner: Span) {
        self.graphs.remove(&owner);
    }

    pub(super) fn begin(&mut self) {
        self.position = 0;
        self.lengths = Default::default();
        self.misses = 0;
    }

    /// The graph whose name is at `owner`: the one that was kept, or else the one that `check` gives.
    pub(super) fn graph<'a>(
        &mut self,
        symbols: &mut Symbols<'a>,
        problems: &mut Problems,
        owner: Span,
        check: impl FnOnce(&mut Symbols<'a>, &mut Problems) -> Graph,
    ) -> Graph {
        self.follow(symbols);
        let position = self.position;
        let size = problems.size();
        if let Some(kept) = self.graphs.get_mut(&owner)
            && kept.position == position
            && size + kept.size <= problems.max_size()
            && let Some(graph) = kept.graph.take()
        {
            problems.spend(kept.size, owner);
            return graph;
        }
        self.misses += 1;
        let graph = check(symbols, problems);
        self.follow(symbols);
        if self.position == position && graph.trace.errors.is_empty() && !problems.is_full() {
            self.graphs.insert(owner, Kept { graph: None, position, size: problems.size() - size });
        } else {
            self.forget(owner);
        }
        graph
    }

    /// Takes the graphs back from a compilation that is done with them.
    pub fn keep(&mut self, checked: Checked) {
        for graph in checked.graphs.into_items() {
            if let Some(Written::Events(_) | Written::Function(_)) = graph.trace.source
                && let Some(kept) = self.graphs.get_mut(&graph.span)
            {
                kept.graph = Some(graph);
            }
        }
    }

    /// Adds to the history what the symbols have gained.
    fn follow(&mut self, symbols: &Symbols) {
        let Symbols { routines, macros, types, .. } = symbols;
        let code = &types.code;
        let [types, fields, methods, functions, first_routine, first_macro] = self.lengths;
        self.lengths = [
            code.types.ids().len(),
            code.fields.len(),
            code.methods.len(),
            code.functions.len(),
            routines.len(),
            macros.len(),
        ];
        for ty in (types..code.types.ids().len()).map(TypeId::at) {
            self.add(Addition::Type(code.types[ty].clone()));
        }
        for field in &code.fields.items()[fields..] {
            self.add(Addition::Field(field.name.clone()));
        }
        for method in &code.methods.items()[methods..] {
            self.add(Addition::Method(method.owner, method.name.clone(), method.kind));
        }
        for function in &code.functions.items()[functions..] {
            self.add(Addition::Function(function.name.clone()));
        }
        for routine in &routines.items()[first_routine..] {
            let is_standard = matches!(routine.kind, RoutineKind::Standard(_));
            self.add(Addition::Routine { name: routine.name.clone(), is_standard });
        }
        for declared in &macros.items()[first_macro..] {
            self.add(Addition::Macro(declared.name.clone(), declared.span));
        }
    }

    fn add(&mut self, addition: Addition) {
        if self.history.get(self.position).is_some_and(|last_time| *last_time != addition) {
            self.history.truncate(self.position);
            self.graphs.retain(|_, kept| kept.position <= self.position);
        }
        if self.position == self.history.len() {
            self.history.push(addition);
        }
        self.position += 1;
    }
}
