//! Tables of the former names that `was` lists. `renames` fills them, and `stale` checks uses against them.

use crate::diagnostics::{Problem, Span};
use crate::model::syntax::{Text, Word};
use crate::names::{Name, Names, loosely_equal};

/// A name that something had before it was renamed.
pub struct FormerName {
    pub old: Name,
    pub new: Name,
    /// Where `was` gives the old name.
    pub span: Span,
}

/// The former names of one namespace.
#[derive(Default)]
pub struct FormerNames(Names<FormerName>);

/// What a blueprint's `was` says of its members.
#[derive(Default)]
pub struct FormerMembers {
    pub fields: FormerNames,
    pub callables: FormerNames,
    /// The names that `was` maps to themselves, to say that they are in use again.
    pub reused: Names<()>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Namespace {
    /// Variables and dispatchers.
    Fields,
    /// Events, functions and macros.
    Callables,
}

impl FormerNames {
    /// Records a rename. A change of only case or underscores is left out, since the old spelling still finds the same thing.
    pub fn add(&mut self, old: &Text, new: &str) {
        if !loosely_equal(old, new) {
            self.0.set(old, FormerName { old: (**old).into(), new: new.into(), span: old.span });
        }
    }

    pub fn find(&self, name: &str) -> Option<&FormerName> {
        self.0.find(name).one()
    }
}

impl FormerName {
    /// The error for a use of the old name, in a namespace where an exact spelling is enough to mean something else.
    pub fn refuse(&self, used: Word) -> Problem {
        self.problem(used).help(format!("write `{}`, or else the exact name of what is meant", self.new))
    }

    /// The error for a use of the old name, in a namespace where something else may have exactly that name.
    pub(super) fn refuse_unless_reused(&self, used: Word) -> Problem {
        let FormerName { old, new, .. } = self;
        self.problem(used)
            .help(format!("write `{new}`; if another `{old}` is meant, add `\"{old}\": \"{old}\"` to `was`"))
    }

    fn problem(&self, used: Word) -> Problem {
        Problem::renamed(used.span, &self.old, &self.new).also(self.span, "its former name is given here").conclusive()
    }
}
