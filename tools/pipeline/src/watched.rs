//! Remembers which files a program came from, and notices when they are edited.

use std::io;
use std::time::{Duration, Instant};

use bpvm_compiler::{Files, Loader};

use crate::kept::Claim;

/// The least time between two polls of the files.
const INTERVAL: Duration = Duration::from_millis(50);

/// Loads graph files as [`Files`] or [another loader](WatchedFiles::through) does, and then tells when they change, for a host that reloads them live.
///
/// It watches each file that the compiler asked for, even one that was missing or had mistakes. Use a new one each time you
/// compile. For as long as any exists, the compiler keeps its work, and the same thread's next compilation of that program redoes
/// only what the edits concern.
///
/// ```
/// let (path, library) = ("../../graphs/demos/door.ron", bpvm::Library::<()>::new());
/// let mut files = bpvm::WatchedFiles::default();
/// let mut world = bpvm::World::new(&bpvm::compile(path, &mut files, &library, &Default::default())?.program);
///
/// // Between frames:
/// if files.changed() {
///     files = bpvm::WatchedFiles::default();
///     match bpvm::compile(path, &mut files, &library, &Default::default()) {
///         Ok(compiled) => world.reload(&compiled.program)?.iter().for_each(|change| println!("{change}")),
///         Err(mistakes) => eprintln!("{mistakes}"),
///     }
/// }
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Debug)]
pub struct WatchedFiles<L = Files> {
    loader: L,
    /// Each path, and what it last held. Comparing contents works however an editor saves, which times and inodes do
    /// not.
    files: Vec<(String, Option<Vec<u8>>)>,
    last_poll: Option<Instant>,
    /// Whether the last poll found a difference.
    is_changing: bool,
    claim: Option<Claim>,
}

impl Default for WatchedFiles {
    fn default() -> Self {
        Self::through(Files)
    }
}

impl<L: Loader> WatchedFiles<L> {
    /// Reads through `loader`, both to compile and to look for changes.
    ///
    /// ```
    /// let mut files = bpvm::WatchedFiles::through(bpvm::Confined::to("../../graphs/demos")?);
    /// bpvm::compile("../../graphs/demos/door.ron", &mut files, &bpvm::Library::<()>::new(), &Default::default())?;
    /// assert!(!files.changed());
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    pub fn through(loader: L) -> Self {
        Self { loader, files: Vec::new(), last_poll: None, is_changing: false, claim: Some(Claim::new()) }
    }

    /// With `false`, it only lists the files of a program that will not be reloaded, so the compiler keeps nothing.
    #[doc(hidden)]
    pub fn expecting_edits(self, expects_edits: bool) -> Self {
        Self { claim: self.claim.filter(|_| expects_edits), ..self }
    }

    /// Says once that some file has changed, when it has then stayed the same for a moment, so that an editor can finish.
    ///
    /// Call it as often as you like: it reads the files at most 20 times a second.
    pub fn changed(&mut self) -> bool {
        if self.last_poll.is_some_and(|poll| poll.elapsed() < INTERVAL) {
            return false;
        }
        let was_changing = std::mem::take(&mut self.is_changing);
        for (path, known) in &mut self.files {
            let found = self.loader.read(path).ok();
            self.is_changing |= found != *known;
            *known = found;
        }
        self.last_poll = Some(Instant::now());
        was_changing && !self.is_changing
    }

    /// Whether this is one of the files, by any of its paths.
    #[doc(hidden)]
    pub fn holds(&self, path: &str) -> bool {
        let identity = Files.identify(path);
        self.files.iter().any(|(own, _)| Files.identify(own) == identity)
    }
}

impl<L: Loader> Loader for WatchedFiles<L> {
    fn read(&mut self, path: &str) -> io::Result<Vec<u8>> {
        let contents = self.loader.read(path);
        self.files.push((path.to_owned(), contents.as_ref().ok().cloned()));
        contents
    }

    fn resolve(&mut self, from: &str, import: &str) -> String {
        self.loader.resolve(from, import)
    }

    fn identify(&mut self, path: &str) -> String {
        self.loader.identify(path)
    }

    fn expects_edits(&self) -> bool {
        self.claim.is_some()
    }
}
