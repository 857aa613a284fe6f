//! Backends that wrap others, and each add one feature.

use std::collections::VecDeque;
use std::sync::{Arc, Mutex};
use std::thread::{self, JoinHandle};

use xxhash_rust::xxh3::xxh3_64;

use crate::backend::{Backend, Notice, lock};

pub type SharedBackend = Arc<dyn Backend>;

/// Writes the methods that a wrapper only passes on to its `inner`.
macro_rules! delegate {
    ($($method:ident($($argument:ident: $ty:ty),*);)*) => {$(
        fn $method(&self, $($argument: $ty),*) {
            self.inner.$method($($argument),*);
        }
    )*};
}

/// Several backends, the fastest first. A hit is copied into the faster ones.
pub struct Hierarchy(pub Vec<SharedBackend>);

impl Backend for Hierarchy {
    fn get(&self, key: &str) -> Option<Vec<u8>> {
        let (found, value) = self.0.iter().enumerate().find_map(|(index, level)| Some((index, level.get(key)?)))?;
        for level in &self.0[..found] {
            level.put(key, value.clone());
        }
        Some(value)
    }

    fn put(&self, key: &str, value: Vec<u8>) {
        for level in &self.0 {
            level.put(key, value.clone());
        }
    }

    fn remove(&self, key: &str) {
        for level in &self.0 {
            level.remove(key);
        }
    }

    fn flush(&self) {
        for level in &self.0 {
            level.flush();
        }
    }
}

/// Writes on another thread, which lives only while there is work. Reads see what is still waiting.
pub struct Background {
    pub inner: SharedBackend,
    queue: Arc<Mutex<VecDeque<PendingWrite>>>,
    writer: Mutex<Option<JoinHandle<()>>>,
}

type PendingWrite = Arc<(String, Vec<u8>)>;

impl Background {
    pub fn new(inner: SharedBackend) -> Self {
        Self { inner, queue: Arc::default(), writer: Mutex::default() }
    }

    fn wait(&self) {
        let mut writer = lock(&self.writer);
        if let Some(thread) = writer.take() {
            let _ = thread.join();
        }
    }
}

/// Writes the queued entries. Each leaves the queue only once it is written, so a queue that is not empty has a writer.
fn drain(queue: &Mutex<VecDeque<PendingWrite>>, inner: &dyn Backend) {
    let mut next = lock(queue).front().cloned();
    while let Some(entry) = next {
        inner.put(&entry.0, entry.1.clone());
        let mut queue = lock(queue);
        queue.pop_front();
        next = queue.front().cloned();
    }
}

impl Backend for Background {
    fn get(&self, key: &str) -> Option<Vec<u8>> {
        let waiting = lock(&self.queue).iter().rfind(|entry| entry.0 == key).cloned();
        waiting.map(|entry| entry.1.clone()).or_else(|| self.inner.get(key))
    }

    fn put(&self, key: &str, value: Vec<u8>) {
        let mut writer = lock(&self.writer);
        let mut queue = lock(&self.queue);
        queue.push_back(Arc::new((key.to_owned(), value)));
        if queue.len() == 1 {
            drop(queue);
            let queue = self.queue.clone();
            let inner = self.inner.clone();
            *writer = thread::Builder::new().spawn(move || drain(&queue, &*inner)).ok();
            if writer.is_none() {
                drain(&self.queue, &*self.inner);
            }
        }
    }

    fn remove(&self, key: &str) {
        self.wait();
        self.inner.remove(key);
    }

    fn flush(&self) {
        self.wait();
        self.inner.flush();
    }
}

/// Ends each value with its checksum, and drops one that does not match.
pub struct Checksum {
    pub inner: SharedBackend,
}

impl Backend for Checksum {
    fn get(&self, key: &str) -> Option<Vec<u8>> {
        let mut value = self.inner.get(key)?;
        if pop_number(&mut value) == Some(xxh3_64(&value)) {
            return Some(value);
        }
        self.inner.remove(key);
        None
    }

    fn put(&self, key: &str, mut value: Vec<u8>) {
        value.extend(xxh3_64(&value).to_le_bytes());
        self.inner.put(key, value);
    }

    delegate! { remove(key: &str); flush(); }
}

/// Turns each key into 32 hex digits. The value ends with the full key and its length, so a collision is only a miss.
pub struct ShortKeys {
    pub inner: SharedBackend,
}

impl ShortKeys {
    pub fn shorten(key: &[u8]) -> String {
        blake3::hash(key).to_hex()[..32].to_owned()
    }

    /// Takes the full key off a stored value.
    pub fn pop_key(value: &mut Vec<u8>) -> Option<Vec<u8>> {
        let length = usize::try_from(pop_number(value)?).ok()?;
        Some(value.split_off(value.len().checked_sub(length)?))
    }
}

impl Backend for ShortKeys {
    fn get(&self, key: &str) -> Option<Vec<u8>> {
        let mut value = self.inner.get(&Self::shorten(key.as_bytes()))?;
        (Self::pop_key(&mut value)? == key.as_bytes()).then_some(value)
    }

    fn put(&self, key: &str, mut value: Vec<u8>) {
        value.extend(key.bytes().chain((key.len() as u64).to_le_bytes()));
        self.inner.put(&Self::shorten(key.as_bytes()), value);
    }

    fn remove(&self, key: &str) {
        self.inner.remove(&Self::shorten(key.as_bytes()));
    }

    delegate! { flush(); }
}

/// Always misses, so that everything is recompiled, and compares each result with the stored entry. One that differs is
/// replaced.
pub struct Verifying {
    pub inner: SharedBackend,
    pub notice: Notice,
}

impl Backend for Verifying {
    fn get(&self, _: &str) -> Option<Vec<u8>> {
        None
    }

    fn put(&self, key: &str, value: Vec<u8>) {
        match self.inner.get(key) {
            Some(stored) if stored == value => return,
            Some(_) => {
                let name = ShortKeys::shorten(key.as_bytes());
                self.notice
                    .give(format!("the cache's entry {name} differs from what compiling gives, and is replaced"));
                self.inner.remove(key);
            }
            None => {}
        }
        self.inner.put(key, value);
    }

    delegate! { remove(key: &str); flush(); }
}

fn pop_number(value: &mut Vec<u8>) -> Option<u64> {
    let (rest, &number) = value.split_last_chunk()?;
    value.truncate(rest.len());
    Some(u64::from_le_bytes(number))
}
