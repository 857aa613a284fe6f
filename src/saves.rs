//! Puts saves on disk. Never leaves a file half written.

use std::fs;
use std::io::{self, ErrorKind, Write};
use std::path::Path;

use atomic_write_file::AtomicWriteFile;

/// Replaces the file at `path` with `save`: what [`World::save`](crate::World::save) gave, or a host's own data that holds it.
///
/// Whenever the process or the machine stops, the file is either the old one or the new one, and on success the new one is on
/// the disk. A symbolic link is followed, and on Unix a file keeps its permissions. One that is read-only is refused.
///
/// ```
/// # let folder = tempfile::tempdir()?;
/// # let path = folder.path().join("quick.save");
/// let program = bpvm::compile_file("graphs/demos/door.ron", &bpvm::Library::<()>::new())?;
/// let mut world = bpvm::World::new(&program);
/// world.spawn(&mut (), "Door")?;
/// bpvm::write_save(&path, &world.save())?;
///
/// let restored = bpvm::World::restore(&program, &std::fs::read(&path)?)?;
/// assert_eq!(restored.state_hash(), world.state_hash());
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub fn write_save(path: impl AsRef<Path>, save: &[u8]) -> io::Result<()> {
    let mut file = open(path.as_ref())?;
    file.write_all(save)?;
    file.commit()
}

/// Fails if [`write_save`] could not even start. Changes nothing.
pub fn check_save_path(path: &Path) -> io::Result<()> {
    open(path)?.discard()
}

/// The new file is renamed over the old, which by itself would replace a link, a device or a read-only file just as well.
fn open(path: &Path) -> io::Result<AtomicWriteFile> {
    match fs::metadata(path) {
        Ok(old) if !old.is_file() => Err(io::Error::new(ErrorKind::InvalidInput, "it is not a regular file")),
        Ok(old) if old.permissions().readonly() => Err(io::Error::new(ErrorKind::PermissionDenied, "it is read-only")),
        Ok(_) => AtomicWriteFile::open(fs::canonicalize(path)?),
        Err(error) if error.kind() == ErrorKind::NotFound && !names_a_folder(path) => AtomicWriteFile::open(path),
        Err(error) => Err(error),
    }
}

fn names_a_folder(path: &Path) -> bool {
    path.to_string_lossy().ends_with(std::path::is_separator)
}
