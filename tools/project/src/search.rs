//! Lists the files that may be graphs, so that the command and an editor agree on what a rename reaches.

use std::path::{Path, PathBuf};

use walkdir::{DirEntry, WalkDir};

/// The RON files among the first `limit` entries under a folder, in the order of their paths. It leaves out what is hidden, what tools
/// have made, and folders behind links.
pub fn ron_files(folder: &Path, limit: usize) -> impl Iterator<Item = PathBuf> {
    let is_ours = |entry: &DirEntry| {
        let name = entry.file_name().to_string_lossy();
        entry.depth() == 0 || !(name.starts_with('.') || name == "target" || name == "node_modules")
    };
    let entries = WalkDir::new(folder).sort_by_file_name().into_iter().filter_entry(is_ours).take(limit).flatten();
    entries.map(DirEntry::into_path).filter(|path| path.extension().is_some_and(|end| end.eq_ignore_ascii_case("ron")))
}
