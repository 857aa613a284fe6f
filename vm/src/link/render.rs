//! Writes a host's declarations as the `externs` file that tells the compiler of them.

use std::collections::BTreeMap;
use std::fmt::Write;

use super::declarations::{Declarations, HostClass, HostMember, within};
use crate::bytecode::{Code, ExternKind};
use crate::marshal::Description;
use crate::spelling::capitalised;

impl Declarations {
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
        let (classes, interfaces): (Vec<&HostClass>, Vec<&HostClass>) =
            self.classes.iter().partition(|owner| owner.parent.is_some());
        let functions =
            |owner: &HostClass| self.members_of(&owner.name).map(|(name, member)| member.routine(name)).collect();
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

    fn class(&self, class: &HostClass) -> Option<String> {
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
        let is_node = |member: &HostMember| {
            matches!(member.kind(), Some(ExternKind::Pure | ExternKind::Action | ExternKind::Latent))
        };
        self.members_of(owner).filter(|(_, member)| is_node(member)).map(|(name, node)| node.routine(name)).collect()
    }

    /// With their own names. The owner of those with no dot is empty.
    fn members_of<'a>(&'a self, owner: &'a str) -> impl Iterator<Item = (&'a str, &'a HostMember)> {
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

impl HostMember {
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

/// A host's struct that has only the name of a built-in one is its own, and hides that.
fn is_built_in(ty: Description, empty: &Code) -> bool {
    let Description::Struct(name, _) = ty else { return false };
    empty.types.ids().any(|built_in| ty.fits(built_in, empty) && empty.spell(built_in) == name)
}

fn pins(names: &[String], types: &[Description]) -> Vec<String> {
    names.iter().zip(types).map(|(name, &ty)| pin(name, ty)).collect()
}

/// Puts the type into `Name [= default]`, unless it has one.
pub(super) fn pin(declared: &str, ty: Description) -> String {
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
