//! Writes changes for a person to read: under the blueprint or function that each is in, and with mere moves last.

use std::collections::BTreeMap;
use std::fmt::{self, Display};

use crate::changes::{Action, Change};
use crate::diff::Diff;
use crate::path::{Step, spell};
use crate::shape::Part;

impl Display for Diff {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let changes = match self {
            Self::Parts(comparison) => &comparison.changes,
            Self::Lines { patch, .. } => return f.write_str(patch),
        };
        let (moves, others): (Vec<_>, Vec<_>) = changes.iter().partition(|change| change.is_move());
        for (heading, changes) in by_owner(others) {
            writeln!(f, "{heading}")?;
            for change in changes {
                writeln!(f, "  {}", describe(change, change.path.split().1).replace('\n', "\n    "))?;
            }
        }
        for (heading, moves) in by_owner(moves) {
            let mut ids: Vec<_> = moves.iter().filter_map(|change| change.path.node()).collect();
            ids.dedup();
            writeln!(f, "moved in {heading}: {}", ids.join(", "))?;
        }
        Ok(())
    }
}

impl Display for Change {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&describe(self, &self.path.0))
    }
}

/// A change in words, which call its part by these last steps of its path.
pub fn describe(change: &Change, steps: &[Step]) -> String {
    let part = spell(steps);
    let valued = |verb: &str, value: &str| match steps.split_last() {
        Some((last, outer)) if value.starts_with(&last.name) && last.part != Part::Pin && last.part != Part::Link => {
            let last = Step { name: value.to_owned(), ..last.clone() };
            format!("{verb} {}", spell(&[outer, &[last]].concat()))
        }
        _ if change.path.part() == Some(Part::Entry) => format!("{verb} {part}"),
        _ => format!("{verb} {part}: {value}"),
    };
    match &change.action {
        Action::Added(value) => valued("added", value),
        Action::Removed(value) => valued("removed", value),
        Action::Changed(old, new) if old.contains('\n') && new.contains('\n') => {
            let patch = diffy::DiffOptions::new().set_context_len(1).create_patch(old, new).to_string();
            let lines = patch.lines().skip(2).filter(|line| !line.starts_with('\\'));
            format!("changed {part}:\n{}", lines.collect::<Vec<_>>().join("\n"))
        }
        Action::Changed(old, new) => {
            let prefix = format!("{}: ", change.path.name());
            let [old, new] = [old, new].map(|value| value.strip_prefix(&prefix).unwrap_or(value));
            format!("changed {part}: {old} -> {new}")
        }
        Action::Renamed(old) => {
            let mut former = steps.to_vec();
            former.iter_mut().rev().take(1).for_each(|last| last.name.clone_from(old));
            format!("renamed {} to {}", spell(&former), change.path.name())
        }
        Action::Reordered(Some(before)) => format!("reordered {part}: now after {before}"),
        Action::Reordered(None) => format!("reordered {part}: now first"),
    }
}

/// The changes of each owner, in the order in which the owners first appear.
fn by_owner(changes: Vec<&Change>) -> Vec<(String, Vec<&Change>)> {
    let mut positions = BTreeMap::new();
    let mut groups: Vec<(String, Vec<&Change>)> = Vec::new();
    for change in changes {
        let (owner, _) = change.path.split();
        let position = *positions.entry(owner).or_insert_with(|| {
            groups.push((if owner.is_empty() { "the file".to_owned() } else { spell(owner) }, Vec::new()));
            groups.len() - 1
        });
        groups[position].1.push(change);
    }
    groups
}
