//! Gives each of a mod's types its id in the linked code.

use super::imports::{changed, not_exported};
use super::{Linker, Linking};
use crate::bytecode::{Kind, Member, Type, TypeId};

impl Linker<'_> {
    /// Adds the mod's own structs. All are declared first, since one may hold another, or itself, in a container.
    pub(super) fn declare_types(&mut self) -> Linking {
        let types = &self.from.types;
        let is_own = |&ty: &TypeId| ty > TypeId::LAST_BUILT_IN && !self.imports.types.contains(&ty);
        let mut structs = Vec::new();
        for ty in types.ids().filter(is_own) {
            // The dispatchers of imported classes have structs too, whose parts the game may no longer export.
            if let Type::Struct { name, .. } = &types[ty]
                && types.delegate_of(ty).is_none()
            {
                let linked = self.out.types.declare_struct(&self.qualified(name));
                self.ids.types.insert(ty, linked);
                structs.push(ty);
            }
        }
        let mut undefined = structs.iter().copied().collect();
        structs.into_iter().try_for_each(|ty| self.define(ty, &mut undefined))
    }

    /// Gives a struct its members, after the structs that it holds by value. Reading the code has bounded their depth.
    fn define(&mut self, ty: TypeId, undefined: &mut foldhash::HashSet<TypeId>) -> Linking {
        let Type::Struct { name, members } = &self.from.types[ty] else { return Ok(()) };
        if !undefined.remove(&ty) {
            return Ok(());
        }
        let mut fields = Vec::new();
        for member in members {
            self.define(member.ty, undefined)?;
            fields.push((member.name.clone(), self.ty(member.ty)?));
        }
        let fits = self.out.types.define_struct(self.ids.types[&ty], fields);
        if fits { Ok(()) } else { Err(format!("the struct `{name}` is too wide")) }
    }

    pub(super) fn ty(&mut self, ty: TypeId) -> Linking<TypeId> {
        let linked = self.find_type(ty)?;
        // A chain of structs in containers may be of any length, so their members are compared from a list.
        while let Some((own, offered)) = self.ids.uncompared.pop() {
            self.compare_members(own, offered)?;
        }
        Ok(linked)
    }

    pub(super) fn types(&mut self, types: &[TypeId]) -> Linking<Vec<TypeId>> {
        types.iter().map(|&ty| self.ty(ty)).collect()
    }

    pub(super) fn kind(&mut self, kind: Kind) -> Linking<Kind> {
        Ok(match kind {
            Kind::Plain => Kind::Plain,
            Kind::Owned(ty) => Kind::Owned(self.ty(ty)?),
            Kind::Ref(ty) => Kind::Ref(self.ty(ty)?),
        })
    }

    fn find_type(&mut self, ty: TypeId) -> Linking<TypeId> {
        if ty <= TypeId::LAST_BUILT_IN {
            return Ok(ty);
        } else if let Some(&known) = self.ids.types.get(&ty) {
            return Ok(known);
        }
        let linked = match &self.from.types[ty] {
            Type::Struct { name, .. } | Type::Enum { name, .. } if self.imports.types.contains(&ty) => {
                self.imported_type(ty, name)?
            }
            Type::Struct { name, .. } => {
                let (delegate, _) = self.from.types.delegate_of(ty).ok_or_else(|| not_exported(name))?;
                let delegate = self.find_type(delegate)?;
                self.out.types.dispatcher(delegate)
            }
            other => {
                let composed = self.compose(other)?;
                self.out.types.intern(composed)
            }
        };
        self.ids.types.insert(ty, linked);
        Ok(linked)
    }

    /// Any type but a struct, with the linked ids of its parts.
    fn compose(&mut self, ty: &Type) -> Linking<Type> {
        Ok(match *ty {
            Type::Enum { ref name, ref variants } => {
                Type::Enum { name: self.qualified(name), variants: variants.clone() }
            }
            Type::Array(item) => Type::Array(self.find_type(item)?),
            Type::Set(item) => Type::Set(self.find_type(item)?),
            Type::Map(key, value) => Type::Map(self.find_type(key)?, self.find_type(value)?),
            Type::Object(class) => Type::Object(self.class(class)?),
            Type::Class(class) => Type::Class(self.class(class)?),
            Type::Delegate(ref params) => {
                Type::Delegate(params.iter().map(|&param| self.find_type(param)).collect::<Linking<_>>()?)
            }
            _ => ty.clone(),
        })
    }

    /// The game may have added variants to the end of an enum, which changes the value of none.
    fn imported_type(&mut self, ty: TypeId, name: &str) -> Linking<TypeId> {
        let found = *self.offered.types.get(name).ok_or_else(|| not_exported(name.trim_start_matches("constant ")))?;
        match (&self.from.types[ty], &self.out.types[found]) {
            (Type::Enum { variants: own, .. }, Type::Enum { variants, .. }) if variants.starts_with(own) => {}
            (Type::Struct { .. }, Type::Struct { .. }) => self.ids.uncompared.push((ty, found)),
            _ => return Err(self.changed_type(ty, found)),
        }
        Ok(found)
    }

    fn compare_members(&mut self, own: TypeId, offered: TypeId) -> Linking {
        let (Type::Struct { members: wanted, .. }, Type::Struct { members: found, .. }) =
            (&self.from.types[own], &self.offered.game.code.types[offered])
        else {
            return Ok(());
        };
        let mut is_same = wanted.len() == found.len();
        for (wanted, found) in wanted.iter().zip(found) {
            is_same = is_same && wanted.name == found.name && self.find_type(wanted.ty)? == found.ty;
        }
        if is_same { Ok(()) } else { Err(self.changed_type(own, offered)) }
    }

    fn changed_type(&self, own: TypeId, offered: TypeId) -> String {
        let [was, is] = [(self.from, own), (&*self.out, offered)].map(|(code, ty)| match &code.types[ty] {
            Type::Enum { variants, .. } => variants.join(", "),
            Type::Struct { members, .. } => {
                let member = |Member { name, ty, .. }: &Member| format!("{name}: {}", code.spell(*ty));
                members.iter().map(member).collect::<Vec<_>>().join(", ")
            }
            _ => code.spell(ty),
        });
        changed(self.from.spell(own).trim_start_matches("constant "), &was, &is)
    }
}
