//! Reads the command's input files, with a limit on their size. A file that the user names may be a pipe.

use std::collections::BTreeMap;
use std::fs::{self, File};
use std::io::{self, Read};
use std::path::Path;
use std::sync::{Mutex, PoisonError};

use bpvm_compiler::{Confined, Files, Loader, read_bounded};
use bpvm_vm::internal::Envelope;

use crate::refusal::Refusal;

pub struct Disk {
    /// The paths that the user named. They may be pipes, and may lie outside `folder`.
    named: Vec<String>,
    /// The folder of `--confine`.
    folder: Option<Confined>,
}

impl Disk {
    /// `externs` are trusted. `main` may be an untrusted symbolic link, so it is confined like its imports.
    pub fn new(main: Option<&str>, externs: &[String], folder: Option<Confined>) -> Self {
        let main = main.filter(|_| folder.is_none()).map(str::to_owned);
        Self { named: externs.iter().cloned().chain(main).collect(), folder }
    }

    fn with<T>(&mut self, work: impl FnOnce(&mut dyn Loader) -> T) -> T {
        match &mut self.folder {
            Some(folder) => work(folder),
            None => work(&mut Files),
        }
    }
}

impl Loader for Disk {
    fn read(&mut self, path: &str) -> io::Result<Vec<u8>> {
        if self.named.iter().any(|named| named == path) {
            read_named(path)
        } else {
            self.with(|files| files.read(path))
        }
    }

    fn resolve(&mut self, from: &str, import: &str) -> String {
        self.with(|files| files.resolve(from, import))
    }

    fn identify(&mut self, path: &str) -> String {
        self.with(|files| files.identify(path))
    }
}

pub fn read_named(path: &str) -> io::Result<Vec<u8>> {
    /// What each pipe held. It can be read only once, and a command may compile or draw its file several times.
    static PIPED: Mutex<BTreeMap<String, Vec<u8>>> = Mutex::new(BTreeMap::new());

    let found = fs::metadata(path)?;
    if found.is_file() || found.is_dir() {
        return Files.read(path);
    }
    let mut piped = PIPED.lock().unwrap_or_else(PoisonError::into_inner);
    if !piped.contains_key(path) {
        piped.insert(path.to_owned(), read_bounded(File::open(path)?)?);
    }
    Ok(piped[path].clone())
}

/// Reads a save, but no more of it than its header states, plus one byte to detect excess. If the header is invalid, it
/// reads only the header, which is enough to refuse the file.
pub fn read_save(path: &Path) -> Result<Vec<u8>, Refusal> {
    let read = || {
        let file = File::open(path)?;
        let mut bytes = Vec::new();
        (&file).take(Envelope::HEADER as u64).read_to_end(&mut bytes)?;
        let rest = Envelope::stated_size(&bytes).map_or(0, |size| size - bytes.len() as u64 + 1);
        file.take(rest).read_to_end(&mut bytes).map(|_| bytes)
    };
    read().map_err(|error| Refusal::Message(format!("cannot read `{}`: {error}", path.display())))
}
