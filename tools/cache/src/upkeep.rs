//! What `bpvm cache` does: looks into each store, cleans it or checks it. No run needs any of this.

use std::path::PathBuf;
use std::sync::Arc;

use super::backend::{Backend, Retention, Store};
use super::wrappers::{Checksum, ShortKeys};
use super::{Cache, CacheStats, counts};

/// One of a cache's stores.
pub struct Place {
    pub name: String,
    pub store: Arc<dyn Store>,
    pub is_shared: bool,
    pub is_read_only: bool,
    /// Where runs may record their counts.
    pub counts: Option<PathBuf>,
}

/// Some entries of one store.
#[doc(hidden)]
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Holding {
    pub store: String,
    pub entries: u64,
    pub bytes: u64,
}

impl Place {
    fn holding(&self) -> Holding {
        self.holding_of(self.store.entries().iter().map(|entry| entry.bytes))
    }

    fn holding_of(&self, sizes: impl Iterator<Item = u64>) -> Holding {
        let (entries, bytes) = sizes.fold((0, 0), |(entries, bytes), size| (entries + 1, bytes + size));
        Holding { store: self.name.clone(), entries, bytes }
    }
}

#[doc(hidden)]
impl Cache {
    pub fn holdings(&self) -> Vec<Holding> {
        self.0.places.iter().map(Place::holding).collect()
    }

    /// Gives what each store that may be cleaned held before, and what it holds now.
    pub fn clean(&self, keep: Retention, also_shared: bool) -> Vec<(Holding, Holding)> {
        let places = self.0.places.iter().filter(|place| !place.is_read_only && (also_shared || !place.is_shared));
        let clean = |place: &Place| {
            let before = place.holding();
            place.store.clean(keep);
            (before, place.holding())
        };
        places.map(clean).collect()
    }

    /// Reads every entry, and drops those that are damaged. Gives what each store held, and how much of that was damaged.
    pub fn check(&self) -> Vec<(Holding, Holding)> {
        let check = |place: &Place| {
            let (entries, checked) = (place.store.entries(), Checksum { inner: place.store.clone() });
            let damaged = entries.iter().filter(|entry| {
                let key = checked.get(&entry.key).and_then(|mut value| ShortKeys::pop_key(&mut value));
                key.is_none_or(|key| ShortKeys::shorten(&key) != entry.key)
            });
            let damaged = damaged.inspect(|entry| place.store.remove(&entry.key)).map(|entry| entry.bytes);
            (place.holding_of(entries.iter().map(|entry| entry.bytes)), place.holding_of(damaged))
        };
        self.0.places.iter().map(check).collect()
    }

    /// Adds what it has counted to the records in its first local folder, if that can be done.
    pub fn record_run(&self) {
        if let Some(path) = self.counts_file().filter(|_| self.stats()[0].hits + self.stats()[0].misses > 0) {
            let _ = counts::record(path, &self.0.counters);
        }
    }

    pub fn recorded_runs(&self) -> Vec<CacheStats> {
        counts::recorded(self.counts_file(), &self.0.counters)
    }

    fn counts_file(&self) -> Option<&std::path::Path> {
        self.0.places.iter().find_map(|place| place.counts.as_deref())
    }
}
