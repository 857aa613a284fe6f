//! A store in memory, which may start from a boot file and be saved to it. A boot file is an [`Archive`].

use std::io::ErrorKind;
use std::path::PathBuf;
use std::sync::Mutex;
use std::time::SystemTime;

use indexmap::IndexMap;

use super::archive::Archive;
use super::backend::{Backend, Entry, Notice, Store, lock};

pub struct Memory {
    contents: Mutex<Contents>,
    most_bytes: u64,
    boot: Option<PathBuf>,
    notice: Notice,
}

#[derive(Default)]
struct Contents {
    /// The most recently used is the last.
    entries: IndexMap<String, Vec<u8>>,
    bytes: u64,
    is_unsaved: bool,
}

impl Memory {
    pub fn new(boot: Option<PathBuf>, most_bytes: u64, notice: Notice) -> Self {
        let mut memory = Self { contents: Mutex::default(), most_bytes, boot: None, notice };
        let Some(path) = boot else { return memory };
        match Archive::open(&path) {
            Ok(saved) => {
                for Entry { key, .. } in saved.entries() {
                    saved.get(&key).into_iter().for_each(|value| memory.put(&key, value));
                }
                lock(&memory.contents).is_unsaved = false;
            }
            Err(error) if error.kind() == ErrorKind::NotFound => {}
            // It may be something precious, so it is never written.
            Err(error) => {
                memory.notice.cannot("read", &path, &error);
                return memory;
            }
        }
        memory.boot = Some(path);
        memory
    }
}

impl Contents {
    fn remove(&mut self, key: &str) {
        self.bytes -= self.entries.shift_remove(key).map_or(0, |value| value.len() as u64);
        self.is_unsaved = true;
    }
}

impl Backend for Memory {
    fn get(&self, key: &str) -> Option<Vec<u8>> {
        let entries = &mut lock(&self.contents).entries;
        let (index, last) = (entries.get_index_of(key)?, entries.len() - 1);
        entries.move_index(index, last);
        Some(entries[last].clone())
    }

    fn put(&self, key: &str, value: Vec<u8>) {
        let (mut contents, bytes) = (lock(&self.contents), value.len() as u64);
        let Some(room) = self.most_bytes.checked_sub(bytes) else { return };
        contents.remove(key);
        while let Some(oldest) = contents.entries.keys().next().filter(|_| contents.bytes > room).cloned() {
            contents.remove(&oldest);
        }
        contents.bytes += bytes;
        contents.entries.insert(key.to_owned(), value);
    }

    fn remove(&self, key: &str) {
        lock(&self.contents).remove(key);
    }

    fn flush(&self) {
        let mut contents = lock(&self.contents);
        if let Some(path) = self.boot.as_ref().filter(|_| std::mem::take(&mut contents.is_unsaved)) {
            Archive::write(path, &contents.entries)
                .unwrap_or_else(|error| self.notice.cannot("write to", path, &error));
        }
    }
}

impl Store for Memory {
    /// It knows no ages, so all are new, and the latest come first.
    fn entries(&self) -> Vec<Entry> {
        let (contents, used) = (lock(&self.contents), SystemTime::now());
        contents
            .entries
            .iter()
            .rev()
            .map(|(key, value)| Entry { key: key.clone(), bytes: value.len() as u64, used })
            .collect()
    }
}
