//! Pairs the definitions of two versions of a file, and so finds what was renamed.

use std::cell::OnceCell;
use std::ops::Range;

use bpvm_compiler::names::{folded, loosely_equal};
use foldhash::{HashMap, HashSet};

use crate::evidence::{Mask, Successors};
use crate::outline::{Item, strings};
use crate::shape::Part;

/// Where a name is given to something.
#[derive(Clone)]
pub struct Definition {
    pub part: Part,
    pub name: String,
    /// The bytes of the name.
    pub range: Range<usize>,
    /// The bytes of the part that has it.
    pub scope: Range<usize>,
}

/// A definition, with the name that it is to have.
pub type Rename = (Definition, String);

/// What became of the old version's definitions.
#[derive(Default)]
pub struct Lineage {
    /// Each that the new version still has, as it was and as it is.
    pub kept: Vec<(Definition, Definition)>,
    /// Those that only the new version has, but not what is inside them.
    pub added: Vec<Definition>,
}

impl Lineage {
    pub fn new(old: &Item<'_>, new: &Item<'_>) -> Self {
        let mut tracer = Tracer { files: [old, new], mask: OnceCell::new(), successors: OnceCell::new() };
        let mut lineage = Self::default();
        let tables = [old, new].map(former_names);
        tracer.pair(
            [old, new],
            [0, 1].map(|version| Scope { was: &tables[version], prefix: String::new() }),
            &mut lineage,
        );
        lineage
    }

    pub fn renames(&self) -> impl Iterator<Item = &(Definition, Definition)> {
        self.kept.iter().filter(|(old, new)| old.name != new.name)
    }
}

/// The `was` of a file or a blueprint, by folded keys.
type FormerNames = HashMap<String, Vec<String>>;

/// Where the former names of an item's parts are found.
struct Scope<'w> {
    was: &'w FormerNames,
    prefix: String,
}

impl Scope<'_> {
    fn of(&self, item: &Item<'_>) -> Vec<String> {
        match item.shape.part {
            Some(Part::Node | Part::State) => item.former_ids(),
            Some(Part::Blueprint | Part::Level) => {
                strings(item.field("was").and_then(|was| was.group()?.get(&item.name)?.value()))
            }
            _ => self.was.get(&folded(&format!("{}{}", self.prefix, item.name))).cloned().unwrap_or_default(),
        }
    }

    /// `own` is the `was` of the item itself, which a blueprint has.
    fn inside<'i>(&'i self, item: &Item<'_>, own: &'i FormerNames) -> Scope<'i> {
        match item.shape.part {
            Some(Part::Blueprint | Part::Level) => Scope { was: own, prefix: String::new() },
            Some(Part::Node) => {
                Scope { was: self.was, prefix: event(item).map(|event| event.name + ".").unwrap_or_default() }
            }
            _ => Scope { was: self.was, prefix: format!("{}{}.", self.prefix, item.name) },
        }
    }
}

/// Each pair here is of the old version and the new.
struct Tracer<'i, 't> {
    files: [&'i Item<'t>; 2],
    mask: OnceCell<Mask>,
    /// Those of the whole file.
    successors: OnceCell<Successors>,
}

impl Tracer<'_, '_> {
    fn pair(&mut self, owners: [&Item<'_>; 2], scopes: [Scope<'_>; 2], lineage: &mut Lineage) {
        let [old, new] = owners.map(definitions);
        let origins = self.origins(owners, [&old, &new], &scopes);
        let events =
            [&old, &new].map(|items| items.iter().filter_map(event).map(|event| event.name).collect::<HashSet<_>>());
        for (item, origin) in new.iter().zip(origins) {
            let Some(origin) = origin.map(|origin| &old[origin]) else {
                lineage.added.extend(definition(item, owners[1]).into_iter().chain(event(item)));
                continue;
            };
            lineage.kept.extend(definition(origin, owners[0]).zip(definition(item, owners[1])));
            let is_one_event = |(old, new): &(Definition, Definition)| {
                old.name == new.name || !events[1].contains(&old.name) && !events[0].contains(&new.name)
            };
            lineage.kept.extend(event(origin).zip(event(item)).filter(is_one_event));
            if !item.is(Part::Node) || item.field("params").is_some() {
                let items = [origin, item];
                let own =
                    items.map(|item| if item.is(Part::Node) { FormerNames::default() } else { former_names(item) });
                self.pair(items, [0, 1].map(|version| scopes[version].inside(items[version], &own[version])), lineage);
            }
        }
    }

    /// For each new definition, the index of the old one that it came from: by its `was`, else by its name, else by evidence.
    fn origins(
        &self,
        owners: [&Item<'_>; 2],
        [old, new]: [&[Item<'_>]; 2],
        scopes: &[Scope<'_>; 2],
    ) -> Vec<Option<usize>> {
        let key = |item: &Item<'_>, name: &str| (item.shape.part, name.to_owned());
        let by_name: HashMap<_, _> =
            old.iter().enumerate().map(|(index, item)| (key(item, &item.name), index)).collect();
        let mut is_taken = vec![false; old.len()];
        let mut take = |index: &usize| !std::mem::replace(&mut is_taken[*index], true);
        let claim = |item: &Item<'_>| {
            let mut former = scopes[1].of(item);
            if let Some(&namesake) = by_name.get(&key(item, &item.name)).filter(|_| !former.is_empty()) {
                let earlier = scopes[0].of(&old[namesake]);
                former.retain(|name| !earlier.contains(name));
            }
            former.iter().find_map(|name| by_name.get(&key(item, name)).copied())
        };
        let mut origins: Vec<_> = new.iter().map(|item| claim(item).filter(&mut take)).collect();
        for (item, origin) in new.iter().zip(&mut origins).filter(|(_, origin)| origin.is_none()) {
            *origin = by_name.get(&key(item, &item.name)).copied().filter(&mut take);
        }
        // To take over the name of something that is removed is no rename that the other side could follow.
        for (item, origin) in new.iter().zip(&mut origins) {
            if let Some(&namesake) = by_name.get(&key(item, &item.name)).filter(|&&namesake| !is_taken[namesake]) {
                *origin = Some(namesake);
            }
        }
        let removed: Vec<_> = (0..old.len()).filter(|&index| !is_taken[index]).collect();
        let added: Vec<_> = (0..new.len()).filter(|&index| origins[index].is_none()).collect();
        if !removed.is_empty() && !added.is_empty() {
            for (from, to) in self.guesses(owners, [old, new], [removed, added]) {
                origins[to] = Some(from);
            }
        }
        origins
    }

    /// The pairs among the removed and the added definitions that can only be renames.
    fn guesses(
        &self,
        owners: [&Item<'_>; 2],
        items: [&[Item<'_>]; 2],
        unpaired: [Vec<usize>; 2],
    ) -> Vec<(usize, usize)> {
        let mask = self.mask.get_or_init(|| mask(self.files));
        let mut classes = HashMap::<_, [Vec<usize>; 2]>::default();
        for (version, indices) in unpaired.into_iter().enumerate() {
            for index in indices {
                let item = &items[version][index];
                classes.entry((item.shape.part, mask.fingerprint(item))).or_default()[version].push(index);
            }
        }
        let in_graph = OnceCell::new();
        let mut guesses = Vec::new();
        for ((part, fingerprint), [removed, added]) in classes.into_iter().filter(|(_, class)| !class[1].is_empty()) {
            let by_name: HashMap<&str, usize> = added.iter().map(|&index| (&*items[1][index].name, index)).collect();
            for &from in &removed {
                let successors = match part {
                    Some(Part::Node) => in_graph.get_or_init(|| mask.successors(owners[0], owners[1])),
                    _ => self.successors.get_or_init(|| mask.successors(self.files[0], self.files[1])),
                };
                let used_as = successors.get(&*items[0][from].name);
                let named: Vec<_> = used_as.into_iter().flatten().filter_map(|name| by_name.get(&**name)).collect();
                let is_telling = part.is_some_and(Part::is_container) && fingerprint != 0
                    || matches!(part, Some(Part::Node | Part::Constant)) && used_as.is_none();
                match (&named[..], &removed[..], &added[..]) {
                    (&[&to], ..) => guesses.push((from, to)),
                    ([], [_], &[to]) if is_telling => guesses.push((from, to)),
                    _ => {}
                }
            }
        }
        guesses.sort_by_key(|&(_, to)| to);
        guesses
            .chunk_by(|first, second| first.1 == second.1)
            .filter(|rivals| rivals.len() == 1)
            .flatten()
            .copied()
            .collect()
    }
}

fn mask(files: [&Item<'_>; 2]) -> Mask {
    let mut balance = HashMap::<String, i64>::default();
    for (file, weight) in files.into_iter().zip([-1, 1]) {
        file.walk(&mut |item| {
            let is_definition = item.shape.part.is_some_and(Part::is_definition);
            for name in
                is_definition.then(|| item.name.to_string()).into_iter().chain(event(item).map(|event| event.name))
            {
                *balance.entry(name).or_default() += weight;
            }
            is_definition && (!item.is(Part::Node) || item.field("params").is_some())
        });
    }
    Mask(balance.into_iter().filter(|&(_, balance)| balance != 0).map(|(name, _)| name).collect())
}

fn definitions<'t>(owner: &Item<'t>) -> Vec<Item<'t>> {
    let mut parts = owner.parts().unwrap_or_default();
    parts.retain(|item| item.shape.part.is_some_and(Part::is_definition));
    parts
}

fn definition(item: &Item<'_>, owner: &Item<'_>) -> Option<Definition> {
    let token = item.node.entry()?.key().or(item.value)?;
    let range = match token.string() {
        Some(string) => {
            let value = string.value();
            let start = value.split([':', '=']).next()?.rfind(&*item.name)?;
            string.locate(start..start + item.name.len())
        }
        None => token.range(),
    };
    Some(Definition { part: item.shape.part?, name: item.name.to_string(), range, scope: owner.node.range() })
}

/// The event that a `CustomEvent` node declares.
fn event(node: &Item<'_>) -> Option<Definition> {
    let kind = node.field("node").filter(|_| node.is(Part::Node))?.string()?;
    let text = kind.value();
    let (keyword, name) =
        text.trim_end().rsplit_once(' ').filter(|(keyword, _)| loosely_equal(keyword, "CustomEvent"))?;
    let start = keyword.len() + 1;
    let scope = node.node.parent()?.range();
    Some(Definition { part: Part::Event, name: name.to_owned(), range: kind.locate(start..start + name.len()), scope })
}

fn former_names(owner: &Item<'_>) -> FormerNames {
    let record = if owner.node.parent().is_none() { owner.node.tree().value() } else { owner.value };
    let was = record.and_then(|record| record.group()?.get("was")?.value()?.group());
    let entries = was.into_iter().flat_map(|was| was.entries());
    entries.filter_map(|entry| Some((folded(&entry.name()?), strings(entry.value())))).collect()
}
