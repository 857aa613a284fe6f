//! Reports a lint, unless a node's `allow` names it.

use foldhash::HashSet;

use super::view::GraphView;
use crate::declare::symbols::{RoutineKind, Symbols};
use crate::diagnostics::{Problem, Problems, Span};
use crate::expand::At;
use crate::model::syntax;

/// The lint for a name in `allow` that is no lint's.
pub const UNKNOWN_LINT: &str = "unknown-lint";

pub struct Reporter<'p> {
    problems: &'p mut Problems,
    /// Each allowed lint is here twice: with the span of the node's id, and with the span of its graph's name.
    allowed: HashSet<(Span, &'static str)>,
    /// The name of the lint that is running.
    current: &'static str,
}

impl<'p> Reporter<'p> {
    /// Reads every `allow` in the program, and reports each name there that is not among `lints`.
    pub fn new(symbols: &Symbols, lints: &[&'static str], problems: &'p mut Problems) -> Self {
        let mut reporter = Reporter { problems, allowed: HashSet::default(), current: UNKNOWN_LINT };
        for blueprint in symbols.classes.items().iter().filter_map(|class| class.syntax) {
            reporter.read_allows(lints, blueprint.key.span, &blueprint.value.graph.borrow());
        }
        for routine in symbols.routines.items() {
            if let RoutineKind::Function(function) = routine.kind {
                reporter.read_allows(lints, routine.span, &function.graph.borrow());
            }
        }
        for state in symbols.machines.values().flat_map(|machine| &machine.chart.states) {
            reporter.read_allows(lints, state.name.span, state.graph);
        }
        for declared in symbols.macros.items() {
            reporter.read_allows(lints, declared.span, &declared.syntax.graph);
        }
        reporter
    }

    /// Gives the name `lint` to the reports that follow.
    pub fn begin(&mut self, lint: &'static str) {
        self.current = lint;
    }

    /// Reports the running lint, unless it is allowed on one of `nodes`, or on a placing of a macro that holds one.
    pub fn at(&mut self, view: &GraphView, nodes: &[At], problem: Problem) {
        self.at_as(self.current, view, nodes, problem);
    }

    /// Like [`Self::at`], for an analysis that finds a second lint besides its own.
    pub fn at_as(&mut self, lint: &'static str, view: &GraphView, nodes: &[At], problem: Problem) {
        let enclosing = nodes.iter().flat_map(|&at| view.expansion.outward(at));
        self.report_as(lint, enclosing.map(|at| view.node(at).span), problem);
    }

    /// Reports the running lint, unless one of `owners` allows it. Each is the span of a node's id or a graph's name.
    pub fn report(&mut self, owners: impl IntoIterator<Item = Span>, problem: Problem) {
        self.report_as(self.current, owners, problem);
    }

    fn report_as(&mut self, lint: &'static str, owners: impl IntoIterator<Item = Span>, problem: Problem) {
        if !owners.into_iter().any(|owner| self.allowed.contains(&(owner, lint))) {
            self.problems.report(problem.lint(lint));
        }
    }

    fn read_allows(&mut self, lints: &[&'static str], graph_name: Span, graph: &syntax::Graph) {
        for node in graph {
            let mut unknown = Vec::new();
            for text in &node.value.allow {
                match lints.iter().find(|&&name| name == &**text) {
                    Some(&name) => self.allowed.extend([(node.key.span, name), (graph_name, name)]),
                    None => unknown.push(text),
                }
            }
            // These wait for the end of the list, which may allow `unknown-lint` itself.
            for text in unknown {
                let problem = Problem::new(text.span, format!("there is no lint named `{}`", &**text))
                    .note("so this allows nothing")
                    .suggest(text, lints)
                    .help(format!("the lints are `{}`", lints.join("`, `")));
                self.report_as(UNKNOWN_LINT, [node.key.span], problem);
            }
        }
    }
}
