//! Finds which items of two versions of a list are the same item.

use std::borrow::Cow;

use foldhash::HashMap;

use crate::outline::Item;
use crate::shape::Part;

/// How alike two items must be to be paired. Only transitions, keys and comments, which have no names, differ in this.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Likeness {
    Same,
    /// They cannot both be in one list.
    Rivals,
    /// One is probably an edit of the other.
    Similar,
}

/// For each new item, the index of the old one that it came from.
pub fn descent(old: &[&Item<'_>], new: &[&Item<'_>]) -> Vec<Option<usize>> {
    align(old, new, &[Likeness::Same, Likeness::Rivals, Likeness::Similar])
}

/// For each item that they added, the index of one that we added in its place.
pub fn rivalry(ours: &[&Item<'_>], theirs: &[&Item<'_>]) -> Vec<Option<usize>> {
    align(ours, theirs, &[Likeness::Same, Likeness::Rivals])
}

fn align(old: &[&Item<'_>], new: &[&Item<'_>], passes: &[Likeness]) -> Vec<Option<usize>> {
    let is_same = |(old, new): &(&&Item<'_>, &&Item<'_>)| key(old, Likeness::Same) == key(new, Likeness::Same);
    let common = old.iter().zip(new).take_while(is_same).count();
    let mut found: Vec<_> = (0..new.len()).map(|index| (index < common).then_some(index)).collect();
    if common == old.len() || common == new.len() {
        return found;
    }
    let mut is_taken = vec![false; old.len()];
    for &likeness in passes {
        let mut waiting = HashMap::<_, Vec<usize>>::default();
        for index in (common..old.len()).rev().filter(|&index| !is_taken[index]) {
            if let Some(key) = key(old[index], likeness) {
                waiting.entry(key).or_default().push(index);
            }
        }
        for (item, found) in new.iter().zip(&mut found).filter(|(_, found)| found.is_none()) {
            *found = key(item, likeness).and_then(|key| waiting.get_mut(&key)?.pop());
            if let Some(index) = *found {
                is_taken[index] = true;
            }
        }
    }
    found
}

fn key<'i>(item: &'i Item<'_>, likeness: Likeness) -> Option<(Option<Part>, Cow<'i, str>)> {
    let key = match (item.shape.part, likeness) {
        (Some(Part::Comment), Likeness::Same) => format!("{}\n{}", item.key, neighbour(item)).into(),
        (_, Likeness::Same) | (Some(Part::Comment), Likeness::Similar) => Cow::Borrowed(&*item.key),
        (Some(Part::Transition), Likeness::Rivals) => item.describe(&["on", "after", "when"]).into(),
        (Some(Part::Transition), Likeness::Similar) => item.describe(&["to"]).into(),
        (Some(Part::Key), Likeness::Similar) => item.describe(&["value"]).into(),
        _ => return None,
    };
    Some((item.shape.part, key))
}

/// The first token of the entry that a comment is beside, which tells one `// TODO` from another.
fn neighbour<'t>(comment: &Item<'t>) -> &'t str {
    /// How many tokens are searched, so that a long run of comments takes linear time.
    const NEAR: usize = 16;

    let line =
        comment.node.preceding().take(NEAR).take_while(|node| node.entry().is_some() || !node.text().contains('\n'));
    let entry = line.chain(comment.node.following().take(NEAR)).find(|node| node.entry().is_some());
    entry.and_then(|entry| entry.tokens().next()).map_or("", |token| token.text())
}
