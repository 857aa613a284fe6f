//! Records a run for the debugger's page. Sees the world only through the public observer hook.
#![deny(missing_docs)]
#![forbid(unsafe_code)]

mod actors;
mod json;
mod log;
mod nodes;
mod page;
mod record;
mod recording;

use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use bpvm_picture::Pictures;
use bpvm_vm::{Host, Observation, World};

use self::recording::Recording;

/// Keeps the latest steps of a run, and gives a web page that steps through them, forward and backward.
///
/// The program must be compiled with `Options::observable`. Clones share one recording.
///
/// ```
/// let (path, library) = ("../../graphs/demos/door.ron", bpvm::Library::<()>::new());
/// let mut options = bpvm::Options::default();
/// options.observable = true;
/// let mut world = bpvm::World::new(&bpvm::compile(path, &mut bpvm::Files, &library, &options)?.program);
///
/// let recorder = bpvm::Recorder::default();
/// recorder.attach(&mut world);
/// world.spawn(&mut (), "Door")?;
/// let html = recorder.page(&bpvm::draw(path, &mut bpvm::Files, &library)?);
/// assert!(html.contains("Knock 3"));
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone)]
pub struct Recorder(Arc<Mutex<Recording>>);

impl Recorder {
    #[doc(hidden)]
    pub const DEFAULT_LIMIT: usize = 20_000_000;
    #[doc(hidden)]
    pub const LEAST_LIMIT: usize = 50_000;

    /// Keeps as many of the latest steps as fit in `limit` bytes of the page, with the state of the actors. The pictures, the
    /// table of their nodes and the script come on top. The least limit is 50,000, and that of [`Recorder::default`] is 20,000,000.
    pub fn new(limit: usize) -> Self {
        Self(Arc::new(Mutex::new(Recording::new(limit.max(Self::LEAST_LIMIT)))))
    }

    /// Becomes the world's observer. After a restore, attach it to the new world, and the recording goes on.
    pub fn attach<H: Host>(&self, world: &mut World<H>) {
        let recorder = self.clone();
        world.observe(move |seen| recorder.observe(seen));
    }

    /// For a host with an observer of its own, which must hand on all that it sees.
    pub fn observe(&self, seen: &Observation<'_>) {
        self.recording().observe(seen);
    }

    /// A sentence that says what has been cut to stay within the limit, if anything has. The page shows it too.
    pub fn what_was_cut(&self) -> Option<String> {
        self.recording().what_was_cut()
    }

    /// One HTML file, which needs no network. If the recorder has seen nothing, it only shows the pictures.
    ///
    /// Nodes are found in the pictures by their ids, so start a new recorder when a reload changes the graphs.
    pub fn page(&self, pictures: &Pictures) -> String {
        page::assemble(pictures, &self.recording().to_json())
    }

    fn recording(&self) -> MutexGuard<'_, Recording> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Default for Recorder {
    fn default() -> Self {
        Self::new(Self::DEFAULT_LIMIT)
    }
}

impl std::fmt::Debug for Recorder {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Recorder").finish_non_exhaustive()
    }
}
