//! The event that runs between an actor's creation and its `BeginPlay`.
//!
//! It is declared only once a blueprint implements it, so other programs pay nothing. Its full name includes the class,
//! which no graph or host can declare, so it hides nothing. The short name finds it only where nothing else has that name.

use bpvm_vm::bytecode::{ClassId, Method, MethodKind, Signature};

use super::symbols::{Callable, Home, Routine, RoutineKind, Symbols};
use crate::diagnostics::Span;
use crate::names::loosely_equal;

pub const CONSTRUCTION_SCRIPT: &str = "Actor.ConstructionScript";

pub fn names_construction_script(name: &str) -> bool {
    loosely_equal(name, CONSTRUCTION_SCRIPT) || loosely_equal(name, "ConstructionScript")
}

impl Symbols<'_> {
    pub(super) fn declare_construction_script(&mut self) {
        let code = &mut self.types.code;
        if code.construction_script.is_some() {
            return;
        }
        code.construction_script = Some(code.methods.push(Method {
            name: CONSTRUCTION_SCRIPT.to_owned(),
            owner: ClassId::ACTOR,
            signature: Signature::default(),
            kind: MethodKind::Declared,
        }));
        let routine = self.routines.push(Routine {
            name: CONSTRUCTION_SCRIPT.into(),
            span: Span::NOWHERE,
            kind: RoutineKind::Event,
            home: Home::Class(ClassId::ACTOR),
            pure: false,
            inputs: Vec::new(),
            outputs: Vec::new(),
            method: code.construction_script,
            function: None,
        });
        self.classes[ClassId::ACTOR].callables.set(CONSTRUCTION_SCRIPT, Callable::Routine(routine));
    }
}
