//! What every layer of a cache can do, and what the stores share.

use std::cmp::Reverse;
use std::io;
use std::path::Path;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::{Duration, SystemTime};

/// A map from keys to bytes. No method fails: after an error a layer misses or drops the write, and leaves a
/// [`Notice`].
pub trait Backend: Send + Sync {
    fn get(&self, key: &str) -> Option<Vec<u8>>;
    fn put(&self, key: &str, value: Vec<u8>);
    /// Removes an entry, because it is wrong or to make room.
    fn remove(&self, key: &str);
    fn flush(&self);
}

/// A backend that holds the entries itself.
pub trait Store: Backend {
    fn entries(&self) -> Vec<EntryInfo>;

    /// Removes what is too old, and then what has been unused for longest, until the rest fits.
    fn clean(&self, keep: Retention) {
        for entry in keep.excess(self.entries()) {
            self.remove(&entry.key);
        }
    }
}

/// What a store knows of one of its entries.
pub struct EntryInfo {
    pub key: String,
    pub bytes: u64,
    pub used: SystemTime,
}

/// How much a store keeps.
#[doc(hidden)]
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Retention {
    pub bytes: u64,
    /// The longest time that an entry may go unused.
    pub age: Duration,
}

impl Retention {
    pub const NOTHING: Self = Self { bytes: 0, age: Duration::ZERO };

    /// A limit that is `None` does not apply.
    pub fn new(megabytes: Option<f64>, days: Option<f64>) -> Self {
        let age = days.and_then(|days| Duration::try_from_secs_f64(days.max(0.0) * 86_400.0).ok());
        Self {
            bytes: megabytes.map_or(u64::MAX, |count| (count * 1_048_576.0) as u64),
            age: age.unwrap_or(Duration::MAX),
        }
    }

    /// Returns the entries that must be removed to meet these limits.
    pub(super) fn excess(self, mut entries: Vec<EntryInfo>) -> impl Iterator<Item = EntryInfo> {
        entries.sort_by_key(|entry| Reverse(entry.used));
        let mut total = 0;
        entries.into_iter().filter(move |entry| {
            total += entry.bytes;
            total > self.bytes || age(entry.used) >= self.age
        })
    }
}

/// The time since `time`. It is zero for a time in the future, since another machine's clock may be ahead.
pub fn age(time: SystemTime) -> Duration {
    time.elapsed().unwrap_or_default()
}

/// The first problem that a cache met. Later ones are dropped, so that the user sees at most one message. The outer
/// `Option` says whether there has been a problem, and the inner one is emptied when the message is taken.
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
