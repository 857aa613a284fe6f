//! Finds the main files of the programs that a rename may reach.

use std::path::Path;

use bpvm_compiler::model::text;
use bpvm_compiler::{Files, Loader, is_meant_as_graph};
use bpvm_project::{Project, ron_files};

/// The files to [load](crate::Workspace::load) for a rename in `file`: its project's main file, itself, and each other graph file
/// under the project's root that imports any.
pub fn roots(file: &str, project: Option<&Project>) -> Vec<String> {
    let spelled = |path: &Path| path.strip_prefix(".").unwrap_or(path).to_string_lossy().into_owned();
    let mut roots = Vec::from_iter(project.and_then(|project| project.main.as_deref()).map(spelled));
    roots.push(file.to_owned());
    let Some(project) = project else { return roots };
    roots.extend(ron_files(&project.root, usize::MAX).map(|path| spelled(&path)).filter(|path| may_import(path)));
    roots
}

fn may_import(path: &str) -> bool {
    let text = Files.read(path).ok().and_then(|bytes| text(&bytes).ok());
    text.is_some_and(|text| text.contains("imports") && is_meant_as_graph(&text))
}
