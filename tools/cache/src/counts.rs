//! Counts what each layer is asked, and adds up the counts of the command's runs.

use std::fs::{self, File};
use std::io::Write;
use std::path::Path;
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use bpvm_atomic_write::replace_cache_file;
use indexmap::IndexMap;
use serde::{Deserialize, Serialize};

use crate::backend::{Backend, lock};
use crate::wrappers::SharedBackend;

/// What one layer of a [`Cache`](crate::Cache) has done. A program takes one entry, and one more for each level of its imports.
///
/// ```
/// for layer in bpvm::Cache::memory().stats() {
///     println!("{:indent$}{}: {} hits", "", layer.name, layer.hits, indent = 2 * layer.depth);
/// }
/// ```
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct CacheStats {
    /// For people, such as `checksum`, or `folder` and its path.
    pub name: String,
    /// How many layers are above it.
    pub depth: usize,
    /// Entries that it was asked for, and had.
    pub hits: u64,
    /// Entries that it was asked for, and lacked.
    pub misses: u64,
    /// Entries that it was given.
    pub writes: u64,
    /// Entries that it was told were wrong.
    pub dropped: u64,
    /// The total size of the hits.
    pub bytes_read: u64,
    /// The total size of the writes.
    pub bytes_written: u64,
    /// The time spent in it and in the layers beneath.
    pub time: Duration,
}

pub struct Counter {
    /// Tells this layer from those of other caches that record their runs in the same folder.
    identity: String,
    stats: Mutex<CacheStats>,
}

impl Counter {
    pub fn new(name: String, depth: usize, identity: String) -> Self {
        Self { identity, stats: Mutex::new(CacheStats { name, depth, ..CacheStats::default() }) }
    }

    pub fn read(&self) -> CacheStats {
        lock(&self.stats).clone()
    }
}

/// Counts the calls to one layer. Every layer is wrapped in one.
pub struct Counted {
    pub inner: SharedBackend,
    pub counter: Arc<Counter>,
}

impl Counted {
    fn count<T>(&self, work: impl FnOnce(&dyn Backend) -> T, count: impl FnOnce(&mut CacheStats, &T)) -> T {
        let start = Instant::now();
        let result = work(&*self.inner);
        let mut stats = lock(&self.counter.stats);
        stats.time += start.elapsed();
        count(&mut stats, &result);
        result
    }
}

impl Backend for Counted {
    fn get(&self, key: &str) -> Option<Vec<u8>> {
        self.count(
            |inner| inner.get(key),
            |stats, found| match found {
                Some(value) => {
                    stats.hits += 1;
                    stats.bytes_read += value.len() as u64;
                }
                None => stats.misses += 1,
            },
        )
    }

    fn put(&self, key: &str, value: Vec<u8>) {
        let bytes = value.len() as u64;
        self.count(
            |inner| inner.put(key, value),
            |stats, ()| {
                stats.writes += 1;
                stats.bytes_written += bytes;
            },
        );
    }

    fn remove(&self, key: &str) {
        self.count(|inner| inner.remove(key), |stats, ()| stats.dropped += 1);
    }

    fn flush(&self) {
        self.count(|inner| inner.flush(), |_, ()| {});
    }
}

/// A line of the file in which runs record their counts. It is only appended to, so they need no lock.
#[derive(Serialize, Deserialize)]
#[serde(rename = "Line")]
struct CountsLine(String, [u64; 7]);

/// Past this size the file is compacted to one line a layer. That may lose the counts of a run that ends meanwhile.
const MAX_BYTES: u64 = 1 << 16;

/// Appends the counts of this run to the file at `path`.
pub fn record(path: &Path, counters: &[Arc<Counter>]) -> std::io::Result<()> {
    let lines = counters.iter().map(|counter| {
        let CacheStats { hits, misses, writes, dropped, bytes_read, bytes_written, time, .. } = counter.read();
        let figures = [hits, misses, writes, dropped, bytes_read, bytes_written, time.as_micros() as u64];
        (counter.identity.clone(), figures)
    });
    let mut file = File::options().append(true).create(true).open(path)?;
    file.write_all(to_text(lines).as_bytes())?;
    if file.metadata()?.len() > MAX_BYTES { replace_cache_file(path, to_text(sums(path)).as_bytes()) } else { Ok(()) }
}

/// Returns the totals that all runs have recorded for these layers.
pub fn recorded(path: Option<&Path>, counters: &[Arc<Counter>]) -> Vec<CacheStats> {
    let sums = path.map(sums).unwrap_or_default();
    let stats = |counter: &Arc<Counter>| {
        let [hits, misses, writes, dropped, bytes_read, bytes_written, time] =
            sums.get(&counter.identity).copied().unwrap_or_default();
        let time = Duration::from_micros(time);
        CacheStats { hits, misses, writes, dropped, bytes_read, bytes_written, time, ..counter.read() }
    };
    counters.iter().map(stats).collect()
}

fn to_text(lines: impl IntoIterator<Item = (String, [u64; 7])>) -> String {
    lines
        .into_iter()
        .filter_map(|(layer, figures)| Some(ron::to_string(&CountsLine(layer, figures)).ok()? + "\n"))
        .collect()
}

fn sums(path: &Path) -> IndexMap<String, [u64; 7]> {
    let mut sums = IndexMap::<_, [u64; 7]>::new();
    let bytes = fs::read(path).unwrap_or_default();
    for CountsLine(layer, figures) in
        bytes.split(|&byte| byte == b'\n').filter_map(|line| ron::de::from_bytes(line).ok())
    {
        let totals = sums.entry(layer).or_default();
        for (total, figure) in totals.iter_mut().zip(figures) {
            *total = total.saturating_add(figure);
        }
    }
    sums
}
