//! Reads the versions of a file, and finds the program that it belongs to. `diff` and `merge` share this.

use std::path::Path;

use bpvm_compiler::model::TranslatingLoader;
use bpvm_merge::Program;
use bpvm_project::Project;
use bpvm_unreal::UnrealTranslator;

use crate::compile::{Build, Externs};
use crate::disk::read_named;
use crate::refusal::Refusal;

/// What git gives, on every system, for a version that does not exist.
pub const NO_FILE: &str = "/dev/null";

pub fn read(path: &str) -> Result<Vec<u8>, Refusal> {
    if path == NO_FILE {
        return Ok(Vec::new());
    }
    read_named(path).map_err(|error| Refusal::Message(format!("cannot read `{path}`: {error}")))
}

/// Does some work on the program that the file at `path` is part of. A broken project file is passed over, since it may be in the
/// middle of a merge itself.
pub fn with_program<T>(path: &str, externs: &Externs, work: impl FnOnce(&mut Program<'_>) -> T) -> T {
    let project = Project::around(Path::new(path)).ok().flatten().filter(|_| externs.confine.is_none());
    let main = project.and_then(|project| project.main).map(|main| main.to_string_lossy().into_owned());
    let externs = externs.for_file(path).unwrap_or_else(|_| externs.clone());
    let (catalog, _) = externs.settings(&Build { stub: true, ..Build::default() });
    let loader = &mut TranslatingLoader { loader: &mut externs.loader(path), translator: &UnrealTranslator };
    work(&mut Program { path, main: main.as_deref(), externs: &externs.paths, catalog: &catalog, loader })
}
