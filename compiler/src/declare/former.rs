//! Refuses a use of a name that `was` lists as a former one. Otherwise a use that a rename has missed could silently find
//! something else: a loose match, or a name in an outer layer.
//!
//! A former name is free again once something in its own namespace is spelled exactly like it, or `was` maps it to itself.

use bpvm_vm::bytecode::ClassId;

use super::symbols::{Class, Home, Symbols};
use crate::diagnostics::{Problem, Span};
use crate::model::expression::Word;
use crate::model::syntax::Text;
use crate::names::{Name, Names, loosely_equal};

/// One name that something had.
pub struct Former {
    pub old: Name,
    pub new: Name,
    /// Of the old name, in `was`.
    pub span: Span,
}

/// The former names of one namespace.
#[derive(Default)]
pub struct FormerNames(Names<Former>);

/// What a blueprint's `was` says of its members.
#[derive(Default)]
pub struct FormerMembers {
    pub fields: FormerNames,
    pub callables: FormerNames,
    /// The names that it maps to themselves.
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
    /// A change of case or underscores is left out, since the old spelling still finds the same thing.
    pub fn add(&mut self, old: &Text, new: &str) {
        if !loosely_equal(old, new) {
            self.0.set(old, Former { old: (**old).into(), new: new.into(), span: old.span });
        }
    }

    pub fn find(&self, name: &str) -> Option<&Former> {
        self.0.find(name).one()
    }
}

impl Former {
    /// The refusal of a use, where spelling the other thing exactly is enough to mean it.
    pub fn refuse(&self, used: Word) -> Problem {
        self.problem(used).help(format!("write `{}`, or else the exact name of what is meant", self.new))
    }

    /// The refusal of a use, where the other thing may be spelled just like the former name.
    fn refuse_unless_reused(&self, used: Word) -> Problem {
        let Former { old, new, .. } = self;
        self.problem(used)
            .help(format!("write `{new}`; if another `{old}` is meant, add `\"{old}\": \"{old}\"` to `was`"))
    }

    fn problem(&self, used: Word) -> Problem {
        Problem::new(used.span, format!("`{}` has been renamed to `{}`", self.old, self.new))
            .also(self.span, "its former name is given here")
            .conclusive()
    }
}

impl Class<'_> {
    fn former_names(&self, namespace: Namespace) -> &FormerNames {
        match namespace {
            Namespace::Fields => &self.former.fields,
            Namespace::Callables => &self.former.callables,
        }
    }

    fn declares(&self, namespace: Namespace, name: &str) -> bool {
        match namespace {
            Namespace::Fields => self.fields.exact(name).is_some(),
            Namespace::Callables => self.callables.exact(name).is_some(),
        }
    }
}

impl Symbols<'_> {
    /// Fails if `name` would have found a member of the class before that was renamed.
    pub fn refuse_former_member(&self, class: ClassId, namespace: Namespace, name: Word) -> Result<(), Problem> {
        self.former_member(class, namespace, name.text).map_or(Ok(()), |former| Err(former.refuse_unless_reused(name)))
    }

    /// Fails if `name` would have found a blueprint before that was renamed.
    pub fn refuse_former_blueprint(&self, home: Home, name: Word) -> Result<(), Problem> {
        let is_declared = |name: &str| self.type_names.exact(name).is_some();
        let applies = |former: &&Former| {
            !matches!(home, Home::Library | Home::Host)
                && !is_declared(name.text)
                && !is_declared(&former.old)
                && self.imports.sees(name.span.file, former.span.file)
        };
        let former = self.former_blueprints.find(name.text).filter(applies);
        former.map_or(Ok(()), |former| Err(former.refuse_unless_reused(name)))
    }

    /// The rename of the member that `name` used to find in the class or its ancestors.
    pub fn former_member(&self, class: ClassId, namespace: Namespace, name: &str) -> Option<&Former> {
        let mut nearest: Option<&Former> = None;
        for level in self.lineage(class) {
            if level.former.reused.find(name).one().is_some() {
                break;
            }
            let own = level.former_names(namespace).find(name);
            if level.declares(namespace, name) {
                // A child's member may have hidden this one, but only a property can be hidden by a variable.
                let is_property = |&field| self.fields[field].property.is_some();
                let can_be_hidden =
                    namespace == Namespace::Callables || level.fields.exact(name).is_some_and(is_property);
                return nearest.filter(|former| &*former.old == name && own.is_none() && can_be_hidden);
            }
            nearest = nearest.or(own);
        }
        let is_reused = |former: &&Former| self.lineage(class).any(|level| level.declares(namespace, &former.old));
        nearest.filter(|former| &*former.old == name || !is_reused(former))
    }
}
