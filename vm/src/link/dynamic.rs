//! The declarations that a host spells as text, having no Rust types for them, and whether a program's types are those.

use foldhash::HashSet;

use super::declarations::Declarations;
use crate::bytecode::{Code, Type, TypeId};
use crate::ron::{self, Quoted};
use crate::spelling::{folded, loosely_equal};

/// A struct, enum or handle with no Rust type.
#[derive(Clone)]
pub struct DynamicType {
    pub name: String,
    pub definition: Definition,
}

#[derive(Clone)]
pub enum Definition {
    /// Each field is declared as in `Damage: Float = 1`.
    Struct(Vec<String>),
    /// Each variant may have a label, as in `OnFire = 'On fire'`.
    Enum(Vec<String>),
    Handle,
}

impl DynamicType {
    /// Its line in its section of the `externs`.
    pub(super) fn line(&self) -> String {
        let name = Quoted(&self.name);
        match &self.definition {
            Definition::Struct(parts) | Definition::Enum(parts) => format!("{name}: {},", ron::strings(parts)),
            Definition::Handle => format!("{name},"),
        }
    }

    /// Whether a type has these fields or variants. It does not look into the types of the fields.
    fn defines(&self, ty: TypeId, code: &Code) -> bool {
        match (&self.definition, &code.types[ty]) {
            (Definition::Struct(fields), Type::Struct { members, .. }) => {
                fields.len() == members.len()
                    && fields.iter().zip(members).all(|(field, member)| {
                        loosely_equal(name_in(field), &member.name) && is_spelled(field, member.ty, code)
                    })
            }
            (Definition::Enum(own), Type::Enum { variants, .. }) => {
                own.len() == variants.len()
                    && own.iter().zip(variants).all(|(own, variant)| loosely_equal(name_in(own), variant))
            }
            (Definition::Handle, Type::Handle { .. }) => true,
            _ => false,
        }
    }
}

impl Declarations {
    /// Whether the pin that is declared by this text has the type `ty`, and the host's dynamic types in that are as it defines
    /// them. Memory safety does not rest on this, since each value is checked as it crosses.
    pub(super) fn dynamic_pin_fits(&self, declared: &str, ty: TypeId, code: &Code) -> bool {
        let mut seen = HashSet::default();
        let mut pending = vec![ty];
        while let Some(ty) = pending.pop() {
            if !seen.insert(ty) {
                continue;
            }
            if let Type::Struct { name, .. } | Type::Enum { name, .. } | Type::Handle { name } = &code.types[ty]
                && ty > TypeId::LAST_BUILT_IN
                && self.dynamic_types.iter().any(|own| own.name == *name && !own.defines(ty, code))
            {
                return false;
            }
            match &code.types[ty] {
                &(Type::Array(item) | Type::Set(item)) => pending.push(item),
                &Type::Map(key, value) => pending.extend([key, value]),
                Type::Delegate(params) => pending.extend(params),
                Type::Struct { members, .. } => pending.extend(members.iter().map(|member| member.ty)),
                _ => {}
            }
        }
        is_spelled(declared, ty, code)
    }
}

/// The name in a declaration such as `Speed: Float = 2`.
pub fn name_in(declared: &str) -> &str {
    declared.split([':', '=']).next().unwrap_or_default().trim()
}

/// The type in such a declaration, if it has one.
pub fn type_in(declared: &str) -> Option<&str> {
    Some(declared.split('=').next()?.split_once(':')?.1.trim())
}

fn is_spelled(declared: &str, ty: TypeId, code: &Code) -> bool {
    // That is the only type with two spellings.
    let canonical = |spelling: &str| folded(spelling).replace("set<gameplaytag>", "gameplaytagcontainer");
    type_in(declared).is_some_and(|own| canonical(own) == canonical(&code.spell(ty)))
}
