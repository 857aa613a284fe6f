//! The loader for a stranger's graphs, which opens nothing outside one folder.

use std::fs;
use std::io::{self, ErrorKind};
use std::path::{self, Path, PathBuf};
use std::sync::Arc;

use cap_fs_ext::OpenOptionsSyncExt;
use cap_std::fs::{Dir, OpenOptions};

use super::disk::{read_bounded, require_regular};
use super::loader::{Loader, tidy};

/// Loads graph files from one folder and the folders in it, and refuses any other file, the main one included.
///
/// Neither `..`, an absolute path nor a symbolic link leads out, even if another process changes the folder meanwhile. A
/// refusal does not tell whether the file exists.
///
/// ```
/// let (mut folder, library) = (bpvm::Confined::to(".")?, bpvm::Library::<()>::new());
/// let mistakes = bpvm::compile("../secret.ron", &mut folder, &library, &Default::default()).unwrap_err();
/// assert!(mistakes.to_string().contains("it is outside `.`"));
/// # Ok::<(), std::io::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct Confined {
    /// The folder, as the host spells it.
    folder: PathBuf,
    /// The folder's canonical path, with no symbolic links in it.
    real: PathBuf,
    /// Every file is opened through this, which refuses a way out in the same step as it opens.
    handle: Arc<Dir>,
}

impl Confined {
    /// Fails unless `folder` is one.
    pub fn to(folder: impl AsRef<Path>) -> io::Result<Self> {
        let real = fs::canonicalize(&folder)?;
        if !real.is_dir() {
            return Err(ErrorKind::NotADirectory.into());
        }
        let handle = Dir::open_ambient_dir(&real, cap_std::ambient_authority())?;
        Ok(Self { folder: folder.as_ref().to_owned(), real, handle: Arc::new(handle) })
    }

    /// Resolves `path` to one that is relative to the folder, or to `None` if it leads outside.
    ///
    /// The handle refuses every absolute link, and one that leaves and comes back, so links are followed here first. Safety
    /// does not rest on the answer, which may be out of date at once.
    fn locate(&self, path: &str) -> Option<PathBuf> {
        let spelled = |path: &Path| path::absolute(path).ok().map(|path| PathBuf::from(tidy(&path)));
        let whole = spelled(Path::new(path))?;
        // The spelling is judged first, since on Windows merely looking at a path may reach another machine.
        if !whole.starts_with(spelled(&self.folder)?) && !whole.starts_with(spelled(&self.real)?) {
            return None;
        }
        let (existing, real) = whole.ancestors().find_map(|part| Some((part, part.canonicalize().ok()?)))?;
        let inside = real.strip_prefix(&self.real).ok()?;
        let missing = whole.strip_prefix(existing).ok()?;
        Some(Path::new(".").components().chain(inside.components()).chain(missing.components()).collect())
    }

    fn read_inside(&self, path: &Path) -> io::Result<Vec<u8>> {
        let found = self.handle.metadata(path)?;
        require_regular(found.is_file(), found.is_dir())?;
        // It may have become a pipe since, so opening does not wait, and what was opened is checked again.
        let file = self.handle.open_with(path, OpenOptions::new().read(true).nonblock(true))?;
        let opened = file.metadata()?;
        require_regular(opened.is_file(), opened.is_dir())?;
        read_bounded(file)
    }

    fn refusal(&self) -> io::Error {
        let message = format!("it is outside `{}`, to which the program is confined", self.folder.display());
        io::Error::new(ErrorKind::PermissionDenied, message)
    }
}

impl Loader for Confined {
    fn read(&mut self, path: &str) -> io::Result<Vec<u8>> {
        let inside = self.locate(path).ok_or_else(|| self.refusal())?;
        self.read_inside(&inside).map_err(|error| if is_escape(&error) { self.refusal() } else { error })
    }

    fn identify(&mut self, path: &str) -> String {
        self.locate(path).map_or_else(|| path.to_owned(), |inside| tidy(&self.real.join(inside)))
    }
}

/// Whether `cap-std` refused a path for leaving the folder. A refusal by the operating system has an error code.
fn is_escape(error: &io::Error) -> bool {
    error.kind() == ErrorKind::PermissionDenied && error.raw_os_error().is_none()
}
