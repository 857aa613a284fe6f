//! What happens to an actor besides `BeginPlay` and `EndPlay`, and in which order.
//!
//! Each step is a method that is declared only once a program needs it, so other programs pay nothing. Two of them are events for
//! blueprints to implement. Their full names include the class, which no graph or host can declare, so they hide nothing. The
//! short name finds one only where nothing else has that name.

use bpvm_vm::bytecode::{Class, ClassId, Lifecycle, Method, MethodId, MethodKind, Signature, TickGroup};
use foldhash::HashMap;

use super::symbols::{Callable, Home, Routine, RoutineKind, Symbols};
use crate::diagnostics::Span;
use crate::names::loosely_equal;

pub const CONSTRUCTION_SCRIPT: &str = "Actor.ConstructionScript";
pub const DESTROYED: &str = "Actor.Destroyed";

/// The full name of the standard event that `name` stands for, with or without its class.
pub fn standard_event(name: &str) -> Option<&'static str> {
    let is_named = |full: &&str| loosely_equal(name, full) || loosely_equal(name, full.trim_start_matches("Actor."));
    [CONSTRUCTION_SCRIPT, DESTROYED].into_iter().find(is_named)
}

impl Symbols<'_> {
    pub(super) fn declare_standard_event(&mut self, name: &'static str) {
        if self.classes[ClassId::ACTOR].callables.exact(name).is_some() {
            return;
        }
        let method = self.types.code.methods.push(Method {
            name: name.to_owned(),
            owner: ClassId::ACTOR,
            signature: Signature::default(),
            kind: MethodKind::Declared,
        });
        let routine = self.routines.push(Routine {
            name: name.into(),
            span: Span::NOWHERE,
            kind: RoutineKind::Event,
            home: Home::Class(ClassId::ACTOR),
            pure: false,
            inputs: Vec::new(),
            outputs: Vec::new(),
            method: Some(method),
            function: None,
        });
        self.classes[ClassId::ACTOR].callables.set(name, Callable::Routine(routine));
    }

    /// Lists the steps that the program has. No standard member may be declared after this.
    pub fn finish_lifecycle(&mut self) {
        if self.is_mod() {
            self.types.code.lifecycle = self.lifecycle_of_mod();
            return;
        }
        let components = self.declared_standard_field("Actor.Components");
        let owner = self.declared_standard_field("Component.Owner");
        let code = &mut self.types.code;
        if components.is_some() {
            // Components have these events too, and the two classes have only `Object` in common.
            for event in [MethodId::BEGIN_PLAY, MethodId::TICK, MethodId::END_PLAY] {
                code.methods[event].owner = ClassId::OBJECT;
            }
        }
        let ticks = |class: &Class| class.methods.iter().any(|&(method, _)| method == MethodId::TICK);
        if components.is_some()
            && code.classes.iter().any(|(id, class)| ticks(class) && code.descends(id, ClassId::COMPONENT))
        {
            // Unreal's default. Between their owners, components that cannot use lanes would keep those from them too.
            code.classes[ClassId::COMPONENT].tick.group = Some(TickGroup::DuringPhysics);
        }
        let is_standard = |method: &Method| method.owner <= ClassId::COMPONENT && method.kind == MethodKind::Declared;
        let standard = code.methods.iter().filter(|(_, method)| is_standard(method));
        let standard: HashMap<&str, MethodId> = standard.map(|(id, method)| (&*method.name, id)).collect();
        let declared = |names: &[&str]| names.iter().filter_map(|name| standard.get(name).copied()).collect();
        code.lifecycle = Lifecycle {
            prepare: declared(&["Actor.MakeComponents"]),
            construct: declared(&[CONSTRUCTION_SCRIPT]),
            begin: declared(&["Actor.BeginLifeSpan", "Actor.PlaceActors", "Actor.BeginComponents", "BeginPlay"]),
            end: declared(&[
                "EndPlay",
                "Actor.EndComponents",
                "Actor.EndPlacedActors",
                DESTROYED,
                "Actor.CallOnDestroyed",
                "Actor.EndAttachment",
            ]),
            end_component: declared(&["Component.EndComponent"]),
            refresh: declared(&["Actor.RefreshComponents", "Component.EndIfOrphaned"]),
            components,
            owner,
        };
    }
}
