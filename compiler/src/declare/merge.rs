//! Joins the `externs` of all the files into one set, in which each is declared once.

use indexmap::IndexMap;

use super::labels::variant_name;
use super::symbols::{Conflict, HostLayer};
use crate::diagnostics::{MAX_PROBLEMS, Problem};
use crate::model::syntax::{Externs, File, HostClass, HostNode, Keyed, Property, Prototype, Table, Text, Word};

type Entries<'a, T> = Vec<&'a Keyed<T>>;

/// The externs of a whole program.
pub struct Merged<'a> {
    pub enums: Entries<'a, Vec<Text>>,
    pub structs: Entries<'a, Vec<Text>>,
    pub handles: Vec<&'a Text>,
    pub interfaces: Vec<(&'a Text, Entries<'a, Prototype>)>,
    pub events: Entries<'a, Vec<Text>>,
    pub nodes: Entries<'a, HostNode>,
    pub classes: Vec<MergedClass<'a>>,
}

/// A class with the members that any file gives it.
pub struct MergedClass<'a> {
    pub name: &'a Text,
    pub parent: Option<&'a Text>,
    pub variables: Vec<Text>,
    pub properties: Entries<'a, Property>,
    pub events: Entries<'a, Vec<Text>>,
    pub methods: Entries<'a, HostNode>,
}

/// Merges the externs of `files`. Of two with one name, keeps the one that is read last, which is the host's own if there is a host.
pub fn merge<'a>(files: &'a [File], host: &mut HostLayer) -> Merged<'a> {
    let all: Vec<&Externs> = files.iter().rev().map(|file| &file.externs).collect();
    let mut merger = Merger { host, owner: String::new() };
    let handles = all.iter().flat_map(|externs| &externs.handles);
    Merged {
        enums: merger.entries(
            &all,
            |externs| &externs.enums,
            |name, variants| format!("{name} {{{}}}", list(&variants.iter().map(variant_name).collect::<Vec<_>>())),
        ),
        structs: merger.entries(
            &all,
            |externs| &externs.structs,
            |name, fields| format!("{name} {{{}}}", list(fields)),
        ),
        handles: merger.unique(handles, |name| name.word(), |name, _| name.to_owned()),
        events: merger.entries(&all, |externs| &externs.events, |name, params| event(name, params)),
        nodes: merger.entries(&all, |externs| &externs.nodes, node),
        interfaces: grouped(all.iter().flat_map(|externs| &externs.interfaces))
            .map(|parts| merger.interface(&parts))
            .collect(),
        classes: grouped(all.iter().flat_map(|externs| &externs.classes)).map(|parts| merger.class(&parts)).collect(),
    }
}

struct Merger<'m> {
    host: &'m mut HostLayer,
    /// The prefix of each name in messages, such as `Pawn.`.
    owner: String,
}

impl Merger<'_> {
    /// The merger of the members of a class or interface.
    fn of(&mut self, owner: &str) -> Merger<'_> {
        Merger { host: self.host, owner: format!("{owner}.") }
    }

    fn interface<'a>(&mut self, parts: &[&'a Keyed<Table<Prototype>>]) -> (&'a Text, Entries<'a, Prototype>) {
        let name = &self.unique(parts.iter().copied(), |part| part.key.word(), |name, _| name.to_owned())[0].key;
        (name, self.of(name).entries(parts, |part| &part.value, prototype))
    }

    fn class<'a>(&mut self, parts: &[&'a Keyed<HostClass>]) -> MergedClass<'a> {
        let heading = |name: &str, class: &Keyed<HostClass>| {
            format!("{name}, a child of {}", class.value.parent.as_deref().unwrap_or("Actor"))
        };
        let Keyed { key: name, value } = self.unique(parts.iter().copied(), |part| part.key.word(), heading)[0];
        let mut members = self.of(name);
        let variables = members.unique(
            parts.iter().flat_map(|part| &part.value.variables),
            |text| text.slice(text.split([':', '=']).next().unwrap_or(text)),
            |_, text| format!("{}.{}", &**name, pin(text)),
        );
        MergedClass {
            name,
            parent: value.parent.as_ref(),
            variables: variables.into_iter().cloned().collect(),
            properties: members.entries(parts, |part| &part.value.properties, property),
            events: members.entries(parts, |part| &part.value.events, |name, params| event(name, params)),
            methods: members.entries(parts, |part| &part.value.methods, node),
        }
    }

    fn entries<'a, P, T>(
        &mut self,
        parts: &[&'a P],
        table: impl Fn(&'a P) -> &'a Table<T>,
        spell: impl Fn(&str, &T) -> String,
    ) -> Entries<'a, T> {
        let entries = parts.iter().flat_map(|part| table(part));
        self.unique(entries, |entry| entry.key.word(), |name, entry| spell(name, &entry.value))
    }

    /// Keeps the first item of each name, and records a conflict for each later one that `spell` gives another signature.
    fn unique<'a, T>(
        &mut self,
        items: impl Iterator<Item = &'a T>,
        name_of: impl Fn(&'a T) -> Word<'a>,
        spell: impl Fn(&str, &T) -> String,
    ) -> Vec<&'a T> {
        // The first item of each name, with its signature once that has been needed.
        let mut firsts = IndexMap::new();
        for item in items {
            let Word { text, span } = name_of(item);
            let (first, spelled) = firsts.entry(text).or_insert((item, None));
            let first = *first;
            if std::ptr::eq(first, item) {
                continue;
            }
            let kept = name_of(first).span;
            self.host.redeclarations.entry(kept).or_default().push(span.file);
            if self.host.conflicts.len() == MAX_PROBLEMS {
                continue;
            }
            let name = format!("{}{text}", self.owner);
            let this = spell(&name, item);
            let other = spelled.get_or_insert_with(|| spell(&name, first));
            if this != *other {
                let problem = Problem::new(span, format!("the extern `{name}` is declared in two different ways"));
                let problem = problem.label(format!("as `{this}`")).also(kept, format!("and as `{other}`"));
                self.host.conflicts.push(Conflict { kept, problem });
            }
        }
        firsts.into_values().map(|(first, _)| first).collect()
    }
}

/// Groups entries by name.
fn grouped<'a, T: 'a>(entries: impl Iterator<Item = &'a Keyed<T>>) -> impl Iterator<Item = Entries<'a, T>> {
    let mut groups = IndexMap::<&str, Vec<_>>::new();
    for entry in entries {
        groups.entry(&entry.key).or_default().push(entry);
    }
    groups.into_values()
}

fn event(name: &str, params: &[Text]) -> String {
    format!("{name}({})", list(params))
}

fn prototype(name: &str, Prototype { pure, inputs, outputs }: &Prototype) -> String {
    flags(&[("pure", *pure)]) + &event(name, inputs) + &results(outputs.iter().map(|output| pin(output)))
}

fn node(name: &str, node: &HostNode) -> String {
    let HostNode { pure, latent, calls_back, inputs, exits, outputs, .. } = node;
    let exits = exits.iter().map(|exit| format!("{}: Exec", &**exit));
    flags(&[("pure", *pure), ("latent", *latent), ("calls_back", *calls_back)])
        + &event(name, inputs)
        + &results(exits.chain(outputs.iter().map(|output| pin(output))))
        + &node.wait_rules().to_string()
}

fn property(name: &str, Property { r#type, writable, calls_back, help: _ }: &Property) -> String {
    flags(&[("writable", *writable), ("calls_back", *calls_back)])
        + &pin(&format!("{name}: {}", r#type.as_deref().unwrap_or_default()))
}

fn flags(flags: &[(&str, bool)]) -> String {
    flags.iter().filter(|(_, is_set)| *is_set).flat_map(|(flag, _)| [flag, " "]).collect()
}

fn results(pins: impl Iterator<Item = String>) -> String {
    let pins: Vec<String> = pins.collect();
    if pins.is_empty() { String::new() } else { format!(" -> {}", pins.join(", ")) }
}

fn list(pins: &[Text]) -> String {
    pins.iter().map(|each| pin(each)).collect::<Vec<_>>().join(", ")
}

/// A pin's declaration with its spacing normalised, so that two can be compared as text.
fn pin(declared: &str) -> String {
    match declared.split_once('=') {
        Some((typed, default)) => format!("{} = {}", pin(typed), default.trim()),
        None => declared.split_whitespace().collect::<String>().replace(':', ": ").replace(',', ", "),
    }
}
