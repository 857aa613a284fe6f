//! A file that is being written, and takes its real name only when it is whole.
//!
//! On Linux it has no name at all until then, so a killed process leaves nothing behind. Elsewhere it has a hidden
//! name, and its writer locks it, so that a later writer can tell a leftover from work in progress.

use std::fs::{self, File};
use std::io::{self, ErrorKind};
use std::path::Path;
use std::time::Duration;

use tempfile::NamedTempFile;

use crate::paths::folder_of;

/// How the name of a staged file ends. It holds no part of the real name, which may already be as long as a name can be.
pub const UNFINISHED: &str = ".bpvm-unfinished";

/// A staged file that has not been written for this long is a leftover, even on a file system without locks.
const ABANDONED_AFTER: Duration = Duration::from_secs(3600);

pub enum Staged {
    Unnamed(File),
    /// Dropping it removes it.
    Named(NamedTempFile),
}

impl Staged {
    pub fn new(folder: &Path) -> io::Result<Self> {
        let staged = match unnamed::open(folder) {
            Some(file) => Self::Unnamed(file),
            // A temporary file of the usual kind would be readable only by its owner.
            None => Self::Named(under_hidden_name(folder, |path| File::create_new(path))?),
        };
        let _ = staged.file().try_lock();
        Ok(staged)
    }

    pub fn file(&self) -> &File {
        match self {
            Self::Unnamed(file) => file,
            Self::Named(file) => file.as_file(),
        }
    }

    /// Gives it a name in the folder that it was made for, in place of any file of that name.
    pub fn replace(self, path: &Path) -> io::Result<()> {
        match self {
            Self::Named(file) => Ok(file.persist(path).map(drop)?),
            Self::Unnamed(file) => match unnamed::link(&file, path) {
                // Only a rename replaces a file, so this one needs a name for that moment.
                Err(error) if error.kind() == ErrorKind::AlreadyExists => {
                    let named = under_hidden_name(folder_of(path), |hidden| unnamed::link(&file, hidden))?;
                    Ok(named.persist(path)?)
                }
                linked => linked,
            },
        }
    }

    /// Like [`Staged::replace`], but fails if the name is taken.
    pub fn create(self, path: &Path) -> io::Result<()> {
        match self {
            Self::Named(file) => Ok(file.persist_noclobber(path).map(drop)?),
            Self::Unnamed(file) => unnamed::link(&file, path),
        }
    }
}

fn under_hidden_name<T>(folder: &Path, make: impl FnMut(&Path) -> io::Result<T>) -> io::Result<NamedTempFile<T>> {
    tempfile::Builder::new().suffix(UNFINISHED).make_in(folder, make)
}

/// Removes the staged files that killed writers have left in a folder.
pub fn remove_abandoned(folder: &Path) {
    for entry in fs::read_dir(folder).into_iter().flatten().flatten() {
        let is_staged =
            entry.file_name().to_str().is_some_and(|name| name.starts_with('.') && name.ends_with(UNFINISHED));
        if is_staged && is_abandoned(&entry.path()).unwrap_or(false) {
            let _ = fs::remove_file(entry.path());
        }
    }
}

fn is_abandoned(path: &Path) -> io::Result<bool> {
    let found = fs::symlink_metadata(path)?;
    if !found.is_file() {
        return Ok(false);
    }
    let is_old = found.modified()?.elapsed().is_ok_and(|age| age > ABANDONED_AFTER);
    // The writer of an empty one may not have taken its lock yet.
    Ok(is_old || (found.len() > 0 && File::open(path)?.try_lock().is_ok()))
}

#[cfg(target_os = "linux")]
mod unnamed {
    use std::fs::File;
    use std::io;
    use std::os::fd::AsRawFd;
    use std::path::{Path, PathBuf};

    use rustix::fs::{AtFlags, CWD, Mode, OFlags};

    /// Opens a file with no name. Returns `None` if the file system cannot, or if `/proc`, which `link` needs, is
    /// missing.
    pub fn open(folder: &Path) -> Option<File> {
        let flags = OFlags::TMPFILE | OFlags::WRONLY | OFlags::CLOEXEC;
        let file = File::from(rustix::fs::open(folder, flags, Mode::from_raw_mode(0o666)).ok()?);
        descriptor_path(&file).exists().then_some(file)
    }

    pub fn link(file: &File, path: &Path) -> io::Result<()> {
        Ok(rustix::fs::linkat(CWD, descriptor_path(file), CWD, path, AtFlags::SYMLINK_FOLLOW)?)
    }

    fn descriptor_path(file: &File) -> PathBuf {
        format!("/proc/self/fd/{}", file.as_raw_fd()).into()
    }
}

#[cfg(not(target_os = "linux"))]
mod unnamed {
    use std::fs::File;
    use std::io;
    use std::path::Path;

    pub fn open(_: &Path) -> Option<File> {
        None
    }

    pub fn link(_: &File, _: &Path) -> io::Result<()> {
        Err(io::ErrorKind::Unsupported.into())
    }
}
