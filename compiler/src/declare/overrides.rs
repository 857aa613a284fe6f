//! Refuses a body that has stopped overriding because of a rename, or that misses what it should override by case or
//! underscores. Either would compile as a new function that nothing calls.

use bpvm_vm::bytecode::ClassId;

use super::former::{FormerName, Namespace};
use super::members::same_pins;
use super::renames;
use super::symbols::{Callable, Home, Routine, RoutineKind, Symbols};
use crate::diagnostics::{Problem, Problems};
use crate::model::keyword::{Keyword, keyword};
use crate::model::syntax::{Function, Graph, Table, Word};
use crate::names::Names;

/// Checks every blueprint. All members and former names must have been declared.
pub fn check(symbols: &Symbols, problems: &mut Problems) {
    for (class, declared) in symbols.classes.iter() {
        let Some(blueprint) = declared.syntax.filter(|_| !problems.is_full()) else { continue };
        let parent = symbols.types.code.classes[class].parent.unwrap_or(ClassId::OBJECT);
        let overrides = Overrides { symbols, class, parent };
        let listed = Names::numbered(blueprint.value.was.iter().map(|entry| &*entry.key));
        let graph = blueprint.value.graph.borrow();
        // With an entry of its own in `was`, the author has said where a name comes from.
        for name in body_names(&blueprint.value.functions, &graph).filter(|name| listed.find(name.text).one().is_none())
        {
            if let Some(problem) = overrides.stale_override(name).or_else(|| overrides.near_miss(name)) {
                problems.report(problem);
            }
        }
        for (_, old) in renames::pairs(&blueprint.value.was) {
            if let Some(problem) = overrides.renamed_override(old) {
                problems.report(problem);
            }
        }
        for problem in overrides.lost_implementations() {
            problems.report(problem);
        }
    }
}

/// The names of a blueprint's functions and events, as they are written.
fn body_names<'s>(functions: &'s Table<Function>, graph: &'s Graph) -> impl Iterator<Item = Word<'s>> {
    let kinds = graph.iter().filter_map(|node| keyword(node.value.node.as_ref()?));
    let events = kinds.filter(|(keyword, _)| matches!(keyword, Keyword::Event | Keyword::CustomEvent));
    functions.iter().map(|function| function.key.word()).chain(events.map(|(_, name)| name))
}

struct Overrides<'o, 'a> {
    symbols: &'o Symbols<'a>,
    class: ClassId,
    parent: ClassId,
}

impl<'o, 'a> Overrides<'o, 'a> {
    /// Finds a body that still has the former name of an event or function that an ancestor has renamed.
    fn stale_override(&self, name: Word) -> Option<Problem> {
        let former = self.symbols.former_member(self.parent, Namespace::Callables, name.text)?;
        let body = self.routine(*self.symbols.classes[self.class].callables.find(name.text).one()?)?;
        let renamed = self.inherited(&former.new)?;
        if body.home != Home::Class(self.class) || self.own(&former.new).is_some() {
            return None;
        }
        let message =
            format!("`{}` no longer overrides what is now `{}`", self.full_name(body), self.full_name(renamed));
        let problem = Problem::new(name.span, message).also(former.span, "its former name is given here");
        Some(problem.help(rename_or_confirm(&body.name, &former.new)))
    }

    /// Finds a new function that would be an override, if its name did not differ in case or underscores.
    fn near_miss(&self, name: Word) -> Option<Problem> {
        let body = self.own(name.text).filter(|body| matches!(body.kind, RoutineKind::Function(_)))?;
        if self.is_override(body) {
            return None;
        }
        let similar = self.symbols.lineage(self.class).flat_map(|class| class.callables.loose(name.text));
        let missed = similar.filter_map(|(_, &callable)| self.routine(callable)).find(|other| {
            let is_overridable = matches!(other.kind, RoutineKind::Function(_) | RoutineKind::Prototype);
            is_overridable && self.own(&other.name).is_none() && same_pins(body, other, false)
        })?;
        let message = format!("`{}` does not override `{}`", self.full_name(body), self.full_name(missed));
        let problem = Problem::new(name.span, message).also(missed.span, "this is spelled differently");
        Some(problem.help(rename_or_confirm(&body.name, &missed.name)))
    }

    /// Finds an override, or a body for an interface, that was renamed from `old` while the original kept that name.
    fn renamed_override(&self, old: &str) -> Option<Problem> {
        let declared = &self.symbols.classes[self.class];
        let former = declared.former.callables.find(old).filter(|_| declared.former.reused.exact(old).is_none())?;
        let body = self.own(&former.new).filter(|body| !self.is_override(body))?;
        let original = self.visible(self.class, old).filter(|original| original.home != Home::Class(self.class))?;
        Some(self.no_longer_overrides(former, body, original))
    }

    /// Finds the interface functions that an inherited body implemented, until an ancestor renamed that body.
    fn lost_implementations(&self) -> impl Iterator<Item = Problem> {
        let declared = &self.symbols.classes[self.class];
        declared.callables.iter().filter_map(|(name, &callable)| {
            let prototype = self.routine(callable).filter(|routine| matches!(routine.kind, RoutineKind::Prototype))?;
            let former = self.symbols.former_member(self.parent, Namespace::Callables, name)?;
            let body = self.inherited(&former.new).filter(|_| declared.former.reused.exact(name).is_none())?;
            let problem = self.no_longer_overrides(former, body, prototype);
            Some(problem.also(declared.span?, "this inherits one and implements the other"))
        })
    }

    fn no_longer_overrides(&self, former: &FormerName, body: &Routine, original: &Routine) -> Problem {
        let old = &former.old;
        let class = self.symbols.class_name(self.class);
        let message = format!("`{}` no longer overrides `{}`", self.full_name(body), self.full_name(original));
        Problem::new(former.span, message).also(original.span, "this has kept the former name").help(format!(
            "rename both; if `{class}` needs no body for `{old}`, add `\"{old}\": \"{old}\"` to its `was`"
        ))
    }

    /// The body that the blueprint itself has under exactly this name.
    fn own(&self, name: &str) -> Option<&'o Routine<'a>> {
        let routine = self.routine(*self.symbols.classes[self.class].callables.exact(name)?)?;
        if routine.home == Home::Class(self.class) { Some(routine) } else { None }
    }

    fn inherited(&self, name: &str) -> Option<&'o Routine<'a>> {
        self.visible(self.parent, name)
    }

    fn visible(&self, class: ClassId, name: &str) -> Option<&'o Routine<'a>> {
        self.routine(*self.symbols.lineage(class).find_map(|class| class.callables.exact(name))?)
    }

    /// The callable as a routine that can be overridden. Macros and the host's methods cannot be.
    fn routine(&self, callable: Callable) -> Option<&'o Routine<'a>> {
        let Callable::Routine(id) = callable else { return None };
        Some(&self.symbols.routines[id]).filter(|routine| routine.method.is_some())
    }

    fn is_override(&self, body: &Routine) -> bool {
        body.method.is_some_and(|method| self.symbols.types.code.methods[method].owner != self.class)
    }

    fn full_name(&self, routine: &Routine) -> String {
        self.symbols.full_name(routine.home, &routine.name)
    }
}

fn rename_or_confirm(name: &str, wanted: &str) -> String {
    format!("rename it to `{wanted}`; if it is something new, add `\"{name}\": \"{name}\"` to this blueprint's `was`")
}
