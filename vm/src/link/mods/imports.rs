//! Finds what a mod imports among its game's exports, and refuses what is missing or has changed.

use foldhash::HashMap;

use super::{Linker, Linking};
use crate::bytecode::{
    Callee, ClassId, Exports, FieldId, FunctionId, Hooks, MethodId, Param, Right, Role, Signature, Type, TypeId,
};
use crate::schema::Schema;

/// A game's exports, by name.
pub struct Offered<'a> {
    pub game: &'a Schema,
    pub exports: &'a Exports,
    pub types: HashMap<&'a str, TypeId>,
    classes: HashMap<&'a str, ClassId>,
    fields: HashMap<&'a str, Vec<FieldId>>,
    methods: HashMap<&'a str, Vec<MethodId>>,
    functions: HashMap<&'a str, FunctionId>,
    hooks: HashMap<(ClassId, MethodId), &'a Hooks>,
}

impl<'a> Offered<'a> {
    pub fn new(game: &'a Schema, exports: &'a Exports) -> Self {
        let code = &game.code;
        let named = exports.types.iter().filter_map(|&ty| match &code.types[ty] {
            Type::Struct { name, .. } | Type::Enum { name, .. } => Some((&**name, ty)),
            _ => None,
        });
        let mut fields = HashMap::<_, Vec<_>>::default();
        for &field in exports.fields.keys() {
            fields.entry(&*code.fields[field].name).or_default().push(field);
        }
        let mut methods = HashMap::<_, Vec<_>>::default();
        for &method in exports.methods.keys() {
            methods.entry(&*code.methods[method].name).or_default().push(method);
        }
        Self {
            game,
            exports,
            types: named.collect(),
            classes: exports.classes.keys().map(|&class| (&*code.classes[class].name, class)).collect(),
            fields,
            methods,
            functions: exports.functions.iter().map(|&function| (&*code.functions[function].name, function)).collect(),
            hooks: exports.hooks.iter().map(|hooks| ((hooks.class, hooks.method), hooks)).collect(),
        }
    }

    /// The hooks that a class of the game has on an event, if any.
    pub fn hooks(&self, class: ClassId, method: MethodId) -> Option<&'a Hooks> {
        self.game.code.ancestry(class).find_map(|class| self.hooks.get(&(class, method)).copied())
    }
}

impl Linker<'_> {
    pub(super) fn class(&mut self, class: ClassId) -> Linking<ClassId> {
        if class <= ClassId::COMPONENT {
            return Ok(class);
        } else if let Some(&known) = self.ids.classes.get(&class) {
            return Ok(known);
        }
        let wanted = &self.from.classes[class];
        let found = *self.offered.classes.get(&*wanted.name).ok_or_else(|| not_exported(&wanted.name))?;
        if self.out.classes[found].is_interface != wanted.is_interface {
            return Err(format!("the game's `{}` has changed between a class and an interface", wanted.name));
        }
        self.ids.classes.insert(class, found);
        Ok(found)
    }

    /// A class that the mod inherits from, or an interface that it implements.
    pub(super) fn base(&mut self, class: ClassId) -> Linking<ClassId> {
        let found = self.class(class)?;
        if self.imports.classes.contains(&class) && self.offered.exports.classes.get(&found) != Some(&Right::Full) {
            return Err(format!("the game does not let mods inherit from `{}`", self.from.classes[class].name));
        }
        Ok(found)
    }

    pub(super) fn field(&mut self, field: FieldId) -> Linking<FieldId> {
        if let Some(&known) = self.ids.fields.get(&field) {
            return Ok(known);
        }
        let wanted = &self.from.fields[field];
        let name = self.member_name(wanted.class, &wanted.name);
        let class = self.class(wanted.class)?;
        let game = self.offered.game;
        let is_had = |&found: &FieldId| game.layout.descends(class, game.code.fields[found].class);
        let found = self.offered.fields.get(&*wanted.name).into_iter().flatten().copied().find(is_had);
        let found = found.ok_or_else(|| not_exported(&name))?;
        let offered = &game.code.fields[found];
        // Each dispatcher has a struct of its own, which starts with its list.
        let [own, other] = match wanted.role {
            Role::Dispatcher if offered.role == wanted.role => {
                [self.from.types.leaves(wanted.ty)[0], game.code.types.leaves(offered.ty)[0]]
            }
            _ => [wanted.ty, offered.ty],
        };
        if offered.role != wanted.role || self.ty(own)? != other {
            return Err(changed(&name, &self.from.spell(own), &game.code.spell(other)));
        }
        self.ids.fields.insert(field, found);
        Ok(found)
    }

    pub(super) fn method(&mut self, method: MethodId) -> Linking<MethodId> {
        if method <= MethodId::END_PLAY {
            return Ok(method);
        } else if let Some(&known) = self.ids.methods.get(&method) {
            return Ok(known);
        }
        let wanted = &self.from.methods[method];
        let name = self.member_name(wanted.owner, &wanted.name);
        let class = self.class(wanted.owner)?;
        let game = self.offered.game;
        let is_had = |&found: &MethodId| game.layout.is_a(class, game.code.methods[found].owner);
        let found = self.offered.methods.get(&*wanted.name).into_iter().flatten().copied().filter(is_had);
        let found = found.min_by_key(|&found| game.code.methods[found].owner != class);
        let found = found.ok_or_else(|| not_exported(&name))?;
        self.require_signature(&name, &wanted.signature, &game.code.methods[found].signature)?;
        self.ids.methods.insert(method, found);
        Ok(found)
    }

    /// The game's function that an imported one stands for, and the mod's right to it. There is none if the game's class no
    /// longer has a body for the method.
    pub(super) fn imported_function(&mut self, function: FunctionId) -> Linking<(Option<Callee>, Right)> {
        let wanted = &self.from.functions[function];
        let game = self.offered.game;
        let Some(owner) = wanted.class else {
            let found = *self.offered.functions.get(&*wanted.name).ok_or_else(|| not_exported(&wanted.name))?;
            self.require_signature(&wanted.name, &wanted.signature, &game.code.functions[found].signature)?;
            return Ok((Some(Callee::Function(found)), Right::Full));
        };
        let listed = self.from.classes[owner].methods.iter().find(|&&(_, body)| body == function);
        let listed =
            listed.filter(|&&(method, _)| self.imports.classes.contains(&owner) && self.from.is_imported(method));
        let &(method, _) = listed.ok_or_else(|| not_exported(&wanted.name))?;
        let class = self.class(owner)?;
        let method = self.method(method)?;
        let right = *self.offered.exports.methods.get(&method).ok_or_else(|| not_exported(&wanted.name))?;
        let body = match self.offered.hooks(class, method) {
            Some(hooks) => hooks.body,
            None => game.layout.classes[class].function(method),
        };
        Ok((body.map(Callee::Function), right))
    }

    pub(super) fn signature(&mut self, signature: &Signature) -> Linking<Signature> {
        let mut pins = |pins: &[Param]| -> Linking<Vec<Param>> {
            pins.iter().map(|pin| Ok(Param { ty: self.ty(pin.ty)?, ..pin.clone() })).collect()
        };
        Ok(Signature { params: pins(&signature.params)?, outputs: pins(&signature.outputs)? })
    }

    /// Pins may have been renamed, since a call passes them by position.
    fn require_signature(&mut self, name: &str, wanted: &Signature, offered: &Signature) -> Linking {
        let spell = |signature: &Signature, linker: &Self| {
            let pin = |pin: &Param| format!("{}{}", if pin.by_ref { "ref " } else { "" }, linker.out.spell(pin.ty));
            let [params, outputs] =
                [&signature.params, &signature.outputs].map(|pins| pins.iter().map(pin).collect::<Vec<_>>().join(", "));
            format!("({params}) -> ({outputs})")
        };
        let wanted = self.signature(wanted)?;
        let shape = |signature: &Signature| {
            [&signature.params, &signature.outputs]
                .map(|pins| pins.iter().map(|pin| (pin.ty, pin.by_ref)).collect::<Vec<_>>())
        };
        if shape(&wanted) == shape(offered) {
            return Ok(());
        }
        Err(changed(name, &spell(&wanted, self), &spell(offered, self)))
    }

    /// Such as `Guard.Health`. A standard member has its class in its name already.
    pub(super) fn member_name(&self, class: ClassId, name: &str) -> String {
        if name.contains('.') { name.to_owned() } else { format!("{}.{name}", self.from.classes[class].name) }
    }
}

pub fn not_exported(name: &str) -> String {
    format!("the game does not export `{name}`")
}

pub fn changed(name: &str, was: &str, is: &str) -> String {
    format!("the game's `{name}` has changed: the mod was compiled for `{was}`, and it is `{is}` now")
}
