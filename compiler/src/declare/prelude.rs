//! Declares the types, classes and events that every program starts with.

use bpvm_vm::bytecode::{ClassId, Type, TypeId};
use bpvm_vm::catalog::Catalog;

use super::signature::Pin;
use super::symbols::{Callable, Class, Home, Library, Routine, RoutineKind, Struct, Symbols};
use super::types::{TypeRules, UNKNOWN};
use crate::diagnostics::Span;
use crate::model::syntax::Text;
use crate::names::Names;

/// The enums on the pins of standard members and macros, of which the VM knows nothing.
const ENUMS: [(&str, &[&str]); 3] = [
    ("AttachmentRule", &["KeepRelative", "KeepWorld", "SnapToTarget"]),
    ("DetachmentRule", &["KeepRelative", "KeepWorld"]),
    ("TimelineDirection", &["Forward", "Backward"]),
];

/// The symbols of an empty program.
pub fn built_in(catalog: &Catalog) -> Symbols<'_> {
    let types = TypeRules::default();
    let mut symbols = Symbols::new(Library::new(catalog, &types), types);
    let code = &symbols.types.code;
    for ty in code.types.ids().take_while(|&ty| ty != UNKNOWN) {
        match &code.types[ty] {
            Type::Enum { variants, .. } => _ = symbols.variants.insert(ty, Names::numbered(variants.iter().cloned())),
            Type::Struct { members, .. } => {
                let fields = members.iter().map(|member| {
                    let default = match (ty, member.name.as_str()) {
                        (TypeId::TRANSFORM, "Scale") => Some("Vector(1, 1, 1)"),
                        (TypeId::LINEAR_COLOR, "A") | (TypeId::QUAT, "W") => Some("1"),
                        (TypeId::COLOR, "A") => Some("255"),
                        _ => None,
                    };
                    Pin { default: default.map(Text::supplied), ..Pin::new(&*member.name, member.ty) }
                });
                symbols.structs.insert(ty, Struct::new(Span::NOWHERE, fields.collect(), &symbols.structs));
            }
            _ => {}
        }
    }
    symbols.classes = code.classes.ids().map(|_| Class::default()).collect();
    for (id, method) in code.methods.iter() {
        let routine = symbols.routines.push(Routine {
            name: method.name.as_str().into(),
            span: Span::NOWHERE,
            kind: RoutineKind::Event,
            home: Home::Class(method.owner),
            pure: false,
            inputs: method.signature.params.iter().map(|param| Pin::new(&*param.name, param.ty)).collect(),
            outputs: Vec::new(),
            method: Some(id),
            function: None,
        });
        for class in [ClassId::ACTOR, ClassId::COMPONENT] {
            symbols.classes[class].callables.set(&method.name, Callable::Routine(routine));
        }
    }
    let component = symbols.types.object(ClassId::COMPONENT);
    symbols.library.types.set("Component", (component, Span::NOWHERE));
    for (name, variants) in ENUMS {
        let ty = Type::Enum { name: name.to_owned(), variants: variants.iter().map(ToString::to_string).collect() };
        let ty = symbols.types.code.types.intern(ty);
        symbols.variants.insert(ty, Names::numbered(variants.iter().copied()));
        symbols.library.types.set(name, (ty, Span::NOWHERE));
    }
    symbols
}
