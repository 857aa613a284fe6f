//! Declares the members of a blueprint, and works out what they override and implement. The members of its parent must have
//! been declared already.

use std::collections::BTreeSet;

use bpvm_vm::bytecode::{self, ClassId, FieldId, Id, Role, Type};

use super::lifecycle::standard_event;
use super::pins::{DeclarationKind, pins};
use super::routines::{declare_macro, event, function};
use super::signature::Pin;
use super::symbols::{Callable, Field, Home, Routine, RoutineId, RoutineKind, Symbols, machine_signature};
use super::types::UNKNOWN;
use crate::diagnostics::{Problem, Problems, Span};
use crate::model::keyword::{Keyword, keyword};
use crate::model::require_identifier;
use crate::model::syntax::{Blueprint, Keyed, Node, Word};
use crate::names::find_in;

pub struct Members<'m, 'a> {
    pub symbols: &'m mut Symbols<'a>,
    pub problems: &'m mut Problems,
    pub class: ClassId,
}

impl<'a> Members<'_, 'a> {
    pub fn declare(&mut self, blueprint: &'a Blueprint) {
        let home = Home::Class(self.class);
        self.fields(blueprint);
        self.component_variables(blueprint);
        if let Some(actors) = &blueprint.actors {
            self.level(actors);
        }
        self.adopt_prototypes();
        self.machines();
        for entry in &blueprint.functions {
            let routine = function(self.symbols, self.problems, home, entry);
            self.function(routine);
        }
        for entry in blueprint.graph.borrow().iter() {
            match entry.value.node.as_ref().and_then(keyword) {
                Some((Keyword::CustomEvent, name)) => self.custom_event(name, entry),
                Some((Keyword::Event, name)) => self.event(name, entry),
                _ => {}
            }
        }
        for entry in &blueprint.macros {
            let id = declare_macro(self.symbols, self.problems, home, entry.key.word(), &entry.value);
            match self.exact_member(&entry.key) {
                Some(other @ Callable::Routine(_)) => self.clash(entry.key.word(), other),
                _ => self.symbols.classes[self.class].callables.set(&entry.key, Callable::Macro(id)),
            }
        }
        self.implement_interfaces();
    }

    fn fields(&mut self, blueprint: &Blueprint) {
        let home = Home::Class(self.class);
        for pin in pins(self.symbols, self.problems, home, DeclarationKind::Values, &blueprint.variables) {
            self.field(pin, None);
        }
        for Keyed { key, value } in &blueprint.dispatchers {
            require_identifier(key.word(), self.problems);
            let params = pins(self.symbols, self.problems, home, DeclarationKind::EventParams, value);
            let types = &mut self.symbols.types;
            let delegate = types.compose(Type::Delegate(params.iter().map(|pin| pin.ty).collect()));
            let ty = match delegate {
                Ok(UNKNOWN) => UNKNOWN,
                Ok(delegate) => types.code.types.dispatcher(delegate),
                Err(error) => {
                    self.problems.report(error.at(key.span));
                    UNKNOWN
                }
            };
            self.field(Pin { span: key.span, ..Pin::new(&**key, ty) }, Some(params));
        }
    }

    /// Declares a variable, or a dispatcher if there are `params`.
    pub fn field(&mut self, pin: Pin, params: Option<Vec<Pin>>) {
        let field = Field { pin, params, property: None };
        let Pin { name, span, ty, .. } = field.pin.clone();
        if let Some(&first) = self.symbols.lineage(self.class).find_map(|class| class.fields.exact(&name)) {
            let problem = Problem::declared_twice(&name, span, self.symbols.fields[first].pin.span);
            let inherited = self.symbols.types.code.fields[first].class != self.class && field.params.is_none();
            let help = "it is inherited; to give it another default, use `defaults`";
            self.problems.report(if inherited { problem.help(help) } else { problem });
            return;
        }
        let role = if field.params.is_some() { Role::Dispatcher } else { Role::Variable };
        self.symbols.types.code.fields.push(bytecode::Field { class: self.class, name: name.to_string(), ty, role });
        let id = self.symbols.fields.push(field);
        self.symbols.classes[self.class].fields.set(&name, id);
    }

    /// Declares a variable that no graph may set. Returns `None` if its name is taken.
    pub(super) fn managed_variable(&mut self, pin: Pin) -> Option<FieldId> {
        let id = FieldId::at(self.symbols.fields.stored().len());
        self.field(pin, None);
        self.symbols.fields.stored().get(id.index())?;
        self.symbols.managed.insert(id);
        Some(id)
    }

    /// Makes the functions of its interfaces callable on the class, with no bodies yet.
    fn adopt_prototypes(&mut self) {
        for interface in self.symbols.types.code.classes[self.class].interfaces.clone() {
            for prototype in self.prototypes(interface) {
                let name = self.symbols.routines[prototype].name.clone();
                if self.exact_member(&name).is_none() {
                    self.symbols.classes[self.class].callables.set(&name, Callable::Routine(prototype));
                }
            }
        }
    }

    fn function(&mut self, mut routine: Routine<'a>) {
        let name = Word { text: &routine.name.clone(), span: routine.span };
        match self.exact_member(name.text) {
            _ if self.problems.is_full() => {}
            Some(Callable::Routine(id)) if self.is_function(id) || self.is_of_interface(id) => {
                let overridden = &self.symbols.routines[id];
                let same_purity = routine.pure == overridden.pure || self.is_of_interface(id);
                if !same_purity || !same_pins(&routine, overridden, true) {
                    self.problems.report(self.mismatch(&routine, overridden));
                }
                routine.method = self.symbols.routines[id].method;
            }
            Some(other) => return self.clash(name, other),
            None => {}
        }
        self.define(routine);
    }

    pub(super) fn custom_event(&mut self, name: Word, node: &Keyed<Node>) {
        let routine = event(self.symbols, self.problems, Home::Class(self.class), name, &node.value.params);
        match self.exact_member(name.text) {
            Some(other) => self.clash(name, other),
            None => {
                let id = self.define(routine);
                self.symbols.events.insert(node.key.span, id);
            }
        }
    }

    /// Declares the body of an inherited event. An unknown name is left for `check`, since the text may name another node.
    /// A disabled event is no body, so the inherited one still runs.
    fn event(&mut self, name: Word, node: &Keyed<Node>) {
        let mut found = self.inherited(name.text);
        if found.is_none()
            && let Some(event) = standard_event(name.text)
        {
            self.symbols.declare_standard_event(event);
            found = self.inherited(event);
        }
        let Some(Callable::Routine(id)) = found.filter(|_| !self.problems.is_full() && !node.value.disabled) else {
            return;
        };
        let inherited = &self.symbols.routines[id];
        let home = Home::Class(self.class);
        if inherited.home == home {
            self.problems.report(Problem::declared_twice(name.text, name.span, inherited.span));
        } else if self.symbols.host_node(id).is_some() {
            let problem =
                Problem::new(name.span, format!("`{}` is a method of the host, not an event", inherited.name));
            self.problems.report(problem.also(inherited.span, "declared here"));
        } else if !inherited.outputs.is_empty() || self.is_function(id) && !self.is_of_interface(id) {
            let problem = Problem::new(name.span, format!("`{}` is a function, not an event", inherited.name));
            self.problems.report(problem.help("give it a body in `functions`, under the same name"));
        } else {
            let id = self.define(Routine { span: name.span, kind: RoutineKind::Event, home, ..inherited.clone() });
            self.symbols.events.insert(node.key.span, id);
        }
    }

    /// Gives a routine its body, and a method unless it overrides one.
    pub(super) fn define(&mut self, mut routine: Routine<'a>) -> RoutineId {
        self.problems.spend(routine.size(), routine.span);
        let signature = machine_signature(&routine.inputs, &routine.outputs);
        let function = self.symbols.add_function(routine.home, &routine.name, signature.clone());
        let code = &mut self.symbols.types.code;
        let name = routine.name.clone();
        let new = || bytecode::Method {
            name: name.to_string(),
            owner: self.class,
            signature,
            kind: bytecode::MethodKind::Declared,
        };
        let method = *routine.method.get_or_insert_with(|| code.methods.push(new()));
        code.classes[self.class].methods.push((method, function));
        let id = self.symbols.routines.push(Routine { function: Some(function), ..routine });
        self.symbols.classes[self.class].callables.set(&name, Callable::Routine(id));
        id
    }

    /// Binds each interface method to the body with its name, where that body belongs to another method: because it is
    /// inherited, or because two interfaces share the name.
    fn implement_interfaces(&mut self) {
        let code = &self.symbols.types.code;
        let interfaces: BTreeSet<_> =
            code.ancestry(self.class).flat_map(|class| &code.classes[class].interfaces).collect();
        let mut prototypes: Vec<_> = interfaces.into_iter().flat_map(|&interface| self.prototypes(interface)).collect();
        prototypes.sort();
        let span = self.symbols.classes[self.class].span.unwrap_or(Span::NOWHERE);
        self.problems.spend(prototypes.iter().map(|&id| self.symbols.routines[id].size()).sum(), span);
        for prototype in prototypes {
            if self.problems.is_full() {
                break;
            }
            let prototype = self.symbols.routines[prototype].clone();
            let Some(Callable::Routine(id)) = self.exact_member(&prototype.name) else { continue };
            let body = &self.symbols.routines[id];
            let (Some(method), Some(mut function)) = (prototype.method, body.function) else { continue };
            if body.method == prototype.method {
                continue;
            } else if !same_pins(body, &prototype, self.is_function(id)) {
                self.problems.report(self.mismatch(body, &prototype));
            } else if !same_pins(body, &prototype, true) {
                let signature = machine_signature(&prototype.inputs, &prototype.outputs);
                function = self.symbols.add_function(Home::Class(self.class), &prototype.name, signature);
                self.symbols.adapters.push((function, id));
            }
            self.symbols.types.code.classes[self.class].methods.push((method, function));
            self.symbols.implementations.entry(method).or_default().push((self.class, id));
        }
    }

    fn prototypes(&self, interface: ClassId) -> Vec<RoutineId> {
        let routine =
            |(_, callable): (_, &Callable)| if let &Callable::Routine(id) = callable { Some(id) } else { None };
        self.symbols.classes[interface].callables.iter().filter_map(routine).collect()
    }

    /// What a use of this name would find in the class so far.
    fn inherited(&self, name: &str) -> Option<Callable> {
        find_in(self.symbols.lineage(self.class).map(|class| &class.callables), name).one().copied()
    }

    /// The member so far with exactly this name. Methods of the host are skipped, since a blueprint may hide them.
    pub(super) fn exact_member(&self, name: &str) -> Option<Callable> {
        let found = self.symbols.lineage(self.class).find_map(|class| class.callables.exact(name)).copied();
        found.filter(|&found| !matches!(found, Callable::Routine(id) if self.symbols.host_node(id).is_some()))
    }

    fn is_function(&self, id: RoutineId) -> bool {
        matches!(self.symbols.routines[id].kind, RoutineKind::Function(_))
    }

    fn is_of_interface(&self, id: RoutineId) -> bool {
        let code = &self.symbols.types.code;
        self.symbols.routines[id].method.is_some_and(|method| code.classes[code.methods[method].owner].is_interface)
    }

    /// Reports that `name` is already taken by `other`.
    pub(super) fn clash(&mut self, name: Word, other: Callable) {
        let first = self.symbols.span_of(other);
        self.problems.report(match other {
            Callable::Routine(id)
                if self.symbols.routines[id].home != Home::Class(self.class) && !self.is_function(id) =>
            {
                let problem =
                    Problem::new(name.span, format!("`{}` is inherited, so it cannot be declared again", name.text));
                problem.also(first, "declared here").help(format!("to implement it, place `Event {}`", name.text))
            }
            _ => Problem::declared_twice(name.text, name.span, first),
        });
    }

    fn mismatch(&self, routine: &Routine, original: &Routine) -> Problem {
        let list = |pins: &[Pin]| {
            let spell =
                |pin: &Pin| format!("{}{}", if pin.by_ref() { "ref " } else { "" }, self.symbols.types.spell(pin.ty));
            pins.iter().map(spell).collect::<Vec<_>>().join(", ")
        };
        let spell = |routine: &Routine| {
            let purity = if routine.pure { "pure " } else { "" };
            format!("{purity}({}) -> ({})", list(&routine.inputs), list(&routine.outputs))
        };
        let [name, other] = [routine, original].map(|each| self.symbols.full_name(each.home, &each.name));
        let problem = Problem::new(routine.span, format!("`{name}` must have the same signature as `{other}`"));
        problem.label(spell(routine)).also(original.span, spell(original))
    }
}

/// Whether two routines take and give the same types and, if `refs` is set, take them in the same way.
pub fn same_pins(a: &Routine, b: &Routine, refs: bool) -> bool {
    let same =
        |(a, b): (&Pin, &Pin)| [a.ty, b.ty].contains(&UNKNOWN) || a.ty == b.ty && (!refs || a.by_ref() == b.by_ref());
    let all_same = |a: &[Pin], b: &[Pin]| a.len() == b.len() && a.iter().zip(b).all(same);
    all_same(&a.inputs, &b.inputs) && all_same(&a.outputs, &b.outputs)
}
