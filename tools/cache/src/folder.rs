//! A store with a file for each entry, which any number of processes may share. It takes no lock, and touches no file that
//! it did not name.

use std::fs::{self, File};
use std::hash::{BuildHasher, RandomState};
use std::io::{self, ErrorKind};
use std::path::PathBuf;
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::{Duration, SystemTime};

use bpvm_atomic_write::{UNFINISHED, replace_cache_file};

use crate::backend::{Backend, EntryInfo, Notice, Retention, Store, age};

const ENTRY: &str = ".bpvm-entry";
/// An empty file, whose time is that of the last clean-up.
const STAMP: &str = "cleaned.bpvm-stamp";
/// What the command's runs have counted.
pub const COUNTS: &str = "runs.bpvm-counts";

const HOUR: Duration = Duration::from_secs(3600);

pub struct Folder {
    pub path: PathBuf,
    /// A shared folder is never created, since a missing one means that a drive is not mounted.
    pub is_shared: bool,
    pub is_read_only: bool,
    pub keep: Retention,
    pub notice: Notice,
    /// The bytes written since the last flush.
    pub written: AtomicU64,
}

impl Folder {
    fn file(&self, key: &str) -> PathBuf {
        self.path.join(format!("{key}{ENTRY}"))
    }

    fn read(&self, key: &str) -> io::Result<Option<Vec<u8>>> {
        let path = self.file(key);
        let found = match fs::symlink_metadata(&path) {
            Ok(found) if found.is_file() => found,
            Err(error) if error.kind() != ErrorKind::NotFound => return Err(error),
            _ if self.is_shared || self.is_read_only => return fs::metadata(&self.path).map(|_| None),
            _ => return Ok(None),
        };
        if !self.is_read_only && age(found.modified()?) > HOUR {
            // Mark the entry as recently used. That fails for another user's file, which is then only cleaned up
            // sooner.
            let _ = File::options().append(true).open(&path).and_then(|file| file.set_modified(SystemTime::now()));
        }
        match fs::read(&path) {
            Err(error) if error.kind() == ErrorKind::NotFound => Ok(None),
            read => read.map(Some),
        }
    }

    fn write(&self, key: &str, value: &[u8]) -> io::Result<()> {
        if !self.is_shared {
            fs::create_dir_all(&self.path)?;
        }
        match replace_cache_file(&self.file(key), value) {
            // Someone is emptying the folder.
            Err(error) if error.kind() == ErrorKind::NotFound && self.path.is_dir() => Ok(()),
            written => written,
        }
    }

    /// Lists the regular files whose names end in `suffix`. The key of each is the rest of its name.
    fn files(&self, suffix: &str) -> Vec<EntryInfo> {
        let entry = |file: io::Result<fs::DirEntry>| {
            let file = file.ok()?;
            let key = file.file_name().to_str()?.strip_suffix(suffix)?.to_owned();
            let found = file.metadata().ok().filter(fs::Metadata::is_file)?;
            Some(EntryInfo { key, bytes: found.len(), used: found.modified().ok()? })
        };
        fs::read_dir(&self.path).into_iter().flatten().filter_map(entry).collect()
    }

    /// Whether to clean up now. Listing a large folder is slow, so it is done once a day, and at random about once for
    /// each sixteenth of the size limit that is written.
    fn is_due(&self, written: u64) -> bool {
        let cleaned = fs::metadata(self.path.join(STAMP)).and_then(|stamp| stamp.modified());
        let draw = RandomState::new().hash_one(()) % (self.keep.bytes / 16).max(1);
        draw < written || !cleaned.is_ok_and(|time| age(time) < self.keep.age.min(24 * HOUR))
    }
}

impl Backend for Folder {
    fn get(&self, key: &str) -> Option<Vec<u8>> {
        match self.read(key) {
            Ok(value) => value,
            Err(error) => {
                self.notice.cannot("read", &self.path, &error);
                None
            }
        }
    }

    fn put(&self, key: &str, value: Vec<u8>) {
        if self.is_read_only || value.len() as u64 > self.keep.bytes {
            return;
        }
        // Count the write even if it fails, since a clean-up may then make room.
        self.written.fetch_add(value.len() as u64, Ordering::Relaxed);
        if let Err(error) = self.write(key, &value) {
            self.notice.cannot("write to", &self.path, &error);
        }
    }

    fn remove(&self, key: &str) {
        if !self.is_read_only {
            let _ = fs::remove_file(self.file(key));
        }
    }

    fn flush(&self) {
        let written = self.written.swap(0, Ordering::Relaxed);
        if written > 0 && self.is_due(written) && replace_cache_file(&self.path.join(STAMP), &[]).is_ok() {
            self.clean(self.keep);
        }
    }
}

impl Store for Folder {
    fn entries(&self) -> Vec<EntryInfo> {
        let is_hash =
            |entry: &EntryInfo| entry.key.len() == 32 && entry.key.bytes().all(|byte| byte.is_ascii_hexdigit());
        self.files(ENTRY).into_iter().filter(is_hash).collect()
    }

    /// Also removes what killed writers left.
    fn clean(&self, keep: Retention) {
        for entry in keep.excess(self.entries()) {
            self.remove(&entry.key);
        }
        let is_emptied = keep == Retention::NOTHING;
        let left = self.files(UNFINISHED).into_iter().filter(|file| is_emptied || age(file.used) > HOUR);
        let mut names: Vec<String> = left.map(|file| file.key + UNFINISHED).collect();
        if is_emptied {
            names.extend([STAMP, COUNTS].map(str::to_owned));
        }
        for name in names {
            let _ = fs::remove_file(self.path.join(name));
        }
    }
}
