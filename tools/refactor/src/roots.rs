//! Finds the main files of the programs that a rename may reach.

use std::path::Path;

use bpvm_compiler::model::text;
use bpvm_compiler::{Files, Loader, is_meant_as_graph};
use bpvm_project::Project;
use walkdir::{DirEntry, WalkDir};

/// The files to [load](crate::Workspace::load) for a rename in `file`: its project's main file, itself, and each other graph file
/// under the project's root that imports any. Hidden folders and `target` are passed over.
pub fn roots(file: &str, project: Option<&Project>) -> Vec<String> {
    let spelled = |path: &Path| path.strip_prefix(".").unwrap_or(path).to_string_lossy().into_owned();
    let mut roots = Vec::from_iter(project.and_then(|project| project.main.as_deref()).map(spelled));
    roots.push(file.to_owned());
    let Some(project) = project else { return roots };
    let is_shown = |entry: &DirEntry| {
        entry.depth() == 0 || !entry.file_name().as_encoded_bytes().starts_with(b".") && entry.file_name() != "target"
    };
    let entries = WalkDir::new(&project.root).sort_by_file_name().into_iter().filter_entry(is_shown).flatten();
    let is_ron = |entry: &DirEntry| entry.path().extension().is_some_and(|end| end.eq_ignore_ascii_case("ron"));
    roots.extend(entries.filter(is_ron).map(|entry| spelled(entry.path())).filter(|path| may_import(path)));
    roots
}

fn may_import(path: &str) -> bool {
    let text = Files.read(path).ok().and_then(|bytes| text(&bytes).ok());
    text.is_some_and(|text| text.contains("imports") && is_meant_as_graph(&text))
}
