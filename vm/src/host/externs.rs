//! A host's declarations with their Rust types erased, and the `externs` file that tells the compiler of them.

use std::collections::BTreeMap;
use std::fmt::Write;

use super::describe::{Description, capitalised};
use super::node::{Erased, ErasedFlat};
use super::pins::Described;
use crate::catalog::Offer;
use crate::code::{Code, ExternKind};

#[derive(Clone, Default)]
pub struct Declarations {
    pub owners: Vec<Owner>,
    pub members: Vec<Member>,
    pub variables: Vec<(String, Description)>,
    pub types: Vec<Description>,
}

/// A class, or with no parent an interface.
#[derive(Clone)]
pub struct Owner {
    pub name: String,
    pub parent: Option<String>,
}

/// A node or property, which has a body; or an event or interface function, which has none.
#[derive(Clone)]
pub struct Member {
    pub name: String,
    pub help: String,
    input_names: Vec<String>,
    pub output_names: Vec<String>,
    /// Less the ticket and the target.
    pub inputs: Vec<Description>,
    pub outputs: Described,
    pub body: Option<HostNode>,
    flaw: Option<&'static str>,
}

#[derive(Clone)]
pub struct HostNode {
    pub kind: ExternKind,
    pub calls_back: bool,
    pub run: Erased,
    pub flat: Option<ErasedFlat>,
}

/// A host's struct that has only the name of a built-in one is its own, and hides that.
fn is_built_in(ty: Description, empty: &Code) -> bool {
    let Description::Struct(name, _) = ty else { return false };
    empty.types.ids().any(|built_in| ty.fits(built_in, empty) && empty.spell(built_in) == name)
}

impl Member {
    pub fn new(
        name: &str,
        input_names: Vec<String>,
        inputs: Vec<Description>,
        mut outputs: Described,
        body: Option<HostNode>,
    ) -> Self {
        let (mut inputs, mut flaw) = (&inputs[..], None);
        if body.as_ref().is_some_and(|body| body.kind == ExternKind::Latent) {
            match inputs {
                [Description::Ticket(of), rest @ ..] if outputs.types.is_empty() => (inputs, outputs) = (rest, of()),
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
            flaw,
        }
    }

    pub fn kind(&self) -> Option<ExternKind> {
        self.body.as_ref().map(|body| body.kind)
    }

    /// Such as `MoveTo(Goal: Vector) -> ReturnValue: Bool`, with Rust's types whatever the pins' names say.
    pub fn signature(&self) -> String {
        let pins = |names: &[String], types: &[Description]| -> Vec<String> {
            names.iter().zip(types).map(|(name, &ty)| pin(name.split([':', '=']).next().unwrap_or(name), ty)).collect()
        };
        let (inputs, outputs) = (pins(&self.input_names, &self.inputs), pins(&self.output_names, &self.outputs.types));
        super::link::signature(&self.name, self.kind(), &inputs, self.outputs.exits, &outputs)
    }

    fn mistake(&self, all: &Declarations) -> Option<String> {
        let owner =
            self.name.split_once('.').map(|(owner, _)| (owner, all.owners.iter().find(|known| known.name == owner)));
        let is_interface = matches!(owner, Some((_, Some(Owner { parent: None, .. }))));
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
        let mistake = mistake.or_else(|| counts("outputs", self.output_names.len(), self.outputs.types.len()))?;
        Some(format!("the host's `{}` is declared wrongly: {mistake}", self.name))
    }

    /// As an entry of `nodes`, `methods` or an interface.
    fn routine(&self, name: &str) -> String {
        let calls_back = self.body.as_ref().is_some_and(|body| body.calls_back);
        let flags = [
            ("pure", self.kind() == Some(ExternKind::Pure)),
            ("latent", self.kind() == Some(ExternKind::Latent)),
            ("calls_back", calls_back),
        ];
        let exits = self.outputs.exits.iter().map(ToString::to_string).collect();
        let lists = [
            ("inputs", pins(&self.input_names, &self.inputs)),
            ("exits", exits),
            ("outputs", pins(&self.output_names, &self.outputs.types)),
        ];
        let mut fields: Vec<String> =
            flags.iter().filter(|(_, is_set)| *is_set).map(|(flag, _)| format!("{flag}: true")).collect();
        fields.extend(lists.iter().filter(|(_, list)| !list.is_empty()).map(|(key, list)| format!("{key}: {list:?}")));
        fields.extend((!self.help.is_empty() && self.body.is_some()).then(|| format!("help: {:?}", self.help)));
        format!("{name:?}: ({})", fields.join(", "))
    }
}

impl Declarations {
    pub fn offer(&self, host: std::any::TypeId) -> Offer {
        let orphans = self.variables.iter().filter(|(name, _)| {
            !self.owners.iter().any(|owner| owner.parent.is_some() && within(name, &owner.name).is_some())
        });
        let orphans = orphans.map(|(name, _)| format!("the host's variable `{name}` belongs to none of its classes"));
        let mistakes = self.members.iter().filter_map(|member| member.mistake(self)).chain(orphans).collect();
        let is_empty = self.owners.is_empty() && self.members.is_empty() && self.types.is_empty();
        Offer {
            externs: (!is_empty).then(|| self.render()),
            mistakes,
            stand_ins: false,
            declarations: self.clone(),
            host,
        }
    }

    pub fn find(&self, name: &str, kind: ExternKind) -> Option<&Member> {
        let is_setter = |kind| kind == ExternKind::Setter;
        self.members
            .iter()
            .find(|member| member.name == name && member.kind().is_some_and(|own| is_setter(own) == is_setter(kind)))
    }

    pub fn render(&self) -> String {
        let mut types: [Vec<String>; 3] = Default::default();
        for (name, ty) in self.named_types() {
            match ty {
                Description::Enum(_, variants) => types[0].push(format!("{name:?}: {variants:?}")),
                Description::Struct(_, fields) => {
                    let fields: Vec<String> =
                        fields.iter().map(|(field, ty)| format!("{}: {}", capitalised(field), ty())).collect();
                    types[1].push(format!("{name:?}: {fields:?}"));
                }
                _ => types[2].push(format!("{name:?}")),
            }
        }
        let [enums, structs, handles] = types;
        let (classes, interfaces): (Vec<&Owner>, Vec<&Owner>) =
            self.owners.iter().partition(|owner| owner.parent.is_some());
        let functions =
            |owner: &Owner| self.members_of(&owner.name).map(|(name, member)| member.routine(name)).collect();
        let interfaces =
            interfaces.iter().filter_map(|owner| group(&format!("{:?}", owner.name), "{}", functions(owner), true));
        let sections = [
            group("enums", "{}", enums, false),
            group("structs", "{}", structs, false),
            group("handles", "[]", handles, false),
            group("interfaces", "{}", interfaces.collect(), false),
            group("events", "{}", self.events(""), false),
            group("nodes", "{}", self.nodes(""), false),
            group("classes", "{}", classes.iter().filter_map(|class| self.class(class)).collect(), false),
        ];
        let externs = group("externs", "()", sections.into_iter().flatten().collect(), true);
        format!("(\n    version: 1,\n{})\n", indented(externs))
    }

    fn class(&self, class: &Owner) -> Option<String> {
        let variables =
            self.variables.iter().filter_map(|(name, ty)| Some(format!("{:?}", pin(within(name, &class.name)?, *ty))));
        let getters = self.members_of(&class.name).filter(|(_, member)| member.kind() == Some(ExternKind::Getter));
        let properties = getters.filter_map(|(name, getter)| {
            let setter = self.find(&getter.name, ExternKind::Setter);
            let calls_back = [Some(getter), setter]
                .into_iter()
                .flatten()
                .flat_map(|member| &member.body)
                .any(|body| body.calls_back);
            let flags = [(setter.is_some(), ", writable: true"), (calls_back, ", calls_back: true")];
            let flags: String = flags.iter().filter(|(is_set, _)| *is_set).map(|(_, flag)| *flag).collect();
            let help = if getter.help.is_empty() { String::new() } else { format!(", help: {:?}", getter.help) };
            Some(format!("{name:?}: (type: \"{}\"{flags}{help})", getter.outputs.types.first()?))
        });
        let fields = [
            Some(format!("parent: {:?}", class.parent.as_ref()?)),
            group("variables", "[]", variables.collect(), false),
            group("properties", "{}", properties.collect(), false),
            group("events", "{}", self.events(&class.name), false),
            group("methods", "{}", self.nodes(&class.name), false),
        ];
        group(&format!("{:?}", class.name), "()", fields.into_iter().flatten().collect(), true)
    }

    fn events(&self, owner: &str) -> Vec<String> {
        let events = self.members_of(owner).filter(|(_, member)| member.body.is_none());
        events.map(|(name, event)| format!("{name:?}: {:?}", pins(&event.input_names, &event.inputs))).collect()
    }

    fn nodes(&self, owner: &str) -> Vec<String> {
        let is_node =
            |member: &Member| matches!(member.kind(), Some(ExternKind::Pure | ExternKind::Action | ExternKind::Latent));
        self.members_of(owner).filter(|(_, member)| is_node(member)).map(|(name, node)| node.routine(name)).collect()
    }

    /// With their own names. The owner of those with no dot is empty.
    fn members_of<'a>(&'a self, owner: &'a str) -> impl Iterator<Item = (&'a str, &'a Member)> {
        self.members.iter().filter_map(move |member| Some((within(&member.name, owner)?, member)))
    }

    /// Every struct, enum and handle that any declaration reaches.
    fn named_types(&self) -> BTreeMap<&'static str, Description> {
        let of_members = self.members.iter().flat_map(|member| member.inputs.iter().chain(&member.outputs.types));
        let mut pending: Vec<Description> =
            of_members.chain(&self.types).chain(self.variables.iter().map(|(_, ty)| ty)).copied().collect();
        let (mut named, empty) = (BTreeMap::new(), Code::default());
        while let Some(ty) = pending.pop() {
            match ty {
                Description::Enum(name, _) | Description::Struct(name, _) | Description::Handle(name)
                    if is_built_in(ty, &empty) || named.insert(name, ty).is_some() => {}
                _ => pending.extend(ty.parts()),
            }
        }
        named
    }
}

/// The rest of a name, if it is a member of this owner.
fn within<'a>(name: &'a str, owner: &str) -> Option<&'a str> {
    let (own, rest) = name.split_once('.').unwrap_or(("", name));
    (own == owner).then_some(rest)
}

fn pins(names: &[String], types: &[Description]) -> Vec<String> {
    names.iter().zip(types).map(|(name, &ty)| pin(name, ty)).collect()
}

/// Puts the type into `Name [= default]`, unless it has one.
fn pin(declared: &str, ty: Description) -> String {
    let (name, default) = declared.split_at(declared.find('=').unwrap_or(declared.len()));
    if name.contains(':') {
        declared.to_owned()
    } else {
        format!("{}: {ty} {default}", name.trim()).trim_end().to_owned()
    }
}

/// `key: {..}`, an item to a line; with no items, only if it must be there.
fn group(key: &str, brackets: &str, items: Vec<String>, is_needed: bool) -> Option<String> {
    let (open, close) = brackets.split_at(1);
    (is_needed || !items.is_empty()).then(|| format!("{key}: {open}\n{}{close}", indented(items)))
}

fn indented(items: impl IntoIterator<Item = String>) -> String {
    items.into_iter().fold(String::new(), |mut text, item| {
        let _ = writeln!(text, "    {},", item.replace('\n', "\n    "));
        text
    })
}
