//! Reports a lint, unless a node's `allow` names it.

use foldhash::HashSet;

use super::view::GraphView;
use crate::diagnostics::{Problem, Problems, Span};
use crate::expand::At;

/// Each allowed lint is here twice: with the span of the node's id, and with the span of its graph's name.
pub type Allowed = HashSet<(Span, &'static str)>;

pub struct Reporter<'p> {
    problems: &'p mut Problems,
    allowed: &'p Allowed,
    /// The name of the lint that is running.
    current: &'static str,
}

impl<'p> Reporter<'p> {
    pub fn new(allowed: &'p Allowed, problems: &'p mut Problems) -> Self {
        Reporter { problems, allowed, current: "" }
    }

    /// Whether further reports are dropped.
    pub fn is_full(&self) -> bool {
        self.problems.is_full()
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
}
