//! Declares the components that blueprints list.
//!
//! Each gets a variable, and a hidden class such as `Knight.Body`, which adds only the listed defaults to the written one. So a save
//! or reload needs no rule of its own: it gives a live component its new defaults, and drops one that is no longer listed.

use bpvm_vm::bytecode::{self, ClassId, FieldId, MAX_ANCESTORS, Rename, Renamed};
use foldhash::HashMap;

use super::members::Members;
use super::signature::Pin;
use super::symbols::{Class, Home, Symbols};
use super::types::UNKNOWN;
use super::uses::Referent;
use crate::diagnostics::{Problem, Problems};
use crate::model::require_identifier;
use crate::model::syntax::{Blueprint, Keyed, ListedComponent, Table, Text};

impl Members<'_, '_> {
    /// Declares a variable for each listed component that is not inherited.
    pub(super) fn component_variables(&mut self, blueprint: &Blueprint) {
        for Keyed { key, value } in &blueprint.components {
            let inherited = self.symbols.lineage(self.class).skip(1).find_map(|class| class.fields.exact(key));
            if self.problems.is_full() || inherited.is_some_and(|field| self.symbols.managed.contains(field)) {
                continue;
            }
            require_identifier(key.word(), self.problems);
            let class = match &value.class {
                Some(name) => self.symbols.expect_class(Home::Program, name.word()),
                None => Err(Problem::new(key.span, format!("the component `{}` has no `class`", &**key))
                    .help("write it like `(class: \"Health\")`; only an inherited component needs none")),
            };
            let class = class.map_err(|problem| self.problems.report(problem));
            let ty = class.map_or(UNKNOWN, |class| self.symbols.types.object(class));
            self.managed_variable(Pin { span: key.span, ..Pin::new(&**key, ty) });
        }
    }
}

/// Makes the hidden classes. All blueprints, with their members and former names, must have been declared.
pub fn declare(symbols: &mut Symbols, problems: &mut Problems) {
    let code = &symbols.types.code;
    let is_component = |class| class != ClassId::COMPONENT && code.descends(class, ClassId::COMPONENT);
    if code.classes.ids().any(is_component) {
        // A host may add a component where no graph does.
        symbols.standard_routine("AddComponent");
    }
    let mut former_names = HashMap::<_, Vec<_>>::default();
    for Rename { class, what, old, new } in symbols.types.code.renames.iter().cloned() {
        former_names.entry((class, what, new)).or_default().push(old);
    }
    let mut lister = Lister { former_names, symbols, problems };
    for class in lister.symbols.classes.ids() {
        if let Some(blueprint) = lister.symbols.classes[class].syntax {
            lister.blueprint(class, &blueprint.value.components);
        }
    }
}

struct Lister<'l, 'a> {
    symbols: &'l mut Symbols<'a>,
    problems: &'l mut Problems,
    /// The former names, by class, kind and present name.
    former_names: HashMap<(ClassId, Renamed, String), Vec<String>>,
}

impl<'a> Lister<'_, 'a> {
    fn blueprint(&mut self, owner: ClassId, written: &'a Table<ListedComponent>) {
        let Some(first) = written.first() else { return };
        if !self.symbols.types.code.descends(owner, ClassId::ACTOR) {
            let message = format!("`{}` is not an actor, so it cannot have components", self.symbols.class_name(owner));
            return self.problems.report(Problem::new(first.key.span, message));
        }
        let inherited = self.symbols.lineage(owner).map(|class| &class.listings).find(|listings| !listings.is_empty());
        let mut listings = inherited.cloned().unwrap_or_default();
        self.problems.spend(listings.len(), first.key.span);
        for entry in written {
            let field = self.symbols.lineage(owner).find_map(|class| class.fields.exact(&entry.key)).copied();
            // A name that is taken, or a class that is unknown, has been reported.
            let is_sound =
                |field: &FieldId| self.symbols.managed.contains(field) && self.symbols.fields[*field].pin.ty != UNKNOWN;
            let Some(field) = field.filter(is_sound) else { continue };
            self.symbols.uses.note(entry.key.word(), Referent::Field(field));
            if self.problems.is_full() {
                return;
            }
            match self.hidden_class(owner, field, entry, listings.get(&field).copied()) {
                Ok(class) => _ = listings.insert(field, class),
                Err(problem) => self.problems.report(problem),
            }
        }
        self.symbols.classes[owner].listings = listings;
    }

    /// Adds the class of one listed component. `inherited` is the one that an ancestor of `owner` has for it.
    fn hidden_class(
        &mut self,
        owner: ClassId,
        field: FieldId,
        Keyed { key, value }: &'a Keyed<ListedComponent>,
        inherited: Option<ClassId>,
    ) -> Result<ClassId, Problem> {
        let code = &self.symbols.types.code;
        let base = inherited.and_then(|class| code.classes[class].parent);
        let parent = match (&value.class, base) {
            (Some(name), _) => self.component_class(name, base)?,
            (None, Some(base)) => base,
            (None, None) => return Err(Problem::new(key.span, format!("`{}` is not an inherited component", &**key))),
        };
        let mut defaults = inherited.map(|class| self.symbols.classes[class].defaults.clone()).unwrap_or_default();
        defaults.push(&value.defaults);
        self.symbols.types.code.classes.push(bytecode::Class {
            name: self.symbols.full_name(Home::Class(owner), key),
            parent: Some(parent),
            is_listing: true,
            ..Default::default()
        });
        let class = self.symbols.classes.push(Class { span: Some(key.span), defaults, ..Class::default() });
        self.follow_renames(class, owner, field);
        Ok(class)
    }

    /// Resolves the `class` of a component. If that is inherited, `base` is the class that it had.
    fn component_class(&self, name: &Text, base: Option<ClassId>) -> Result<ClassId, Problem> {
        let class = self.symbols.expect_class(Home::Program, name.word())?;
        let code = &self.symbols.types.code;
        let refused = |reason: &str| Problem::new(name.span, format!("`{}` {reason}", &**name));
        match base {
            _ if !code.descends(class, ClassId::COMPONENT) => {
                let problem = refused("is not a component").help("a component's blueprint has `parent: \"Component\"`");
                Err(self.symbols.unless_inherited(Home::Class(class), problem))
            }
            _ if code.classes[class].is_abstract => Err(refused("is abstract, so it has no instances of its own")),
            _ if code.ancestry(class).count() > MAX_ANCESTORS => Err(refused("has too many ancestors to be listed")),
            Some(base) if !code.descends(class, base) => {
                Err(refused(&format!("is not a child of `{}`, the inherited class", self.symbols.class_name(base))))
            }
            _ => Ok(class),
        }
    }

    /// Gives a hidden class its former names, if its owner or its variable has been renamed. A save may have seen either rename.
    fn follow_renames(&mut self, class: ClassId, owner: ClassId, field: FieldId) {
        let code = &mut self.symbols.types.code;
        let names = |class, what, new: &String| {
            let former = self.former_names.get(&(class, what, new.clone()));
            std::iter::once(new).chain(former.into_iter().flatten()).cloned().collect::<Vec<_>>()
        };
        let owners = names(owner, Renamed::Class, &code.classes[owner].name);
        let variables = names(code.fields[field].class, Renamed::Field, &code.fields[field].name);
        let all = owners.iter().flat_map(|owner| variables.iter().map(move |variable| format!("{owner}.{variable}")));
        let new = &code.classes[class].name;
        code.renames.extend(all.skip(1).map(|old| Rename { class, what: Renamed::Class, old, new: new.clone() }));
    }
}
