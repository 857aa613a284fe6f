//! Reads the `allow` of every node.

use super::report::{Allowed, Reporter};
use crate::declare::symbols::{RoutineKind, Symbols};
use crate::diagnostics::{Problem, Problems, Span};
use crate::model::syntax::{self, Text};

/// The lint for a name in `allow` that is no lint's.
pub const UNKNOWN_LINT: &str = "unknown-lint";

pub struct Allows {
    /// The span of each graph's name, with those of its nodes that allow anything.
    graphs: Vec<(Span, Vec<Allowing>)>,
    /// How many macros have been read. A standard one is declared only once it is placed.
    macros: usize,
}

struct Allowing {
    node: Span,
    names: Vec<Text>,
}

impl Allows {
    pub fn new(symbols: &Symbols) -> Self {
        let mut graphs = Vec::new();
        for blueprint in symbols.classes.items().iter().filter_map(|class| class.syntax) {
            graphs.push((blueprint.key.span, read(&blueprint.value.graph.borrow())));
        }
        for routine in symbols.routines.items() {
            if let RoutineKind::Function(function) = routine.kind {
                graphs.push((routine.span, read(&function.graph.borrow())));
            }
        }
        for state in symbols.machines.values().flat_map(|machine| &machine.chart.states) {
            graphs.push((state.name.span, read(state.graph)));
        }
        let mut allows = Self { graphs, macros: 0 };
        allows.read_new_macros(symbols);
        allows
    }

    pub fn read_new_macros(&mut self, symbols: &Symbols) {
        let new = &symbols.macros.items()[self.macros..];
        self.graphs.extend(new.iter().map(|declared| (declared.span, read(&declared.syntax.graph))));
        self.macros = symbols.macros.len();
    }

    /// Follows an edit of the graph whose name is at `owner`.
    pub fn replace(&mut self, owner: Span, graph: &syntax::Graph) {
        if let Some((_, nodes)) = self.graphs.iter_mut().find(|(name, _)| *name == owner) {
            *nodes = read(graph);
        }
    }

    /// What is allowed where. Reports each name that is not among `lints`.
    pub fn resolve(&self, lints: &[&'static str], problems: &mut Problems) -> Allowed {
        let mut allowed = Allowed::default();
        let mut unknown = Vec::new();
        for (graph_name, nodes) in &self.graphs {
            for (node, text) in nodes.iter().flat_map(|each| each.names.iter().map(|text| (each.node, text))) {
                match lints.iter().find(|&&name| name == &**text) {
                    Some(&name) => allowed.extend([(node, name), (*graph_name, name)]),
                    None => unknown.push((node, text)),
                }
            }
        }
        // These wait for the end, since a node may allow `unknown-lint` itself.
        let mut reporter = Reporter::new(&allowed, problems);
        reporter.begin(UNKNOWN_LINT);
        for (node, text) in unknown {
            let problem = Problem::new(text.span, format!("there is no lint named `{}`", &**text))
                .note("so this allows nothing")
                .suggest(text, lints)
                .help(format!("the lints are `{}`", lints.join("`, `")));
            reporter.report([node], problem);
        }
        allowed
    }
}

fn read(graph: &syntax::Graph) -> Vec<Allowing> {
    let allowing = graph.iter().filter(|node| !node.value.allow.is_empty());
    allowing.map(|node| Allowing { node: node.key.span, names: node.value.allow.clone() }).collect()
}
