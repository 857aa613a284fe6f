//! Gives all three versions the same names, by making each side's renames in the other side and in the base.

use foldhash::HashMap;

use crate::lineage::{Definition, Lineage, Rename};
use crate::merger::Conflict;
use crate::outline::Item;
use crate::path::Path;
use crate::three::{Side, Three};

/// The renames that each version lacks.
#[derive(Default)]
pub struct Renames {
    /// Each definition of the version, with its new name.
    pub missing: Three<Vec<Rename>>,
    /// Whether there are others, which cannot be followed.
    pub are_disputed: bool,
}

impl Renames {
    pub fn new(files: Three<&Item<'_>>) -> Self {
        let mut renames = Self::default();
        for (side, old, new, fate) in fates(files) {
            match fate {
                Fate::Followed(theirs) => {
                    renames.missing.side_mut(side.other()).push((theirs, new.name.clone()));
                    renames.missing.base.push((old, new.name));
                }
                Fate::Shared if side == Side::Ours => renames.missing.base.push((old, new.name)),
                Fate::Shared => {}
                Fate::Disputed(_) => renames.are_disputed = true,
            }
        }
        renames
    }
}

/// The renames that cannot be followed, each with the paths of the old name and the new.
pub fn disputes(files: Three<&Item<'_>>) -> Vec<(Conflict, [Path; 2])> {
    let disputed = fates(files).into_iter().filter_map(|(side, old, new, fate)| {
        let Fate::Disputed(message) = fate else { return None };
        let path = files.base.path_at(old.range.start);
        Some((Conflict { path: path.clone(), message }, [path, files.side(side).path_at(new.range.start)]))
    });
    disputed.collect()
}

/// What becomes of one side's rename.
enum Fate {
    /// The other side follows it. This is its definition.
    Followed(Definition),
    /// The other side has made it too.
    Shared,
    /// It cannot be followed, for this reason.
    Disputed(String),
}

/// Each rename, with the side that made it and the definition before and after.
fn fates(files: Three<&Item<'_>>) -> Vec<(Side, Definition, Definition, Fate)> {
    let [ours, theirs] = Side::BOTH.map(|side| Lineage::new(files.base, files.side(side)));
    let mut fates = Vec::new();
    for (side, own, other) in [(Side::Ours, &ours, &theirs), (Side::Theirs, &theirs, &ours)] {
        if own.renames().next().is_none() {
            continue;
        }
        let counterparts: HashMap<_, _> = other.kept.iter().map(|(old, new)| (old.range.start, new)).collect();
        let mut new_names = HashMap::<&str, Vec<&Definition>>::default();
        for definition in other.added.iter().chain(other.renames().map(|(_, new)| new)) {
            new_names.entry(&definition.name).or_default().push(definition);
        }
        for (old, new) in own.renames() {
            let is_taken = |counterpart: &Definition| {
                let overlaps = |rival: &&Definition| {
                    rival.scope.start < counterpart.scope.end && counterpart.scope.start < rival.scope.end
                };
                new_names.get(&*new.name).is_some_and(|rivals| rivals.iter().any(overlaps))
            };
            let fate = match counterparts.get(&old.range.start) {
                None => Fate::Disputed(format!("one side renamed it to `{}`, and the other removed it", new.name)),
                Some(counterpart) if counterpart.name == new.name => Fate::Shared,
                Some(counterpart) if counterpart.name != old.name => {
                    let [first, second] = if side == Side::Ours { [new, *counterpart] } else { [*counterpart, new] };
                    Fate::Disputed(format!("ours renamed it to `{}`, and theirs to `{}`", first.name, second.name))
                }
                Some(counterpart) if is_taken(counterpart) => Fate::Disputed(format!(
                    "one side renamed it to `{}`, and the other gave that name to something else",
                    new.name
                )),
                Some(&counterpart) => Fate::Followed(counterpart.clone()),
            };
            fates.push((side, old.clone(), new.clone(), fate));
        }
    }
    fates
}
