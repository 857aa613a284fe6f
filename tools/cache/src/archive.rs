//! A read-only store in one file: a signature, the length of the index, the index, and the values end to end.

use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom};
use std::ops::Range;
use std::path::Path;
use std::sync::Mutex;
use std::time::SystemTime;

use indexmap::IndexMap;

use super::backend::{Backend, Entry, Store, lock};
use bpvm_atomic_write::Destination;

const SIGNATURE: &[u8] = b"BPVMCACHE1";

pub struct Archive {
    file: Mutex<File>,
    index: IndexMap<String, Range<u64>>,
}

impl Archive {
    /// It fails only for a file that cannot be read or is something else. One that is cut or garbled just holds less.
    pub fn open(path: &Path) -> io::Result<Self> {
        let mut file = File::open(path)?;
        if !SIGNATURE.starts_with(&take(&mut file, SIGNATURE.len() as u64)?) {
            return Err(io::Error::other("it is not a boot file or archive of bpvm"));
        }
        let length = take(&mut file, 8)?.try_into().map_or(0, u64::from_le_bytes);
        let lengths: Vec<(String, u64)> = postcard::from_bytes(&take(&mut file, length)?).unwrap_or_default();
        let (mut end, size) = (file.stream_position()?, file.metadata()?.len());
        let index = lengths.into_iter().map_while(|(key, length)| {
            let start = end;
            end = end.checked_add(length).filter(|&end| end <= size)?;
            Some((key, start..end))
        });
        Ok(Self { index: index.collect(), file: Mutex::new(file) })
    }

    pub fn write(path: &Path, entries: &IndexMap<String, Vec<u8>>) -> io::Result<()> {
        let lengths: Vec<_> = entries.iter().map(|(key, value)| (key, value.len() as u64)).collect();
        let index = postcard::to_stdvec(&lengths).map_err(io::Error::other)?;
        let length = (index.len() as u64).to_le_bytes();
        let mut parts = vec![SIGNATURE, &length, &index];
        parts.extend(entries.values().map(Vec::as_slice));
        Destination::of(path)?.write(&parts)
    }
}

/// Fewer, if the file ends first.
fn take(file: &mut File, count: u64) -> io::Result<Vec<u8>> {
    let mut bytes = Vec::new();
    file.take(count).read_to_end(&mut bytes).map(|_| bytes)
}

impl Backend for Archive {
    fn get(&self, key: &str) -> Option<Vec<u8>> {
        let (place, mut file) = (self.index.get(key)?, lock(&self.file));
        file.seek(SeekFrom::Start(place.start)).and_then(|_| take(&mut file, place.end - place.start)).ok()
    }

    fn put(&self, _: &str, _: Vec<u8>) {}

    fn remove(&self, _: &str) {}

    fn flush(&self) {}
}

impl Store for Archive {
    fn entries(&self) -> Vec<Entry> {
        let entry = |(key, place): (&String, &Range<u64>)| Entry {
            key: key.clone(),
            bytes: place.end - place.start,
            used: SystemTime::now(),
        };
        self.index.iter().map(entry).collect()
    }
}
