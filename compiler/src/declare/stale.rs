//! Refuses a use of a name that `was` lists as a former one. Otherwise a use that a rename has missed could silently find
//! something else: a loose match, or a name in an outer layer.
//!
//! A former name is free again once something in its own namespace is spelled exactly like it, or `was` maps it to itself.

use bpvm_vm::bytecode::ClassId;

use super::former::{FormerName, FormerNames, Namespace};
use super::symbols::{Class, Home, Symbols};
use crate::diagnostics::Problem;
use crate::model::syntax::Word;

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
    /// Fails if `name` is the former name of a member of the class.
    pub fn refuse_former_member(&self, class: ClassId, namespace: Namespace, name: Word) -> Result<(), Problem> {
        match self.former_member(class, namespace, name.text) {
            Some(former) => Err(former.refuse_unless_reused(name)),
            None => Ok(()),
        }
    }

    /// Fails if `name` is the former name of a blueprint or another type.
    pub fn refuse_former_type(&self, home: Home, name: Word) -> Result<(), Problem> {
        let is_declared = |name: &str| self.type_names.exact(name).is_some();
        let applies = |former: &&FormerName| {
            !matches!(home, Home::Library | Home::Host)
                && !is_declared(name.text)
                && !is_declared(&former.old)
                && self.imports.sees(name.span.file, former.span.file)
        };
        match self.former_types.find(name.text).filter(applies) {
            Some(former) => Err(former.refuse_unless_reused(name)),
            None => Ok(()),
        }
    }

    /// The rename of the member that `name` used to find in the class or its ancestors.
    pub fn former_member(&self, class: ClassId, namespace: Namespace, name: &str) -> Option<&FormerName> {
        let mut nearest: Option<&FormerName> = None;
        for level in self.lineage(class) {
            if level.former.reused.find(name).one().is_some() {
                break;
            }
            let own = level.former_names(namespace).find(name);
            if level.declares(namespace, name) {
                // A descendant's member may have hidden this one before its rename. Among fields, only a property can be hidden.
                let is_property = |&field| self.fields[field].property.is_some();
                let can_be_hidden =
                    namespace == Namespace::Callables || level.fields.exact(name).is_some_and(is_property);
                return nearest.filter(|former| &*former.old == name && own.is_none() && can_be_hidden);
            }
            nearest = nearest.or(own);
        }
        let is_reused = |former: &&FormerName| self.lineage(class).any(|level| level.declares(namespace, &former.old));
        nearest.filter(|former| &*former.old == name || !is_reused(former))
    }
}
