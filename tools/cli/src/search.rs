//! Finds the files that paths on the command line stand for. Reads none of them.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use walkdir::{DirEntry, WalkDir};

use crate::refusal::Refusal;

pub struct FoundFile {
    pub path: PathBuf,
    pub origin: Origin,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Origin {
    /// The command line names it, so it may be of any kind, even a pipe.
    Named,
    /// It is in a folder that the command line names.
    Searched,
    /// It is under such a folder, but it or a folder above it is hidden or is called `target`.
    Hidden,
    /// It is a symbolic link, in such a folder, that leads to nothing.
    BrokenLink,
}

impl FoundFile {
    pub fn has_extension(&self, extensions: &[&str]) -> bool {
        self.path.extension().is_some_and(|own| extensions.iter().any(|each| own.eq_ignore_ascii_case(each)))
    }
}

/// Lists the files, in the order of the paths and then of their names. Links are followed, and each folder is searched
/// once.
pub fn files(paths: &[PathBuf]) -> Result<Vec<FoundFile>, Refusal> {
    let mut files = Vec::new();
    for path in paths {
        if path.metadata().map_err(|error| cannot_read(path, error))?.is_dir() {
            search(path, &mut files)?;
        } else {
            files.push(FoundFile { path: without_dot(path), origin: Origin::Named });
        }
    }
    Ok(files)
}

fn search(root: &Path, files: &mut Vec<FoundFile>) -> Result<(), Refusal> {
    let origin = |path: &Path| {
        let mut names = path.strip_prefix(root).unwrap_or(path).iter();
        let is_hidden = names.any(|name| name.as_encoded_bytes().starts_with(b".") || name == "target");
        if is_hidden { Origin::Hidden } else { Origin::Searched }
    };
    let mut folders = HashSet::new();
    let is_wanted = |entry: &DirEntry| {
        let is_hidden = origin(entry.path()) == Origin::Hidden;
        if !entry.file_type().is_dir() {
            return true;
        }
        !(is_hidden && is_tool_folder(entry.path())) && folders.insert((entry.path().canonicalize().ok(), is_hidden))
    };
    for entry in WalkDir::new(root).follow_links(true).sort_by_file_name().into_iter().filter_entry(is_wanted) {
        let error = match entry {
            Ok(entry) if entry.file_type().is_dir() => continue,
            Ok(entry) => {
                files.push(FoundFile { path: without_dot(entry.path()), origin: origin(entry.path()) });
                continue;
            }
            Err(error) => error,
        };
        let path = error.path().unwrap_or(root);
        match error.io_error() {
            // A link back to a folder that is being searched.
            None => {}
            Some(_) if origin(path) == Origin::Hidden => {}
            Some(_) if path.is_symlink() && !path.exists() => {
                files.push(FoundFile { path: without_dot(path), origin: Origin::BrokenLink });
            }
            Some(cause) => return Err(cannot_read(path, cause)),
        }
    }
    Ok(())
}

/// Whether this is Git's folder, or is marked as a cache, as Cargo marks `target`. These are large, and hold no
/// sources.
fn is_tool_folder(folder: &Path) -> bool {
    folder.ends_with(".git") || folder.join("CACHEDIR.TAG").exists()
}

fn without_dot(path: &Path) -> PathBuf {
    path.strip_prefix(".").unwrap_or(path).to_owned()
}

fn cannot_read(path: &Path, cause: impl std::fmt::Display) -> Refusal {
    Refusal::Message(format!("cannot read `{}`: {cause}", path.display()))
}
