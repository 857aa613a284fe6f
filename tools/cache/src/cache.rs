//! The public handle on a cache.

use std::path::Path;
use std::sync::Arc;

use bpvm_compiler::driver::{Built, Job};
use bpvm_compiler::{Compiled, Diagnostics, Loader, pack};
use bpvm_vm::Host;

use crate::config::Config;
use crate::counts::CacheStats;
use crate::layers::Layers;
use crate::programs;

/// Compiled programs, by a hash of all that decides them. Set it as `Options::cache`.
///
/// It never changes what compiling gives, and never makes it fail. Clones share their contents, and the last to be dropped
/// [flushes](Cache::flush).
///
/// ```
/// # let folder = tempfile::tempdir()?;
/// let cache = bpvm::Cache::folder(&folder);
/// let mut options = bpvm::Options::default();
/// options.cache = Some(cache.clone());
/// for _ in 0..3 {
///     bpvm::compile("a.ron", &mut [("a.ron", "(version: 1)")].as_slice(), &bpvm::Library::<()>::new(), &options)?;
/// }
/// assert_eq!((cache.stats()[0].misses, cache.stats()[0].hits), (1, 2));
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone)]
pub struct Cache(pub(crate) Arc<Layers>);

impl Cache {
    /// Holds up to 1 GiB, until it is dropped.
    pub fn memory() -> Self {
        Self::open(Config::memory())
    }

    /// Holds up to 1 GiB in a folder, which is made when it is first needed, and drops what is unused for 30 days.
    pub fn folder(path: impl AsRef<Path>) -> Self {
        Self::open(Config::folder(path.as_ref()))
    }

    /// The layers that a RON file describes, with the folders that the environment names. The error has the file's mistakes.
    pub fn from_file(path: impl AsRef<Path>) -> Result<Self, Diagnostics> {
        Self::described(Some(path.as_ref()), false)
    }

    /// Like [`Cache::from_file`], but with no file it uses the command's default layers. `verify` adds the verifying
    /// layer.
    #[doc(hidden)]
    pub fn described(path: Option<&Path>, verify: bool) -> Result<Self, Diagnostics> {
        let mut config = Config::read(path)?;
        config.verify |= verify;
        Ok(Self::open(config))
    }

    fn open(config: Config) -> Self {
        Self(Arc::new(Layers::new(config)))
    }

    /// Finds the job's program here, or compiles it and keeps it. The job's file may be a pack.
    #[doc(hidden)]
    pub fn compile<H: Host>(&self, job: Job, loader: &mut dyn Loader) -> Result<Compiled<H>, Diagnostics> {
        self.compile_with(job, loader, |job, loader| job.build(loader))
    }

    /// Like [`Cache::compile`], with another way to get what [`Job::build`] gives.
    #[doc(hidden)]
    pub fn compile_with<H: Host>(
        &self,
        job: Job,
        loader: &mut dyn Loader,
        build: impl FnOnce(Job, &mut dyn Loader) -> Result<Built<H>, Diagnostics>,
    ) -> Result<Compiled<H>, Diagnostics> {
        pack::load_or_compile(job, loader, |job, loader| programs::compile(&*self.0.top, job, loader, build))
    }

    /// Waits for writes in the background, saves boot files, and cleans up folders if that is due.
    pub fn flush(&self) {
        self.0.top.flush();
    }

    /// The first trouble that it has met, such as a full disk. It gives one at most, once.
    pub fn take_notice(&self) -> Option<String> {
        self.0.notice.take()
    }

    /// What each layer has done since this cache was made. The first is the whole, and each comes before those beneath it.
    pub fn stats(&self) -> Vec<CacheStats> {
        self.0.counters.iter().map(|counter| counter.read()).collect()
    }
}

impl std::fmt::Debug for Cache {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_list().entries(self.0.stores.iter().map(|named| &named.name)).finish()
    }
}
