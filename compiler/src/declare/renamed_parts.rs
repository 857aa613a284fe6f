//! Reads the former names of what is no blueprint and no member: types, fields and variants in a file's `was`, and the pins and locals
//! of events, functions, dispatchers and macros in that or in a blueprint's.

use bpvm_vm::bytecode::{ClassId, Rename, Renamed, Type, TypeId};
use foldhash::HashMap;

use super::renames::claimed_twice;
use super::signature::Pin;
use super::symbols::{Callable, Symbols};
use super::uses::{Referent, Role};
use crate::diagnostics::{Problem, Problems, Span};
use crate::model::require_identifier;
use crate::model::syntax::{File, Former, Keyed, Text};

pub fn declare(files: &[File], symbols: &mut Symbols, problems: &mut Problems) {
    let mut reader = Reader { symbols, problems, claims: HashMap::default() };
    for entry in files.iter().flat_map(|file| &file.was) {
        reader.entry(entry, None);
    }
    for class in reader.symbols.classes.ids() {
        let was = reader.symbols.classes[class].syntax.into_iter().flat_map(|blueprint| &blueprint.value.was);
        for entry in was.filter(|entry| entry.key.contains('.')) {
            reader.entry(entry, Some(class));
        }
    }
}

struct Reader<'r, 'a> {
    symbols: &'r mut Symbols<'a>,
    problems: &'r mut Problems,
    /// For each former name, with the blueprint and the path before it, the present name and the span that claims it.
    claims: HashMap<(Option<ClassId>, String), (String, Span)>,
}

/// What has been renamed, as saves know it.
#[derive(Default)]
struct Target {
    renamed: Vec<(ClassId, Renamed)>,
    /// The pins or locals, whose values nodes may have stored.
    pins: Vec<Span>,
    /// What the last name of the key stands for, unless that is pins, and then each name before it.
    referents: Vec<Referent>,
}

impl Target {
    fn within(mut self, owner: Referent) -> Self {
        self.referents.push(owner);
        self
    }
}

impl Reader<'_, '_> {
    fn entry(&mut self, Keyed { key, value }: &Keyed<Former>, blueprint: Option<ClassId>) {
        if self.problems.is_full() {
            return;
        }
        let path: Vec<&str> = key.split('.').map(str::trim).collect();
        let target = match blueprint {
            Some(class) => self.in_class(class, &path),
            None => self.in_file(&path),
        };
        let Some((target, (new, scope))) = target.zip(path.split_last()) else {
            let help = match blueprint {
                Some(_) => "name a pin or local of one of its own members, as in `\"Hurt.Amount\": \"Damage\"`",
                None => {
                    "name a struct, an enum, an interface, or a part of one or of a function or macro, as in \
                         `\"Item.Price\": \"Cost\"`; a blueprint has a `was` of its own"
                }
            };
            return self
                .problems
                .report(Problem::new(key.span, format!("there is no `{}` to have been renamed", &**key)).help(help));
        };
        self.note(key, &path, &target);
        for old in value.iter().filter(|old| &***old != *new) {
            require_identifier(old.word(), self.problems);
            let claim = (blueprint, format!("{}.{}", scope.join("."), &**old));
            if let Some((other, first)) = self.claims.insert(claim, ((*new).to_owned(), old.span)) {
                self.problems.report(claimed_twice(old, new, &other, first));
            }
            self.record(&target, old, new);
        }
    }

    fn note(&self, key: &Text, path: &[&str], target: &Target) {
        let mut names = path.iter().rev().map(|name| key.slice(name));
        let Some(last) = names.next() else { return };
        let (own, owners) = target.referents.split_at(usize::from(target.pins.is_empty()));
        let pins = target.pins.iter().map(|&pin| Referent::Declared(pin, last.text.into()));
        for referent in pins.chain(own.iter().cloned()) {
            self.symbols.uses.note_as(Role::Was, last, referent);
        }
        for (name, owner) in names.zip(owners) {
            self.symbols.uses.note(name, owner.clone());
        }
    }

    fn record(&mut self, target: &Target, old: &Text, new: &str) {
        for (class, what) in target.renamed.iter().cloned() {
            if matches!(what, Renamed::Class | Renamed::Type(_)) {
                self.symbols.former_types.add(old, new);
            }
            self.symbols.types.code.renames.push(Rename { class, what, old: old.to_string(), new: new.to_owned() });
        }
        for &pin in &target.pins {
            self.symbols.former_pins.entry(pin).or_default().push((**old).into());
        }
    }

    fn in_file(&self, path: &[&str]) -> Option<Target> {
        let (first, rest) = path.split_first()?;
        let of_type = self
            .symbols
            .type_names
            .exact(first)
            .and_then(|&(ty, _)| Some(self.in_type(ty, rest)?.within(Referent::Type(ty))));
        of_type.or_else(|| self.pin_of(*self.symbols.callables.exact(first)?, rest))
    }

    fn in_type(&self, ty: TypeId, path: &[&str]) -> Option<Target> {
        let is_interface = |class: ClassId| self.symbols.types.code.classes[class].is_interface;
        let member = |position| ((ClassId::OBJECT, Renamed::Member(ty)), Some(Referent::Part(ty, position)));
        let (renamed, part) = match (&self.symbols.types[ty], path) {
            (&Type::Object(class), []) if is_interface(class) => ((class, Renamed::Class), None),
            (&Type::Object(class), [name]) if is_interface(class) => (
                (class, Renamed::Method),
                Some(Referent::Callable(*self.symbols.classes[class].callables.exact(name)?)),
            ),
            (&Type::Object(class), _) if is_interface(class) => return self.in_class(class, path),
            (Type::Struct { .. } | Type::Enum { .. }, []) => ((ClassId::OBJECT, Renamed::Type(ty)), None),
            (Type::Enum { variants, .. }, [name]) => member(variants.iter().position(|variant| variant == name)?),
            (Type::Struct { .. }, [name]) => member(*self.symbols.structs.get(&ty)?.names.exact(name)?),
            _ => return None,
        };
        Some(Target { renamed: vec![renamed], pins: Vec::new(), referents: Vec::from_iter(part) })
    }

    fn in_class(&self, class: ClassId, path: &[&str]) -> Option<Target> {
        let (member, rest) = path.split_first()?;
        let declared = &self.symbols.classes[class];
        let of_callable = declared.callables.exact(member).and_then(|&callable| self.pin_of(callable, rest));
        of_callable.or_else(|| {
            let field = *declared.fields.exact(member)?;
            Some(named(self.symbols.fields[field].params.iter().flatten(), rest)?.within(Referent::Field(field)))
        })
    }

    fn pin_of(&self, callable: Callable, path: &[&str]) -> Option<Target> {
        let target = match callable {
            Callable::Routine(id) => {
                let routine = &self.symbols.routines[id];
                let mut target = named(routine.inputs.iter().chain(&routine.outputs), path)?;
                let later_calls = routine.method.filter(|_| named(&routine.inputs, path).is_some());
                let owner = routine.home.class();
                target.renamed.extend(owner.zip(later_calls.map(Renamed::Parameter)));
                Some(target)
            }
            Callable::Macro(id) => {
                let declared = &self.symbols.macros[id];
                let form = declared.signature.form();
                named(form.inputs.iter().chain(&form.outputs).chain(&declared.locals), path)
            }
            Callable::Library(_) => None,
        };
        Some(target?.within(Referent::Callable(callable)))
    }
}

/// The pins that a path of one name stands for, if there are any.
fn named<'p>(pins: impl IntoIterator<Item = &'p Pin>, path: &[&str]) -> Option<Target> {
    let pins: Vec<Span> = pins.into_iter().filter(|pin| [&*pin.name] == path).map(|pin| pin.span).collect();
    (!pins.is_empty()).then_some(Target { pins, ..Target::default() })
}
