//! The front end's results for a whole program, graph by graph. It has the steps of the driver, and keeps each one's problems.
//!
//! An edited graph is checked against the symbols that are already there. The diagnostics are then made by reporting all the kept
//! problems again, in the order in which a compilation would. A method gives `None` where that might not be exact.

use std::collections::{BTreeMap, BTreeSet};

use bpvm_vm::bytecode::{FileId, Id};
use bpvm_vm::catalog::Catalog;
use foldhash::{HashMap, HashSet};

use super::Work;
use super::roots::{Root, placed_macros, with_users};
use crate::check::graph::GraphId;
use crate::check::{self, Checked, Generics, Macros, Written};
use crate::declare::declare;
use crate::declare::imports::Imports;
use crate::declare::symbols::{MacroId, Symbols};
use crate::diagnostics::{Diagnostics, Problem, Problems, Sources, Span};
use crate::driver::{MAIN, Options, library_notes};
use crate::lint::{Linted, Linter};
use crate::lower;
use crate::model::syntax::File;
use crate::model::{self, Edit, Editable, Tree};

/// Checking a graph again leaves a little behind in the symbols, and former bodies of macros. So the analysis starts again once all
/// its checks have come to twice the program's size, plus this.
const SPARE_SIZE: usize = 200_000;

pub struct Analysis<'a> {
    pub symbols: Symbols<'a>,
    /// The declared graphs come first, then the program's macros, and then bodies of macros and generated graphs.
    pub checked: Checked,
    generics: Generics,
    /// The written graphs, by the spans of their names.
    written: HashMap<Span, GraphId>,
    /// How many declared graphs there are.
    declared: usize,
    /// For each of those, and then for each of the program's macros, the macros that it places.
    placed: Vec<Vec<MacroId>>,
    /// The generated graphs, and those of them that are roots.
    generated: Vec<GraphId>,
    generated_roots: Vec<GraphId>,
    roots: HashMap<GraphId, Root>,
    found: Found,
    /// The standard members that were in use when the generated graphs were made for them.
    members: BTreeSet<usize>,
    linter: Option<Linter>,
    max_size: usize,
    /// The size of all that has been checked, and the limit on that.
    size: usize,
    size_limit: usize,
    /// The work of all that has been lowered.
    lowered: usize,
}

/// The problems of each step that is not the expanding or lowering of one root.
#[derive(Default)]
struct Found {
    notes: Vec<(Span, String)>,
    of_graphs: BTreeMap<(GraphId, When), Vec<Problem>>,
    of_cycles: Vec<Problem>,
    of_bodies: Vec<Problem>,
    of_generating: Vec<Problem>,
    /// `None` until the outline has been made, which needs a program without other mistakes.
    of_outline: Option<Vec<Problem>>,
}

/// When a problem was reported, relative to the check of a written graph.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum When {
    Before,
    During,
}

impl<'a> Analysis<'a> {
    pub fn new(files: &'a [File], tree: &Tree, catalog: &'a Catalog, options: &Options) -> Option<Self> {
        let problems = &mut Problems::recording(options.max_size, 0);
        let mut symbols = declare(files, Imports::new(tree), catalog, problems);
        // The report of a conflict names the first node, in any graph, that it concerns.
        if problems.is_full() || !symbols.host.conflicts.is_empty() {
            return None;
        }
        let mut checked = check::declared_graphs(&mut symbols, problems, Vec::new(), None);
        let declared = checked.graphs.len();
        let mut generics = Generics::default();
        Macros::new(&mut symbols, problems, &mut checked.graphs, &mut generics).check_generics();

        let host = files.last().filter(|_| catalog.host.externs.is_some());
        let notes = host.map(|host| library_notes(&host.externs, &catalog.host)).unwrap_or_default();
        let written = checked.graphs.iter().filter(|(_, graph)| graph.trace.source.is_some());
        let mut analysis = Self {
            written: written.map(|(id, graph)| (graph.span, id)).collect(),
            placed: checked.graphs.items().iter().map(placed_macros).collect(),
            found: Found { notes, of_graphs: by_graph(problems.take_log(), &checked), ..Found::default() },
            linter: options.lints.then(|| Linter::new(&symbols)),
            symbols,
            checked,
            generics,
            declared,
            generated: Vec::new(),
            generated_roots: Vec::new(),
            roots: HashMap::default(),
            members: BTreeSet::new(),
            max_size: problems.max_size(),
            size: 0,
            size_limit: 0,
            lowered: 0,
        };
        analysis.measure_macros(problems);
        analysis.expand_roots(problems, &mut Work::default());
        analysis.found.of_generating = analysis.generate(problems, check::add_generated_graphs);
        analysis.members = analysis.used_members(&analysis.live_graphs());
        analysis.size = problems.size();
        analysis.size_limit = 2 * problems.size() + SPARE_SIZE;
        (!problems.is_full()).then_some(analysis)
    }

    /// Checks the edited graphs, and expands all that they are part of.
    pub fn apply(&mut self, edits: Vec<Edit>, work: &mut Work) -> Option<()> {
        if edits.is_empty() {
            return Some(());
        }
        let problems = &mut Problems::recording(self.max_size, self.size);
        let mut macros = Vec::new();
        for Edit { owner, nodes } in edits {
            let id = *self.written.get(&owner)?;
            if let Some(linter) = &mut self.linter {
                linter.read_edit(owner, &nodes);
                linter.forget(id);
            }
            check::check_again(&mut self.symbols, problems, &mut self.checked, &mut self.generics, id, nodes);
            self.found.of_graphs.insert((id, When::During), problems.take_log());
            self.placed[id.index()] = placed_macros(&self.checked.graphs[id]);
            self.roots.remove(&id);
            if let Some(Written::Macro(id)) = self.checked.graphs[id].trace.source {
                macros.push(id);
            }
            work.graphs_checked += 1;
        }
        if !macros.is_empty() {
            self.measure_macros(problems);
            let changed = with_users(macros, &self.placed[self.declared..]);
            self.roots.retain(|_, root| !root.macros.iter().any(|id| changed.contains(id)));
        }
        self.expand_roots(problems, work);
        self.size = problems.size();
        (!problems.is_full() && self.size <= self.size_limit).then_some(())
    }

    /// Takes the remaining steps, as far as the program's mistakes allow, and reports all that has been found.
    pub fn diagnose(&mut self, texts: &Editable, work: &mut Work) -> Option<Diagnostics> {
        let sources = &texts.sources;
        let mut problems = Problems::within(self.max_size);
        problems.replay(texts.problems());
        problems.add_notes(self.found.notes.clone());
        let damage = texts.damage();
        let report = |problems: &mut Problems, found: &mut dyn Iterator<Item = &Problem>| {
            for problem in found {
                let is_echo = damage.explains(&problem.clone().moved(|span| span.located(sources)));
                problems.report(if is_echo { problem.clone().echo() } else { problem.clone() });
            }
        };

        let Found { of_graphs, of_cycles, of_bodies, of_generating, .. } = &self.found;
        report(&mut problems, &mut of_graphs.values().chain([of_cycles, of_bodies, of_generating]).flatten());
        if problems.errors() == 0 {
            report(&mut problems, &mut self.outline()?.iter());
        }
        report(&mut problems, &mut self.each_root().flat_map(|root| &root.expansion_problems));
        if problems.errors() == 0 {
            let graphs = self.live_graphs();
            // Which standard functions have bodies, and so effects, depends on all the members that are in use.
            if self.used_members(&graphs) != self.members {
                return None;
            }
            self.lower(sources, work)?;
            report(&mut problems, &mut self.each_root().flat_map(|root| root.lowering_problems.iter().flatten()));
            if let Some(linter) = self.linter.as_mut().filter(|_| problems.errors() == 0) {
                let program =
                    Linted { symbols: &self.symbols, checked: &self.checked, graphs: &graphs, root: FileId::at(MAIN) };
                work.graphs_linted = linter.run(&program, None, &mut problems).graphs_linted;
                model::advise(sources, &mut problems);
            }
        }
        // A compilation stops looking once it has as many errors as it can show.
        (problems.errors() == 0 || !problems.is_full()).then(|| problems.finish(sources))
    }

    fn measure_macros(&mut self, problems: &mut Problems) {
        Macros::new(&mut self.symbols, problems, &mut self.checked.graphs, &mut self.generics).measure_generics();
        self.found.of_cycles = problems.take_log();
    }

    /// Gives bodies to the roots that are not known, and expands them. The faulty ones are done again with them.
    fn expand_roots(&mut self, problems: &mut Problems, work: &mut Work) {
        let mut all: Vec<GraphId> = (0..self.declared).map(GraphId::at).collect();
        all.extend(self.generics.other_than(self.placed.iter().flatten().copied()));
        let batch: Vec<GraphId> =
            all.iter().copied().filter(|id| self.roots.get(id).is_none_or(|root| root.is_faulty)).collect();
        let macros = Macros::new(&mut self.symbols, problems, &mut self.checked.graphs, &mut self.generics);
        let expandable = macros.instantiate(batch.clone());
        self.found.of_bodies = problems.take_log();
        for &id in &batch {
            let root = match expandable.binary_search(&id) {
                Ok(_) => Root::expanded(&self.checked.graphs, id, problems),
                Err(_) => Root::refused(&self.checked.graphs[id]),
            };
            self.roots.insert(id, root);
            if let Some(linter) = &mut self.linter {
                linter.forget(id);
            }
        }
        work.graphs_expanded += batch.len();
        all.retain(|id| self.roots[id].is_expandable);
        all.extend(&self.generated_roots);
        self.checked.roots = all;
    }

    /// Takes a step that adds graphs, and expands its roots. Returns the step's own problems.
    fn generate(
        &mut self,
        problems: &mut Problems,
        step: fn(&mut Symbols, &mut Problems, &mut Checked),
    ) -> Vec<Problem> {
        let first_graph = self.checked.graphs.len();
        let first_root = self.checked.roots.len();
        step(&mut self.symbols, problems, &mut self.checked);
        let own = problems.take_log();
        self.generated.extend(self.checked.graphs.ids().skip(first_graph));
        for &id in &self.checked.roots[first_root..] {
            self.generated_roots.push(id);
            self.roots.insert(id, Root::expanded(&self.checked.graphs, id, problems));
        }
        own
    }

    /// The problems of making the outline, which depends on declarations alone.
    fn outline(&mut self) -> Option<&[Problem]> {
        if self.found.of_outline.is_none() {
            let problems = &mut Problems::recording(self.max_size, self.size);
            self.found.of_outline = Some(self.generate(problems, check::outline));
            self.size = problems.size();
            if problems.is_full() {
                return None;
            }
        }
        self.found.of_outline.as_deref()
    }

    /// Lowers the roots that have not been, since some mistakes show only then.
    fn lower(&mut self, sources: &Sources, work: &mut Work) -> Option<()> {
        let is_pending = |id: &GraphId| self.roots[id].lowering_problems.is_none();
        let pending: Vec<GraphId> = self.checked.roots.iter().copied().filter(is_pending).collect();
        let problems = &mut Problems::recording(self.max_size, self.size);
        self.lowered += lower::rehearse(&mut self.symbols, &self.checked, &pending, sources, problems, |id, found| {
            self.roots.entry(id).or_default().lowering_problems = Some(found);
        });
        work.graphs_lowered = pending.len();
        // This is half the limit, since a graph that is lowered alone has fewer constants folded into it.
        (self.lowered <= self.max_size).then_some(())
    }

    fn each_root(&self) -> impl Iterator<Item = &Root> {
        self.checked.roots.iter().map(|id| &self.roots[id])
    }

    /// The graphs that a compilation would have, in its order. It gives bodies to the last root first.
    fn live_graphs(&self) -> Vec<GraphId> {
        let mut graphs: Vec<GraphId> = (0..self.placed.len()).map(GraphId::at).collect();
        let own_roots = &self.checked.roots[..self.checked.roots.len() - self.generated_roots.len()];
        let bodies = own_roots.iter().rev().flat_map(|id| &self.roots[id].bodies).copied();
        let mut seen = HashSet::default();
        graphs.extend(bodies.filter(|&body| body.index() >= self.placed.len() && seen.insert(body)));
        graphs.extend(&self.generated);
        graphs
    }

    fn used_members(&self, graphs: &[GraphId]) -> BTreeSet<usize> {
        let mut members = BTreeSet::new();
        let own = &graphs[..graphs.len() - self.generated.len()];
        members.extend(own.iter().flat_map(|&id| &self.checked.graphs[id].trace.members));
        members
    }
}

/// Files the problems of declaring and checking under the written graph during or before whose check each was reported.
fn by_graph(log: Vec<Problem>, checked: &Checked) -> BTreeMap<(GraphId, When), Vec<Problem>> {
    let mut written = checked.graphs.iter().filter(|(_, graph)| graph.trace.source.is_some()).peekable();
    let mut filed = BTreeMap::<_, Vec<_>>::new();
    for (index, problem) in log.into_iter().enumerate() {
        while written.next_if(|(_, graph)| graph.trace.errors.end <= index).is_some() {}
        let key = match written.peek() {
            Some(&(id, graph)) if graph.trace.errors.contains(&index) => (id, When::During),
            Some(&(id, _)) => (id, When::Before),
            None => (GraphId::at(checked.graphs.len()), When::Before),
        };
        filed.entry(key).or_default().push(problem);
    }
    filed
}
