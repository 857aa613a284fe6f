//! Lists what differs between two outlines. It knows nothing of renames, which are undone before it is asked.

use std::collections::BTreeMap;

use bpvm_syntax::Node;

use crate::align::descent;
use crate::order::steady;
use crate::outline::Item;
use crate::path::Path;
use crate::shape::{Content, Part};

/// One difference between two versions of a file.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Change {
    /// The part, by the names of the new version. What an added or removed part holds has no changes of its own.
    pub path: Path,
    /// What happened to it.
    pub action: Action,
}

/// What happened to a part. Values are as they are written, but an expression has no quotes, and a wire starts with `wire`.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Action {
    /// It is new, and has this value.
    Added(String),
    /// It is gone, and had this value.
    Removed(String),
    /// It had the first value, and has the second.
    Changed(String, String),
    /// It had this name. The uses that follow it are not changes.
    Renamed(String),
    /// It has a new place in a list whose order has meaning: after the part of this name, or else first.
    Reordered(Option<String>),
}

impl Change {
    /// Whether it changes only where something is drawn.
    pub fn is_move(&self) -> bool {
        self.path.part().is_some_and(Part::is_layout)
    }

    /// Whether it is more than a move or a `//` comment.
    pub fn is_meaningful(&self) -> bool {
        !self.is_move() && self.path.part() != Some(Part::Comment)
    }
}

impl Action {
    /// The part's value before and after. A missing one is empty.
    pub(crate) fn values(&self) -> [&str; 2] {
        match self {
            Self::Added(new) => ["", new],
            Self::Removed(old) => [old, ""],
            Self::Changed(old, new) => [old, new],
            Self::Renamed(_) | Self::Reordered(_) => ["", ""],
        }
    }
}

/// The changes in the order of the new version. In each list, what was removed comes first.
pub fn changes(old: &Item<'_>, new: &Item<'_>) -> Vec<Change> {
    let mut differ = Differ::default();
    differ.compare(Some(old), Some(new));
    differ.changes
}

#[derive(Default)]
struct Differ {
    path: Path,
    changes: Vec<Change>,
}

impl Differ {
    fn compare(&mut self, old: Option<&Item<'_>>, new: Option<&Item<'_>>) {
        let Some(item) = new.or(old).filter(|_| old.map(Item::text) != new.map(Item::text)) else { return };
        let depth = self.path.0.len();
        self.path.0.extend(item.step());
        let is_whole = old.is_some() != new.is_some() && !item.shape.is_optional();
        let parts = if is_whole { None } else { parts_of(old).zip(parts_of(new)) };
        match (parts, old, new) {
            (Some((old, new)), ..) => self.lists(&old, &new),
            (None, Some(old), Some(new)) if old.means_same(new) => {}
            (None, Some(old), Some(new)) => self.report(Action::Changed(shown(old), shown(new))),
            (None, Some(old), None) => self.report(Action::Removed(shown(old))),
            (None, None, _) => self.report(Action::Added(shown(item))),
        }
        self.path.0.truncate(depth);
    }

    fn lists(&mut self, old: &[Item<'_>], new: &[Item<'_>]) {
        let origins = descent(&Vec::from_iter(old), &Vec::from_iter(new));
        let mut removed: Vec<_> = old.iter().map(Some).collect();
        for &origin in origins.iter().flatten() {
            removed[origin] = None;
        }
        for item in removed {
            self.compare(item, None);
        }
        for (item, origin) in new.iter().zip(&origins) {
            self.compare(origin.map(|origin| &old[origin]), Some(item));
        }
        self.order(new, &origins);
    }

    fn order(&mut self, new: &[Item<'_>], origins: &[Option<usize>]) {
        let mut kinds = BTreeMap::<Part, Vec<_>>::new();
        for (item, &origin) in new.iter().zip(origins) {
            if let Some((part, origin)) = item.shape.part.filter(|part| part.is_ordered()).zip(origin) {
                kinds.entry(part).or_default().push((item, origin));
            }
        }
        for kept in kinds.values() {
            let marks = steady(&kept.iter().map(|&(_, origin)| origin).collect::<Vec<_>>());
            for index in (0..kept.len()).filter(|&index| !marks[index]) {
                self.path.0.extend(kept[index].0.step());
                self.report(Action::Reordered(index.checked_sub(1).map(|before| kept[before].0.name.to_string())));
                self.path.0.pop();
            }
        }
    }

    fn report(&mut self, action: Action) {
        self.changes.push(Change { path: self.path.clone(), action });
    }
}

/// What is missing has no parts. A leaf gives `None`.
fn parts_of<'t>(item: Option<&Item<'t>>) -> Option<Vec<Item<'t>>> {
    item.map_or(Some(Vec::new()), Item::parts)
}

/// A value for a user to read. Its later lines lose the indentation of its first.
fn shown(item: &Item<'_>) -> String {
    let is_code = matches!(item.shape.content, Content::Expression | Content::Declaration);
    let text = item.word().filter(|_| is_code).unwrap_or(item.value.map_or("", Node::text).into());
    match text {
        _ if is_code && item.is(Part::Pin) => format!("wire {text}"),
        _ if text.contains('\n') => text.replace(&format!("\n{}", item.node.indentation()), "\n"),
        _ => text.into_owned(),
    }
}
