//! Warns of well-known traps in a program that has no errors. A lint that cannot be sure says nothing.
//!
//! [`LINTS`] lists every lint. The lints share four modules: `cfg` (which node can run after which), `view` (where a
//! wire's value comes from), `effects` (what a call may do) and `report` (which applies what `allows` has read). `linter`
//! runs them. Each other file holds one lint, or a few related ones.

mod allows;
mod budget;
mod cfg;
mod effects;
mod guards;
mod linter;
mod loops;
mod objects;
mod outputs;
mod parameters;
mod parent;
mod repeated;
mod report;
mod state;
mod unused;
mod view;
mod writes;

use self::effects::Effects;
pub use self::linter::{Linted, Linter};
use self::report::Reporter;
use self::view::{GraphView, ProgramView};
use crate::check::Checked;
use crate::declare::symbols::Symbols;
use crate::diagnostics::{FileId, Problems, Span};
use crate::expand::Expansion;

/// Every lint: its name, and the function that finds it. Graphs hold the names in `allow`, so none may change.
const LINTS: &[(&str, Pass)] = &[
    ("latent-in-loop", Pass::Graph(loops::latent_in_loop)),
    ("endless-loop", Pass::Graph(loops::endless_loop)),
    ("repeated-pure", Pass::Graph(repeated::repeated_pure)),
    ("no-short-circuit", Pass::Graph(guards::no_short_circuit)),
    ("lost-write", Pass::Graph(writes::lost_write)),
    ("event-ref", Pass::Program(writes::event_ref)),
    ("unset-output", Pass::Graph(outputs::unset_output)),
    (outputs::CROSS_EVENT_READ, Pass::Shared),
    ("overwritten-parameter", Pass::Graph(parameters::overwritten_parameter)),
    ("unheld-object", Pass::Graph(objects::unheld_object)),
    ("state-in-function", Pass::Graph(state::state_in_function)),
    ("missing-parent-call", Pass::Program(parent::missing_parent_call)),
    ("unreachable-node", Pass::Program(unused::unreachable_node)),
    ("unused-variable", Pass::Program(unused::unused_variable)),
    (allows::UNKNOWN_LINT, Pass::Shared),
];

/// How a lint is run. Whatever its function reports gets the name in the same entry of [`LINTS`].
enum Pass {
    /// Once for each graph that an author wrote, with its macros expanded.
    Graph(fn(&GraphView, &Effects, &mut Reporter)),
    /// Once for the whole program, and again after each edit. So it looks at the summaries of graphs, and not at all their nodes.
    Program(fn(&ProgramView, &mut Reporter)),
    /// Not run by itself: another analysis finds it on the way, and reports it by name.
    Shared,
}

/// The names that `allow` may list.
#[doc(hidden)]
pub fn lint_names() -> impl Iterator<Item = &'static str> {
    LINTS.iter().map(|&(name, _)| name)
}

/// Runs every lint on the program whose main file is `root`.
///
/// Returns where the variables that it uses from other files are declared. When several programs are checked together,
/// none may call those unused.
pub fn lint(
    symbols: &Symbols,
    checked: &Checked,
    expansions: &[Expansion],
    root: FileId,
    problems: &mut Problems,
) -> Vec<Span> {
    let graphs: Vec<_> = checked.graphs.ids().collect();
    let program = Linted { symbols, checked, graphs: &graphs, root };
    let used_fields = Linter::new(symbols).run(&program, Some(expansions), problems).used_fields;
    let declarations = used_fields.iter().map(|&field| symbols.fields[field].pin.span);
    declarations.filter(|span| span.file != root && *span != Span::NOWHERE).collect()
}
