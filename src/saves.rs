//! Puts saves on disk. Never leaves a file half written.

use std::io;
use std::path::Path;

use bpvm_atomic_write::Destination;

/// Replaces the file at `path` with `save`: what [`World::save`](crate::World::save) gave, or a host's own data that holds it.
///
/// Whenever the process or the machine stops, the file is either the old one or the new one, and on success the new one is on
/// the disk. A symbolic link is followed, even to a file that is yet to be made, and a file keeps its permissions. One that is
/// read-only is refused. A device or a pipe is simply written to.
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
    Destination::of(path.as_ref())?.write(&[save])
}
