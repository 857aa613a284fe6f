//! Finds the files that may hold tests, and the tests of a program. Runs nothing.

use std::collections::{BTreeMap, HashSet};
use std::path::{Path, PathBuf};

use bpvm::{Files, Loader};
use bpvm_vm::code::{ClassId, Code, FunctionId, MethodKind};
use walkdir::{DirEntry, WalkDir};

use crate::cli::Refusal;

const PREFIX: &str = "Test";

/// Each once, in the order of the paths and then of their names.
pub fn files(paths: &[PathBuf]) -> Result<Vec<String>, Refusal> {
    let (mut files, mut seen) = (Vec::new(), HashSet::new());
    for path in paths {
        let is_searched = |entry: &DirEntry| {
            let name = entry.file_name().to_string_lossy();
            entry.depth() == 0 || !(name.starts_with('.') || name == "target")
        };
        for entry in WalkDir::new(path).sort_by_file_name().into_iter().filter_entry(is_searched) {
            let entry = entry.map_err(|error| {
                let cause = error.io_error().map_or_else(|| error.to_string(), ToString::to_string);
                Refusal::Message(format!("cannot read `{}`: {cause}", error.path().unwrap_or(path).display()))
            })?;
            let file = entry.path().strip_prefix(".").unwrap_or(entry.path());
            if file.is_file() && (entry.depth() == 0 || may_hold_tests(file)) && seen.insert(file.canonicalize().ok()) {
                files.push(file.to_string_lossy().into_owned());
            }
        }
    }
    Ok(files)
}

/// A folder may also hold RON that is no graph, and parts of programs that do not compile alone. One that cannot be read is
/// left for the compiler to report.
fn may_hold_tests(file: &Path) -> bool {
    let has_prefix = |bytes: Vec<u8>| {
        let text = encoding_rs::UTF_8.decode(&bytes).0;
        text.contains("version") && ['"', ' '].iter().any(|before| text.contains(&format!("{before}{PREFIX}")))
    };
    file.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("ron"))
        && Files.read(&file.to_string_lossy()).map_or(true, has_prefix)
}

pub struct Found {
    /// Such as `Door.TestOpens`.
    pub name: String,
    /// With the method's own name, unless it is a function of no blueprint.
    pub class: Option<(ClassId, String)>,
    pub function: FunctionId,
}

/// Those that this file itself declares, by name. An imported file's run when that file is tested.
pub fn tests(code: &Code, file: &str) -> Vec<Found> {
    let of_classes = code.classes.iter().flat_map(|(id, class)| {
        let methods = class.methods.iter().map(|&(method, function)| (&code.methods[method], function));
        methods.filter(|(method, _)| method.kind == MethodKind::Declared && method.name.starts_with(PREFIX)).map(
            move |(method, function)| Found {
                name: format!("{}.{}", class.name, method.name),
                class: Some((id, method.name.clone())),
                function,
            },
        )
    });
    let is_test = |name: &str| name.starts_with(PREFIX) && !name.contains('.');
    let others = code.functions.iter().filter(|(_, function)| function.class.is_none() && is_test(&function.name));
    let others = others.map(|(function, declared)| Found { name: declared.name.clone(), class: None, function });
    let is_own = |found: &Found| {
        let first = code.functions[found.function].sites.items().first().copied();
        let outermost = std::iter::successors(first, |&site| code.sites[site].called_from).last();
        outermost.is_some_and(|site| code.locate(site).file == file)
    };
    let by_name: BTreeMap<_, _> =
        of_classes.chain(others).filter(is_own).map(|found| (found.name.clone(), found)).collect();
    by_name.into_values().collect()
}
