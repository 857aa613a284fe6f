//! Where a program's files come from.

use std::io;
use std::path::{Component, Path, PathBuf};

use foldhash::HashMap;

use super::foreign::Translator;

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

    /// What turns this loader's files of another format into graph files, if it has any such.
    #[doc(hidden)]
    fn translator(&self) -> Option<&'static dyn Translator> {
        None
    }

    /// Whether its files are being watched for edits, so that it is worth keeping a compilation's work for the next.
    #[doc(hidden)]
    fn expects_edits(&self) -> bool {
        false
    }
}

/// Files in memory, each a path and its contents.
impl<P: AsRef<str>, C: AsRef<[u8]>> Loader for &[(P, C)] {
    fn read(&mut self, path: &str) -> io::Result<Vec<u8>> {
        let file = self.iter().find(|(own, _)| tidy(Path::new(own.as_ref())) == tidy(Path::new(path)));
        file.map(|(_, contents)| contents.as_ref().to_vec()).ok_or_else(|| io::ErrorKind::NotFound.into())
    }
}

/// A loader that reads through another, and has a translator for its foreign files.
pub struct TranslatingLoader<'l> {
    pub loader: &'l mut dyn Loader,
    pub translator: &'static dyn Translator,
}

impl Loader for TranslatingLoader<'_> {
    fn read(&mut self, path: &str) -> io::Result<Vec<u8>> {
        self.loader.read(path)
    }

    fn resolve(&mut self, from: &str, import: &str) -> String {
        self.loader.resolve(from, import)
    }

    fn identify(&mut self, path: &str) -> String {
        self.loader.identify(path)
    }

    fn translator(&self) -> Option<&'static dyn Translator> {
        Some(self.translator)
    }
}

/// A loader that reads each file once, so that every reader sees the same bytes, even if it is a pipe or is being edited.
pub struct MemoizingLoader<'l> {
    loader: &'l mut dyn Loader,
    contents: HashMap<String, io::Result<Vec<u8>>>,
    has_one_reader: bool,
}

impl<'l> MemoizingLoader<'l> {
    pub fn new(loader: &'l mut dyn Loader) -> Self {
        Self { loader, contents: HashMap::default(), has_one_reader: false }
    }

    /// This loader, for the last that will read through it. That one is given the files themselves, and not copies.
    pub fn for_last_reader(&mut self) -> &mut Self {
        self.has_one_reader = true;
        self
    }

    /// Reads a file, and keeps the result for later readers.
    pub fn look(&mut self, path: &str) -> &io::Result<Vec<u8>> {
        self.contents.entry(path.to_owned()).or_insert_with(|| self.loader.read(path))
    }

    /// Reads a file without keeping it, for when nobody else will ask for it.
    pub fn take(&mut self, path: &str) -> io::Result<Vec<u8>> {
        self.contents.remove(path).unwrap_or_else(|| self.loader.read(path))
    }
}

impl Loader for MemoizingLoader<'_> {
    fn read(&mut self, path: &str) -> io::Result<Vec<u8>> {
        if self.has_one_reader {
            return self.take(path);
        }
        self.look(path).as_ref().cloned().map_err(|error| io::Error::new(error.kind(), error.to_string()))
    }

    fn resolve(&mut self, from: &str, import: &str) -> String {
        self.loader.resolve(from, import)
    }

    fn identify(&mut self, path: &str) -> String {
        self.loader.identify(path)
    }

    fn translator(&self) -> Option<&'static dyn Translator> {
        self.loader.translator()
    }
}

/// The path `import`, relative to the folder of the file `from`.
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
