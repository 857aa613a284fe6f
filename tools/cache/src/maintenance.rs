//! What `bpvm cache` does: looks into each store, cleans it or checks it. No run needs any of this.

use crate::backend::{Backend, Retention};
use crate::cache::Cache;
use crate::counts::{self, CacheStats};
use crate::layers::NamedStore;
use crate::wrappers::{Checksum, ShortKeys};

/// The number and total size of some of a store's entries.
#[doc(hidden)]
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct StoreUsage {
    pub store: String,
    pub entries: u64,
    pub bytes: u64,
}

impl NamedStore {
    fn usage(&self) -> StoreUsage {
        self.usage_of(self.store.entries().iter().map(|entry| entry.bytes))
    }

    fn usage_of(&self, sizes: impl Iterator<Item = u64>) -> StoreUsage {
        let mut usage = StoreUsage { store: self.name.clone(), entries: 0, bytes: 0 };
        for size in sizes {
            usage.entries += 1;
            usage.bytes += size;
        }
        usage
    }
}

#[doc(hidden)]
impl Cache {
    pub fn usage(&self) -> Vec<StoreUsage> {
        self.0.stores.iter().map(NamedStore::usage).collect()
    }

    /// Gives what each store that may be cleaned held before, and what it holds now.
    pub fn clean(&self, keep: Retention, also_shared: bool) -> Vec<(StoreUsage, StoreUsage)> {
        let stores = self.0.stores.iter().filter(|named| !named.is_read_only && (also_shared || !named.is_shared));
        let clean = |named: &NamedStore| {
            let before = named.usage();
            named.store.clean(keep);
            (before, named.usage())
        };
        stores.map(clean).collect()
    }

    /// Reads every entry, and drops those that are damaged. Gives what each store held, and how much of that was damaged.
    pub fn check(&self) -> Vec<(StoreUsage, StoreUsage)> {
        let check = |named: &NamedStore| {
            let entries = named.store.entries();
            let checked = Checksum { inner: named.store.clone() };
            let mut damaged = Vec::new();
            for entry in &entries {
                let key = checked.get(&entry.key).and_then(|mut value| ShortKeys::pop_key(&mut value));
                if key.is_none_or(|key| ShortKeys::shorten(&key) != entry.key) {
                    named.store.remove(&entry.key);
                    damaged.push(entry.bytes);
                }
            }
            (named.usage_of(entries.iter().map(|entry| entry.bytes)), named.usage_of(damaged.into_iter()))
        };
        self.0.stores.iter().map(check).collect()
    }

    /// Appends this run's counts to the file in the first local folder. A failure is ignored.
    pub fn record_run(&self) {
        let Some(path) = self.counts_file() else { return };
        let whole = &self.stats()[0];
        if whole.hits + whole.misses > 0 {
            let _ = counts::record(path, &self.0.counters);
        }
    }

    pub fn recorded_runs(&self) -> Vec<CacheStats> {
        counts::recorded(self.counts_file(), &self.0.counters)
    }

    fn counts_file(&self) -> Option<&std::path::Path> {
        self.0.stores.iter().find_map(|named| named.counts.as_deref())
    }
}
