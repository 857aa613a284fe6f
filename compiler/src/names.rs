//! Tables of names, searched as the language says: by exact spelling, then ignoring case, spaces and underscores.

use std::cell::OnceCell;
use std::sync::Arc;

pub use bpvm_vm::internal::{fold_case, folded, loosely as fold, loosely_equal};
use foldhash::HashMap;
use smallvec::SmallVec;

pub type Name = Arc<str>;

/// A table of up to this many names is searched linearly, so that the many short lists of pins need no index.
const SHORT: usize = 8;

/// A map from names to values, in insertion order.
#[derive(Clone, Debug)]
pub struct Names<T> {
    entries: Vec<(Name, T)>,
    index: Option<Box<Index>>,
}

#[derive(Clone, Debug, Default)]
struct Index {
    exact: HashMap<Name, usize>,
    /// Made on the first loose search, which most programs never need.
    loose: OnceCell<HashMap<String, Positions>>,
}

/// Where in a table the spellings of one name are.
type Positions = SmallVec<[usize; 2]>;

/// The outcome of a search.
pub enum Found<T> {
    One(T),
    /// Several names are loosely equal to it, and none exactly.
    Many,
    None,
}

impl<T> Names<T> {
    /// Adds a name. If it is there already, fails with its present value.
    pub fn insert(&mut self, name: impl Into<Name>, value: T) -> Result<(), &T> {
        let name = name.into();
        if let Some(position) = self.position(&name) {
            return Err(&self.entries[position].1);
        }
        if self.entries.len() == SHORT {
            let exact = self.entries.iter().map(|(name, _)| name.clone()).zip(0..).collect();
            self.index = Some(Box::new(Index { exact, loose: OnceCell::new() }));
        }
        if let Some(index) = &mut self.index {
            index.exact.insert(name.clone(), self.entries.len());
            if let Some(loose) = index.loose.get_mut() {
                loose.entry(folded(&name)).or_default().push(self.entries.len());
            }
        }
        self.entries.push((name, value));
        Ok(())
    }

    /// Adds a name, or changes what it stands for.
    pub fn set(&mut self, name: &str, value: T) {
        match self.position(name) {
            Some(position) => self.entries[position].1 = value,
            None => _ = self.insert(name, value),
        }
    }

    pub fn exact(&self, name: &str) -> Option<&T> {
        self.position(name).map(|position| &self.entries[position].1)
    }

    /// The entries that are loosely equal to `name`, or enough of them to show that there are many.
    pub fn loose<'n>(&'n self, name: &str) -> impl Iterator<Item = (&'n str, &'n T)> + use<'n, T> {
        let positions: Positions = match &self.index {
            None => (0..self.entries.len()).filter(|&at| loosely_equal(&self.entries[at].0, name)).collect(),
            Some(index) => {
                let loose = index.loose.get_or_init(|| self.loose_index());
                loose.get(&folded(name)).into_iter().flatten().take(SHORT).copied().collect()
            }
        };
        positions.into_iter().map(|at| (&*self.entries[at].0, &self.entries[at].1))
    }

    /// Finds the name exactly, or else loosely.
    pub fn find(&self, name: &str) -> Found<&T> {
        find_in(std::iter::once(self), name)
    }

    /// Like [`Self::find`], but skips the entries that `accepts` rejects.
    pub fn find_where(&self, name: &str, accepts: impl Fn(&T) -> bool) -> Found<&T> {
        find_where(std::iter::once(self), name, accepts)
    }

    pub fn iter(&self) -> impl Iterator<Item = (&Name, &T)> {
        self.entries.iter().map(|(name, value)| (name, value))
    }

    /// The name that was added at this position.
    pub fn name_at(&self, position: usize) -> Name {
        self.entries[position].0.clone()
    }

    pub fn names(&self) -> impl Iterator<Item = &str> {
        self.entries.iter().map(|(name, _)| &**name)
    }

    pub fn len(&self) -> usize {
        self.entries.len()
    }

    pub fn is_empty(&self) -> bool {
        self.entries.is_empty()
    }

    fn position(&self, name: &str) -> Option<usize> {
        match &self.index {
            Some(index) => index.exact.get(name).copied(),
            None => self.names().position(|entry| entry == name),
        }
    }

    fn loose_index(&self) -> HashMap<String, Positions> {
        let mut loose = HashMap::<_, Positions>::with_capacity_and_hasher(self.len(), Default::default());
        for (position, name) in self.names().enumerate() {
            loose.entry(folded(name)).or_default().push(position);
        }
        loose
    }
}

impl Names<usize> {
    /// Maps each name to its position. Of two that are the same, the first wins.
    pub fn numbered<N: Into<Name>>(names: impl IntoIterator<Item = N>) -> Self {
        names.into_iter().zip(0..).collect()
    }
}

impl<T> Default for Names<T> {
    fn default() -> Self {
        Names { entries: Vec::new(), index: None }
    }
}

impl<N: Into<Name>, T> FromIterator<(N, T)> for Names<T> {
    fn from_iter<I: IntoIterator<Item = (N, T)>>(entries: I) -> Self {
        let mut names = Names::default();
        for (name, value) in entries {
            _ = names.insert(name, value);
        }
        names
    }
}

/// Searches tables that form one layer, such as a class and its ancestors. Earlier tables hide later ones.
pub fn find_in<'n, T: 'n>(layer: impl Iterator<Item = &'n Names<T>> + Clone, name: &str) -> Found<&'n T> {
    find_where(layer, name, |_| true)
}

/// Like [`find_in`], but skips the entries that `accepts` rejects.
pub fn find_where<'n, T: 'n>(
    layer: impl Iterator<Item = &'n Names<T>> + Clone,
    name: &str,
    accepts: impl Fn(&T) -> bool,
) -> Found<&'n T> {
    match layer.clone().filter_map(|names| names.exact(name)).find(|value| accepts(value)) {
        Some(value) => Found::One(value),
        None if layer.clone().all(Names::is_empty) => Found::None,
        None => Found::only(layer.flat_map(|names| names.loose(name)).filter(|(_, value)| accepts(value))),
    }
}

impl<T> Found<T> {
    /// The first of some loose matches, or `Many` if they are not all spelled the same.
    pub fn only<'n>(mut matches: impl Iterator<Item = (&'n str, T)>) -> Self {
        match matches.next() {
            Some((first, value)) if matches.all(|(other, _)| other == first) => Found::One(value),
            Some(_) => Found::Many,
            None => Found::None,
        }
    }

    /// Goes on to the next layer, if this one had no match at all.
    pub fn or_else(self, next: impl FnOnce() -> Self) -> Self {
        if matches!(self, Found::None) { next() } else { self }
    }

    pub fn one(self) -> Option<T> {
        if let Found::One(value) = self { Some(value) } else { None }
    }
}

/// The number in a pin's name such as `Then2`, `then_2` or `Item 2`.
pub fn number_after(prefix: &str, name: &str) -> Option<usize> {
    let folded = folded(name);
    let digits = folded.strip_prefix(&prefix.to_lowercase())?;
    digits.parse().ok().filter(|number: &usize| number.to_string() == digits)
}
