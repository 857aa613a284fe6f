//! Compiles a run's graph files, as often as they change.

use std::collections::HashSet;
use std::time::{Duration, Instant};

use bpvm_compiler::Compiled;
use bpvm_compiler::{ImportNote, Launch};
use bpvm_pipeline::WatchedFiles;

use super::Run;
use crate::{Build, Console, Disk, Refusal};

pub struct Graphs<'a> {
    run: &'a Run,
    /// Those of the latest attempt, whether or not it had mistakes.
    pub files: WatchedFiles<Disk>,
    pub compiling: Duration,
    /// Whether a pack or the cache had the latest program.
    pub was_ready: bool,
    /// The notes that the run has shown, which a reload does not repeat.
    shown: HashSet<ImportNote>,
}

impl<'a> Graphs<'a> {
    pub fn new(run: &'a Run) -> Self {
        let files = WatchedFiles::through(run.externs.loader(&run.file));
        Self { run, files, compiling: Duration::ZERO, was_ready: false, shown: HashSet::new() }
    }

    pub fn compile(&mut self, launch: Option<Launch>, console: &Console) -> Result<Compiled, Refusal> {
        let (run, start) = (self.run, Instant::now());
        self.files = WatchedFiles::through(run.externs.loader(&run.file));
        let Run { tier, hotness_threshold, stub, .. } = *run;
        let build =
            Build { tier, hotness_threshold, launch, stub, observable: run.observing.is_on(), ..Build::default() };
        let compiled = run.externs.compile(&run.file, &mut self.files, build)?;
        self.compiling += start.elapsed();
        self.was_ready = compiled.was_ready;
        console.import_notes(compiled.import_notes.iter().filter(|&note| self.shown.insert(note.clone())));
        Ok(compiled)
    }
}
