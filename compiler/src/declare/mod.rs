//! From the graph model to a table of everything that a program declares. Looks into a graph only for its events.

pub mod builtin;
pub mod library;
mod members;
pub mod pins;
mod routines;
pub mod signature;
pub mod symbols;
pub mod types;

use bpvm_vm::catalog::Catalog;
use bpvm_vm::code::{self, ClassId, MAX_WIDTH, Type, TypeId};

use self::library::Library;
use self::members::Members;
use self::pins::{Declares, pins};
use self::signature::Pin;
use self::symbols::{Callable, Class, Home, Routine, RoutineKind, Struct, Symbols, machine_signature};
use self::types::{TypeRules, UNKNOWN};
use crate::names::Names;
use crate::order;
use crate::read::require_identifier;
use crate::read::syntax::{Blueprint, Entry, File, Text};
use crate::source::{Problem, Problems, Span};

/// How many ancestors a class may have. Finding a name takes a step for each.
const MAX_ANCESTORS: usize = 256;

/// Declares all that is in `files`. Types come first, so that any declaration can name any of them.
pub fn declare<'a>(files: &'a [File], catalog: &'a Catalog, problems: &mut Problems) -> Symbols<'a> {
    let mut declarer = Declarer { symbols: built_in(catalog), problems, files };
    declarer.enums();
    let structs = declarer.name_structs();
    let interfaces = declarer.name_interfaces();
    let blueprints = declarer.name_blueprints();
    declarer.define_structs(&structs);
    declarer.define_interfaces(&interfaces);
    declarer.functions_and_macros();
    for (class, blueprint) in blueprints {
        declarer.inherit(class, blueprint);
        Members { symbols: &mut declarer.symbols, problems: declarer.problems, class }.declare(&blueprint.value);
    }
    declarer.symbols
}

/// The symbols of an empty program.
fn built_in(catalog: &Catalog) -> Symbols<'_> {
    let types = TypeRules::default();
    let mut symbols = Symbols::new(Library::new(catalog, &types), types);
    let code = &symbols.types.code;
    for ty in code.types.ids().take_while(|&ty| ty != UNKNOWN) {
        match &code.types[ty] {
            Type::Enum { variants, .. } => _ = symbols.variants.insert(ty, Names::numbered(variants.iter().cloned())),
            Type::Struct { members, .. } => {
                let fields = members.iter().map(|member| {
                    let default = match (ty, member.name.as_str()) {
                        (TypeId::TRANSFORM, "Scale") => Some("Vector(1, 1, 1)"),
                        (TypeId::LINEAR_COLOR, "A") => Some("1"),
                        _ => None,
                    };
                    Pin { default: default.map(Text::supplied), ..Pin::new(&*member.name, member.ty) }
                });
                symbols.structs.insert(ty, Struct::new(Span::NOWHERE, fields.collect()));
            }
            _ => {}
        }
    }
    symbols.classes = code.classes.ids().map(|_| Class::default()).collect();
    for (id, method) in code.methods.iter() {
        let routine = symbols.routines.push(Routine {
            name: method.name.as_str().into(),
            span: Span::NOWHERE,
            kind: RoutineKind::Event,
            home: Home::Class(method.owner),
            pure: false,
            inputs: method.signature.params.iter().map(|param| Pin::new(&*param.name, param.ty)).collect(),
            outputs: Vec::new(),
            method: Some(id),
            function: None,
        });
        symbols.classes[method.owner].callables.set(&method.name, Callable::Routine(routine));
    }
    symbols
}

struct Declarer<'d, 'a> {
    symbols: Symbols<'a>,
    problems: &'d mut Problems,
    files: &'a [File],
}

impl<'a> Declarer<'_, 'a> {
    fn name_type(&mut self, name: &Text, ty: TypeId) {
        require_identifier(name.word(), self.problems);
        if let Err(&(_, first)) = self.symbols.type_names.insert(&**name, (ty, name.span)) {
            self.problems.report(Problem::declared_twice(name, name.span, first));
        }
    }

    fn enums(&mut self) {
        for Entry { key, value } in self.files.iter().flat_map(|file| &file.enums) {
            let mut variants = Names::default();
            for variant in value {
                require_identifier(variant.word(), self.problems);
                if let Err(&first) = variants.insert(&**variant, variant.span) {
                    self.problems.report(Problem::declared_twice(variant, variant.span, first));
                }
            }
            if variants.is_empty() {
                self.problems.report(Problem::new(key.span, format!("the enum `{}` needs a variant", &**key)));
            }
            let ty = Type::Enum { name: key.to_string(), variants: variants.names().map(String::from).collect() };
            let ty = self.symbols.types.code.types.intern(ty);
            self.symbols.variants.insert(ty, Names::numbered(variants.names()));
            self.name_type(key, ty);
        }
    }

    /// The ids are consecutive.
    fn name_structs(&mut self) -> Vec<(TypeId, &'a Entry<Vec<Text>>)> {
        let structs = self.files.iter().flat_map(|file| &file.structs);
        let name = |entry: &'a Entry<_>| {
            let ty = self.symbols.types.code.types.declare_struct(&entry.key);
            self.name_type(&entry.key, ty);
            (ty, entry)
        };
        structs.map(name).collect()
    }

    /// Lays out each struct after those that it holds by value.
    fn define_structs(&mut self, structs: &[(TypeId, &Entry<Vec<Text>>)]) {
        let mut resolve = |texts| pins(&mut self.symbols, self.problems, Home::Program, Declares::Values, texts);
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
            let ((ty, entry), fields) = (structs[index], std::mem::take(&mut fields[index]));
            let members = fields.iter().map(|pin| (pin.name.to_string(), pin.ty)).collect();
            if !self.symbols.types.code.types.define_struct(ty, members) {
                let message = format!("the struct `{}` holds more than {MAX_WIDTH} values in all", &*entry.key);
                self.problems.report(Problem::new(entry.key.span, message).help("keep some of them in an array"));
            }
            self.symbols.structs.insert(ty, Struct::new(entry.key.span, fields));
        }
    }

    fn add_class(&mut self, name: &Text, class: Class<'a>) -> ClassId {
        let (parent, is_interface) = (Some(ClassId::OBJECT), class.syntax.is_none());
        self.symbols.types.code.classes.push(code::Class {
            name: name.to_string(),
            parent,
            is_interface,
            ..Default::default()
        });
        let id = self.symbols.classes.push(class);
        let ty = self.symbols.types.object(id);
        self.name_type(name, ty);
        id
    }

    fn name_interfaces(&mut self) -> Vec<ClassId> {
        let interfaces = self.files.iter().flat_map(|file| &file.interfaces);
        interfaces.map(|entry| self.add_class(&entry.key, Class::default())).collect()
    }

    fn define_interfaces(&mut self, classes: &[ClassId]) {
        for (&owner, interface) in classes.iter().zip(self.files.iter().flat_map(|file| &file.interfaces)) {
            for Entry { key, value } in &interface.value {
                let (home, shape) = (Home::Class(owner), (value.pure, &value.inputs[..], &value.outputs[..]));
                let mut routine =
                    routines::routine(&mut self.symbols, self.problems, home, key, RoutineKind::Prototype, shape);
                let signature = machine_signature(&routine.inputs, &routine.outputs);
                let method = code::Method { name: key.to_string(), owner, signature, hidden: false };
                routine.method = Some(self.symbols.types.code.methods.push(method));
                let id = self.symbols.routines.push(routine);
                self.symbols.classes[owner].callables.set(key, Callable::Routine(id));
            }
        }
    }

    /// Gives each blueprint a class, after its parent's.
    fn name_blueprints(&mut self) -> Vec<(ClassId, &'a Entry<Blueprint>)> {
        let all: Vec<&Entry<Blueprint>> = self.files.iter().flat_map(|file| &file.blueprints).collect();
        let names = Names::numbered(all.iter().map(|entry| &*entry.key));
        let order = order::sort(all.len(), |index| names.find(all[index].value.parent.as_ref()?).one().copied());
        for cycle in &order.cycles {
            let name = &all[cycle[0]].key;
            let problem = Problem::new(name.span, format!("`{}` inherits from itself", &**name));
            self.problems.report(problem.note(order::spell_cycle(cycle, |index| &*all[index].key)));
        }
        let name = |index: usize| {
            let entry = all[index];
            (self.add_class(&entry.key, Class { syntax: Some(entry), ..Class::default() }), entry)
        };
        order.sorted.into_iter().map(name).collect()
    }

    /// Sets a blueprint's parent and interfaces.
    fn inherit(&mut self, class: ClassId, blueprint: &Entry<Blueprint>) {
        let mut find = |name: &Text, interface: bool| {
            let classes = &self.symbols.types.code.classes;
            let what = if interface { "interface" } else { "class" };
            let found = self.symbols.expect_type(Home::Program, name.word(), what, |_, ty| match *ty {
                Type::Object(class) if classes[class].is_interface == interface => Some(class),
                _ => None,
            });
            found.map_err(|problem| self.problems.report(problem)).ok()
        };
        // A parent that does not come earlier closes a cycle, which has been reported.
        let parent =
            blueprint.value.parent.as_ref().and_then(|name| find(name, false)).filter(|&parent| parent < class);
        let mut interfaces: Vec<_> = blueprint.value.implements.iter().filter_map(|name| find(name, true)).collect();
        let is_orphan = blueprint.value.parent.is_some() && parent.is_none();
        self.symbols.classes[class].is_incomplete = is_orphan || interfaces.len() < blueprint.value.implements.len();
        interfaces.sort();
        interfaces.dedup();
        let code = &mut self.symbols.types.code;
        let mut parent = parent.unwrap_or(ClassId::ACTOR);
        if code.ancestry(parent).count() > MAX_ANCESTORS {
            let message = format!("`{}` has more than {MAX_ANCESTORS} ancestors", &*blueprint.key);
            self.problems.report(Problem::new(blueprint.key.span, message));
            parent = ClassId::ACTOR;
        }
        (code.classes[class].parent, code.classes[class].interfaces) = (Some(parent), interfaces);
    }

    fn functions_and_macros(&mut self) {
        for file in self.files {
            for entry in &file.functions {
                let mut routine = routines::function(&mut self.symbols, self.problems, Home::Program, entry);
                let signature = machine_signature(&routine.inputs, &routine.outputs);
                routine.function = Some(self.symbols.add_function(Home::Program, &entry.key, signature));
                let id = self.symbols.routines.push(routine);
                self.name_callable(&entry.key, Callable::Routine(id));
            }
            for Entry { key, value } in &file.macros {
                let id = routines::declare_macro(&mut self.symbols, self.problems, Home::Program, key.word(), value);
                self.name_callable(key, Callable::Macro(id));
            }
        }
    }

    fn name_callable(&mut self, name: &Text, callable: Callable) {
        if let Err(&first) = self.symbols.callables.insert(&**name, callable) {
            self.problems.report(Problem::declared_twice(name, name.span, self.symbols.span_of(first)));
        }
    }
}
