//! Writes a host's declarations as the `externs` file that tells the compiler of them.

use super::declarations::{Declarations, HostMember, within};
use super::dynamic::type_in;
use super::pins::pin;
use crate::bytecode::ExternKind;
use crate::marshal::Description;
use crate::ron::{self, Quoted, block, section};

impl Declarations {
    pub fn render(&self) -> String {
        let types = self.named_types();
        let mut interfaces = Vec::new();
        let mut classes = Vec::new();
        for class in &self.classes {
            match &class.parent {
                Some(parent) => classes.extend(self.class(&class.name, parent)),
                None => interfaces.extend(self.interface(&class.name)),
            }
        }
        let sections = [
            types.sections(&self.dynamic_types),
            section("interfaces", "{}", interfaces),
            section("events", "{}", self.events("")),
            section("nodes", "{}", self.nodes("")),
            section("classes", "{}", classes),
            section("standard", "[]", self.standard.iter().map(|name| format!("{},", Quoted(name))).collect()),
        ];
        let fields = [block("externs", "()", sections.concat()), section("details", "{}", types.details())];
        let lines: Vec<String> = ron::indented(fields.concat()).collect();
        format!("(\n    version: 1,\n{}\n)\n", lines.join("\n"))
    }

    fn interface(&self, interface: &str) -> Vec<String> {
        let functions = self.members_of(interface).map(|(name, member)| member.line(name));
        block(&Quoted(interface).to_string(), "{}", functions.collect())
    }

    fn class(&self, class: &str, parent: &str) -> Vec<String> {
        let variables = self.variables.iter().filter_map(|(name, ty)| Some(pin(within(name, class)?, *ty)));
        let getters = self.members_of(class).filter(|(_, member)| member.kind() == Some(ExternKind::Getter));
        let fields = [
            vec![format!("parent: {},", Quoted(parent))],
            section("variables", "[]", variables.map(|variable| format!("{},", Quoted(&variable))).collect()),
            section("properties", "{}", getters.filter_map(|(name, getter)| self.property(name, getter)).collect()),
            section("events", "{}", self.events(class)),
            section("methods", "{}", self.nodes(class)),
        ];
        block(&Quoted(class).to_string(), "()", fields.concat())
    }

    /// Returns `None` for a getter that gives no value, which is reported as a mistake.
    fn property(&self, name: &str, getter: &HostMember) -> Option<String> {
        let setter = self.find(&getter.name, ExternKind::Setter);
        let ty = getter.outputs.first()?;
        let written = getter.output_names.first().and_then(|pin| type_in(pin)).filter(|_| ty.is_dynamic());
        let mut fields = vec![format!("type: {}", Quoted(written.unwrap_or(&ty.to_string())))];
        if setter.is_some() {
            fields.push("writable: true".to_owned());
        }
        if getter.calls_back() || setter.is_some_and(HostMember::calls_back) {
            fields.push("calls_back: true".to_owned());
        }
        if !getter.help.is_empty() {
            fields.push(format!("help: {}", Quoted(&getter.help)));
        }
        Some(format!("{}: ({}),", Quoted(name), fields.join(", ")))
    }

    fn events(&self, owner: &str) -> Vec<String> {
        let mut lines = Vec::new();
        for (name, event) in self.members_of(owner).filter(|(_, member)| member.body.is_none()) {
            lines.push(format!("{}: {},", Quoted(name), ron::strings(&pins(&event.input_names, &event.inputs))));
        }
        lines
    }

    fn nodes(&self, owner: &str) -> Vec<String> {
        let is_node = |member: &HostMember| {
            matches!(member.kind(), Some(ExternKind::Pure | ExternKind::Action | ExternKind::Latent))
        };
        self.members_of(owner).filter(|(_, member)| is_node(member)).map(|(name, node)| node.line(name)).collect()
    }

    /// The members of a class or interface, each with its unqualified name. An empty `owner` gives those that have none.
    fn members_of<'a>(&'a self, owner: &'a str) -> impl Iterator<Item = (&'a str, &'a HostMember)> {
        self.members.iter().filter_map(move |member| Some((within(&member.name, owner)?, member)))
    }
}

impl HostMember {
    fn calls_back(&self) -> bool {
        self.body.as_ref().is_some_and(|body| body.calls_back)
    }

    /// Its line among the `nodes`, the `methods` or an interface's functions.
    fn line(&self, name: &str) -> String {
        let flags = [
            ("pure", self.kind() == Some(ExternKind::Pure)),
            ("latent", self.kind() == Some(ExternKind::Latent)),
            ("cancellable", self.rules.cancellable),
            ("restarts", self.rules.restarts),
            ("calls_back", self.calls_back()),
        ];
        let lists = [
            ("inputs", pins(&self.input_names, &self.inputs)),
            ("exits", self.exits.clone()),
            ("repeats", self.rules.repeats.clone()),
            ("outputs", pins(&self.output_names, &self.outputs)),
        ];
        let mut fields = Vec::new();
        for (flag, is_set) in flags {
            if is_set {
                fields.push(format!("{flag}: true"));
            }
        }
        for (key, list) in lists {
            if !list.is_empty() {
                fields.push(format!("{key}: {}", ron::strings(&list)));
            }
        }
        if let Some(exit) = &self.rules.target_lost {
            fields.push(format!("target_lost: {}", Quoted(exit)));
        }
        if !self.help.is_empty() && self.body.is_some() {
            fields.push(format!("help: {}", Quoted(&self.help)));
        }
        format!("{}: ({}),", Quoted(name), fields.join(", "))
    }
}

fn pins(names: &[String], types: &[Description]) -> Vec<String> {
    names.iter().zip(types).map(|(name, &ty)| pin(name, ty)).collect()
}
