//! Compiles a run's graph files, as often as they change.

use std::time::{Duration, Instant};

use bpvm::{Compiled, WatchedFiles};
use bpvm_compiler::Launch;

use super::Run;
use crate::cli::{Refusal, Tier};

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

    pub fn compile(&mut self, launch: Option<Launch>) -> Result<Compiled, Refusal> {
        let (run, start) = (self.run, Instant::now());
        self.files = WatchedFiles::default();
        let tier = run.tier.unwrap_or(Tier::Native);
        let compiled = run.externs.compile(&run.file, &mut self.files, tier, launch, run.stub)?;
        // Unless the native tier was asked for by name, a run that cannot have it is only slower.
        if tier == Tier::Native
            && let Err(error) = compiled.program.enable_native_after(run.patience)
            && run.tier.is_some()
        {
            return Err(Refusal::Message(format!("{error}; `--tier fast` needs no machine code")));
        }
        self.compiling += start.elapsed();
        Ok(compiled)
    }
}
