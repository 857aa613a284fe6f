//! Traces each declaration in the host's `externs`, a file that nobody wrote, back to the Rust that made it.

use bpvm_vm::catalog::HostApi;

use crate::diagnostics::Span;
use crate::model::syntax::{Externs, Table, Text};

/// The note for a mistake in each declaration, with the span of its name.
pub fn library_notes(externs: &Externs, host: &HostApi) -> Vec<(Span, String)> {
    let mut names: Vec<(Option<&Text>, &Text)> = Vec::new();
    let types = keys(&externs.enums).chain(keys(&externs.structs)).chain(&externs.handles);
    let owners = keys(&externs.interfaces).chain(keys(&externs.classes));
    let members = keys(&externs.events).chain(keys(&externs.nodes)).chain(&externs.standard);
    names.extend(types.chain(owners).chain(members).map(|name| (None, name)));
    for interface in &externs.interfaces {
        names.extend(keys(&interface.value).map(|name| (Some(&interface.key), name)));
    }
    for entry in &externs.classes {
        let class = &entry.value;
        let members = keys(&class.properties).chain(keys(&class.events)).chain(keys(&class.methods));
        names.extend(members.chain(&class.variables).map(|name| (Some(&entry.key), name)));
    }
    let note = |(owner, name): (Option<&Text>, &Text)| {
        let full_name = owner.map_or_else(|| name.to_string(), |owner| format!("{}.{}", &**owner, &**name));
        let places = host.origins.spell(&full_name).map(|places| format!(", at {places}")).unwrap_or_default();
        (name.span, format!("this mistake is in the host's library{places}, and not in a graph"))
    };
    names.into_iter().map(note).collect()
}

fn keys<T>(table: &Table<T>) -> impl Iterator<Item = &Text> {
    table.iter().map(|entry| &entry.key)
}
