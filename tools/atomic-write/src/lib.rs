//! Writes files whole or not at all, for the cache, for saves and for the command. Never looks at what a file holds.
#![deny(missing_docs)]
#![forbid(unsafe_code)]

mod paths;
mod staged;

use std::fs::{self, File};
use std::io::{self, ErrorKind, Write};
use std::path::{Path, PathBuf};

use self::paths::{ends_with_a_name, folder_of, is_pipe, names_a_descriptor};
use self::staged::Staged;
pub use self::staged::UNFINISHED;

/// The most symbolic links to follow in a row, which is as many as Linux does.
const MAX_LINKS: usize = 40;

/// Gives a staged file its name.
type Commit = fn(Staged, &Path) -> io::Result<()>;

/// Where the bytes go that are written to a path.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Destination {
    /// A regular file, which need not exist yet. The path is not that of a link.
    File(PathBuf),
    /// A device, a pipe, or a file that the process was handed open. It cannot be replaced, so it is written in place.
    InPlace(PathBuf),
    /// Standard output, wherever that leads.
    Stdout,
    /// Standard error, wherever that leads.
    Stderr,
}

impl Destination {
    /// Follows symbolic links, also to a file that is missing. Refuses a folder and a read-only file.
    pub fn of(path: &Path) -> io::Result<Self> {
        let old = match fs::metadata(path) {
            Ok(old) => Some(old),
            Err(error) if error.kind() == ErrorKind::NotFound && ends_with_a_name(path) => None,
            Err(error) => return Err(error),
        };
        if old.as_ref().is_some_and(fs::Metadata::is_dir) {
            return Err(io::Error::new(ErrorKind::IsADirectory, "it is a folder, not a regular file"));
        }
        match (Self::follow_links(path)?, old) {
            (Self::File(path), Some(old)) if !old.is_file() => Ok(Self::InPlace(path)),
            (Self::File(_), Some(old)) if old.permissions().readonly() => {
                Err(io::Error::new(ErrorKind::PermissionDenied, "it is read-only"))
            }
            (destination, _) => Ok(destination),
        }
    }

    fn follow_links(path: &Path) -> io::Result<Self> {
        let mut path = path.to_owned();
        for _ in 0..=MAX_LINKS {
            if names_a_descriptor(&path) {
                return Ok(match path.file_name().and_then(|name| name.to_str()) {
                    Some("1") => Self::Stdout,
                    Some("2") => Self::Stderr,
                    _ => Self::InPlace(path),
                });
            }
            if !path.is_symlink() {
                return Ok(Self::File(path));
            }
            path = folder_of(&path).join(fs::read_link(&path)?);
        }
        Err(io::Error::other("it leads through too many symbolic links"))
    }

    /// Fails if [`Destination::write`] could not even start. Changes nothing.
    pub fn check(&self) -> io::Result<()> {
        match self {
            Self::File(path) => Staged::new(folder_of(path)).map(drop),
            // Opening a pipe would wait for its reader, and closing it again would end that reader's input.
            Self::InPlace(path) if is_pipe(path) => Ok(()),
            Self::InPlace(path) => File::options().write(true).open(path).map(drop),
            Self::Stdout | Self::Stderr => Ok(()),
        }
    }

    /// Writes the parts end to end. Whenever the process or the machine stops, a [file](Destination::File) is either the old
    /// one or the new one, and on success the new one is on the disk.
    pub fn write(&self, parts: &[&[u8]]) -> io::Result<()> {
        match self {
            Self::File(path) => write_durably(path, parts, Staged::replace),
            Self::InPlace(path) => write_parts(File::options().write(true).truncate(true).open(path)?, parts),
            Self::Stdout => write_parts(io::stdout(), parts),
            Self::Stderr => write_parts(io::stderr(), parts),
        }
    }

    /// Like [`Destination::write`], but fails with [`ErrorKind::AlreadyExists`] for a file that holds anything.
    pub fn write_new(&self, parts: &[&[u8]]) -> io::Result<()> {
        match self {
            Self::File(path) if !fs::metadata(path).is_ok_and(|old| old.len() == 0) => {
                write_durably(path, parts, Staged::create)
            }
            _ => self.write(parts),
        }
    }

    /// Whether both are one regular file, however they are spelled, and even if it is yet to be made.
    pub fn is_same_file(&self, other: &Self) -> bool {
        let identity = |destination: &Self| {
            let Self::File(path) = destination else { return None };
            Some(folder_of(path).canonicalize().ok()?.join(path.file_name()?))
        };
        identity(self).is_some_and(|own| Some(own) == identity(other))
    }
}

/// Replaces whatever has this name in a cache's folder. Others may write there, so a link is replaced and not followed.
/// It does not sync to disk, since the cache's checksums detect what a power cut corrupts.
pub fn replace_cache_file(path: &Path, contents: &[u8]) -> io::Result<()> {
    let staged = Staged::new(folder_of(path))?;
    write_parts(staged.file(), &[contents])?;
    staged.replace(path)
}

/// Gives regular files new contents, all of them or none. The error has the path that failed.
///
/// Every new file is on the disk before the first takes its name. If one then cannot, the earlier ones get their old contents back,
/// and the error names any that could not.
pub fn replace_all<'p>(files: &[(&'p Path, Vec<u8>)]) -> Result<(), (&'p Path, io::Error)> {
    replace_all_by(files, Staged::replace)
}

fn replace_all_by<'p>(files: &[(&'p Path, Vec<u8>)], commit: Commit) -> Result<(), (&'p Path, io::Error)> {
    let prepare = |path: &Path, contents: &[u8]| match Destination::of(path)? {
        Destination::File(real) => Ok((stage(&real, &[contents])?, fs::read(&real)?, real)),
        _ => Err(io::Error::new(ErrorKind::InvalidInput, "it is not a regular file")),
    };
    let prepared = files.iter().map(|(path, contents)| prepare(path, contents).map_err(|error| (*path, error)));
    let prepared = prepared.collect::<Result<Vec<_>, _>>()?;
    let mut replaced: Vec<(PathBuf, Vec<u8>)> = Vec::new();
    for ((staged, old, real), &(path, _)) in prepared.into_iter().zip(files) {
        if let Err(error) = commit(staged, &real) {
            return Err((path, put_back(&replaced, commit, error)));
        }
        sync_folder_of(&real);
        replaced.push((real, old));
    }
    Ok(())
}

/// Gives files their old contents again, because of `error`. Adds to that the files that stay changed.
fn put_back(files: &[(PathBuf, Vec<u8>)], commit: Commit, error: io::Error) -> io::Error {
    let failed = files.iter().filter(|(path, old)| write_durably(path, &[old], commit).is_err());
    let names: Vec<_> = failed.map(|(path, _)| format!("`{}`", path.display())).collect();
    if names.is_empty() {
        return error;
    }
    io::Error::new(error.kind(), format!("{error}; the changes to {} could not be undone", names.join(", ")))
}

fn write_durably(path: &Path, parts: &[&[u8]], commit: Commit) -> io::Result<()> {
    commit(stage(path, parts)?, path)?;
    sync_folder_of(path);
    Ok(())
}

/// Puts the new contents for `path` on the disk, under no name yet.
fn stage(path: &Path, parts: &[&[u8]]) -> io::Result<Staged> {
    let folder = folder_of(path);
    staged::remove_abandoned(folder);
    let staged = Staged::new(folder)?;
    if let Ok(old) = fs::metadata(path) {
        copy_access(&old, staged.file());
    }
    write_parts(staged.file(), parts)?;
    staged.file().sync_all()?;
    Ok(staged)
}

/// Not every system can synchronise a folder, and the file is in place either way.
fn sync_folder_of(path: &Path) {
    let _ = File::open(folder_of(path)).and_then(|folder| folder.sync_all());
}

fn write_parts(mut to: impl Write, parts: &[&[u8]]) -> io::Result<()> {
    for part in parts {
        to.write_all(part)?;
    }
    to.flush()
}

/// Gives the new file the old one's owner and permissions, as far as the user and the file system allow.
fn copy_access(old: &fs::Metadata, new: &File) {
    #[cfg(unix)]
    {
        use std::os::unix::fs::{MetadataExt, fchown};
        let _ = fchown(new, None, Some(old.gid()));
        let _ = fchown(new, Some(old.uid()), None);
    }
    let _ = new.set_permissions(old.permissions());
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The error, and what the folder then holds, when the files `a`, `b` and `c` are replaced and `c` fails.
    fn outcome(commit: Commit) -> (String, Vec<String>) {
        let folder = tempfile::tempdir().unwrap();
        let paths = ["a", "b", "c"].map(|name| folder.path().join(name));
        paths.iter().for_each(|path| fs::write(path, "old").unwrap());
        let files = paths.each_ref().map(|path| (path.as_path(), b"new".to_vec()));
        let (failed, error) = replace_all_by(&files, commit).unwrap_err();
        assert_eq!((failed, fs::read_dir(&folder).unwrap().count()), (&*paths[2], 3));
        let message = error.to_string().replace(folder.path().join("").to_str().unwrap(), "");
        (message, paths.iter().map(|path| fs::read_to_string(path).unwrap()).collect())
    }

    fn fail_at_c(staged: Staged, path: &Path) -> io::Result<()> {
        if path.ends_with("c") { Err(io::Error::other("busy")) } else { staged.replace(path) }
    }

    #[test]
    fn a_failure_at_the_last_file_undoes_the_others() {
        let (message, contents) = outcome(fail_at_c);
        assert_eq!(message, "busy");
        assert_eq!(contents, ["old"; 3]);
    }

    #[test]
    fn a_file_that_stays_changed_is_named() {
        let (message, contents) = outcome(|staged, path| match path.ends_with("a") && fs::read(path)? == b"new" {
            true => Err(io::Error::other("full")),
            false => fail_at_c(staged, path),
        });
        assert_eq!(message, "busy; the changes to `a` could not be undone");
        assert_eq!(contents, ["new", "old", "old"]);
    }
}
