//! Queries about types, and the constants and states that a plain string may name.

use bpvm_vm::bytecode::{Type, TypeId};

use super::Query;
use super::item::{Item, ItemKind};
use crate::declare::pins::CONSTRUCTORS;
use crate::names::Names;

impl Query<'_, '_> {
    /// Every type that has a name, and the words such as `Array` that only a declaration has.
    pub fn types(&mut self) -> Vec<Item> {
        let mut types = self.resolve_all(self.type_names(|_| true), Self::type_named);
        types.extend(type_words());
        types
    }

    /// The type with this name, with its fields, variants or parent as its detail.
    pub fn type_named(&mut self, name: &str) -> Option<Item> {
        let symbols = &*self.builder.symbols;
        let Some(ty) = symbols.find_type(self.builder.scope.home, name) else {
            return type_words().find(|word| word.name == name);
        };
        let code = &symbols.types.code;
        let detail = match &symbols.types[ty] {
            Type::Enum { variants, .. } => format!(" {{{}}}", variants.join(", ")),
            &Type::Object(class) => {
                code.classes[class].parent.map(|parent| format!(": {}", symbols.class_name(parent))).unwrap_or_default()
            }
            _ => symbols.structs.get(&ty).map_or_else(String::new, |declared| {
                let fields = declared.fields.iter().map(|pin| format!("{}: {}", pin.name, code.spell(pin.ty)));
                format!("({})", fields.collect::<Vec<_>>().join(", "))
            }),
        };
        let name = code.spell(ty);
        Some(Item { detail, help: self.help_of(&name), ty: Some(ty), ..Item::new(&name, self.kind_of_type(ty)) })
    }

    /// What kind of type has this name, if any has.
    pub fn kind_of_type_named(&self, name: &str) -> Option<ItemKind> {
        Some(self.kind_of_type(self.builder.symbols.find_type(self.builder.scope.home, name)?))
    }

    /// The variants, classes or gameplay tags that a string in `values` may name on a pin of type `ty`.
    pub fn constants(&mut self, ty: TypeId) -> Vec<Item> {
        let symbols = &*self.builder.symbols;
        if let Type::Class(base) = symbols.types[ty] {
            let code = &symbols.types.code;
            let classes = self.type_names(|ty| matches!(*ty, Type::Object(class) if code.is_a(class, base)));
            return self.resolve_all(classes, Self::type_named);
        }
        let tags = symbols.gameplay_tags.names().filter(|_| ty == TypeId::GAMEPLAY_TAG).map(|name| &**name);
        let variants = symbols.variants.get(&ty).into_iter().flat_map(Names::names);
        variants.chain(tags).map(|name| self.value(name, ItemKind::Variant, ty)).collect()
    }

    /// The states of the machine, or only those that are directly in the state whose graph this is.
    pub fn states(&self, only_children: bool) -> Vec<Item> {
        let Some((machine, own)) = &self.state else { return Vec::new() };
        let states = machine.chart.states.iter().skip(1).filter(|state| !only_children || state.parent == *own);
        states.map(|state| self.value(state.name, ItemKind::State, machine.chart.ty)).collect()
    }

    pub(super) fn type_names(&self, is_wanted: impl Fn(&Type) -> bool) -> Vec<String> {
        let symbols = &*self.builder.symbols;
        let all = symbols.type_layers(self.builder.scope.home).flat_map(Names::iter);
        all.filter(|(_, (ty, _))| is_wanted(&symbols.types[*ty])).map(|(name, _)| name.to_string()).collect()
    }

    fn kind_of_type(&self, ty: TypeId) -> ItemKind {
        let types = &self.builder.symbols.types;
        match types[ty] {
            Type::Enum { .. } => ItemKind::Enum,
            Type::Struct { .. } => ItemKind::Struct,
            Type::Object(class) if types.code.classes[class].is_interface => ItemKind::Interface,
            Type::Object(_) => ItemKind::Class,
            _ => ItemKind::Type,
        }
    }
}

fn type_words() -> impl Iterator<Item = Item> {
    let constructors = CONSTRUCTORS.map(|(name, example)| (name, format!("Written like `{example}`.")));
    let of_macros =
        [("Exec", "An exec pin of a macro."), ("Wildcard", "In a macro, the type that each placing gives.")];
    let words = constructors.into_iter().chain(of_macros.map(|(name, help)| (name, help.to_owned())));
    words.map(|(name, help)| Item { help, ..Item::new(name, ItemKind::Type) })
}
