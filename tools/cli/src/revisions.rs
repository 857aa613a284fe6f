//! Asks git for the versions of the other files that a merge changes.

use std::collections::BTreeSet;
use std::path::Path;
use std::process::Command;

use bpvm_merge::{Neighbour, Three};

/// Those of graphs and of tables.
const EXTENSIONS: [&str; 4] = ["ron", "csv", "tsv", "txt"];

/// The files that differ between the base and a side. There is no answer if a label names no commit, as in `git stash pop`, or in a
/// git that is too old to give its driver labels.
pub fn neighbours(labels: Three<&str>) -> Option<Vec<Neighbour>> {
    let [base, ours, theirs] = [labels.base, labels.ours, labels.theirs].map(tree);
    let trees = Three { base: base?, ours: ours?, theirs: theirs? };
    let mut paths = BTreeSet::new();
    for side in [&trees.ours, &trees.theirs] {
        let listed = git(&["diff-tree", "-r", "-z", "--name-only", "--relative", &trees.base, side])?;
        paths.extend(String::from_utf8_lossy(&listed).split('\0').filter(|path| may_be_read(path)).map(str::to_owned));
    }
    let neighbour = |path: String| {
        let read = |tree| git(&["cat-file", "blob", &format!("{tree}:./{path}")]).unwrap_or_default();
        Neighbour { versions: trees.as_ref().map(read), path }
    };
    Some(paths.into_iter().map(neighbour).collect())
}

fn may_be_read(path: &str) -> bool {
    Path::new(path).extension().is_some_and(|own| EXTENSIONS.iter().any(|known| own.eq_ignore_ascii_case(known)))
}

/// The tree of a label such as `HEAD`, `topic:old.ron` or `parent of 1a2b3c4 (Its subject)`.
fn tree(label: &str) -> Option<String> {
    let (label, parent) = label.strip_prefix("parent of ").map_or((label, ""), |child| (child, "^"));
    let commit = label.split(" (").next()?.split(':').next()?;
    let found = git(&["rev-parse", "--verify", "--end-of-options", &format!("{commit}{parent}^{{tree}}")])?;
    Some(String::from_utf8(found).ok()?.trim().to_owned())
}

fn git(arguments: &[&str]) -> Option<Vec<u8>> {
    Command::new("git")
        .args(arguments)
        .output()
        .ok()
        .filter(|output| output.status.success())
        .map(|output| output.stdout)
}
