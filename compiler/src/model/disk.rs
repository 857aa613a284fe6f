//! Reads the file system. No loader waits on a pipe or a device, or reads more of a file than could be compiled.

use std::fs::{self, File};
use std::io::{self, ErrorKind, Read};

use bpvm_vm::pack::Pack;

use super::encoding::{MAX_TEXT, larger_than};
use super::loader::{Loader, beside, tidy};

/// Loads graph files from the file system, wherever they are. For a stranger's graphs, use [`Confined`](crate::Confined).
///
/// ```
/// let compiled = bpvm::compile("missing.ron", &mut bpvm::Files, &bpvm::Library::<()>::new(), &Default::default());
/// assert!(compiled.unwrap_err().to_string().contains("missing.ron"));
/// ```
#[derive(Clone, Copy, Debug, Default)]
pub struct Files;

impl Loader for Files {
    fn read(&mut self, path: &str) -> io::Result<Vec<u8>> {
        let found = fs::metadata(path)?;
        require_regular(found.is_file(), found.is_dir())?;
        read_bounded(File::open(path)?)
    }

    fn resolve(&mut self, from: &str, import: &str) -> String {
        // After a symbolic link, `..` does not undo the step before it, so the tidy path may name another file.
        let path = beside(from, import);
        let tidy = tidy(&path);
        if fs::canonicalize(&path).ok() == fs::canonicalize(&tidy).ok() { tidy } else { path.display().to_string() }
    }

    fn identify(&mut self, path: &str) -> String {
        fs::canonicalize(path).map_or_else(|_| path.to_owned(), |path| path.display().to_string())
    }
}

/// Opening a pipe waits for its writer, and reading a terminal for its user, so a graph must not be able to import either.
pub(super) fn require_regular(is_file: bool, is_folder: bool) -> io::Result<()> {
    if is_file {
        Ok(())
    } else if is_folder {
        Err(io::Error::new(ErrorKind::IsADirectory, "it is a folder"))
    } else {
        Err(io::Error::new(ErrorKind::InvalidInput, "it is not a regular file"))
    }
}

/// Reads a graph file, a pack or Unreal's text, and gives up as soon as it is larger than its kind may be.
#[doc(hidden)]
pub fn read_bounded(mut source: impl Read) -> io::Result<Vec<u8>> {
    const START: usize = 64;
    let mut bytes = Vec::new();
    source.by_ref().take(START as u64).read_to_end(&mut bytes)?;
    let most = if Pack::is_one(&bytes) { Pack::MAX_BYTES } else { MAX_TEXT };
    if bytes.len() == START {
        source.take((most + 1 - START) as u64).read_to_end(&mut bytes)?;
    }
    if bytes.len() > most { Err(io::Error::new(ErrorKind::FileTooLarge, larger_than(most))) } else { Ok(bytes) }
}
