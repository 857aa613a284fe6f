//! Searches the declarations of all the graph files of a workspace.

use std::collections::BTreeSet;

use bpvm_compiler::names::folded;
use bpvm_compiler::query::ItemKind;

use crate::document::Location;
use crate::outline::Symbol;
use crate::workspace::Workspace;

/// How many symbols a search gives.
const MAX_FOUND: usize = 500;

/// A declaration that a search has found.
#[derive(Clone, Debug)]
pub struct FoundSymbol {
    /// Its own name.
    pub name: String,
    /// What it is.
    pub kind: ItemKind,
    /// The name of what it is declared in.
    pub container: Option<String>,
    /// Where its name is.
    pub location: Location,
}

impl Workspace {
    /// The types, members and constants whose full names have the letters of `search` in order. The closest come first.
    pub fn symbols(&mut self, search: &str) -> Vec<FoundSymbol> {
        let mut paths = BTreeSet::new();
        for folder in self.folders.clone() {
            paths.extend(self.files_under(&folder));
        }
        for path in self.files.open_paths() {
            let main = self.roots(&path).main;
            paths.extend(self.reached_from([&path, &main]));
        }
        let mut found = Vec::new();
        for path in paths {
            if let Some(document) = self.document(&path).filter(|document| document.is_graph()) {
                gather(&path, document.outline(), None, &mut found);
            }
        }
        let wanted = folded(search);
        found.retain(|symbol| {
            let container = symbol.container.as_deref().filter(|_| wanted.contains('.')).unwrap_or_default();
            let name = folded(&format!("{container}.{}", symbol.name));
            let mut letters = name.chars();
            wanted.chars().all(|letter| letters.any(|each| each == letter))
        });
        found.sort_by_cached_key(|symbol| {
            let name = folded(&symbol.name);
            (name != wanted, !name.starts_with(&wanted), !name.contains(&wanted))
        });
        found.truncate(MAX_FOUND);
        found
    }
}

fn gather(path: &str, symbols: &[Symbol], container: Option<&str>, found: &mut Vec<FoundSymbol>) {
    for symbol in symbols.iter().filter(|symbol| !matches!(symbol.kind, ItemKind::Node | ItemKind::Parameter)) {
        let location = Location { path: path.to_owned(), range: symbol.name_range.clone() };
        found.push(FoundSymbol {
            name: symbol.name.clone(),
            kind: symbol.kind,
            container: container.map(str::to_owned),
            location,
        });
        gather(path, &symbol.children, Some(&symbol.name), found);
    }
}
