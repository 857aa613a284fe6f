//! Finds the structs, enums and handles that a host's declarations reach, and spells them for its `externs` file.

use std::collections::BTreeMap;
use std::collections::btree_map::Entry;

use super::declarations::Declarations;
use super::dynamic::{Definition, DynamicType};
use crate::bytecode::{Code, TypeId};
use crate::marshal::{Declared, Description};
use crate::ron::{self, Quoted, section};
use crate::spelling::capitalised;

/// The types that graphs must be told of, by their names.
pub struct NamedTypes {
    types: BTreeMap<String, Description>,
    /// A message for each name that two different types have.
    pub clashes: Vec<String>,
}

impl Declarations {
    pub(super) fn named_types(&self) -> NamedTypes {
        let of_members = self.members.iter().flat_map(|member| member.inputs.iter().chain(&member.outputs));
        let mut pending: Vec<Description> =
            of_members.chain(&self.types).chain(self.variables.iter().map(|(_, ty)| ty)).copied().collect();
        let mut named = NamedTypes { types: BTreeMap::new(), clashes: Vec::new() };
        let empty = Code::default();
        while let Some(ty) = pending.pop() {
            let is_named = ty.declared().is_some() || matches!(ty, Description::Optional(_) | Description::Tuple(_));
            if !is_named || !is_built_in(ty, &empty) && named.insert(ty) {
                pending.extend(ty.parts());
            }
        }
        named.clashes.sort();
        named.clashes.dedup();
        named
    }
}

impl NamedTypes {
    /// Returns whether the name is new.
    fn insert(&mut self, ty: Description) -> bool {
        let first = match self.types.entry(ty.to_string()) {
            Entry::Occupied(entry) => *entry.get(),
            Entry::Vacant(entry) => {
                entry.insert(ty);
                return true;
            }
        };
        if definition(first) != definition(ty) {
            let mut places: Vec<_> = [first, ty].iter().filter_map(|ty| Some(ty.declared()?.at.to_string())).collect();
            places.sort();
            let places = if places.is_empty() { String::new() } else { format!(", at {}", places.join(" and ")) };
            self.clashes.push(format!("the host has two different types called `{ty}`{places}; rename one"));
        }
        false
    }

    /// What the host has said of those that are its own.
    pub(super) fn declared(&self) -> impl Iterator<Item = &'static Declared> {
        self.types.values().filter_map(|ty| ty.declared())
    }

    /// The lines of `enums`, `structs` and `handles`, for these types and the dynamic ones.
    pub(super) fn sections(&self, dynamic: &[DynamicType]) -> Vec<String> {
        let (mut enums, mut structs, mut handles) = (Vec::new(), Vec::new(), Vec::new());
        for &ty in self.types.values() {
            let lines = match ty {
                Description::Enum(..) => &mut enums,
                Description::Handle(_) => &mut handles,
                _ => &mut structs,
            };
            lines.push(definition(ty));
        }
        for ty in dynamic {
            let lines = match ty.definition {
                Definition::Enum(_) => &mut enums,
                Definition::Handle => &mut handles,
                Definition::Struct(_) => &mut structs,
            };
            lines.push(ty.line());
        }
        [section("enums", "{}", enums), section("structs", "{}", structs), section("handles", "[]", handles)].concat()
    }

    /// The entries of the file's `details`, which hold the help of types and fields.
    pub(super) fn details(&self) -> Vec<String> {
        let mut lines = Vec::new();
        for declared in self.declared() {
            let field = |&(field, help)| (format!("{}.{}", declared.name, capitalised(field)), help);
            let all = [(declared.name.to_owned(), declared.help)].into_iter().chain(declared.fields.iter().map(field));
            for (name, help) in all.filter(|(_, help)| !help.is_empty()) {
                lines.push(format!("{}: (help: {}),", Quoted(&name), Quoted(help)));
            }
        }
        lines
    }
}

/// A type's line in its section.
fn definition(ty: Description) -> String {
    let name = ty.to_string();
    let name = Quoted(&name);
    match ty {
        Description::Handle(_) => format!("{name},"),
        Description::Enum(_, variants) => format!("{name}: {},", ron::strings(variants)),
        _ => {
            let fields: Vec<String> =
                ty.fields().iter().map(|(field, ty)| format!("{}: {}", capitalised(field), ty())).collect();
            format!("{name}: {},", ron::strings(&fields))
        }
    }
}

/// Whether a struct is one of the built-in ones for geometry, timers and text, in both name and fields. Any other is the
/// host's own, and hides a built-in struct of its name.
fn is_built_in(ty: Description, empty: &Code) -> bool {
    let Description::Struct(declared, _) = ty else { return false };
    let mut candidates = empty.types.ids().take_while(|&built_in| built_in <= TypeId::TEXT);
    candidates.any(|built_in| ty.fits(built_in, empty) && empty.spell(built_in) == declared.name)
}
