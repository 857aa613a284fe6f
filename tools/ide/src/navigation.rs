//! Finds where a name is declared and where it is used, in the compiler's index.

use std::collections::{BTreeSet, HashMap, HashSet};
use std::rc::Rc;

use bpvm_compiler::index::{self, Index, SymbolId, Use};

use crate::document::Location;
use crate::files::{identity, imported};
use crate::program::{Program, Roots};
use crate::schema::Role;
use crate::site::Site;
use crate::workspace::Workspace;

/// A place where a name is written.
#[derive(Clone, Debug)]
pub struct Reference {
    /// The name's bytes.
    pub location: Location,
    /// Whether it is declared there.
    pub is_declaration: bool,
}

/// All that has to do with one name.
pub struct Reach {
    /// The programs that have a declaration of it. That of the file which was asked about is first.
    pub programs: Vec<Roots>,
    pub references: Vec<Reference>,
}

impl Workspace {
    /// Where the name at `offset` is declared. From an override that is what it overrides, and from a path it is that file.
    pub fn definition(&mut self, path: &str, offset: usize) -> Option<Location> {
        let document = self.graph(path)?;
        if let Some((Role::Path, string)) = Site::at(document.tree(), offset)?.text() {
            let path = imported(path, &string.value());
            return self.document(&path).map(|_| Location { path, range: 0..0 });
        }
        let (index, found) = self.use_at(path, offset)?;
        let symbol = &index.symbols[found.symbol];
        let is_override = found.role == index::Role::Definition && symbol.owner.is_some();
        let original = symbol.inherits.filter(|_| is_override).and_then(|original| index.symbols[original].place);
        let place = original.or(symbol.place)?;
        Some(Location { path: paths(&index).swap_remove(place.file)?, range: place.range() })
    }

    /// Every place that has the name at `offset`, with those of its overrides, in all the programs that have its declaration.
    pub fn references(&mut self, path: &str, offset: usize) -> Option<Vec<Reference>> {
        Some(self.reach(path, offset)?.references)
    }

    /// Follows the name at `offset` from program to program. Each may add overrides, and those may implement interfaces that yet others import.
    pub(crate) fn reach(&mut self, path: &str, offset: usize) -> Option<Reach> {
        self.forget_listings();
        let (index, found) = self.use_at(path, offset)?;
        let mut reach = Reach { programs: vec![self.roots(path)], references: Vec::new() };
        let mut seen = HashSet::new();
        let mut found = references_to(&index, found.symbol);
        loop {
            found.retain(|each| seen.insert(each.location.clone()));
            let declared: Vec<_> =
                found.iter().filter(|each| each.is_declaration).map(|each| each.location.clone()).collect();
            reach.references.append(&mut found);
            if declared.is_empty() {
                return Some(reach);
            }
            self.add_importers(&mut reach.programs, &declared);
            for roots in &reach.programs {
                let program = self.programs.entry(roots.clone()).or_insert_with_key(Program::new);
                found.extend(references_to_any(&program.index(&mut self.files), &declared));
            }
        }
    }

    /// Adds each program that has one of these places, and is no mere part of an earlier one.
    fn add_importers(&mut self, programs: &mut Vec<Roots>, places: &[Location]) {
        let mut covered = self.reached_from(programs.iter().map(|roots| &roots.main));
        for file in BTreeSet::from_iter(places.iter().map(|place| &place.path)) {
            for main in self.importers(file) {
                if !covered.contains(&main) {
                    covered.extend(self.reached_from([&main]));
                    programs.push(Roots { main, ..programs[0].clone() });
                }
            }
        }
    }

    pub(crate) fn use_at(&mut self, path: &str, offset: usize) -> Option<(Rc<Index>, Use)> {
        self.graph(path)?;
        let (program, files) = self.program(path);
        let index = program.index(files);
        use_in(&index, path, offset).map(|found| (index, found))
    }
}

fn use_in(index: &Index, path: &str, offset: usize) -> Option<Use> {
    let file = paths(index).iter().position(|each| each.as_deref() == Some(path))?;
    index.uses_at(file, offset).first().copied()
}

/// The references to whatever a program declares at any of these places.
fn references_to_any(index: &Index, declared: &[Location]) -> Vec<Reference> {
    let files: HashMap<_, _> =
        paths(index).into_iter().zip(0..).filter_map(|(path, file)| Some((path?, file))).collect();
    let symbols = declared.iter().filter_map(|each| index.symbol_at(*files.get(&each.path)?, each.range.start));
    let mut families = HashSet::new();
    let distinct = symbols.filter(|&symbol| families.insert(index.symbols[symbol].family));
    distinct.flat_map(|symbol| references_to(index, symbol)).collect()
}

fn references_to(index: &Index, symbol: SymbolId) -> Vec<Reference> {
    let paths = paths(index);
    let reference = |&Use { place, role, .. }: &Use| {
        let location = Location { path: paths[place.file].clone()?, range: place.range() };
        Some(Reference { location, is_declaration: role == index::Role::Definition })
    };
    index.references(symbol).filter_map(reference).collect()
}

/// The identity of each of an index's files. One that is translated has none, since its places are not in the file.
fn paths(index: &Index) -> Vec<Option<String>> {
    index.files.iter().map(|file| (!file.is_translated).then(|| identity(&file.path))).collect()
}
