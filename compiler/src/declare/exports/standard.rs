//! Exports what is built in. A game may ship with no compiler, so it must have each standard member that it offers.

use bpvm_vm::bytecode::{ClassId, Hooks, Right};

use super::Exporter;
use crate::declare::lifecycle::{CONSTRUCTION_SCRIPT, DESTROYED};
use crate::declare::symbols::{Callable, Symbols};
use crate::model::members::{self, Access, MemberKind, StandardMember};

const LIST_COMPONENTS: &str = "Actor.ListComponents";

/// The private members that a mod's components need, and those that its levels need. One with no body is there to be overridden.
const FOR_COMPONENTS: &[(&str, Right)] = &[
    ("Actor.AddComponent", Right::Full),
    ("Actor.Components", Right::Read),
    ("Actor.ComponentsWithTag", Right::Full),
    (LIST_COMPONENTS, Right::Own),
    ("Actor.ListedComponent", Right::Own),
];
const FOR_LEVELS: &[(&str, Right)] =
    &[("Actor.EndPlacedActors", Right::Own), ("Actor.IsKept", Right::Read), ("Actor.PlaceActors", Right::Own)];

impl Exporter<'_, '_> {
    /// Offers what every mod has: `Object`, `Actor` with its events, and the structs and enums of the library and the host.
    pub(super) fn offer_basics(&mut self) {
        self.exports.classes.extend([ClassId::OBJECT, ClassId::ACTOR].map(|class| (class, Right::Full)));
        for event in [CONSTRUCTION_SCRIPT, DESTROYED] {
            self.symbols.declare_standard_event(event);
        }
        let events: Vec<Callable> =
            self.symbols.classes[ClassId::ACTOR].callables.iter().map(|(_, &event)| event).collect();
        for event in events {
            if let Ok(Some(method)) = self.callable(event) {
                self.exports.overridable.insert(method);
            }
        }
        let named = self.symbols.library.types.iter().chain(self.symbols.host.types.iter());
        self.exports.types.extend(named.map(|(_, &(ty, _))| ty));
    }

    pub(super) fn actors(&mut self) {
        self.public_members(ClassId::ACTOR, FOR_LEVELS);
    }

    pub(super) fn components(&mut self) {
        self.exports.classes.insert(ClassId::COMPONENT, Right::Full);
        self.public_members(ClassId::COMPONENT, FOR_COMPONENTS);
    }

    /// Exports the standard member of this name, for use on any object. Returns whether there is one.
    pub(super) fn standard_member(&mut self, class: ClassId, name: &str) -> bool {
        let code = &self.symbols.types.code;
        let is_had = |member: &&StandardMember| {
            member.access < Access::Private
                && member.name() == name
                && member.class.is_some_and(|own| code.descends(class, own))
        };
        members::all().iter().find(is_had).map(|member| self.offer(member, Right::Full)).is_some()
    }

    /// Lets mods ask about any object of the class, but change only their own.
    fn public_members(&mut self, class: ClassId, private: &[(&str, Right)]) {
        for member in members::all() {
            let listed = private.iter().find(|(name, _)| *name == &*member.full_name);
            match (listed, &member.kind) {
                (Some(&(_, right)), _) => self.offer(member, right),
                _ if member.class != Some(class) || member.access == Access::Private => {}
                (_, MemberKind::Function(node)) if node.pure => self.offer(member, Right::Full),
                _ => self.offer(member, Right::Own),
            }
        }
    }

    fn offer(&mut self, member: &'static StandardMember, right: Right) {
        let granted = match &member.kind {
            MemberKind::Variable(_) | MemberKind::Dispatcher(_) => {
                self.exports.fields.entry(self.symbols.declare_field(member)).or_insert(right)
            }
            MemberKind::Function(node) => {
                let Callable::Routine(id) = self.symbols.declare_node(member) else { return };
                let Some(method) = self.symbols.routines[id].method else { return };
                if node.body.graph.is_empty() {
                    self.exports.overridable.insert(method);
                }
                self.exports.methods.entry(method).or_insert(right)
            }
            // A mod has its own copy of a macro.
            MemberKind::Macro(_) => return,
        };
        *granted = right.max(*granted);
    }
}

impl Symbols<'_> {
    /// A mod's class lists only its own components, so those of its parent in the game must be listed before them.
    pub fn export_listings(&mut self) {
        let code = &self.types.code;
        let Some((method, _)) = code.methods.iter().find(|(_, method)| method.name == LIST_COMPONENTS) else { return };
        let mut all = Vec::new();
        for &class in code.modding.exports.iter().flat_map(|exports| exports.classes.keys()) {
            let own = code.classes[class].methods.iter().filter(|&&(listed, _)| listed == method);
            all.extend(own.map(|&(_, body)| Hooks {
                class,
                method,
                before: vec![body],
                body: None,
                after: Vec::new(),
            }));
        }
        for hooks in all {
            self.export_hooks(hooks);
        }
    }
}
