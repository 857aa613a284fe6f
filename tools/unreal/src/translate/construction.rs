//! Has a new actor run its construction script before its `BeginPlay`.

use super::translator::GraphTranslator;
use crate::declare::RoutineKind;
use crate::draft::{Item, Notation};

/// The event's name. It is qualified, so that no name from the blueprints or the host can shadow it.
const EVENT: &str = "Actor.ConstructionScript";

impl GraphTranslator<'_, '_> {
    /// Adds the construction event, if the class needs one. The script stays a function, because it has locals and
    /// children override it, so only the first class that defines it calls it.
    pub(super) fn add_construction_event(&mut self) {
        let script = self.program.routine(&self.asset.name, "UserConstructionScript");
        let script = script.filter(|routine| {
            routine.owner == self.asset.name && routine.kind == RoutineKind::Function && !routine.is_pure
        });
        let Some(script) = script.filter(|_| self.is_actor()) else { return };
        let classes = self.program.schema.classes;
        let mut steps = Vec::new();
        if classes.parent(&self.asset.name).is_some_and(|parent| classes.is_blueprint(parent)) {
            steps.push(Item::impure(format!("Parent {EVENT}")).named("parent ConstructionScript"));
        }
        steps.push(Item::impure(&script.name));
        let mut last = self.add(Item::new(format!("Event {EVENT}"), Notation::Start).named("ConstructionScript"));
        for step in steps {
            let next = self.add(step);
            self.link_items(last, "Then", next);
            last = next;
        }
    }

    pub(super) fn is_actor(&self) -> bool {
        self.program.schema.classes.inherits(&self.asset.name, "Actor")
    }
}
