//! Compiles a run's graph files, as often as they change.

use std::time::{Duration, Instant};

use bpvm::{Compiled, Diagnostics, WatchedFiles};
use bpvm_compiler::Launch;

use super::Run;

pub struct Graphs<'a> {
    run: &'a Run,
    /// Those of the latest attempt, whether or not it had mistakes.
    pub files: WatchedFiles,
    pub compiling: Duration,
}

impl<'a> Graphs<'a> {
    pub fn new(run: &'a Run) -> Self {
        Self { run, files: WatchedFiles::default(), compiling: Duration::ZERO }
    }

    pub fn compile(&mut self, launch: Option<Launch>) -> Result<Compiled, Diagnostics> {
        let (run, start) = (self.run, Instant::now());
        self.files = WatchedFiles::default();
        let compiled = run.externs.compile(&run.file, &mut self.files, run.tier, launch, run.stub);
        self.compiling += start.elapsed();
        compiled
    }
}
