//! Works out all that a game's `exports` offer to mods: what they list, and the types and constants that this mentions.

mod standard;
mod text;

use std::collections::BTreeSet;

use bpvm_vm::bytecode::{ClassId, Exports, FieldId, Hooks, MethodId, Right, Type, TypeId};

use super::constants::ConstantId;
use super::signature::Pin;
use super::symbols::{Callable, Home, RoutineId, Symbols};
use super::uses::{Referent, Role};
use crate::diagnostics::{Problem, Problems};
use crate::model::keyword::qualified;
use crate::model::syntax::{File, Text};

/// Records the exports in the code, if any file has that section. All else must have been declared.
pub fn declare(files: &[File], symbols: &mut Symbols, problems: &mut Problems) {
    if files.iter().all(|file| file.exports.is_none()) || problems.errors() > 0 {
        return;
    }
    let mut exporter =
        Exporter { symbols, exports: Exports::default(), listed: Listed::default(), mentioned: Vec::new() };
    exporter.offer_basics();
    for name in files.iter().flat_map(|file| file.exports.iter().flatten()) {
        if !problems.is_full()
            && let Err(problem) = exporter.entry(name)
        {
            problems.report(problem);
        }
    }
    exporter.offer_mentioned();
    let Exporter { symbols, mut exports, listed, .. } = exporter;
    exports.text = text::render(files, symbols, &exports, &listed);
    symbols.types.code.modding.exports = Some(exports);
}

impl Symbols<'_> {
    /// Notes what runs along with an event of a class, if mods may override it there.
    pub fn export_hooks(&mut self, hooks: Hooks) {
        if let Some(exports) = &mut self.types.code.modding.exports
            && exports.classes.contains_key(&hooks.class)
            && exports.methods.contains_key(&hooks.method)
        {
            exports.hooks.push(hooks);
        }
    }
}

struct Exporter<'e, 'a> {
    symbols: &'e mut Symbols<'a>,
    exports: Exports,
    listed: Listed,
    /// The types that exports mention, and that have not been looked at yet.
    mentioned: Vec<TypeId>,
}

/// The exports that the code knows by other ids than the symbols do.
#[derive(Default)]
struct Listed {
    functions: BTreeSet<RoutineId>,
    constants: BTreeSet<ConstantId>,
}

impl Exporter<'_, '_> {
    fn entry(&mut self, entry: &Text) -> Result<(), Problem> {
        let (owner, name) = qualified(entry, entry.word());
        let Some(owner) = owner else { return self.whole(entry) };
        let class = self.symbols.expect_class(Home::Program, owner)?;
        let field = self.symbols.lineage(class).find_map(|class| class.fields.exact(name.text)).copied();
        let callable = self.symbols.lineage(class).find_map(|class| class.callables.exact(name.text)).copied();
        for referent in field.map(Referent::Field).into_iter().chain(callable.map(Referent::Callable)) {
            self.symbols.uses.note_as(Role::Listing, name, referent);
        }
        if field.is_none() && callable.is_none() && !self.standard_member(class, name.text) {
            let problem = Problem::new(name.span, format!("`{}` has no `{}` to export", owner.text, name.text));
            let names =
                self.symbols.lineage(class).flat_map(|class| class.fields.names().chain(class.callables.names()));
            return Err(problem.suggest(name.text, names));
        }
        self.name_class(class);
        let refused = |reason| Problem::new(entry.span, format!("`{}` cannot be exported: {reason}", &**entry));
        field.map_or(Ok(()), |field| self.field(field)).map_err(refused)?;
        callable.map_or(Ok(()), |callable| self.callable(callable).map(drop)).map_err(refused)
    }

    /// Exports all that has a name with no dot. A type, a function and a constant may share one.
    fn whole(&mut self, name: &Text) -> Result<(), Problem> {
        let symbols = &*self.symbols;
        let ty = symbols.type_layers(Home::Program).find_map(|layer| layer.exact(name)).map(|&(ty, _)| ty);
        let callable = symbols.callables.exact(name).copied();
        let constant = symbols.constant_names.exact(name).copied();
        let referents = [ty.map(Referent::Type), callable.map(Referent::Callable), constant.map(Referent::Constant)];
        for referent in referents.into_iter().flatten() {
            symbols.uses.note_as(Role::Listing, name.word(), referent);
        }
        if ty.is_none() && callable.is_none() && constant.is_none() {
            let names =
                symbols.type_names.names().chain(symbols.callables.names()).chain(symbols.constant_names.names());
            let problem = Problem::new(name.span, format!("there is no `{}` to export", &**name)).suggest(name, names);
            return Err(if symbols.host.nodes.exact(name).is_some() { problem.help(GRANTED) } else { problem });
        }
        let refused = |reason| Problem::new(name.span, format!("`{}` cannot be exported: {reason}", &**name));
        match ty.map(|ty| (ty, &self.symbols.types[ty])) {
            Some((_, &Type::Object(class))) => self.class(class),
            Some((ty, _)) => self.pins([&Pin::new("", ty)]).map_err(refused)?,
            None => {}
        }
        callable.map_or(Ok(()), |callable| self.callable(callable).map(drop)).map_err(refused)?;
        constant.map_or(Ok(()), |constant| self.constant(constant)).map_err(refused)
    }

    /// Lets mods make a class and inherit from it, with all of its members that can be exported, inherited ones too.
    fn class(&mut self, class: ClassId) {
        if self.exports.classes.insert(class, Right::Full) == Some(Right::Full) && class > ClassId::COMPONENT {
            return;
        }
        let code = &self.symbols.types.code;
        let ancestry: Vec<ClassId> = code.ancestry(class).filter(|&class| class > ClassId::COMPONENT).collect();
        if code.descends(class, ClassId::COMPONENT) {
            self.components();
        } else if class == ClassId::ACTOR {
            self.actors();
        }
        for owner in ancestry {
            self.name_class(owner);
            let declared = &self.symbols.classes[owner];
            let fields: Vec<FieldId> = declared.fields.iter().map(|(_, &field)| field).collect();
            let callables: Vec<Callable> = declared.callables.iter().map(|(_, &callable)| callable).collect();
            // What cannot be exported is left out, unless it is asked for by name.
            for field in fields {
                let _ = self.field(field);
            }
            for callable in callables {
                if let Ok(Some(method)) = self.callable(callable) {
                    self.exports.overridable.insert(method);
                }
            }
        }
    }

    /// Lets mods name a class, and so its ancestors.
    fn name_class(&mut self, class: ClassId) {
        for class in self.symbols.types.code.ancestry(class) {
            self.exports.classes.entry(class).or_insert(Right::Read);
        }
    }

    fn field(&mut self, id: FieldId) -> Result<(), &'static str> {
        let field = &self.symbols.fields[id];
        let details = self.symbols.details(field.pin.span);
        let right = match details {
            _ if field.property.is_some() => return Err(GRANTED),
            Some(details) if details.is_private => return Err(PRIVATE),
            _ if self.symbols.machines.contains_key(&id) || self.symbols.managed.contains(&id) => Right::Read,
            Some(details) if details.is_read_only => Right::Own,
            _ => Right::Full,
        };
        // A mod needs no variable's default, since the game writes that.
        let pins = field.params.clone().unwrap_or_else(|| vec![Pin { default: None, ..field.pin.clone() }]);
        self.pins(&pins)?;
        self.exports.fields.insert(id, right);
        Ok(())
    }

    /// Returns the method, unless it is a function of no class.
    fn callable(&mut self, callable: Callable) -> Result<Option<MethodId>, &'static str> {
        let Callable::Routine(id) = callable else { return Err("it is a macro; give mods a copy of its file") };
        let routine = self.symbols.routines[id].clone();
        if self.symbols.host_node(id).is_some() {
            return Err(GRANTED);
        } else if self.symbols.details(routine.span).is_some_and(|details| details.is_private) {
            return Err(PRIVATE);
        }
        self.pins(routine.inputs.iter().chain(&routine.outputs))?;
        let Some(method) = routine.method else {
            self.exports.functions.extend(routine.function);
            self.listed.functions.insert(id);
            return Ok(None);
        };
        let code = &self.symbols.types.code;
        let owner = code.methods[method].owner;
        let is_interface = code.classes[owner].is_interface;
        // Only the world or the host announces its own events.
        let right = if owner.0 < self.symbols.first_own_class.0 && !is_interface { Right::Own } else { Right::Full };
        self.exports.methods.insert(method, right);
        if is_interface {
            self.class(owner);
        }
        Ok(Some(method))
    }

    fn constant(&mut self, id: ConstantId) -> Result<(), &'static str> {
        if !self.listed.constants.contains(&id) {
            self.pins([&Pin::new("", self.symbols.constants[id].pin.ty)])?;
            self.listed.constants.insert(id);
            self.exports.types.insert(self.symbols.constants[id].holder);
        }
        Ok(())
    }

    /// Notes the types of these pins, and what their defaults name.
    fn pins<'p>(&mut self, pins: impl IntoIterator<Item = &'p Pin> + Clone) -> Result<(), &'static str> {
        if pins.clone().into_iter().any(|pin| self.symbols.types.code.types.holds_delegate(pin.ty)) {
            return Err("a delegate could name what is not exported; let mods bind to a dispatcher instead");
        }
        for pin in pins {
            self.mentioned.push(pin.ty);
            let words = pin.default.iter().flat_map(|text| text.split(|each| !unicode_ident::is_xid_continue(each)));
            for word in words {
                self.mentioned.extend(self.symbols.type_names.find(word).one().map(|&(ty, _)| ty));
                if let Some(&constant) = self.symbols.constant_names.find(word).one() {
                    self.constant(constant)?;
                }
            }
        }
        Ok(())
    }

    fn offer_mentioned(&mut self) {
        while let Some(ty) = self.mentioned.pop() {
            match self.symbols.types[ty].clone() {
                Type::Array(item) | Type::Set(item) => self.mentioned.push(item),
                Type::Map(key, value) => self.mentioned.extend([key, value]),
                Type::Object(class) | Type::Class(class) => self.name_class(class),
                Type::Enum { .. } | Type::Struct { .. } if self.exports.types.insert(ty) => {
                    let fields = self.symbols.structs.get(&ty).map(|declared| declared.fields.clone());
                    // A struct that holds a delegate is mentioned only by the host, or by chance in a default's text.
                    let _ = self.pins(&fields.unwrap_or_default());
                }
                _ => {}
            }
        }
    }
}

const GRANTED: &str = "it is the host's, which grants its nodes to each mod as it loads that";
const PRIVATE: &str = "it is private";
