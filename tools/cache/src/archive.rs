//! A read-only store in one file: a signature, the length of the index, the index, and the values end to end.

use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom};
use std::ops::Range;
use std::path::Path;
use std::sync::Mutex;
use std::time::SystemTime;

use bpvm_atomic_write::Destination;
use indexmap::IndexMap;

use crate::backend::{Backend, EntryInfo, Store, lock};

const SIGNATURE: &[u8] = b"BPVMCACHE1";

pub struct Archive {
    file: Mutex<File>,
    index: IndexMap<String, Range<u64>>,
}

impl Archive {
    /// Fails only if the file cannot be read or is not an archive. A truncated or corrupt archive just has fewer
    /// entries.
    pub fn open(path: &Path) -> io::Result<Self> {
        let mut file = File::open(path)?;
        if !SIGNATURE.starts_with(&read_up_to(&mut file, SIGNATURE.len() as u64)?) {
            return Err(io::Error::other("it is not a boot file or archive of bpvm"));
        }
        let length = read_up_to(&mut file, 8)?.try_into().map_or(0, u64::from_le_bytes);
        let lengths: Vec<(String, u64)> = postcard::from_bytes(&read_up_to(&mut file, length)?).unwrap_or_default();
        let mut end = file.stream_position()?;
        let size = file.metadata()?.len();
        let mut index = IndexMap::new();
        for (key, length) in lengths {
            let start = end;
            match start.checked_add(length) {
                Some(next) if next <= size => end = next,
                _ => break,
            }
            index.insert(key, start..end);
        }
        Ok(Self { index, file: Mutex::new(file) })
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

/// Reads `count` bytes, or fewer if the file ends first.
fn read_up_to(file: &mut File, count: u64) -> io::Result<Vec<u8>> {
    let mut bytes = Vec::new();
    file.take(count).read_to_end(&mut bytes).map(|_| bytes)
}

impl Backend for Archive {
    fn get(&self, key: &str) -> Option<Vec<u8>> {
        let range = self.index.get(key)?;
        let mut file = lock(&self.file);
        file.seek(SeekFrom::Start(range.start)).and_then(|_| read_up_to(&mut file, range.end - range.start)).ok()
    }

    fn put(&self, _: &str, _: Vec<u8>) {}

    fn remove(&self, _: &str) {}

    fn flush(&self) {}
}

impl Store for Archive {
    fn entries(&self) -> Vec<EntryInfo> {
        let entry = |(key, range): (&String, &Range<u64>)| EntryInfo {
            key: key.clone(),
            bytes: range.end - range.start,
            used: SystemTime::now(),
        };
        self.index.iter().map(entry).collect()
    }
}
