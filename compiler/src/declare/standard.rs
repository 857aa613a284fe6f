//! Declares each [standard member](crate::model::members) when a program first uses it, so that it pays for no other.
//!
//! They are the outermost layer of names, and are in no class's table of names. So they hide nothing, and clash with nothing.

use std::rc::Rc;

use bpvm_vm::bytecode::{self, ClassId, FieldId, FunctionId, MethodKind, Role, Type};

use super::former::Namespace;
use super::pins::{DeclarationKind, pins};
use super::routines::declare_macro;
use super::signature::{Pin, PinRole, Signature};
use super::symbols::{Callable, Field, Home, Routine, RoutineId, RoutineKind, Symbols, machine_signature};
use super::uses::Referent;
use crate::diagnostics::{Problem, Problems};
use crate::model::members::{self, Access, MemberKind, StandardMember, StandardNode};
use crate::model::syntax::{File, Text, Word};
use crate::names::{Found, find_in};

impl Symbols<'_> {
    /// Resolves a variable or dispatcher of the class: its own, or else a standard one.
    pub fn use_field(
        &mut self,
        class: ClassId,
        name: Word,
        dispatcher: bool,
        access: Access,
    ) -> Result<FieldId, Problem> {
        self.refuse_former_member(class, Namespace::Fields, name)?;
        if matches!(find_in(self.lineage(class).map(|class| &class.fields), name.text), Found::None)
            && let Some(field) = self.standard_field(class, name.text, dispatcher, access)
        {
            self.uses.note(name, Referent::Field(field));
            return Ok(field);
        }
        self.expect_field(class, name, dispatcher).inspect(|&field| self.uses.note(name, Referent::Field(field)))
    }

    pub fn standard_field(&mut self, class: ClassId, name: &str, dispatcher: bool, access: Access) -> Option<FieldId> {
        let member = self.standard_members(class, name, access).find(|member| match member.kind {
            MemberKind::Variable(_) => !dispatcher,
            MemberKind::Dispatcher(_) => dispatcher,
            MemberKind::Function(_) | MemberKind::Macro(_) => false,
        })?;
        Some(self.declare_field(member))
    }

    /// The standard function or macro that `Class.Name` stands for, unless the class has something else of that name. The standard
    /// graphs see past the host's events.
    pub fn standard_method(&self, class: ClassId, name: &str, access: Access) -> Option<&'static StandardMember> {
        let own = find_in(self.lineage(class).map(|class| &class.callables), name);
        if access < Access::Private && !matches!(own, Found::None) {
            return None;
        }
        self.standard_members(class, name, access).find(|member| is_node(member))
    }

    /// The standard function or macro that a bare name stands for. If two classes have one, that of Self is preferred.
    pub fn standard_node(&self, this: Option<ClassId>, name: &str, access: Access) -> Option<&'static StandardMember> {
        let own = this.and_then(|class| self.standard_members(class, name, access).find(|member| is_node(member)));
        own.or_else(|| members::named(name).iter().copied().find(|member| member.access <= access && is_node(member)))
    }

    /// A standard function that the compiler itself calls or overrides, by its name without its class.
    pub fn standard_routine(&mut self, name: &str) -> RoutineId {
        match self.standard_node(None, name, Access::Private).map(|member| self.declare_node(member)) {
            Some(Callable::Routine(id)) => id,
            _ => unreachable!("`{name}` is a standard function"),
        }
    }

    /// Gives a class a function of its own for the standard function `name`, which has no pins.
    pub fn override_standard(&mut self, class: ClassId, name: &str) -> FunctionId {
        let routine = self.standard_routine(name);
        let method = self.routines[routine].method.expect("it is a function of a class");
        let function = self.add_function(Home::Class(class), name, Default::default());
        self.types.code.classes[class].methods.push((method, function));
        function
    }

    pub fn declared_standard_field(&self, full_name: &str) -> Option<FieldId> {
        self.standard.fields.iter().find(|(member, _)| &*member.full_name == full_name).map(|&(_, field)| field)
    }

    /// Declares the members that the host asks for in `externs`, whether or not a graph uses them.
    pub(super) fn declare_for_host(&mut self, files: &[File], problems: &mut Problems) {
        for name in files.iter().flat_map(|file| &file.externs.standard) {
            let offered = members::all().iter().filter(|member| member.access < Access::Private);
            match offered.clone().find(|member| *member.full_name == **name) {
                Some(member) if is_node(member) => _ = self.declare_node(member),
                Some(member) => _ = self.declare_field(member),
                None if problems.is_full() => return,
                None => {
                    let problem = Problem::new(name.span, format!("there is no standard member `{}`", &**name));
                    let problem = problem.suggest(name, offered.map(|member| &*member.full_name));
                    problems.report(problem.help("write it with its class, like `Actor.SetActorTransform`"));
                }
            }
        }
    }

    /// Takes the functions whose bodies the program has come to need since the last call. Checking them may use more members.
    pub fn take_standard_bodies(&mut self) -> Vec<RoutineId> {
        // A program that uses no member must not even parse them, and a mod has the methods of its game.
        if !self.standard.fields.is_empty() && !self.is_mod() {
            for member in members::all() {
                if let MemberKind::Function(StandardNode { only_with: Some(field), .. }) = &member.kind
                    && self.declared_standard_field(field).is_some()
                    && let Callable::Routine(id) = self.declare_node(member)
                    && self.routines[id].function.is_none()
                {
                    self.add_body(id);
                }
            }
        }
        std::mem::take(&mut self.standard.unchecked)
    }

    /// Declares a standard function or macro, unless that has been done.
    pub fn declare_node(&mut self, member: &'static StandardMember) -> Callable {
        self.standard.recent.insert(member.index);
        if let Some(&callable) = self.standard.callables.get(&member.index) {
            return callable;
        }
        let callable = match &member.kind {
            MemberKind::Function(node) => Callable::Routine(self.declare_function(member, node)),
            MemberKind::Macro(node) => {
                let name = Word { text: member.name(), span: member.full_name.span };
                let id = declare_macro(self, &mut Problems::default(), Home::Library, name, &node.body);
                if member.class.is_some() {
                    // A macro of a class is pure, and its last input is the target.
                    let mut form = self.macros[id].signature.form().clone();
                    form.inputs.last_mut().expect("it has a target").role = PinRole::Target;
                    self.macros[id].signature = Rc::new(Signature::simple(true, vec![form]));
                }
                Callable::Macro(id)
            }
            MemberKind::Variable(_) | MemberKind::Dispatcher(_) => unreachable!("it is a node"),
        };
        self.standard.callables.insert(member.index, callable);
        callable
    }

    fn declare_function(&mut self, member: &'static StandardMember, node: &'static StandardNode) -> RoutineId {
        let inputs = self.standard_pins(DeclarationKind::FunctionInputs, &node.body.inputs);
        let outputs = self.standard_pins(DeclarationKind::Values, &node.body.outputs);
        let method = member.class.map(|owner| {
            let name = member.full_name.to_string();
            let signature = machine_signature(&inputs, &outputs);
            self.types.code.methods.push(bytecode::Method { name, owner, signature, kind: MethodKind::Declared })
        });
        let id = self.routines.push(Routine {
            name: member.name().into(),
            span: member.full_name.span,
            kind: RoutineKind::Standard(&node.body),
            home: member.class.map_or(Home::Library, Home::Class),
            pure: node.pure,
            inputs,
            outputs,
            method,
            function: None,
        });
        let is_imported = self.is_mod() && member.class.is_some();
        if node.only_with.is_none() && !node.body.graph.is_empty() && !is_imported {
            self.add_body(id);
        }
        id
    }

    fn add_body(&mut self, id: RoutineId) {
        let Routine { name, home, inputs, outputs, method, .. } = self.routines[id].clone();
        let function = self.add_function(home, &name, machine_signature(&inputs, &outputs));
        if let Some((class, method)) = home.class().zip(method) {
            self.types.code.classes[class].methods.push((method, function));
        }
        self.routines[id].function = Some(function);
        self.standard.unchecked.push(id);
    }

    pub(super) fn declare_field(&mut self, member: &'static StandardMember) -> FieldId {
        self.standard.recent.insert(member.index);
        if let Some(field) = self.declared_standard_field(&member.full_name) {
            return field;
        }
        let (pin, params, role) = match &member.kind {
            MemberKind::Variable(declaration) => {
                let mut pins = self.standard_pins(DeclarationKind::Values, std::slice::from_ref(declaration));
                (pins.remove(0), None, Role::Variable)
            }
            MemberKind::Dispatcher(params) => {
                let params = self.standard_pins(DeclarationKind::EventParams, params);
                let types = &mut self.types.code.types;
                let delegate = types.intern(Type::Delegate(params.iter().map(|pin| pin.ty).collect()));
                (Pin::new(member.name(), types.dispatcher(delegate)), Some(params), Role::Dispatcher)
            }
            MemberKind::Function(_) | MemberKind::Macro(_) => unreachable!("it is a field"),
        };
        let class = member.class.expect("a field has a class");
        self.types.code.fields.push(bytecode::Field { class, name: member.full_name.to_string(), ty: pin.ty, role });
        let field = self.fields.push(Field { pin, params, property: None });
        self.standard.fields.push((member, field));
        field
    }

    fn standard_members(
        &self,
        class: ClassId,
        name: &str,
        access: Access,
    ) -> impl Iterator<Item = &'static StandardMember> {
        let is_had =
            move |member: &StandardMember| member.class.is_some_and(|own| self.types.code.descends(class, own));
        members::named(name).iter().copied().filter(move |member| member.access <= access && is_had(member))
    }

    fn standard_pins(&mut self, kind: DeclarationKind, texts: &[Text]) -> Vec<Pin> {
        let mut problems = Problems::default();
        let pins = pins(self, &mut problems, Home::Library, kind, texts);
        debug_assert_eq!(problems.errors(), 0, "the standard members' declarations are valid");
        pins
    }
}

fn is_node(member: &StandardMember) -> bool {
    matches!(member.kind, MemberKind::Function(_) | MemberKind::Macro(_))
}
