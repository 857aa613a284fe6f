//! Finds the well-known traps in a program that has no mistakes. Where a lint cannot tell, it says nothing.
//!
//! `plan` and `flow` lay out each expanded graph, `effects` says what calls do, and `report` applies `allow`. Each other
//! file is one family of lints.

mod effects;
mod flow;
mod guards;
mod loops;
mod objects;
mod parameters;
mod plan;
mod report;
mod reruns;
mod state;
mod stored;
mod unused;
mod writes;

use self::effects::Effects;
use self::plan::Plan;
use self::report::Reporter;
use crate::check::Checked;
use crate::declare::symbols::Symbols;
use crate::diagnostics::{FileId, Problems, Span};
use crate::expand::Expansion;

macro_rules! lints {
    ($($variant:ident = $name:literal,)*) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        enum Lint {
            $($variant,)*
        }

        /// Graphs hold these in `allow`, so none may change.
        const NAMES: &[&str] = &[$($name,)*];
    };
}

lints! {
    LatentInLoop = "latent-in-loop",
    EndlessLoop = "endless-loop",
    RepeatedPure = "repeated-pure",
    NoShortCircuit = "no-short-circuit",
    LostWrite = "lost-write",
    EventRef = "event-ref",
    UnsetOutput = "unset-output",
    CrossEventRead = "cross-event-read",
    OverwrittenParameter = "overwritten-parameter",
    UnheldObject = "unheld-object",
    StateInFunction = "state-in-function",
    UnreachableNode = "unreachable-node",
    UnusedVariable = "unused-variable",
    UnknownName = "unknown-lint",
}

impl Lint {
    fn name(self) -> &'static str {
        NAMES[self as usize]
    }
}

/// Reports every lint of the program whose first file is `root`. Gives the declarations of the other files' variables that it
/// uses, which another program cannot call unused.
pub fn lint(
    symbols: &Symbols,
    checked: &Checked,
    expansions: &[Expansion],
    root: FileId,
    problems: &mut Problems,
) -> Vec<Span> {
    let reporter = &mut Reporter::new(symbols, problems);
    let plans: Vec<_> = expansions.iter().map(|expansion| Plan::new(symbols, expansion)).collect();
    let effects = &Effects::new(symbols, &plans);
    for plan in plans.iter().filter(|plan| plan.expansion.root().is_written) {
        for family in [
            loops::latent,
            loops::endless,
            reruns::repeated,
            guards::unguarded,
            writes::lost,
            stored::unset,
            parameters::overwritten,
            objects::unheld,
            state::in_function,
        ] {
            plan.flow.budget.refill();
            family(plan, effects, reporter);
        }
    }
    writes::event_refs(symbols, checked, reporter);
    unused::nodes(checked, reporter);
    unused::variables(symbols, checked, root, reporter)
}
