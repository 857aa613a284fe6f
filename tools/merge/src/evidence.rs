//! Recognises a rename that has no `was`: one thing is gone, another says the same, and the uses of the first now name the second.

use std::hash::BuildHasher;

use foldhash::fast::FixedState;
use foldhash::{HashMap, HashSet};

use crate::outline::Item;
use crate::shape::{Content, Part};
use crate::words;

/// The names that one version defines more often than the other. Only those can have been renamed, so all look alike here.
pub struct Mask(pub HashSet<String>);

/// For each masked name that the old version uses, the names that the new one has in the same places.
pub type Successors = HashMap<String, HashSet<String>>;

/// The masked name at each place, or `None` if places that look alike have different names.
type Uses = HashMap<u64, Option<String>>;

impl Mask {
    /// A hash of what a part says, but for its name, its layout and its comments.
    pub fn fingerprint(&self, item: &Item<'_>) -> u64 {
        let Some(parts) = item.parts() else {
            return hash((item.shape.content == Content::Expression, item.meaning(&|name| self.0.contains(name))));
        };
        let hashes = parts.iter().filter(|part| has_meaning(part)).map(|part| {
            let key = if self.0.contains(&*part.name) { "" } else { &part.key };
            hash((part.shape.part, key, self.fingerprint(part)))
        });
        hashes.fold(0, u64::wrapping_add)
    }

    pub fn successors(&self, old: &Item<'_>, new: &Item<'_>) -> Successors {
        let [old, new] = [old, new].map(|scope| {
            let mut uses = Uses::default();
            self.gather(scope, 0, &mut uses);
            uses
        });
        let mut successors = Successors::default();
        for (place, name) in old.into_iter().filter_map(|(place, name)| Some((place, name?))) {
            successors.entry(name).or_default().extend(new.get(&place).cloned().flatten());
        }
        successors
    }

    fn gather(&self, item: &Item<'_>, place: u64, uses: &mut Uses) {
        let Some(parts) = item.parts() else { return self.gather_leaf(item, place, uses) };
        for part in parts.iter().filter(|part| has_meaning(part)) {
            let is_masked = self.0.contains(&*part.name) || part.is(Part::Transition);
            let identity = if is_masked { self.fingerprint(part) } else { hash(&part.key) };
            if is_masked && part.is(Part::Node) {
                // A node that was both renamed and edited is still known by its `was`.
                for id in part.former_ids().into_iter().chain([part.name.to_string()]) {
                    self.gather(part, hash((place, id)), uses);
                }
            }
            let place = hash((place, part.shape.part, identity));
            if is_masked && !part.shape.part.is_some_and(Part::is_definition) {
                add(uses, place, &part.name);
            }
            self.gather(part, place, uses);
        }
    }

    fn gather_leaf(&self, leaf: &Item<'_>, place: u64, uses: &mut Uses) {
        let Some(text) = leaf.word() else { return };
        let names: Vec<&str> = match leaf.shape.content {
            Content::Expression => words::names(&text).collect(),
            Content::Declaration => words::names(&text).skip_while(|&name| name != leaf.name).skip(1).collect(),
            _ => vec![&text],
        };
        let masked: Vec<_> = names.into_iter().filter(|&name| self.0.contains(name)).collect();
        if !masked.is_empty() {
            let place = hash((place, self.fingerprint(leaf)));
            for (position, name) in masked.into_iter().enumerate() {
                add(uses, hash((place, position)), name);
            }
        }
    }
}

fn add(uses: &mut Uses, place: u64, name: &str) {
    let known = uses.entry(place).or_insert_with(|| Some(name.to_owned()));
    known.take_if(|known| known != name);
}

/// Whether a run can depend on a part.
pub fn has_meaning(item: &Item<'_>) -> bool {
    !item.shape.part.is_some_and(|part| part.is_layout() || matches!(part, Part::Comment | Part::FormerName))
}

/// A hash that is the same for every version of a file.
pub fn hash(value: impl std::hash::Hash) -> u64 {
    FixedState::default().hash_one(value)
}
