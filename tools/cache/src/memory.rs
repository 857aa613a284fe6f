//! A store in memory, which may start from a boot file and be saved to it. A boot file is an [`Archive`].

use std::io::ErrorKind;
use std::path::PathBuf;
use std::sync::Mutex;
use std::time::SystemTime;

use indexmap::IndexMap;

use crate::archive::Archive;
use crate::backend::{Backend, EntryInfo, Notice, Store, lock};

pub struct Memory {
    contents: Mutex<Contents>,
    max_bytes: u64,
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
    pub fn new(boot: Option<PathBuf>, max_bytes: u64, notice: Notice) -> Self {
        let mut memory = Self { contents: Mutex::default(), max_bytes, boot: None, notice };
        let Some(path) = boot else { return memory };
        match Archive::open(&path) {
            Ok(saved) => {
                for EntryInfo { key, .. } in saved.entries() {
                    if let Some(value) = saved.get(&key) {
                        memory.put(&key, value);
                    }
                }
                lock(&memory.contents).is_unsaved = false;
            }
            Err(error) if error.kind() == ErrorKind::NotFound => {}
            // The file may be something else of the user's, so `boot` stays unset and it is never overwritten.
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
        let index = entries.get_index_of(key)?;
        let last = entries.len() - 1;
        entries.move_index(index, last);
        Some(entries[last].clone())
    }

    fn put(&self, key: &str, value: Vec<u8>) {
        let mut contents = lock(&self.contents);
        let bytes = value.len() as u64;
        let Some(room) = self.max_bytes.checked_sub(bytes) else { return };
        contents.remove(key);
        while contents.bytes > room
            && let Some(oldest) = contents.entries.keys().next().cloned()
        {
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
        let Some(path) = &self.boot else { return };
        let is_unsaved = std::mem::take(&mut contents.is_unsaved);
        if is_unsaved && let Err(error) = Archive::write(path, &contents.entries) {
            self.notice.cannot("write to", path, &error);
        }
    }
}

impl Store for Memory {
    /// This store keeps no times, so every entry counts as just used. The most recently used come first.
    fn entries(&self) -> Vec<EntryInfo> {
        let contents = lock(&self.contents);
        let used = SystemTime::now();
        contents
            .entries
            .iter()
            .rev()
            .map(|(key, value)| EntryInfo { key: key.clone(), bytes: value.len() as u64, used })
            .collect()
    }
}
