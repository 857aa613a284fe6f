//! Works out the edits of a rename: each use of each renamed symbol, and then its `was`.

use std::collections::{BTreeMap, HashSet};

use bpvm_compiler::Loader;
use bpvm_compiler::index::{Place, Role, Use};
use bpvm_syntax::{Edits, Source, Tree};
use indexmap::IndexSet;

use crate::edited::EditedFile;
use crate::history::{self, Change};
use crate::plan::NewNames;
use crate::refusal::{Refusal, describe, locate};
use crate::workspace::{Program, Workspace};

/// What is to be done in one file. Programs that share the file ask for the same things.
#[derive(Default)]
struct Draft {
    path: String,
    /// By their starts, the ends of the names to replace, and the new names.
    names: BTreeMap<usize, (usize, String)>,
    /// What needs the file's tree.
    changes: IndexSet<Change>,
}

#[derive(Default)]
struct Drafts(BTreeMap<usize, Draft>);

/// The edited files, by their numbers in the workspace.
pub fn edit(workspace: &mut Workspace, plan: &[NewNames]) -> Result<BTreeMap<usize, EditedFile>, Refusal> {
    let mut drafts = Drafts::default();
    let mut recorded = HashSet::new();
    for (program, names) in workspace.programs.iter().zip(plan) {
        let mut listed = HashSet::new();
        for uses in program.index.uses.chunk_by(|a, b| a.place == b.place) {
            let Some(renamed) = uses.iter().find(|each| names.contains_key(&each.symbol)) else { continue };
            drafts.rename(program, names, renamed, uses)?;
            listed.extend(uses.iter().filter(|each| each.role == Role::Was).map(|each| each.symbol));
        }
        for (&id, name) in names.iter().filter(|(id, _)| !listed.contains(id)) {
            if let Some((place, change)) = history::first_entry(&program.index, id, name)
                && recorded.insert(program.declaration(id))
            {
                drafts.of(program, place)?.changes.insert(change);
            }
        }
    }
    let finish = |(number, draft): (usize, Draft)| Ok((number, draft.finish(&mut workspace.loader)?));
    drafts.0.into_iter().map(finish).collect()
}

impl Drafts {
    /// Renames at the place of `renamed`. `all` are the uses there.
    fn rename(&mut self, program: &Program, names: &NewNames, renamed: &Use, all: &[Use]) -> Result<(), Refusal> {
        let index = &program.index;
        let &Use { place, role, symbol } = renamed;
        let new = names[&symbol].clone();
        let old = index.symbols[symbol].name.clone();
        let draft = self.of(program, place)?;
        let change = match (all.iter().find(|each| !names.contains_key(&each.symbol)), role) {
            (Some(_), Role::Was | Role::Listing) => {
                Change::Copy { name: place.range(), new, former: (role == Role::Was).then_some(old) }
            }
            (Some(other), _) => {
                let [one, other] = [symbol, other.symbol].map(|id| describe(&index.symbols[id]));
                let place = locate(index, place);
                return Err(Refusal::new(format!(
                    "cannot rename {one}: in a macro, one name stands for both it and {other} ({place})"
                )));
            }
            (None, _) => {
                draft.names.insert(place.start, (place.end, new.clone()));
                if role != Role::Was {
                    return Ok(());
                }
                Change::Extend { key: place.start, old, new }
            }
        };
        draft.changes.insert(change);
        Ok(())
    }

    fn of(&mut self, program: &Program, place: Place) -> Result<&mut Draft, Refusal> {
        let file = &program.index.files[place.file];
        if file.is_translated {
            let (name, path) = (program.index.text(place), &file.path);
            let help = "rename it in Unreal, or make a graph file of that with `bpvm import`";
            return Err(Refusal::new(format!("`{name}` is in `{path}`, which is not a graph file; {help}")));
        }
        Ok(self
            .0
            .entry(program.files[place.file])
            .or_insert_with(|| Draft { path: file.path.clone(), ..Draft::default() }))
    }
}

impl Draft {
    fn finish(self, loader: &mut dyn Loader) -> Result<EditedFile, Refusal> {
        let refused = |reason: String| Refusal::new(format!("cannot edit `{}`: {reason}", self.path));
        let bytes = loader.read(&self.path).map_err(|error| refused(error.to_string()))?;
        let source = Source::decode(&bytes).map_err(refused)?;
        let mut edits = Edits::default();
        // A name needs no escapes, so it is written alike in any string, in a table's cell, and bare.
        for (start, (end, name)) in self.names {
            edits.replace(start..end, name);
        }
        if !self.changes.is_empty() {
            history::apply(&Tree::parse(source.text()), &self.changes, &mut edits)
                .ok_or_else(|| refused("there is no record in round brackets to add `was` to".to_owned()))?;
        }
        Ok(EditedFile::new(self.path, source, edits))
    }
}
