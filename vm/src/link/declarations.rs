//! A host's declarations with their Rust types erased, and the checks for mistakes in them.

use super::dynamic::{DynamicType, name_in, type_in};
use super::origins::Origins;
use super::pins::{REF, pin, signature};
use crate::bytecode::{ExternKind, WaitRules};
use crate::engine::{Erased, ErasedFlat};
use crate::marshal::{Description, PinTypes};

/// All that a host has added to its library.
#[derive(Clone, Default)]
pub struct Declarations {
    /// Its classes and interfaces.
    pub classes: Vec<HostClass>,
    pub members: Vec<HostMember>,
    pub variables: Vec<(String, Description)>,
    /// The types that it has declared although no signature names them.
    pub types: Vec<Description>,
    pub dynamic_types: Vec<DynamicType>,
    /// The standard members that it uses, by their full names.
    pub standard: Vec<String>,
    pub origins: Origins,
}

/// A class, or an interface if it has no parent.
#[derive(Clone)]
pub struct HostClass {
    pub name: String,
    pub parent: Option<String>,
}

/// A node or property, which has a body; or an event or interface function, which has none.
#[derive(Clone)]
pub struct HostMember {
    pub name: String,
    pub help: String,
    pub input_names: Vec<String>,
    pub output_names: Vec<String>,
    /// The input pins. A closure's `Ticket` and target parameters are not among them.
    pub inputs: Vec<Description>,
    /// The exec outputs, if it chooses among several.
    pub exits: Vec<String>,
    pub outputs: Vec<Description>,
    pub body: Option<HostNode>,
    pub rules: WaitRules,
    /// What is wrong with the closure's parameters, if anything.
    flaw: Option<&'static str>,
}

/// The Rust closure behind a member.
#[derive(Clone)]
pub struct HostNode {
    pub kind: ExternKind,
    pub calls_back: bool,
    pub run: Erased,
    pub flat: Option<ErasedFlat>,
}

impl HostMember {
    pub fn new(
        name: &str,
        input_names: Vec<String>,
        inputs: Vec<Description>,
        mut outputs: PinTypes,
        body: Option<HostNode>,
    ) -> Self {
        let mut inputs = &inputs[..];
        let mut flaw = None;
        if body.as_ref().is_some_and(|body| body.kind == ExternKind::Latent) {
            match inputs {
                [Description::Ticket(of), rest @ ..] if outputs.types.is_empty() => {
                    inputs = rest;
                    outputs = of();
                }
                _ => flaw = Some("a latent node takes a `Ticket` before its pins, and gives its outputs through that"),
            }
        }
        if body.is_some() && name.contains('.') {
            match inputs {
                [Description::Object, rest @ ..] => inputs = rest,
                _ => flaw = Some("a member of a class takes its target `Object` before its pins"),
            }
        }
        let output_names = if outputs.types.len() == 1 { vec!["ReturnValue".to_owned()] } else { Vec::new() };
        Self {
            name: name.to_owned(),
            help: String::new(),
            input_names,
            output_names,
            inputs: inputs.to_vec(),
            exits: outputs.exits.iter().map(ToString::to_string).collect(),
            outputs: outputs.types,
            body,
            rules: WaitRules::default(),
            flaw,
        }
    }

    pub fn kind(&self) -> Option<ExternKind> {
        self.body.as_ref().map(|body| body.kind)
    }

    /// Spells it as in `MoveTo(Goal: Vector) -> ReturnValue: Bool`. A type from Rust is shown even if the pin's name narrows it.
    pub fn signature(&self) -> String {
        let pins = |names: &[String], types: &[Description]| -> Vec<String> {
            let spell = |(name, &ty): (&String, &Description)| {
                let ends: &[char] = if ty.is_dynamic() { &['='] } else { &[':', '='] };
                pin(name.split(ends).next().unwrap_or(name).trim(), ty)
            };
            names.iter().zip(types).map(spell).collect()
        };
        let inputs = pins(&self.input_names, &self.inputs);
        let outputs = pins(&self.output_names, &self.outputs);
        signature(&self.name, self.kind(), &inputs, &self.exits, &outputs) + &self.rules.to_string()
    }

    /// Each input and output, as it is declared and with its type.
    fn pins(&self) -> impl Iterator<Item = (&String, &Description)> {
        self.input_names.iter().zip(&self.inputs).chain(self.output_names.iter().zip(&self.outputs))
    }

    fn mistake(&self, all: &Declarations) -> Option<String> {
        let owner =
            self.name.split_once('.').map(|(owner, _)| (owner, all.classes.iter().find(|known| known.name == owner)));
        let is_interface = matches!(owner, Some((_, Some(HostClass { parent: None, .. }))));
        let is_property = matches!(self.kind(), Some(ExternKind::Getter | ExternKind::Setter));
        let counts = |what, names: usize, types: usize| {
            (names != types).then(|| format!("it has {types} {what}, but {names} names for them"))
        };
        let is_untyped = |ty: &Description| matches!(ty.unreferenced(), Description::Any | Description::Ticket(_));
        let is_falsely_ref = |(name, ty): (&String, &Description)| name.starts_with(REF) && !ty.is_ref();
        let rule = match self.kind() {
            _ if self.flaw.is_some() => self.flaw,
            _ if matches!(owner, Some((_, None))) => Some("the library has no such class or interface"),
            _ if self.inputs.iter().chain(&self.outputs).any(is_untyped) => {
                Some("a `Value` or `Ticket` cannot be a pin, and an `Exit` needs an enum or a `bool`")
            }
            Some(ExternKind::Latent | ExternKind::Setter) if self.inputs.iter().any(|ty| ty.is_ref()) => {
                Some("only a pure node or an action can have a `ref` pin")
            }
            Some(_) if self.input_names.iter().zip(&self.inputs).any(is_falsely_ref) => {
                Some("a `ref` pin is a parameter of type `&mut T`")
            }
            Some(_) if is_interface => Some("an interface has only events and functions"),
            None if !is_interface && !self.outputs.is_empty() => Some("only an interface's function has outputs"),
            Some(ExternKind::Pure) if !self.exits.is_empty() => Some("a pure node has no exec outputs"),
            None | Some(ExternKind::Getter | ExternKind::Setter) if !self.exits.is_empty() => {
                Some("only an action or a latent node has exits")
            }
            _ if is_property && owner.is_none() => Some("a property belongs to a class, as in `Pawn.Speed`"),
            Some(ExternKind::Getter) if self.outputs.len() != 1 => Some("a property's getter gives one value"),
            Some(ExternKind::Setter) if all.find(&self.name, ExternKind::Getter).is_none() => Some("it is no property"),
            _ => None,
        };
        let mistake = rule.map(str::to_owned).or_else(|| counts("inputs", self.input_names.len(), self.inputs.len()));
        let is_latent = self.kind() == Some(ExternKind::Latent);
        let exits: Vec<&str> = self.exits.iter().map(String::as_str).collect();
        let mistake = mistake.or_else(|| self.rules.mistake(is_latent, owner.is_some(), &exits));
        let untyped = self.pins().find(|(pin, ty)| ty.is_dynamic() && type_in(pin).is_none());
        let mistake = mistake.or_else(|| untyped.map(|(pin, _)| format!("its pin `{}` needs a type", name_in(pin))));
        let mistake = mistake.or_else(|| counts("outputs", self.output_names.len(), self.outputs.len()))?;
        Some(self.declared_wrongly(all, &mistake))
    }

    pub(super) fn declared_wrongly(&self, all: &Declarations, mistake: &str) -> String {
        all.origins.locate(&self.name, format!("the host's `{}` is declared wrongly: {mistake}", self.name))
    }
}

impl Declarations {
    /// A message for each declaration that is wrong.
    pub fn mistakes(&self) -> Vec<String> {
        let mut mistakes: Vec<String> = self.members.iter().filter_map(|member| member.mistake(self)).collect();
        for (name, ty) in &self.variables {
            if ty.is_dynamic() && type_in(name).is_none() {
                mistakes
                    .push(self.origins.locate(name, format!("the host's variable `{}` needs a type", name_in(name))));
            }
            if !self.classes.iter().any(|class| class.parent.is_some() && within(name, &class.name).is_some()) {
                let mistake = format!("the host's variable `{name}` belongs to none of its classes");
                mistakes.push(self.origins.locate(name, mistake));
            }
        }
        for name in self.repeated() {
            mistakes.push(self.origins.locate(name, format!("the host declares `{name}` twice")));
        }
        mistakes
    }

    /// The names that one table of the `externs` would have twice, so that the file could not even be read.
    fn repeated(&self) -> impl Iterator<Item = &String> {
        let classes = self.classes.iter().map(|class| (&class.name, "classes"));
        let members = self.members.iter().filter_map(|member| match member.kind() {
            None => Some((&member.name, "events")),
            Some(ExternKind::Setter) => None,
            Some(ExternKind::Getter) => Some((&member.name, "properties")),
            Some(_) => Some((&member.name, "nodes")),
        });
        let mut seen = foldhash::HashSet::default();
        classes.chain(members).filter(move |&entry| !seen.insert(entry)).map(|(name, _)| name)
    }

    /// The node of this name. `kind` matters only to tell a property's setter from its getter, so that a node of the wrong
    /// kind is found, and can be reported as such.
    pub fn find(&self, name: &str, kind: ExternKind) -> Option<&HostMember> {
        let is_setter = |kind| kind == ExternKind::Setter;
        self.members
            .iter()
            .find(|member| member.name == name && member.kind().is_some_and(|own| is_setter(own) == is_setter(kind)))
    }
}

/// Strips `owner` and its dot from a member's name. Returns `None` if the member belongs to another.
pub(super) fn within<'a>(name: &'a str, owner: &str) -> Option<&'a str> {
    let (own, rest) = name.split_once('.').unwrap_or(("", name));
    (own == owner).then_some(rest)
}
