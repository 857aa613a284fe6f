//! Renames, from the library's side. `tests/command/renaming.rs` has the command, with its files and projects.

mod edits;
mod everything;
mod index;
mod refusals;

use bpvm_refactor::{Refusal, Workspace};
use bpvm_vm::catalog::Catalog;

/// Has each kind of symbol, and each way to use one.
const SAMPLER: [(&str, &str); 2] =
    [("sampler.ron", include_str!("sampler.ron")), ("items.csv", include_str!("items.csv"))];

/// The files after a rename. Each of them that is a graph file is a root.
fn rename_in(files: &[(&str, &str)], old: &str, new: &str) -> Result<Vec<String>, Refusal> {
    let roots: Vec<_> = files.iter().map(|(path, _)| path.to_string()).filter(|path| path.ends_with(".ron")).collect();
    let (catalog, mut loader) = (Catalog::standard(), files);
    let mut workspace = Workspace::load(&roots, &[], &catalog, &mut loader)?;
    let rename = workspace.rename(workspace.find(&roots[0], old)?, new)?;
    let edited = |path: &str| rename.files.iter().find(|file| file.path == path).map(|file| file.text());
    Ok(files.iter().map(|(path, text)| edited(path).unwrap_or(text.to_string())).collect())
}

fn rename(text: &str, old: &str, new: &str) -> Result<String, Refusal> {
    Ok(rename_in(&[("a.ron", text)], old, new)?.remove(0))
}
