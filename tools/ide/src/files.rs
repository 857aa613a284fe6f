//! The files as an editor shows them: those that are open, over those on disk. Notices when one that was read from disk changes.

use std::collections::{BTreeMap, HashMap};
use std::path::Path;
use std::rc::Rc;
use std::time::SystemTime;
use std::{fs, io};

use bpvm_compiler::model::tidy;
use bpvm_compiler::{Files as Disk, Loader};

use crate::document::Document;
use crate::schema::Role;
use crate::site::Site;

/// All are keyed by their [`identity`].
#[derive(Default)]
pub struct Files {
    open: BTreeMap<String, Rc<Document>>,
    on_disk: HashMap<String, Option<Rc<Document>>>,
    /// What each file was like when it was first read from disk, or found to be missing.
    stamps: HashMap<String, Stamp>,
    imports: HashMap<String, Rc<[String]>>,
}

type Stamp = Option<(Option<SystemTime>, u64)>;

/// The one path by which a workspace knows a file, with links followed. The file need not exist, and a name that is not an absolute
/// path stands for text that has no file.
pub fn identity(path: &str) -> String {
    let path = Path::new(path);
    if !path.is_absolute() {
        return path.to_string_lossy().into_owned();
    }
    let real = |known: &Path| Some(fs::canonicalize(known).ok()?.join(path.strip_prefix(known).ok()?));
    let real = tidy(&path.ancestors().find_map(real).unwrap_or_else(|| path.to_owned()));
    // Windows puts this before a canonical path.
    real.strip_prefix("//?/").unwrap_or(&real).to_owned()
}

/// The identity of what the file `from` imports by this path.
pub fn imported(from: &str, import: &str) -> String {
    identity(&Disk.resolve(from, import))
}

impl Files {
    pub fn open(&mut self, path: &str, document: Document) {
        self.imports.remove(path);
        self.open.insert(path.to_owned(), document.into());
    }

    pub fn close(&mut self, path: &str) {
        self.open.remove(path);
        self.forget(path);
    }

    pub fn open_paths(&self) -> Vec<String> {
        self.open.keys().cloned().collect()
    }

    /// Drops what was read of a file from disk.
    pub fn forget(&mut self, path: &str) {
        self.on_disk.remove(path);
        self.stamps.remove(path);
        self.imports.remove(path);
    }

    /// The files that have changed on disk since they were read.
    pub fn stale(&self) -> Vec<String> {
        self.stamps.iter().filter(|&(path, known)| stamp(path) != *known).map(|(path, _)| path.clone()).collect()
    }

    pub fn read(&mut self, path: &str) -> io::Result<Vec<u8>> {
        if let Some(document) = self.open.get(path) {
            return Ok(document.text().into());
        }
        self.stamps.entry(path.to_owned()).or_insert_with(|| stamp(path));
        Disk.read(path)
    }

    /// There is none if the file cannot be read as text.
    pub fn document(&mut self, path: &str) -> Option<Rc<Document>> {
        if let Some(document) = self.open.get(path) {
            return Some(document.clone());
        } else if !self.on_disk.contains_key(path) {
            let document = self.read(path).ok().and_then(|bytes| Document::decode(&bytes));
            self.on_disk.insert(path.to_owned(), document.map(Rc::new));
        }
        self.on_disk[path].clone()
    }

    /// The identities of the files that a file imports itself.
    pub fn imports(&mut self, path: &str) -> Rc<[String]> {
        if let Some(known) = self.imports.get(path) {
            return known.clone();
        }
        // Most RON files that are no graphs are never parsed.
        let document = self.document(path).filter(|document| document.text().contains("imports"));
        let list = document.as_ref().and_then(|document| Site::root(document.tree())?.field("imports"));
        let strings = list.into_iter().flat_map(Site::parts).filter_map(Site::text);
        let paths = strings.filter(|&(role, _)| role == Role::Path).map(|(_, string)| imported(path, &string.value()));
        self.imports.entry(path.to_owned()).or_insert(paths.collect()).clone()
    }
}

fn stamp(path: &str) -> Stamp {
    fs::metadata(path).ok().map(|found| (found.modified().ok(), found.len()))
}
