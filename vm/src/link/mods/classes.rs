//! Adds a mod's own classes to the linked code, with their fields, methods and waits, and what saves need to know of them.

use super::{Linker, Linking};
use crate::bytecode::{
    Class, ClassId, Details, Field, Method, MethodId, MethodKind, Rename, Renamed, StatefulKind, Type, TypeId,
    Unwritten, Wait,
};

impl<'a> Linker<'a> {
    fn own_classes(&self) -> impl Iterator<Item = (ClassId, &'a Class)> + use<'a> {
        let imported = &self.imports.classes;
        self.from.classes.iter().filter(move |(id, _)| !imported.contains(id))
    }

    /// Gives each class an id and a parent, which comes before it, and nothing else yet.
    pub(super) fn declare_classes(&mut self) -> Linking {
        for (id, class) in self.own_classes() {
            let parent = class.parent.map(|parent| self.base(parent)).transpose()?;
            let linked = self.out.classes.push(Class { name: self.qualified(&class.name), parent, ..Class::default() });
            self.ids.classes.insert(id, linked);
        }
        Ok(())
    }

    pub(super) fn declare_members(&mut self) -> Linking {
        let from = self.from;
        for (id, field) in from.fields.iter().filter(|(_, field)| !self.imports.classes.contains(&field.class)) {
            let linked = Field { class: self.class(field.class)?, ty: self.ty(field.ty)?, ..field.clone() };
            self.ids.fields.insert(id, self.out.fields.push(linked));
        }
        let own = || from.methods.iter().filter(|&(id, _)| id > MethodId::END_PLAY && !from.is_imported(id));
        for (id, method) in own() {
            let signature = self.signature(&method.signature)?;
            let linked = Method { owner: self.class(method.owner)?, signature, ..method.clone() };
            self.ids.methods.insert(id, self.out.methods.push(linked));
        }
        for (id, method) in own() {
            let linked = self.ids.methods[&id];
            self.out.methods[linked].kind = match method.kind {
                MethodKind::Resumes(dispatcher) => MethodKind::Resumes(self.field(dispatcher)?),
                MethodKind::Adapter(adapted) if !from.is_imported(adapted) => {
                    MethodKind::Adapter(self.method(adapted)?)
                }
                // The game may have an adapter of its own for the method, and a save must tell the two apart.
                MethodKind::Adapter(adapted) => {
                    let name = self.member_name(from.methods[adapted].owner, &method.name);
                    self.out.methods[linked].name = self.qualified(&format!("@{name}"));
                    MethodKind::Declared
                }
                MethodKind::Declared | MethodKind::Launch => MethodKind::Declared,
            };
            let name = &self.out.methods[linked].name;
            if self.imports.classes.contains(&method.owner) && !matches!(method.kind, MethodKind::Adapter(_)) {
                return Err(format!("it adds `{name}` to a class of the game"));
            }
        }
        Ok(())
    }

    /// Gives the classes their functions and waits, each behind a gate.
    pub(super) fn fill_classes(&mut self) -> Linking {
        for (id, wait) in self.from.waits.iter() {
            let Some(&field) = self.ids.fields.get(&wait.field) else { continue };
            let linked = Wait {
                field,
                resume: self.way_in(wait.resume)?,
                node: wait.node.map(|node| self.host_node(node)).transpose()?,
                site: self.site(wait.site),
                ..wait.clone()
            };
            self.ids.waits.insert(id, self.out.waits.push(linked));
        }
        for (id, class) in self.own_classes() {
            self.fill_class(id, class)?;
        }
        // Adapters are the only methods that a mod may add to a class of the game.
        for &(method, function) in &self.from.classes[ClassId::OBJECT].methods {
            if matches!(self.from.methods[method].kind, MethodKind::Adapter(_)) {
                let entry = (self.method(method)?, self.way_in(function)?);
                self.out.classes[ClassId::OBJECT].methods.push(entry);
            }
        }
        self.copy_names()
    }

    fn fill_class(&mut self, id: ClassId, class: &Class) -> Linking {
        let linked = self.class(id)?;
        let mut filled =
            Class { name: self.qualified(&class.name), parent: self.out.classes[linked].parent, ..class.clone() };
        for interface in &mut filled.interfaces {
            *interface = self.base(*interface)?;
        }
        for (method, function) in &mut filled.methods {
            let declared = &self.from.methods[*method];
            let is_imported = self.from.is_imported(*method);
            *method = self.method(*method)?;
            if is_imported && !self.offered.exports.overridable.contains(method) {
                return Err(format!(
                    "the game does not let mods override `{}`",
                    self.member_name(declared.owner, &declared.name)
                ));
            }
            let gate = self.way_in(*function)?;
            *function = self.with_hooks(linked, *method, gate);
        }
        for setup in &mut filled.setup {
            *setup = self.way_in(*setup)?;
        }
        for variable in &mut filled.written_defaults {
            *variable = self.field(*variable)?;
        }
        for node in &mut filled.stateful {
            if let StatefulKind::Machine { states, .. } = &mut node.kind {
                self.from.types.get(*states).ok_or("a state machine has no states")?;
                *states = self.ty(*states)?;
            }
        }
        self.out.classes[linked] = filled;
        Ok(())
    }

    /// Copies the tables that only saves and editors read.
    fn copy_names(&mut self) -> Linking {
        let from = self.from;
        for rename in &from.renames {
            let what = match rename.what {
                Renamed::Type(ty) | Renamed::Member(ty)
                    if self.imports.types.contains(&ty) || ty <= TypeId::LAST_BUILT_IN =>
                {
                    continue;
                }
                Renamed::Type(ty) => Renamed::Type(self.ty(ty)?),
                Renamed::Member(ty) => Renamed::Member(self.ty(ty)?),
                _ if self.imports.classes.contains(&rename.class) => continue,
                Renamed::Parameter(method) => Renamed::Parameter(self.method(method)?),
                _ => rename.what.clone(),
            };
            let is_qualified = matches!(what, Renamed::Class | Renamed::Type(_));
            let [old, new] =
                [&rename.old, &rename.new].map(|name| if is_qualified { self.qualified(name) } else { name.clone() });
            let linked = Rename { class: self.class(rename.class)?, what, old, new };
            self.out.renames.push(linked);
        }
        for unwritten in
            from.unwritten.iter().filter(|each| !self.imports.classes.contains(&from.fields[each.flags].class))
        {
            let linked = Unwritten {
                variable: self.field(unwritten.variable)?,
                flags: self.field(unwritten.flags)?,
                ..*unwritten
            };
            self.out.unwritten.push(linked);
        }
        for details in &from.details {
            self.out.details.push(Details { name: self.qualified(&details.name), ..details.clone() });
        }
        self.out.details.sort_by(|a, b| a.name.cmp(&b.name));
        self.out.macros.extend_from_slice(&from.macros);
        Ok(())
    }

    /// Gives the mod's structs and constants their defaults, which a world makes after all of the game's.
    pub(super) fn link_defaults(&mut self) -> Linking {
        let from = self.from;
        let listed: foldhash::HashSet<TypeId> = self.out.default_order.iter().copied().collect();
        let types = &self.out.types;
        let unlisted = types.ids().filter(|ty| types.default_function(*ty).is_some() && !listed.contains(ty));
        self.out.default_order.extend(unlisted.collect::<Vec<_>>());
        for ty in from.default_order.iter().copied().chain(from.types.ids()) {
            let is_own = ty > TypeId::LAST_BUILT_IN && !self.imports.types.contains(&ty);
            let is_struct = matches!(from.types[ty], Type::Struct { .. });
            let Some(function) = from.types.default_function(ty).filter(|_| is_own && is_struct) else { continue };
            let linked = self.ty(ty)?;
            if self.out.types.default_function(linked).is_none() {
                let gate = self.way_in(function)?;
                self.out.types.set_default(linked, gate);
                self.out.default_order.push(linked);
            }
        }
        Ok(())
    }
}
