//! Where a program's files come from.

use std::fs::{self, File};
use std::io::{self, Read};
use std::path::{Component, Path, PathBuf};

use foldhash::HashMap;

/// The largest file that is read, in bytes.
pub const MAX_FILE: usize = 1 << 29;

/// A source of graph files: a file system, an archive, or strings in memory.
///
/// ```
/// struct Zip(std::collections::HashMap<&'static str, &'static str>);
///
/// impl bpvm::Loader for Zip {
///     fn read(&mut self, path: &str) -> std::io::Result<Vec<u8>> {
///         Ok(self.0.get(path).ok_or(std::io::ErrorKind::NotFound)?.as_bytes().to_vec())
///     }
/// }
///
/// let mut zip = Zip([("a.ron", r#"(version: 1, imports: ["b.ron"])"#), ("b.ron", "(version: 1)")].into());
/// bpvm::compile("a.ron", &mut zip, &bpvm::Library::<()>::new(), &Default::default())?;
/// # Ok::<(), bpvm::Diagnostics>(())
/// ```
pub trait Loader {
    /// The contents of a file, in UTF-8, or in UTF-16 with a byte order mark.
    fn read(&mut self, path: &str) -> io::Result<Vec<u8>>;

    /// The path of what the file `from` imports as `import`. By default, an import is relative to that file's folder.
    fn resolve(&mut self, from: &str, import: &str) -> String {
        tidy(&beside(from, import))
    }

    /// What all the paths of one file have in common, so that it is read once.
    fn identify(&mut self, path: &str) -> String {
        tidy(Path::new(path))
    }
}

/// Loads graph files from the file system.
///
/// ```
/// let compiled = bpvm::compile("missing.ron", &mut bpvm::Files, &bpvm::Library::<()>::new(), &Default::default());
/// assert!(compiled.unwrap_err().to_string().contains("missing.ron"));
/// ```
#[derive(Clone, Copy, Debug, Default)]
pub struct Files;

impl Loader for Files {
    fn read(&mut self, path: &str) -> io::Result<Vec<u8>> {
        let mut bytes = Vec::new();
        File::open(path)?.take(MAX_FILE as u64 + 1).read_to_end(&mut bytes)?;
        Ok(bytes)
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

/// Files in memory, each a path and its contents.
impl<P: AsRef<str>, C: AsRef<[u8]>> Loader for &[(P, C)] {
    fn read(&mut self, path: &str) -> io::Result<Vec<u8>> {
        let file = self.iter().find(|(own, _)| tidy(Path::new(own.as_ref())) == tidy(Path::new(path)));
        file.map(|(_, contents)| contents.as_ref().to_vec()).ok_or_else(|| io::ErrorKind::NotFound.into())
    }
}

/// Reads each file once, so that all who look at it see the same bytes, even if it is a pipe or is being edited.
pub struct Remembering<'l> {
    loader: &'l mut dyn Loader,
    contents: HashMap<String, io::Result<Vec<u8>>>,
}

impl<'l> Remembering<'l> {
    pub fn new(loader: &'l mut dyn Loader) -> Self {
        Self { loader, contents: HashMap::default() }
    }

    pub fn look(&mut self, path: &str) -> &io::Result<Vec<u8>> {
        self.contents.entry(path.to_owned()).or_insert_with(|| self.loader.read(path))
    }

    /// For a file that nobody else will ask for.
    pub fn take(&mut self, path: &str) -> io::Result<Vec<u8>> {
        self.contents.remove(path).unwrap_or_else(|| self.loader.read(path))
    }
}

impl Loader for Remembering<'_> {
    fn read(&mut self, path: &str) -> io::Result<Vec<u8>> {
        self.look(path).as_ref().cloned().map_err(|error| io::Error::new(error.kind(), error.to_string()))
    }

    fn resolve(&mut self, from: &str, import: &str) -> String {
        self.loader.resolve(from, import)
    }

    fn identify(&mut self, path: &str) -> String {
        self.loader.identify(path)
    }
}

pub fn beside(from: &str, import: &str) -> PathBuf {
    Path::new(from).parent().unwrap_or(Path::new("")).join(import)
}

/// Drops each `.`, and each `..` along with the folder before it.
pub fn tidy(path: &Path) -> String {
    let mut tidy = PathBuf::new();
    for part in path.components() {
        match part {
            Component::CurDir => {}
            Component::ParentDir if tidy.file_name().is_some() => _ = tidy.pop(),
            _ => tidy.push(part),
        }
    }
    tidy.display().to_string().replace(std::path::MAIN_SEPARATOR, "/")
}
