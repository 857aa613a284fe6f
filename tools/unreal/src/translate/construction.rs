//! What Unreal does for a new actor before its `BeginPlay`: it runs the construction script, and starts the timelines that
//! play by themselves.

use super::Translator;
use crate::declare::Kind;
use crate::draft::{Form, Goal, Item};

/// With its class, so that no name of the blueprints' or the host's can hide it.
const EVENT: &str = "Actor.ConstructionScript";

impl Translator<'_, '_> {
    /// The script stays a function, which has locals and which children override. So only the class that first has one calls it.
    pub(super) fn add_construction_event(&mut self) {
        let script = self.program.routine(&self.asset.name, "UserConstructionScript");
        let script = script.filter(|own| own.owner == self.asset.name && own.kind == Kind::Function && !own.is_pure);
        if !self.is_actor() || script.is_none() && self.autoplays.is_empty() {
            return;
        }
        let classes = self.program.schema.classes;
        let mut steps = Vec::new();
        if classes.parent(&self.asset.name).is_some_and(|parent| classes.is_ours(parent)) {
            steps.push(Item::impure(format!("Parent {EVENT}")).named("parent ConstructionScript"));
        }
        steps.extend(script.map(|script| Item::impure(&script.name)));
        if !self.autoplays.is_empty() {
            let plays = self.autoplays.iter().enumerate();
            let links = plays.map(|(at, &timeline)| (format!("Then{at}"), Goal(timeline, "Play".to_owned()))).collect();
            steps.push(Item { links, ..Item::standard("Sequence", Form::Impure).named("autoplay") });
        }
        let mut last = self.add(Item::new(format!("Event {EVENT}"), Form::Start).named("ConstructionScript"));
        for step in steps {
            let next = self.add(step);
            self.chain(last, "Then", next);
            last = next;
        }
    }

    pub(super) fn is_actor(&self) -> bool {
        self.program.schema.classes.inherits(&self.asset.name, "Actor")
    }
}
