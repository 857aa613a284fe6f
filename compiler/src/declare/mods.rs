//! Tells a mod's own declarations from those that only stand for its game's: the ones in a file of exports, the host's, and the
//! standard members. The linker finds those by name.

use bpvm_vm::bytecode::{ClassId, FieldId, Id, Imports, Lifecycle, Method, MethodId, MethodKind, Signature};

use super::symbols::{Symbols, machine_signature};
use crate::diagnostics::{Problem, Problems, Span};
use crate::model::syntax::File;

impl Symbols<'_> {
    /// Notes whether the program is a mod, before anything is declared.
    pub(super) fn begin_mod(&mut self, files: &[File], problems: &mut Problems) {
        self.game_files = files.iter().filter_map(|file| Some(file.exports_of.as_ref()?.span.file)).collect();
        for name in files.iter().skip(1).filter_map(|file| file.r#mod.as_ref()) {
            let problem = Problem::new(name.span, "this file is imported, and only a mod's main file may name it");
            problems.report(problem.help("a game does not import its mods: the host loads them"));
        }
        let Some(name) = files.first().and_then(|main| main.r#mod.as_ref()) else {
            // A file of exports may still be checked on its own.
            if files.first().is_some_and(|main| main.exports_of.is_none()) {
                for game in files.iter().filter_map(|file| file.exports_of.as_ref()) {
                    let problem =
                        Problem::new(game.span, "only a mod can use a game's exports, and this program is none");
                    problems.report(problem.help("give the main file a name, as in `mod: \"bats\",`"));
                }
            }
            return;
        };
        if !Imports::is_name(name) {
            let problem = Problem::new(name.span, format!("`{}` cannot be the name of a mod", &**name));
            problems.report(problem.help("use up to 64 letters, digits, `_` and `-`"));
        }
        if let Some(first) = files.iter().flat_map(|file| file.exports.iter().flatten()).next() {
            problems.report(Problem::new(first.span, "a mod has no `exports`: only its game does"));
        }
        self.types.code.modding.imports = Some(Imports { name: name.to_string(), ..Imports::default() });
    }

    /// Lists a mod's imports, once all is declared.
    pub(super) fn finish_mod(&mut self, main: &File) {
        let Some(mut imports) = self.types.code.modding.imports.take() else { return };
        let is_imported = |class: ClassId| self.classes[class].span.is_some_and(|span| self.is_of_game(span));
        imports.classes.extend(self.classes.ids().filter(|&class| class < self.first_own_class || is_imported(class)));
        let named = self.type_names.iter().filter(|(_, (_, span))| self.is_of_game(*span));
        imports
            .types
            .extend(named.chain(self.library.types.iter()).chain(self.host.types.iter()).map(|(_, &(ty, _))| ty));
        let constants = self.constants.items().iter().filter(|constant| self.is_of_game(constant.pin.span));
        imports.types.extend(constants.map(|constant| constant.holder));
        let routines = self.routines.items().iter().filter(|routine| self.is_of_game(routine.span));
        imports.functions.extend(routines.filter_map(|routine| routine.function));
        let first = main.first_blueprint().map(|blueprint| blueprint.key.span);
        let first = self.classes.ids().find(|&class| first.is_some() && self.classes[class].span == first);
        imports.main = first.filter(|&class| self.types.code.descends(class, ClassId::ACTOR));
        self.types.code.modding.imports = Some(imports);
    }

    pub fn is_mod(&self) -> bool {
        self.types.code.modding.imports.is_some()
    }

    /// Whether a declaration is in a file of a game's exports, and so has no body or value.
    pub fn is_of_game(&self, declared: Span) -> bool {
        self.game_files.contains(&declared.file)
    }

    /// Whether this is a mod, and the variable or dispatcher is the game's.
    pub fn is_imported_field(&self, field: FieldId) -> bool {
        let code = &self.types.code;
        let owner = code.fields.get(field).map(|field| field.class);
        code.modding.imports.as_ref().zip(owner).is_some_and(|(imports, owner)| imports.classes.contains(&owner))
    }

    /// The method that stands for a `Call` of one of the game's dispatchers.
    pub fn broadcast_method(&mut self, dispatcher: FieldId) -> MethodId {
        if let Some(&known) = self.broadcasts.get(&dispatcher) {
            return known;
        }
        let field = &self.fields[dispatcher];
        let name = format!("Call {}", field.pin.name);
        let signature = machine_signature(field.params.as_deref().unwrap_or_default(), &[]);
        let method = self.add_stand_in(self.types.code.fields[dispatcher].class, name, signature);
        self.broadcasts.insert(dispatcher, method);
        if let Some(imports) = &mut self.types.code.modding.imports {
            imports.broadcasts.insert(method, dispatcher);
        }
        method
    }

    /// A mod cannot know its game's lifecycle, so it has one method for each stage, which the linker replaces.
    pub(super) fn lifecycle_of_mod(&mut self) -> Lifecycle {
        let [prepare, construct, begin, end, end_component] =
            ["@Prepare", "@Construct", "@Begin", "@End", "@EndComponent"]
                .map(|name| vec![self.add_stand_in(ClassId::OBJECT, name.to_owned(), Signature::default())]);
        Lifecycle { prepare, construct, begin, end, end_component, ..Lifecycle::default() }
    }

    fn add_stand_in(&mut self, owner: ClassId, name: String, signature: Signature) -> MethodId {
        self.types.code.methods.push(Method { name, owner, signature, kind: MethodKind::Declared })
    }

    /// Notes that the host's classes have all been declared.
    pub(super) fn finish_host_classes(&mut self) {
        self.first_own_class = ClassId::at(self.classes.len());
    }
}
