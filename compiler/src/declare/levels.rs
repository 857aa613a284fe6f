//! Declares the names of the actors that a level places.
//!
//! They are all kept in one map, and each name stands for an element of it. A variable for each would make a large level too wide
//! for lanes, and with it every class that shares a standard variable of `Actor`.

use bpvm_vm::bytecode::{ClassId, Type, TypeId};

use super::members::Members;
use super::signature::Pin;
use super::symbols::{Home, Level};
use super::types::UNKNOWN;
use crate::diagnostics::{Problem, Span};
use crate::model::require_identifier;
use crate::model::syntax::{Keyed, PlacedActor, Table};
use crate::names::Names;

/// The variable of a level that holds its actors, by name.
const PLACED_ACTORS: &str = "PlacedActors";

impl Members<'_, '_> {
    pub(super) fn level(&mut self, actors: &Table<PlacedActor>) {
        let span = self.symbols.classes[self.class].span.unwrap_or(Span::NOWHERE);
        let name = self.symbols.class_name(self.class);
        if !self.symbols.types.code.descends(self.class, ClassId::ACTOR) {
            return self
                .problems
                .report(Problem::new(span, format!("the parent of the level `{name}` is not an actor")));
        } else if self.symbols.lineage(self.class).any(|class| class.level.is_some()) {
            let problem = Problem::new(span, format!("the level `{name}` inherits from another level"));
            return self.problems.report(problem.help("to have its actors too, place that level in this one"));
        }
        let map = self.symbols.types.compose(Type::Map(TypeId::STRING, TypeId::ACTOR)).unwrap_or(UNKNOWN);
        let Some(field) = self.managed_variable(Pin { span, ..Pin::new(PLACED_ACTORS, map) }) else { return };
        let mut types = Names::default();
        for entry in actors {
            if self.problems.is_full() {
                break;
            }
            require_identifier(entry.key.word(), self.problems);
            let ty = self.placed_type(entry).map_err(|problem| self.problems.report(problem));
            types.set(&entry.key, ty.unwrap_or(UNKNOWN));
        }
        self.symbols.classes[self.class].level = Some(Level { field, types });
    }

    fn placed_type(&mut self, Keyed { key, value }: &Keyed<PlacedActor>) -> Result<TypeId, Problem> {
        if let Some(&first) = self.symbols.lineage(self.class).find_map(|class| class.fields.exact(key)) {
            return Err(Problem::declared_twice(key, key.span, self.symbols.fields[first].pin.span));
        }
        let Some(name) = &value.class else {
            let problem = Problem::new(key.span, format!("the actor `{}` has no `class`", &**key));
            return Err(problem.help("write it like `(class: \"Door\")`"));
        };
        let class = self.symbols.expect_class(Home::Program, name.word())?;
        Ok(self.symbols.types.object(class))
    }
}
