//! Declares what stands at the top level of a file: enums, structs, interfaces, classes, functions and macros.

use bpvm_vm::bytecode::{self, ClassId, MAX_ANCESTORS, MAX_INTERFACES, MAX_STRUCT_DEPTH, MAX_WIDTH, Type, TypeId};

use super::curves;
use super::labels::variant_name;
use super::pins::{DeclarationKind, pins};
use super::renames;
use super::routines::{self, Header};
use super::signature::Pin;
use super::symbols::{Callable, Class, Home, Routine, RoutineId, RoutineKind, Struct, Symbols, machine_signature};
use crate::diagnostics::{Problem, Problems, Span};
use crate::model::require_identifier;
use crate::model::syntax::{Blueprint, File, Keyed, Prototype, Text};
use crate::names::Names;
use crate::order;

/// Fills in the symbol table. A type is first named, and later defined, so that declarations may come in any order.
pub struct Declarer<'d, 'a> {
    pub symbols: Symbols<'a>,
    pub problems: &'d mut Problems,
    pub files: &'a [File],
    /// Whose types are being declared: the host's or the program's.
    pub layer: Home,
}

impl<'a> Declarer<'_, 'a> {
    pub fn name_type(&mut self, name: &Text, ty: TypeId) {
        require_identifier(name.word(), self.problems);
        let names = if self.layer == Home::Host { &mut self.symbols.host.types } else { &mut self.symbols.type_names };
        if let Err(&(_, first)) = names.insert(&**name, (ty, name.span)) {
            self.problems.report(Problem::declared_twice(name, name.span, first));
        }
    }

    /// Collects a list of names, and reports any that is there twice.
    pub fn distinct_names(&mut self, list: &[Text]) -> Names<Span> {
        let mut names = Names::default();
        for name in list {
            require_identifier(name.word(), self.problems);
            if let Err(&first) = names.insert(&**name, name.span) {
                self.problems.report(Problem::declared_twice(name, name.span, first));
            }
        }
        names
    }

    pub fn enums(&mut self, enums: impl Iterator<Item = &'a Keyed<Vec<Text>>>) {
        for Keyed { key, value } in enums {
            let variants = self.distinct_names(&value.iter().map(variant_name).collect::<Vec<_>>());
            if variants.is_empty() {
                self.problems.report(Problem::new(key.span, format!("the enum `{}` needs a variant", &**key)));
            }
            let ty = Type::Enum { name: key.to_string(), variants: variants.names().map(String::from).collect() };
            let ty = self.symbols.types.code.types.intern(ty);
            self.symbols.variants.insert(ty, Names::numbered(variants.names()));
            self.name_type(key, ty);
        }
    }

    /// Gives each struct a name and an id, but no fields yet. The ids are consecutive.
    pub fn name_structs(
        &mut self,
        structs: impl Iterator<Item = &'a Keyed<Vec<Text>>>,
    ) -> Vec<(TypeId, &'a Keyed<Vec<Text>>)> {
        let name = |entry: &'a Keyed<_>| {
            let ty = self.symbols.types.code.types.declare_struct(&entry.key);
            self.name_type(&entry.key, ty);
            (ty, entry)
        };
        structs.map(name).collect()
    }

    /// Lays out each struct after those that it holds by value.
    pub fn define_structs(&mut self, structs: &[(TypeId, &Keyed<Vec<Text>>)]) {
        let mut resolve = |texts| pins(&mut self.symbols, self.problems, self.layer, DeclarationKind::Values, texts);
        let mut fields: Vec<_> = structs.iter().map(|(_, entry)| resolve(&entry.value)).collect();
        let position = |pin: &Pin| structs.binary_search_by_key(&pin.ty, |&(ty, _)| ty).ok();
        let order = order::sort(structs.len(), |index| fields[index].iter().filter_map(position));
        for cycle in &order.cycles {
            let name = &structs[cycle[0]].1.key;
            let problem = Problem::new(name.span, format!("the struct `{}` holds itself", &**name));
            let problem = problem.note(order::spell_cycle(cycle, |index| &*structs[index].1.key));
            self.problems.report(problem.help("a struct may hold itself only inside an array, set or map"));
        }
        for index in order.sorted {
            let (ty, entry) = structs[index];
            let fields = std::mem::take(&mut fields[index]);
            let members = fields.iter().map(|pin| (pin.name.to_string(), pin.ty)).collect();
            // A struct that is left undefined here takes up no slots.
            if !self.problems.is_full() && !self.symbols.types.code.types.define_struct(ty, members) {
                let message = format!("the struct `{}` holds more than {MAX_WIDTH} values in all", &*entry.key);
                self.problems.report(Problem::new(entry.key.span, message).help("keep some of them in an array"));
            }
            self.problems.spend(self.symbols.types.code.types.width(ty), entry.key.span);
            let defined = Struct::new(entry.key.span, fields, &self.symbols.structs);
            if defined.depth == MAX_STRUCT_DEPTH + 1 {
                let message = format!("the struct `{}` nests more than {MAX_STRUCT_DEPTH} structs deep", &*entry.key);
                self.problems.report(Problem::new(entry.key.span, message).help("keep one of them in an array"));
            }
            self.symbols.structs.insert(ty, defined);
        }
    }

    pub fn add_class(&mut self, name: &Text, is_interface: bool) -> ClassId {
        self.symbols.types.code.classes.push(bytecode::Class {
            name: name.to_string(),
            parent: Some(ClassId::OBJECT),
            is_interface,
            ..Default::default()
        });
        let id = self.symbols.classes.push(Class { span: Some(name.span), ..Class::default() });
        let ty = self.symbols.types.object(id);
        self.name_type(name, ty);
        id
    }

    pub fn define_interface(&mut self, owner: ClassId, functions: impl Iterator<Item = &'a Keyed<Prototype>>) {
        for Keyed { key, value } in functions {
            let header = Header { name: key, pure: value.pure, inputs: &value.inputs, outputs: &value.outputs };
            let routine =
                routines::routine(&mut self.symbols, self.problems, self.layer, RoutineKind::Prototype, header);
            let id = self.add_bodiless(owner, routine);
            self.symbols.classes[owner].callables.set(key, Callable::Routine(id));
        }
    }

    /// Adds a routine of `owner` with a new method, for blueprints to implement.
    pub fn add_bodiless(&mut self, owner: ClassId, routine: Routine<'a>) -> RoutineId {
        let signature = machine_signature(&routine.inputs, &routine.outputs);
        let method =
            bytecode::Method { name: routine.name.to_string(), owner, signature, kind: bytecode::MethodKind::Declared };
        let method = Some(self.symbols.types.code.methods.push(method));
        self.symbols.routines.push(Routine { home: Home::Class(owner), method, ..routine })
    }

    pub fn name_blueprints(&mut self) -> Vec<(ClassId, &'a Keyed<Blueprint>)> {
        let all: Vec<&Keyed<Blueprint>> = self.files.iter().flat_map(|file| &file.blueprints).collect();
        let lineages: Vec<_> = all.iter().map(|entry| (&entry.key, entry.value.parent.as_ref())).collect();
        let blueprints: Vec<_> = self.name_classes(&lineages).into_iter().map(|(id, index)| (id, all[index])).collect();
        for &(class, entry) in &blueprints {
            self.symbols.classes[class].syntax = Some(entry);
            self.symbols.classes[class].defaults.push(&entry.value.defaults);
            // Declarations may use a blueprint's former name, so it is needed earlier than the former names of members.
            for old in renames::former_blueprint_names(entry) {
                self.symbols.former_types.add(old, &entry.key);
            }
        }
        blueprints
    }

    /// Adds a class for each pair of a name and a parent's name, parents first. Returns each class with its position in `all`.
    pub fn name_classes(&mut self, all: &[(&Text, Option<&Text>)]) -> Vec<(ClassId, usize)> {
        let names = Names::numbered(all.iter().map(|&(name, _)| &**name));
        let order = order::sort(all.len(), |index| names.find(all[index].1?).one().copied());
        for cycle in &order.cycles {
            let name = all[cycle[0]].0;
            let problem = Problem::new(name.span, format!("`{}` inherits from itself", &**name));
            self.problems.report(problem.note(order::spell_cycle(cycle, |index| &**all[index].0)));
        }
        order.sorted.into_iter().map(|index| (self.add_class(all[index].0, false), index)).collect()
    }

    /// Sets a class's parent and interfaces.
    pub fn inherit(&mut self, class: ClassId, name: &Text, written_parent: Option<&Text>, implements: &[Text]) {
        let mut find = |name: &Text, interface: bool| {
            if self.problems.is_full() {
                return None;
            }
            let classes = &self.symbols.types.code.classes;
            let what = if interface { "interface" } else { "class" };
            let found = self.symbols.expect_type(self.layer, name.word(), what, |_, ty| match *ty {
                Type::Object(class) if classes[class].is_interface == interface => Some(class),
                _ => None,
            });
            found.map_err(|problem| self.problems.report(problem)).ok()
        };
        // A parent that does not come earlier closes a cycle, which has been reported.
        let parent = written_parent.and_then(|name| find(name, false)).filter(|&parent| parent < class);
        let mut interfaces: Vec<_> = implements.iter().filter_map(|name| find(name, true)).collect();
        let is_orphan = written_parent.is_some() && parent.is_none();
        self.symbols.classes[class].is_incomplete = is_orphan || interfaces.len() < implements.len();
        interfaces.sort();
        interfaces.dedup();
        let code = &mut self.symbols.types.code;
        let mut parent = parent.unwrap_or(ClassId::ACTOR);
        if code.ancestry(parent).count() > MAX_ANCESTORS {
            let message = format!("`{}` has more than {MAX_ANCESTORS} ancestors", &**name);
            self.problems.report(Problem::new(name.span, message));
            parent = ClassId::ACTOR;
        }
        let inherited: usize = code.ancestry(parent).map(|class| code.classes[class].interfaces.len()).sum();
        if inherited + interfaces.len() > MAX_INTERFACES {
            let message = format!("`{}` and its ancestors list more than {MAX_INTERFACES} interfaces", &**name);
            self.problems.give_up(Problem::new(name.span, message));
            interfaces.clear();
        }
        code.classes[class].parent = Some(parent);
        code.classes[class].interfaces = interfaces;
    }

    pub fn functions_and_macros(&mut self) {
        for file in self.files {
            for entry in &file.functions {
                let mut routine = routines::function(&mut self.symbols, self.problems, Home::Program, entry);
                let signature = machine_signature(&routine.inputs, &routine.outputs);
                let function = self.symbols.add_function(Home::Program, &entry.key, signature);
                self.symbols.types.code.functions[function].is_free = true;
                routine.function = Some(function);
                let id = self.symbols.routines.push(routine);
                self.name_callable(&entry.key, Callable::Routine(id));
            }
            for Keyed { key, value } in &file.macros {
                let id = routines::declare_macro(&mut self.symbols, self.problems, Home::Program, key.word(), value);
                self.name_callable(key, Callable::Macro(id));
            }
            for entry in &file.curves {
                require_identifier(entry.key.word(), self.problems);
                let id = curves::declare(&mut self.symbols, self.problems, entry);
                if let Some(function) = self.symbols.routines[id].function {
                    self.symbols.types.code.functions[function].is_free = true;
                }
                self.name_callable(&entry.key, Callable::Routine(id));
            }
        }
    }

    fn name_callable(&mut self, name: &Text, callable: Callable) {
        if let Err(&first) = self.symbols.callables.insert(&**name, callable) {
            self.problems.report(Problem::declared_twice(name, name.span, self.symbols.span_of(first)));
        }
    }
}
