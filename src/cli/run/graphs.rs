//! Compiles a run's graph files, as often as they change.

use std::time::{Duration, Instant};

use bpvm::{Compiled, WatchedFiles};
use bpvm_compiler::Launch;

use super::Run;
use crate::cli::{Build, Disk, Refusal};

pub struct Graphs<'a> {
    run: &'a Run,
    /// Those of the latest attempt, whether or not it had mistakes.
    pub files: WatchedFiles<Disk>,
    pub compiling: Duration,
    /// Whether a pack or the cache had the latest program.
    pub was_ready: bool,
}

impl<'a> Graphs<'a> {
    pub fn new(run: &'a Run) -> Self {
        let files = WatchedFiles::through(run.externs.loader(&run.file));
        Self { run, files, compiling: Duration::ZERO, was_ready: false }
    }

    pub fn compile(&mut self, launch: Option<Launch>) -> Result<Compiled, Refusal> {
        let (run, start) = (self.run, Instant::now());
        self.files = WatchedFiles::through(run.externs.loader(&run.file));
        let Run { tier, patience, stub, .. } = *run;
        let build = Build { tier, patience, launch, stub, observable: run.observing.is_on(), lints: false };
        let compiled = run.externs.compile(&run.file, &mut self.files, build)?;
        self.compiling += start.elapsed();
        self.was_ready = compiled.was_ready;
        Ok(compiled)
    }
}
