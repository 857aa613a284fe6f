//! What every layer of a cache can do, and what the stores share.

use std::cmp::Reverse;
use std::io;
use std::path::Path;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::{Duration, SystemTime};

/// Bytes by key. Nothing here fails: a layer that is in trouble misses, forgets, and leaves a [`Notice`].
pub trait Backend: Send + Sync {
    fn get(&self, key: &str) -> Option<Vec<u8>>;
    fn put(&self, key: &str, value: Vec<u8>);
    /// For an entry that is wrong.
    fn remove(&self, key: &str);
    fn flush(&self);
}

/// A backend that holds the entries itself.
pub trait Store: Backend {
    fn entries(&self) -> Vec<Entry>;

    /// Removes what is too old, and then what has been unused for longest, until the rest fits.
    fn clean(&self, keep: Retention) {
        keep.excess(self.entries()).for_each(|entry| self.remove(&entry.key));
    }
}

pub struct Entry {
    pub key: String,
    pub bytes: u64,
    pub used: SystemTime,
}

/// How much a store keeps.
#[doc(hidden)]
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Retention {
    pub bytes: u64,
    /// Since an entry was last used.
    pub age: Duration,
}

impl Retention {
    pub const NOTHING: Self = Self { bytes: 0, age: Duration::ZERO };

    /// Whatever is not given has no limit.
    pub fn new(megabytes: Option<f64>, days: Option<f64>) -> Self {
        let age = days.and_then(|days| Duration::try_from_secs_f64(days.max(0.0) * 86_400.0).ok());
        Self {
            bytes: megabytes.map_or(u64::MAX, |count| (count * 1_048_576.0) as u64),
            age: age.unwrap_or(Duration::MAX),
        }
    }

    pub(super) fn excess(self, mut entries: Vec<Entry>) -> impl Iterator<Item = Entry> {
        entries.sort_by_key(|entry| Reverse(entry.used));
        let mut total = 0;
        entries.into_iter().filter(move |entry| {
            total += entry.bytes;
            total > self.bytes || age(entry.used) >= self.age
        })
    }
}

/// Another machine's clock may be ahead.
pub fn age(time: SystemTime) -> Duration {
    time.elapsed().unwrap_or_default()
}

/// The one message that a cache may cost. The outer `Option` says whether there has been one.
#[derive(Clone, Default)]
pub struct Notice(Arc<Mutex<Option<Option<String>>>>);

impl Notice {
    pub fn give(&self, message: String) {
        lock(&self.0).get_or_insert(Some(message));
    }

    pub fn cannot(&self, verb: &str, path: &Path, error: &io::Error) {
        self.give(format!("cannot {verb} the cache `{}`, and going on without it: {error}", path.display()));
    }

    pub fn take(&self) -> Option<String> {
        lock(&self.0).as_mut()?.take()
    }
}

pub fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
