//! Runs the lints, and keeps what it finds in each graph until that graph is edited, or what it calls gains or loses an effect.

use bpvm_vm::bytecode::{FieldId, Id};
use foldhash::HashSet;

use super::allows::Allows;
use super::effects::{Effects, Rules};
use super::report::{Allowed, Reporter};
use super::view::{GraphView, ProgramView, Summary};
use super::{LINTS, Pass, lint_names, unused};
use crate::check::Checked;
use crate::check::graph::{Action, Callee, Graph, GraphId};
use crate::declare::symbols::Symbols;
use crate::diagnostics::{FileId, MAX_SIZE, Problem, Problems, Span};
use crate::expand::Expansion;
use crate::model::syntax;

/// A program that has no errors.
pub struct Linted<'p> {
    pub symbols: &'p Symbols<'p>,
    pub checked: &'p Checked,
    /// Those of the checked graphs that are in use, in the order in which they would be checked.
    pub graphs: &'p [GraphId],
    /// The main file.
    pub root: FileId,
}

/// What a run gives besides warnings.
pub struct Outcome {
    /// The variables that some graph or default names.
    pub used_fields: HashSet<FieldId>,
    /// How many expanded graphs it has had to look at.
    pub graphs_linted: usize,
}

pub struct Linter {
    allows: Allows,
    /// By the ids of the graphs.
    records: Vec<Record>,
    effects: Option<Effects>,
}

#[derive(Default)]
struct Record {
    summary: Option<Summary>,
    /// For a root, what the lints of its expansion have found. It is `None` if that or the rules may be out of date.
    warnings: Option<Vec<Problem>>,
    rules: Rules,
}

impl Linter {
    pub fn new(symbols: &Symbols) -> Self {
        Self { allows: Allows::new(symbols), records: Vec::new(), effects: None }
    }

    /// Takes note of the new nodes of the graph whose name is at `owner`.
    pub fn read_edit(&mut self, owner: Span, nodes: &syntax::Graph) {
        self.allows.replace(owner, nodes);
    }

    /// Forgets a graph that has changed, or whose macros have.
    pub fn forget(&mut self, graph: GraphId) {
        if let Some(record) = self.records.get_mut(graph.index()) {
            record.summary = None;
            record.warnings = None;
        }
    }

    /// Reports every warning of the program. A first run may be given the `expansions` of all the roots.
    pub fn run(&mut self, program: &Linted, expansions: Option<&[Expansion]>, problems: &mut Problems) -> Outcome {
        let &Linted { symbols, checked, graphs, root } = program;
        self.records.resize_with(checked.graphs.len(), Record::default);
        self.allows.read_new_macros(symbols);
        let names: Vec<_> = lint_names().collect();
        let allowed = self.allows.resolve(&names, problems);

        let graphs_linted = self.update_roots(program, expansions, &allowed);
        problems.replay(checked.roots.iter().flat_map(|root| self.records[root.index()].warnings.iter().flatten()));

        for &graph in graphs {
            self.records[graph.index()].summary.get_or_insert_with(|| summarise(&checked.graphs[graph]));
        }
        let with_summary =
            |&graph: &GraphId| Some((&checked.graphs[graph], self.records[graph.index()].summary.as_ref()?));
        let graphs: Vec<_> = graphs.iter().filter_map(with_summary).collect();
        let view = ProgramView { symbols, used_fields: unused::used_fields(symbols, &graphs), graphs, root };
        let mut reporter = Reporter::new(&allowed, problems);
        for (name, pass) in LINTS {
            if let Pass::Program(run) = pass {
                reporter.begin(name);
                run(&view, &mut reporter);
            }
        }
        Outcome { used_fields: view.used_fields, graphs_linted }
    }

    /// Brings the warnings of each root up to date. Returns how many roots that concerned.
    fn update_roots(&mut self, program: &Linted, expansions: Option<&[Expansion]>, allowed: &Allowed) -> usize {
        let &Linted { symbols, checked, .. } = program;
        let expand = |&root: &GraphId| Expansion::new(&checked.graphs, root, &mut Problems::default());
        let (stale, others): (Vec<GraphId>, Vec<GraphId>) =
            checked.roots.iter().partition(|root| self.records[root.index()].warnings.is_none());
        let own: Vec<_> = stale.iter().filter(|_| expansions.is_none()).map(expand).collect();
        let views: Vec<_> = expansions.unwrap_or(&own).iter().map(|each| GraphView::new(symbols, each)).collect();

        let mut has_new_rules = false;
        for (root, view) in stale.iter().zip(&views) {
            let rules = Rules::of(view);
            has_new_rules |= !rules.imply_the_same(&self.records[root.index()].rules);
            self.records[root.index()].rules = rules;
        }
        let (effects, changed) = match self.effects.take() {
            Some(effects) if !has_new_rules => (effects, HashSet::default()),
            former => {
                let effects = Effects::new(symbols, checked.roots.iter().map(|root| &self.records[root.index()].rules));
                let changed = former.map(|former| effects.differences(&former)).unwrap_or_default();
                (effects, changed)
            }
        };

        for (root, view) in stale.iter().zip(&views) {
            self.records[root.index()].warnings = Some(warnings(view, &effects, allowed));
        }
        let mut count = stale.len();
        for root in others.iter().filter(|_| !changed.is_empty()) {
            let record = &mut self.records[root.index()];
            if record.rules.calls_any(&changed) {
                record.warnings = Some(warnings(&GraphView::new(symbols, &expand(root)), &effects, allowed));
                count += 1;
            }
        }
        self.effects = Some(effects);
        count
    }
}

/// Runs the lints of one expanded graph, if an author wrote it.
fn warnings(view: &GraphView, effects: &Effects, allowed: &Allowed) -> Vec<Problem> {
    let mut problems = Problems::recording(MAX_SIZE, 0);
    let mut reporter = Reporter::new(allowed, &mut problems);
    for (name, pass) in LINTS.iter().filter(|_| view.expansion.root().is_written) {
        if let Pass::Graph(run) = pass {
            view.cfg.budget.refill();
            reporter.begin(name);
            run(view, effects, &mut reporter);
        }
    }
    problems.take_log()
}

fn summarise(graph: &Graph) -> Summary {
    let mut summary = Summary {
        used_fields: unused::fields_of(graph),
        unused_locals: unused::unused_locals(graph),
        unreachable: unused::unreachable_nodes(graph),
        events: Vec::new(),
        callees: Vec::new(),
    };
    for (id, node) in graph.nodes.iter() {
        match node.action {
            Action::Event(routine) => summary.events.push((id, routine)),
            Action::Call(Callee::Function(function)) => summary.callees.push(function),
            _ => {}
        }
    }
    summary.callees.sort_unstable();
    summary.callees.dedup();
    summary
}
