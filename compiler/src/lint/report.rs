//! Reports a lint unless a node allows it.

use foldhash::HashSet;

use super::plan::Plan;
use super::{Lint, NAMES};
use crate::declare::symbols::{RoutineKind, Symbols};
use crate::diagnostics::{Problem, Problems, Span};
use crate::expand::At;
use crate::model::syntax;

pub struct Reporter<'p> {
    problems: &'p mut Problems,
    /// By the span of a node's id, and by that of its graph's name.
    allowed: HashSet<(Span, &'static str)>,
}

impl<'p> Reporter<'p> {
    /// Reads every `allow` of the program.
    pub fn new(symbols: &Symbols, problems: &'p mut Problems) -> Self {
        let mut reporter = Reporter { problems, allowed: HashSet::default() };
        for blueprint in symbols.classes.items().iter().filter_map(|class| class.syntax) {
            reporter.read(blueprint.key.span, &blueprint.value.graph);
        }
        for routine in symbols.routines.items() {
            if let RoutineKind::Function(function) = routine.kind {
                reporter.read(routine.span, &function.graph);
            }
        }
        symbols.macros.items().iter().for_each(|each| reporter.read(each.span, &each.syntax.graph));
        reporter
    }

    fn read(&mut self, owner: Span, graph: &syntax::Graph) {
        for node in graph {
            let mut unknown = Vec::new();
            for text in &node.value.allow {
                match NAMES.iter().find(|&&name| name == &**text) {
                    Some(&name) => self.allowed.extend([(node.key.span, name), (owner, name)]),
                    None => unknown.push(text),
                }
            }
            for text in unknown {
                let problem = Problem::new(text.span, format!("there is no lint named `{}`", &**text))
                    .note("so this allows nothing")
                    .suggest(text, NAMES)
                    .help(format!("the lints are `{}`", NAMES.join("`, `")));
                self.report(Lint::UnknownName, [node.key.span], problem);
            }
        }
    }

    /// Reports unless one of the nodes or graphs that are named at `owners` allows it.
    pub fn report(&mut self, lint: Lint, owners: impl IntoIterator<Item = Span>, problem: Problem) {
        if !owners.into_iter().any(|owner| self.allowed.contains(&(owner, lint.name()))) {
            self.problems.report(problem.lint(lint.name()));
        }
    }

    /// Reports unless one of `nodes`, or a placing of a macro around one, allows it.
    pub fn at(&mut self, lint: Lint, plan: &Plan, nodes: &[At], problem: Problem) {
        let around = nodes.iter().flat_map(|&at| plan.expansion.outward(at));
        self.report(lint, around.map(|at| plan.node(at).span), problem);
    }
}
