//! Traces a mistake of the merged file to the changes that led to it, so that markers can go around those.

use bpvm_compiler::names::folded;
use foldhash::{HashMap, HashSet};

use crate::analysis::Finding;
use crate::changes::{Action, Change, changes};
use crate::outline::Item;
use crate::path::{Path, Step};
use crate::reach::{Region, target};
use crate::shape::Part;
use crate::three::{Side, Three};
use crate::words::{self, same_tokens, split_default};

/// The changes that only one side made, and those of them that have been blamed so far.
pub struct Blame {
    /// In the order of their paths.
    changes: Vec<Change>,
    /// By folded name, the changes that add, remove or redefine it.
    definers: HashMap<String, Vec<usize>>,
    /// By folded name, the changes to its pins, fields or other settings.
    shapers: HashMap<String, Vec<usize>>,
    /// By folded name, the changes in a graph whose new value has it.
    users: HashMap<String, Vec<usize>>,
    blamed: HashSet<usize>,
}

impl Blame {
    pub fn new(files: Three<&Item<'_>>) -> Self {
        let [ours, theirs] =
            Side::BOTH.map(|side| changes(files.base, files.side(side)).into_iter().collect::<HashSet<_>>());
        let mut changes: Vec<_> =
            ours.symmetric_difference(&theirs).filter(|change| change.is_meaningful()).cloned().collect();
        changes.sort();
        let [mut definers, mut shapers, mut users] = [(); 3].map(|()| HashMap::<_, Vec<_>>::default());
        for (index, change) in changes.iter().enumerate() {
            let (defined, shaped) = subjects(change);
            let used = change.path.node().map(|_| names_in(change.action.values()[1])).unwrap_or_default();
            for (table, names) in [(&mut definers, defined), (&mut shapers, Vec::from_iter(shaped)), (&mut users, used)]
            {
                for name in names {
                    table.entry(folded(name)).or_default().push(index);
                }
            }
        }
        Self { changes, definers, shapers, users, blamed: HashSet::default() }
    }

    /// The parts to mark.
    pub fn paths(&self) -> impl Iterator<Item = Path> {
        self.blamed.iter().map(|&index| self.changes[index].path.clone())
    }

    /// Blames the changes at the places of a mistake, and those to what it names. Failing that, it looks ever further around it.
    pub fn mistake(&mut self, finding: &Finding) {
        let place = finding.places.first().map_or(&[][..], |place| &place.0);
        let own: Vec<_> = finding.places.iter().flat_map(|place| self.at(&place.0)).collect();
        let quoted: Vec<_> = finding.message.split('`').skip(1).step_by(2).flat_map(words::names).collect();
        let written = own.iter().flat_map(|&index| names_in(self.changes[index].action.values()[1]));
        let written: Vec<_> = written.chain(quoted.iter().copied()).collect();
        let is_old = |index: &usize| !matches!(self.changes[*index].action, Action::Added(_));
        let mut causes = self.named(&self.definers, &quoted, place);
        causes.retain(|cause| !own.contains(cause));
        if causes.is_empty() {
            causes = self.named(&self.definers, &written, place).into_iter().filter(is_old).collect();
            causes.extend(self.named(&self.shapers, &written, place));
        }
        // To undo a change of type would break the uses that were adapted to it, so only the new use is marked.
        causes.retain(|&cause| own.is_empty() || !matches!(self.changes[cause].action, Action::Changed(..)));
        causes.extend(own);
        for depth in (0..=place.len()).rev() {
            if causes.is_empty() {
                causes.extend(self.under(&place[..depth]));
            }
        }
        self.add(causes);
    }

    /// Blames the links that lead or led into a part of a graph, and the nodes that were added to it or removed.
    pub fn region(&mut self, Region { owner, ids, .. }: &Region) {
        let is_cause =
            |&index: &usize| match (&self.changes[index].path.0[owner.0.len()..], &self.changes[index].action) {
                ([Step { part: Part::Node, name }], Action::Added(_) | Action::Removed(_)) => ids.contains(name),
                ([_, Step { part: Part::Link, .. }], action) => {
                    action.values().iter().any(|link| ids.contains(target(link)))
                }
                _ => false,
            };
        self.add(self.under(&owner.0).filter(is_cause).collect());
    }

    /// Blames the changes to the definition at `path`, and those that use its name.
    pub fn definition(&mut self, path: &Path) {
        let users = self.users.get(&folded(path.name())).into_iter().flatten().copied();
        let users = users.filter(|&user| self.changes[user].path.0.starts_with(path.split().0));
        self.add(self.at(&path.0).into_iter().chain(users).collect());
    }

    /// A new node is blamed with the links and wires to it, so that choosing the side without it leaves none dangling.
    fn add(&mut self, mut pending: Vec<usize>) {
        while let Some(index) = pending.pop() {
            let Change { path, action } = &self.changes[index];
            if self.blamed.insert(index) && path.part() == Some(Part::Node) && matches!(action, Action::Added(_)) {
                let users = self.users.get(&folded(path.name())).into_iter().flatten();
                pending.extend(users.filter(|&&user| self.changes[user].path.split().0 == path.split().0));
            }
        }
    }

    /// The changes to a part, to one that holds it, and to the pins and settings of a node.
    fn at(&self, place: &[Step]) -> Vec<usize> {
        let exactly = |path| self.under(path).take_while(move |&index| self.changes[index].path.0 == path);
        let is_node = |step: &Step| step.part == Part::Node;
        let mut found: Vec<_> = (1..=place.len()).flat_map(|depth| exactly(&place[..depth])).collect();
        if let Some(node) = place.iter().position(is_node) {
            let is_cause = |&index: &usize| found.is_empty() || self.changes[index].path.name() == "node";
            found.extend(self.under(&place[..=node]).filter(is_cause).collect::<Vec<_>>());
        }
        found
    }

    fn under<'b>(&'b self, path: &'b [Step]) -> impl Iterator<Item = usize> {
        let first = self.changes.partition_point(|change| change.path.0.as_slice() < path);
        (first..self.changes.len()).take_while(|&index| self.changes[index].path.0.starts_with(path))
    }

    /// The changes that `table` has for these names, but for those to the ids and locals of graphs that `place` is not in.
    fn named(&self, table: &HashMap<String, Vec<usize>>, names: &[&str], place: &[Step]) -> Vec<usize> {
        let is_visible = |index: &usize| {
            let Change { path, action } = &self.changes[*index];
            let is_event = path.part() == Some(Part::Parameter)
                || action.values().iter().any(|value| value.contains("CustomEvent"));
            let is_local = path.part() == Some(Part::Local) || path.node().is_some() && !is_event;
            !is_local || place.starts_with(path.split().0)
        };
        names.iter().filter_map(|name| table.get(&folded(name))).flatten().copied().filter(is_visible).collect()
    }
}

/// The names that a change adds, removes or redefines, and that of the thing whose pins, fields or settings it changes.
fn subjects(Change { path, action }: &Change) -> (Vec<&str>, Option<&str>) {
    let owner = path.0.len().checked_sub(2).map(|owner| &*path.0[owner].name);
    let events = action
        .values()
        .into_iter()
        .filter_map(|value| words::names(value.split_once("CustomEvent")?.1.split('"').next()?).next());
    match (path.part(), action) {
        (Some(Part::Pin | Part::Link), _) | (Some(Part::Node), Action::Reordered(_)) => (Vec::new(), None),
        (_, Action::Changed(old, new))
            if path.part().is_some_and(Part::is_definition)
                && same_tokens(split_default(old).0, split_default(new).0) =>
        {
            (Vec::new(), None)
        }
        (Some(part), _) if part.is_positional() => (vec![path.name()], owner),
        (Some(Part::Setting), _) => (events.collect(), owner),
        (Some(Part::Node), _) => (events.chain([path.name()]).collect(), None),
        _ => (vec![path.name()], None),
    }
}

/// The names in a value, which may be an expression, or a record with expressions in its strings.
fn names_in(value: &str) -> Vec<&str> {
    value.split('"').flat_map(words::names).collect()
}
