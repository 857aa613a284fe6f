//! Keeps `was` true: says where a symbol's former name belongs, and writes it there.

use std::collections::BTreeMap;
use std::ops::Range;

use bpvm_compiler::index::{Index, Place, Symbol, SymbolId, SymbolKind};
use bpvm_compiler::names::loosely_equal;
use bpvm_syntax::{Edits, Entry, Group, Node, Tree, quoted};
use indexmap::IndexSet;

const WAS: &str = "was";

/// An edit that needs a file's tree. Entries are given by an offset in their keys.
#[derive(PartialEq, Eq, Hash)]
pub enum Change {
    /// Adds to the `was` of a node or a state.
    Own { key: usize, old: String, new: String },
    /// Adds to an entry of a `was` whose key is renamed.
    Extend { key: usize, old: String, new: String },
    /// Adds an entry to the `was` of a blueprint, or else of the file.
    Add { blueprint: Option<usize>, path: String, old: String },
    /// Repeats an entry under the new name, since it also stands for something that keeps the old one. An entry of `was` gains `former`.
    Copy { name: Range<usize>, new: String, former: Option<String> },
}

/// The change for a symbol that is in no blueprint's or file's `was` yet, and a place in the file to make it in.
pub fn first_entry(index: &Index, id: SymbolId, new: &str) -> Option<(Place, Change)> {
    let symbol = &index.symbols[id];
    let old = symbol.name.clone();
    if matches!(symbol.kind, SymbolKind::Node | SymbolKind::State) {
        return symbol.place.map(|place| (place, Change::Own { key: place.start, old, new: new.to_owned() }));
    } else if !takes_was(index, id) {
        return None;
    }
    let owners = std::iter::successors(Some(symbol), |each| Some(&index.symbols[each.owner?]));
    let top: &Symbol = owners.clone().last()?;
    let mut path: Vec<&str> = [new].into_iter().chain(owners.skip(1).map(|owner| &*owner.name)).collect();
    path.reverse();
    let is_blueprint = matches!(top.kind, SymbolKind::Blueprint | SymbolKind::Level);
    let path = path[usize::from(is_blueprint && path.len() > 1)..].join(".");
    top.place.map(|place| (place, Change::Add { blueprint: is_blueprint.then_some(place.start), path, old }))
}

fn takes_was(index: &Index, id: SymbolId) -> bool {
    use SymbolKind::*;
    let symbol = &index.symbols[id];
    match symbol.kind {
        // A save finds a machine's enum by its variants. It names the event only if a graph has bound or delayed that.
        _ if !symbol.made_of.is_empty() => symbol.kind == Event && index.references(id).next().is_some(),
        Blueprint | Level | Interface | Struct | Enum | Field | Variant => true,
        Variable | Component | Dispatcher | Machine => true,
        Event | Function | Macro => symbol.owner.is_some() && symbol.inherits.is_none(),
        Input | Output => !loosely_equal(&symbol.detail, "Exec"),
        Local => symbol.owner.is_some_and(|owner| index.symbols[owner].kind == Macro),
        Class | Type | Constant | Table | Curve | Actor | Track | Node | State => false,
    }
}

/// Fails if the file does not have the shape that the changes need.
pub fn apply(tree: &Tree, changes: &IndexSet<Change>, edits: &mut Edits) -> Option<()> {
    let entry_at = |offset| tree.token_at(offset).ancestors().find_map(Node::entry);
    let mut added = BTreeMap::<Option<usize>, Vec<(&str, &str)>>::new();
    for change in changes {
        match change {
            Change::Own { key, old, new } => {
                let record = entry_at(*key)?.value()?.group()?;
                match record.get(WAS).and_then(Entry::value) {
                    Some(names) => extend(names, old, new, edits),
                    None => edits.set(record, WAS, &quoted(old)),
                }
            }
            Change::Extend { key, old, new } => extend(entry_at(*key)?.value()?, old, new, edits),
            Change::Add { blueprint, path, old } => added.entry(*blueprint).or_default().push((path, old)),
            Change::Copy { name, new, former } => {
                copy(entry_at(name.start)?, name.clone(), new, former.as_deref(), edits)
            }
        }
    }
    for (blueprint, entries) in added {
        let record = blueprint.map_or(tree.value(), |key| entry_at(key)?.value());
        add(record?.group()?, &entries, edits);
    }
    Some(())
}

/// Adds pairs of a present path and a former name to a record's `was`.
fn add(record: Group, entries: &[(&str, &str)], edits: &mut Edits) {
    let spell = |&(path, old): &(&str, &str)| format!("{}: {}", quoted(path), quoted(old));
    let Some(was) = record.get(WAS).and_then(|field| field.value()?.group()) else {
        return edits.set(record, WAS, &format!("{{{}}}", Vec::from_iter(entries.iter().map(spell)).join(", ")));
    };
    for entry @ (path, old) in entries {
        match was.get(path).and_then(Entry::value) {
            Some(names) => extend(names, old, "", edits),
            None => edits.push_entry(was, &spell(entry)),
        }
    }
}

/// Puts `old` first among former names, which are a string or a list. If this is a rename back, `new` is no former name any more.
fn extend(names: Node, old: &str, new: &str, edits: &mut Edits) {
    let is = |node: Node, name: &str| node.word().is_some_and(|word| word == name);
    let Some(list) = names.group() else {
        if is(names, new) {
            edits.replace(names.range(), quoted(old));
        } else if !is(names, old) {
            edits.replace(names.range(), format!("[{}, {}]", quoted(old), names.text()));
        }
        return;
    };
    let find = |name: &str| list.entries().find(|entry| entry.value().is_some_and(|value| is(value, name)));
    match (find(old), find(new)) {
        (None, Some(again)) if list.entries().next() == Some(again) => edits.replace(again.node().range(), quoted(old)),
        (listed, again) => {
            if listed.is_none() {
                edits.insert_first(list, &quoted(old));
            }
            if let Some(again) = again {
                edits.remove(again);
            }
        }
    }
}

fn copy(entry: Entry, name: Range<usize>, new: &str, former: Option<&str>, edits: &mut Edits) {
    let mut own = Edits::default();
    own.replace(name, new);
    if let Some((old, names)) = former.zip(entry.value()) {
        extend(names, old, new, &mut own);
    }
    let text = entry.node().tree().text();
    let range = entry.node().range();
    edits.insert_after(entry, &own.apply(&text[..range.end])[range.start..]);
}
