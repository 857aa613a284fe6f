//! Lists what a program declares, for a host's reflection, and builds the functions that give the defaults of inputs.

use bpvm_vm::bytecode::{Callee, ClassId, Declared, FieldId, FunctionId, FunctionKind, Origin, Type};
use foldhash::HashMap;

use super::Checked;
use super::argument::Argument;
use super::synthetic::SyntheticFunction;
use crate::declare::signature::Pin;
use crate::declare::symbols::{Callable, Home, RoutineId, RoutineKind, Symbols, by_value, machine_signature};
use crate::diagnostics::{Problems, Span};
use crate::model::members::{self, Access};
use crate::names::Names;

/// Fills in the code's outline. The program must have been checked, so that all its standard members are declared.
pub fn outline(symbols: &mut Symbols, problems: &mut Problems, checked: &mut Checked) {
    let mut outliner = Outliner { symbols, problems, checked, defaults: HashMap::default() };
    outliner.types();
    outliner.standard_members();
    for class in outliner.symbols.classes.ids() {
        let declared = &outliner.symbols.classes[class];
        let fields: Vec<FieldId> = declared.fields.iter().map(|(_, &field)| field).collect();
        let routines = routines(&declared.callables);
        for field in fields {
            outliner.field(field, false);
        }
        for routine in routines {
            outliner.routine(Some(class), routine, "");
        }
    }
    for routine in routines(&outliner.symbols.callables) {
        outliner.routine(None, routine, "");
    }
}

fn routines(callables: &Names<Callable>) -> Vec<RoutineId> {
    let routine = |(_, callable): (_, &Callable)| if let &Callable::Routine(id) = callable { Some(id) } else { None };
    callables.iter().filter_map(routine).collect()
}

struct Outliner<'o, 'a> {
    symbols: &'o mut Symbols<'a>,
    problems: &'o mut Problems,
    checked: &'o mut Checked,
    /// The functions that give defaults, by the span of their first pin. An event shares its pins with its overrides.
    defaults: HashMap<Span, FunctionId>,
}

impl Outliner<'_, '_> {
    fn types(&mut self) {
        let Symbols { library, host, type_names, labels, types, .. } = &mut *self.symbols;
        let layers = [(&library.types, Origin::Standard), (&host.types, Origin::Host), (&*type_names, Origin::Graph)];
        for (names, origin) in layers {
            for (_, &(ty, _)) in names.iter() {
                let variants = match &types.code.types[ty] {
                    Type::Enum { variants, .. } => variants.len(),
                    Type::Struct { .. } | Type::Handle { .. } | Type::Object(_) => 0,
                    _ => continue,
                };
                let label = |variant: usize| Some((variant as u32, labels.get(&(ty, variant))?.to_string()));
                let labels = (0..variants).filter_map(label).collect();
                types.code.outline.push(Declared::Type { ty, origin, labels });
            }
        }
    }

    /// Lists those that the program uses, and that are not private to the standard graphs.
    fn standard_members(&mut self) {
        for (member, field) in self.symbols.standard.fields.clone() {
            if member.access < Access::Private {
                self.field(field, member.access != Access::Public);
            }
        }
        let mut used: Vec<_> = self.symbols.standard.callables.iter().map(|(&index, &each)| (index, each)).collect();
        used.sort_by_key(|&(index, _)| index);
        for (index, callable) in used {
            let member = &members::all()[index];
            if let (Callable::Routine(id), Some(class), Some(help)) = (callable, member.class, member.help()) {
                self.routine(Some(class), id, help);
            }
        }
    }

    fn field(&mut self, field: FieldId, is_managed: bool) {
        let declared = &self.symbols.fields[field];
        if declared.property.is_some() {
            return;
        }
        let pins = declared.params.clone().unwrap_or_default();
        let name = declared.pin.name.clone();
        let defaults = self.defaults(Home::Class(self.symbols.types.code.fields[field].class), &name, &pins);
        let is_managed =
            is_managed || self.symbols.managed.contains(&field) || self.symbols.machines.contains_key(&field);
        let params = pins.iter().map(|pin| pin.name.to_string()).collect();
        self.symbols.types.code.outline.push(Declared::Field { field, is_managed, params, defaults });
    }

    fn routine(&mut self, class: Option<ClassId>, id: RoutineId, help: &str) {
        let routine = self.symbols.routines[id].clone();
        // A method of the host has neither.
        let Some(callee) = routine.method.map(Callee::Method).or(routine.function.map(Callee::Function)) else {
            return;
        };
        let kind = match routine.kind {
            RoutineKind::Event => FunctionKind::Event,
            _ if routine.pure => FunctionKind::Pure,
            _ => FunctionKind::Function,
        };
        let defaults = self.defaults(routine.home, &routine.name, &routine.inputs);
        let help = help.to_owned();
        self.symbols.types.code.outline.push(Declared::Routine { class, callee, kind, defaults, help });
    }

    /// A function that returns the default of each pin, if any of them has one written.
    fn defaults(&mut self, home: Home, name: &str, pins: &[Pin]) -> Option<FunctionId> {
        pins.iter().find(|pin| pin.default.is_some() && !self.problems.is_full())?;
        let span = pins[0].span;
        if let Some(&known) = self.defaults.get(&span) {
            return Some(known);
        }
        let pins = by_value(pins);
        let name = format!("{}.inputs", self.symbols.full_name(home, name));
        let function = self.symbols.add_function(Home::Program, &name, machine_signature(&[], &pins));
        let mut body = SyntheticFunction::new(self.symbols, self.problems, function, span);
        let mut values = Vec::new();
        for pin in &pins {
            body.visit(&pin.name, pin.span);
            values.push(Argument::new(body.builder.default(pin, pin.ty), pin.span));
        }
        let graph = self.checked.graphs.push(body.finish(values));
        self.checked.roots.push(graph);
        self.defaults.insert(span, function);
        Some(function)
    }
}
