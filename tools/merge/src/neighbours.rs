//! The other files that the sides changed. Each version of a file is compiled among its own side's, and the merged file among
//! what a merge of the whole tree will make of them.

use bpvm_compiler::Loader;
use foldhash::HashSet;

use crate::follow::Renames;
use crate::lineage::Rename;
use crate::outline::SoleExits;
use crate::program::Snapshot;
use crate::three::{Side, Three};
use crate::version::Version;
use crate::{lines, merger};

/// Another file that differs between the base and a side.
#[derive(Clone, Debug)]
pub struct Neighbour {
    /// Where the program's loader has it, or would.
    pub path: String,
    /// Its contents. A version that does not exist is empty.
    pub versions: Three<Vec<u8>>,
}

pub struct Neighbours<'n> {
    /// Each with its identity.
    files: Vec<(String, Three<&'n [u8]>)>,
}

impl<'n> Neighbours<'n> {
    /// Leaves out the file that is being merged, which is at `own`.
    pub fn new(all: &'n [Neighbour], own: &str, loader: &mut dyn Loader) -> Self {
        let own = loader.identify(own);
        let files = all.iter().map(|file| (loader.identify(&file.path), file.versions.as_ref().map(Vec::as_slice)));
        Self { files: files.filter(|(identity, _)| *identity != own).collect() }
    }

    /// Forgets those that are no part of the program.
    pub fn keep(&mut self, identities: &HashSet<&String>) {
        self.files.retain(|(identity, _)| identities.contains(identity));
    }

    pub fn snapshots(&self) -> Three<Snapshot> {
        let mut snapshots = Three::<Snapshot>::default();
        for (identity, versions) in &self.files {
            for (snapshot, bytes) in snapshots.as_mut().zip(*versions).each() {
                snapshot.insert(identity.clone(), bytes.to_vec());
            }
        }
        snapshots
    }

    /// The renames that each version lacks, by the identity of the file that has their definitions.
    pub fn missing_renames(&self) -> Three<Vec<(String, Vec<Rename>)>> {
        let exits = SoleExits::default();
        let mut all = Three::<Vec<_>>::default();
        for (identity, versions) in &self.files {
            let Some(versions) = parsed(*versions) else { continue };
            let missing = Renames::new(versions.as_ref().map(|version| version.outline(&exits)).as_ref()).missing;
            for (all, missing) in all.as_mut().zip(missing).each().filter(|(_, missing)| !missing.is_empty()) {
                all.push((identity.clone(), missing));
            }
        }
        all
    }

    /// Those that both sides changed, each of which gets a merge of its own.
    pub fn contested(&self) -> HashSet<&str> {
        self.files.iter().filter(|(_, versions)| winner(versions).is_none()).map(|(identity, _)| &**identity).collect()
    }

    /// The merged files, with any conflict settled for our side. One that only one side changed is taken as it is, so no rename is
    /// followed into it. The others are merged from their `renamed` versions.
    pub fn merged(&self, renamed: &Three<Snapshot>) -> Snapshot {
        let merged = self.files.iter().map(|(identity, versions)| {
            let bytes = match winner(versions) {
                Some(side) => versions.side(side).to_vec(),
                None => settled(renamed.as_ref().map(|snapshot| &snapshot[identity][..])),
            };
            (identity.clone(), bytes)
        });
        merged.collect()
    }
}

fn winner(versions: &Three<&[u8]>) -> Option<Side> {
    versions.winner(|first, second| first == second)
}

fn parsed(files: Three<&[u8]>) -> Option<Three<Version>> {
    files.map(|bytes| Version::new(bytes).ok()).all()
}

fn settled(files: Three<&[u8]>) -> Vec<u8> {
    let Some(versions) = parsed(files) else {
        let (text, marked) = lines::merge(files, 1);
        return if marked == 0 { text } else { files.ours.to_vec() };
    };
    let exits = SoleExits::default();
    let outlines = versions.as_ref().map(|version| version.outline(&exits));
    versions.ours.edited(&merger::merge(outlines.as_ref(), &HashSet::default(), Side::Ours).0)
}
