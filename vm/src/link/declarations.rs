//! A host's declarations with their Rust types erased, and the checks for mistakes in them.

use super::pins::{pin, signature};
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
    /// The standard members that it uses, by their full names.
    pub standard: Vec<String>,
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
    pub outputs: PinTypes,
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
            outputs,
            body,
            rules: WaitRules::default(),
            flaw,
        }
    }

    pub fn kind(&self) -> Option<ExternKind> {
        self.body.as_ref().map(|body| body.kind)
    }

    /// Spells it as in `MoveTo(Goal: Vector) -> ReturnValue: Bool`. The types are Rust's, even if a pin's name narrows one.
    pub fn signature(&self) -> String {
        let pins = |names: &[String], types: &[Description]| -> Vec<String> {
            names.iter().zip(types).map(|(name, &ty)| pin(name.split([':', '=']).next().unwrap_or(name), ty)).collect()
        };
        let inputs = pins(&self.input_names, &self.inputs);
        let outputs = pins(&self.output_names, &self.outputs.types);
        signature(&self.name, self.kind(), &inputs, self.outputs.exits, &outputs) + &self.rules.to_string()
    }

    fn mistake(&self, all: &Declarations) -> Option<String> {
        let owner =
            self.name.split_once('.').map(|(owner, _)| (owner, all.classes.iter().find(|known| known.name == owner)));
        let is_interface = matches!(owner, Some((_, Some(HostClass { parent: None, .. }))));
        let is_property = matches!(self.kind(), Some(ExternKind::Getter | ExternKind::Setter));
        let counts = |what, names: usize, types: usize| {
            (names != types).then(|| format!("it has {types} {what}, but {names} names for them"))
        };
        let is_untyped = |ty: &Description| matches!(ty, Description::Any | Description::Ticket(_));
        let rule = match self.kind() {
            _ if self.flaw.is_some() => self.flaw,
            _ if matches!(owner, Some((_, None))) => Some("the library has no such class or interface"),
            _ if self.inputs.iter().chain(&self.outputs.types).any(is_untyped) => {
                Some("a `Value` or `Ticket` cannot be a pin, and an `Exit` needs an enum or a `bool`")
            }
            Some(_) if is_interface => Some("an interface has only events and functions"),
            None if !is_interface && !self.outputs.types.is_empty() => Some("only an interface's function has outputs"),
            Some(ExternKind::Pure) if !self.outputs.exits.is_empty() => Some("a pure node has no exec outputs"),
            _ if is_property && owner.is_none() => Some("a property belongs to a class, as in `Pawn.Speed`"),
            Some(ExternKind::Getter) if self.outputs.types.len() != 1 => Some("a property's getter gives one value"),
            Some(ExternKind::Setter) if all.find(&self.name, ExternKind::Getter).is_none() => Some("it is no property"),
            _ => None,
        };
        let mistake = rule.map(str::to_owned).or_else(|| counts("inputs", self.input_names.len(), self.inputs.len()));
        let is_latent = self.kind() == Some(ExternKind::Latent);
        let mistake = mistake.or_else(|| self.rules.mistake(is_latent, owner.is_some(), self.outputs.exits));
        let mistake = mistake.or_else(|| counts("outputs", self.output_names.len(), self.outputs.types.len()))?;
        Some(format!("the host's `{}` is declared wrongly: {mistake}", self.name))
    }
}

impl Declarations {
    /// A message for each declaration that is wrong.
    pub fn mistakes(&self) -> Vec<String> {
        let mut mistakes: Vec<String> = self.members.iter().filter_map(|member| member.mistake(self)).collect();
        for (name, _) in &self.variables {
            if !self.classes.iter().any(|class| class.parent.is_some() && within(name, &class.name).is_some()) {
                mistakes.push(format!("the host's variable `{name}` belongs to none of its classes"));
            }
        }
        mistakes.extend(self.named_types().clashes);
        mistakes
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
