//! Loaders for the file system. Neither waits on a pipe or a device, or reads more of a file than could be compiled.

use std::fs::{self, File};
use std::io::{self, ErrorKind, Read};
use std::path::{self, Path, PathBuf};

use bpvm_vm::pack::Pack;

use super::loader::{Loader, beside, tidy};
use super::{MAX_TEXT, larger_than};

/// Loads graph files from the file system, wherever they are. For a stranger's graphs, use [`Confined`].
///
/// ```
/// let compiled = bpvm::compile("missing.ron", &mut bpvm::Files, &bpvm::Library::<()>::new(), &Default::default());
/// assert!(compiled.unwrap_err().to_string().contains("missing.ron"));
/// ```
#[derive(Clone, Copy, Debug, Default)]
pub struct Files;

impl Loader for Files {
    fn read(&mut self, path: &str) -> io::Result<Vec<u8>> {
        read_regular(Path::new(path))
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

/// Loads graph files from one folder and the folders in it, and refuses any other file, the main one included.
///
/// Neither `..`, an absolute path nor a symbolic link leads out, and a refusal does not tell whether the file exists. It
/// cannot stop another process from swapping a file for a link while that is being opened.
///
/// ```
/// let (mut folder, library) = (bpvm::Confined::to(".")?, bpvm::Library::<()>::new());
/// let mistakes = bpvm::compile("../secret.ron", &mut folder, &library, &Default::default()).unwrap_err();
/// assert!(mistakes.to_string().contains("it is outside `.`"));
/// # Ok::<(), std::io::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct Confined {
    /// As the host spells it.
    folder: PathBuf,
    /// With no links in it.
    real: PathBuf,
}

impl Confined {
    /// Fails unless `folder` is one.
    pub fn to(folder: impl AsRef<Path>) -> io::Result<Self> {
        let (folder, real) = (folder.as_ref().to_owned(), fs::canonicalize(folder)?);
        if real.is_dir() { Ok(Self { folder, real }) } else { Err(ErrorKind::NotADirectory.into()) }
    }

    /// Where `path` leads, if that is inside.
    fn locate(&self, path: &str) -> io::Result<PathBuf> {
        let spelled = |path: &Path| path::absolute(path).map(|path| PathBuf::from(tidy(&path)));
        let whole = spelled(Path::new(path))?;
        // The spelling is judged first, since on Windows merely looking at a path may reach another machine.
        let is_inside = (whole.starts_with(spelled(&self.folder)?) || whole.starts_with(spelled(&self.real)?))
            && whole
                .ancestors()
                .find(|part| part.symlink_metadata().is_ok())
                .is_some_and(|part| part.canonicalize().is_ok_and(|real| real.starts_with(&self.real)));
        if !is_inside {
            let message = format!("it is outside `{}`, to which the program is confined", self.folder.display());
            return Err(io::Error::new(ErrorKind::PermissionDenied, message));
        }
        whole.canonicalize()
    }
}

impl Loader for Confined {
    fn read(&mut self, path: &str) -> io::Result<Vec<u8>> {
        read_regular(&self.locate(path)?)
    }

    fn identify(&mut self, path: &str) -> String {
        self.locate(path).map_or_else(|_| path.to_owned(), |path| path.display().to_string())
    }
}

/// Opening a pipe waits for its writer, and reading a terminal for its user, so a graph must not be able to import either.
fn read_regular(path: &Path) -> io::Result<Vec<u8>> {
    match fs::metadata(path)? {
        found if found.is_file() => read_bounded(File::open(path)?),
        found if found.is_dir() => Err(io::Error::new(ErrorKind::IsADirectory, "it is a folder")),
        _ => Err(io::Error::new(ErrorKind::InvalidInput, "it is not a regular file")),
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
