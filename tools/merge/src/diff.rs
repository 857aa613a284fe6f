//! Compares two versions of a file. The old one is first given the new names, so that a rename is one change.

use bpvm_syntax::Source;
use foldhash::HashSet;

use crate::analysis::Analysis;
use crate::changes::{Action, Change, changes};
use crate::lineage::{Definition, Lineage};
use crate::outline::{Item, SoleExits};
use crate::path::Step;
use crate::program::{Program, Snapshot};
use crate::shape::Part;
use crate::version::Version;

/// What differs between two versions of a file. Its `Display` is the report of `bpvm diff`, which is empty if nothing does.
#[derive(Clone, Debug)]
pub enum Diff {
    /// Both are graph files.
    Parts(Comparison),
    /// One is not, so their lines were compared.
    Lines {
        /// Why, starting in lower case.
        reason: String,
        /// The hunks of a unified diff.
        patch: String,
    },
}

/// The changes between two graph files.
#[derive(Clone, Debug)]
pub struct Comparison {
    /// The renames, and then the others in the order of the new version.
    pub changes: Vec<Change>,
    /// The old text with the new names, and the new text.
    pub(crate) texts: [String; 2],
}

/// Compares two versions of a file. One that is empty counts as a graph file that declares nothing.
pub fn diff(old: &[u8], new: &[u8], program: &mut Program<'_>) -> Diff {
    by_parts(old, new, program).map_or_else(|reason| Diff::Lines { reason, patch: patch(old, new) }, Diff::Parts)
}

fn by_parts(old: &[u8], new: &[u8], program: &mut Program<'_>) -> Result<Comparison, String> {
    let mut old = Version::new(old).map_err(|reason| format!("the old version {reason}"))?;
    let new = Version::new(new).map_err(|reason| format!("the new version {reason}"))?;
    let analysis = Analysis::of_names(&old, &Snapshot::default(), program);
    let exits: SoleExits = Analysis::of_names(&new, &Snapshot::default(), program)
        .exits
        .into_iter()
        .chain(analysis.exits.clone())
        .collect();
    let file = new.outline(&exits);
    let lineage = Lineage::new(&old.outline(&exits), &file);
    let renames: Vec<_> = lineage.renames().map(|(old, new)| (old.clone(), new.name.clone())).collect();
    if !renames.is_empty() {
        old = analysis.renamed(&old, &renames, &[], &mut Snapshot::default())?;
    }
    let new_names: HashSet<&str> = renames.iter().map(|(_, name)| &**name).collect();
    let others = changes(&old.outline(&exits), &file).into_iter().filter(|change| !records_rename(change, &new_names));
    let changes = lineage.renames().map(|(old, new)| rename(&file, old, new)).chain(others).collect();
    Ok(Comparison { changes, texts: [old, new].map(|version| version.text().to_owned()) })
}

fn rename(file: &Item<'_>, old: &Definition, new: &Definition) -> Change {
    let mut path = file.path_at(new.range.start);
    if new.part == Part::Event {
        path.0.pop();
        path.0.push(Step { part: Part::Event, name: new.name.clone() });
    }
    Change { path, action: Action::Renamed(old.name.clone()) }
}

/// Whether a change is just the `was` that goes with a rename.
fn records_rename(change: &Change, new_names: &HashSet<&str>) -> bool {
    let subject = match &change.path.0[..] {
        [.., owner, Step { part: Part::FormerName, .. }] if matches!(owner.part, Part::Node | Part::State) => {
            &*owner.name
        }
        [.., Step { part: Part::FormerName, name }] => name.rsplit('.').next().unwrap_or_default(),
        _ => return false,
    };
    new_names.contains(subject)
}

fn patch(old: &[u8], new: &[u8]) -> String {
    let text = |bytes: &[u8]| {
        Source::decode(bytes).map_or_else(|_| String::from_utf8_lossy(bytes).into_owned(), Source::into_text)
    };
    let patch = diffy::create_patch(&text(old), &text(new)).to_string();
    patch.find("@@").map_or("", |start| &patch[start..]).to_owned()
}
