//! Finds where a name is declared and where it is used, in the compiler's index.

use std::collections::{BTreeSet, HashSet};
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
        let (index, found) = self.use_at(path, offset)?;
        let mut references = references_to(&index, found.symbol);
        let declarations: Vec<_> =
            references.iter().filter(|each| each.is_declaration).map(|each| each.location.clone()).collect();
        for roots in self.programs_with(path, &references).into_iter().skip(1) {
            let index = self.programs.entry(roots).or_insert_with_key(Program::new).index(&mut self.files);
            let same = declarations.iter().find_map(|declared| use_in(&index, &declared.path, declared.range.start));
            references.extend(same.into_iter().flat_map(|same| references_to(&index, same.symbol)));
        }
        let mut seen = HashSet::new();
        references.retain(|each| seen.insert(each.location.clone()));
        Some(references)
    }

    /// The program of the file `path`, and then each other that has a declaration among these references, and is no mere part of an earlier one.
    pub(crate) fn programs_with(&mut self, path: &str, references: &[Reference]) -> Vec<Roots> {
        let own = self.roots(path);
        let mut covered = self.reached_from([&own.main]);
        let mut programs = vec![own.clone()];
        for file in
            BTreeSet::from_iter(references.iter().filter(|each| each.is_declaration).map(|each| &each.location.path))
        {
            for main in self.importers(file) {
                if !covered.contains(&main) {
                    covered.extend(self.reached_from([&main]));
                    programs.push(Roots { main, ..own.clone() });
                }
            }
        }
        programs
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

pub fn references_to(index: &Index, symbol: SymbolId) -> Vec<Reference> {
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
