//! Compiles a run's graph files, as often as they change.

use std::collections::HashSet;
use std::time::{Duration, Instant};

use bpvm_compiler::{Compiled, ImportNote, Launch};
use bpvm_pipeline::{Options, WatchedFiles};
use bpvm_vm::Program;

use super::flags::Run;
use crate::compile::Build;
use crate::console::Console;
use crate::disk::Disk;
use crate::refusal::Refusal;

pub struct Graphs<'a> {
    run: &'a Run,
    /// The files that the latest compilation read, whether or not it had mistakes.
    pub files: WatchedFiles<Disk>,
    pub compiling: Duration,
    /// Whether a pack or the cache had the latest program.
    pub was_ready: bool,
    /// The notes that the run has shown, which a reload does not repeat.
    shown: HashSet<ImportNote>,
}

impl<'a> Graphs<'a> {
    pub fn new(run: &'a Run) -> Self {
        let files = watcher(run);
        Self { run, files, compiling: Duration::ZERO, was_ready: false, shown: HashSet::new() }
    }

    pub fn compile(&mut self, launch: Option<Launch>, console: &Console) -> Result<Compiled, Refusal> {
        let run = self.run;
        let start = Instant::now();
        self.files = watcher(run);
        let build = Build {
            tier: run.tier,
            hotness_threshold: run.hotness_threshold,
            no_threaded_handlers: run.no_threaded_handlers,
            launch,
            stub: run.stub,
            observable: run.observing.is_on(),
            ..Build::default()
        };
        let (_, options) = run.externs.settings(&build);
        let mut compiled = run.externs.compile(&run.file, &mut self.files, build)?.unless_mod()?;
        if !run.mods.is_empty() {
            compiled.program = self.with_mods(&compiled.program, &options)?;
        }
        self.compiling += start.elapsed();
        self.was_ready = compiled.was_ready;
        console.import_notes(compiled.import_notes.iter().filter(|&note| self.shown.insert(note.clone())));
        Ok(compiled)
    }

    fn with_mods(&mut self, game: &Program, options: &Options) -> Result<Program, Refusal> {
        let mut mods = Vec::new();
        for path in &self.run.mods {
            let compiled = bpvm_pipeline::compile_mod(path, &mut self.files, game, options)?;
            let needs = compiled.needs().to_vec();
            mods.push(compiled.grant(needs));
        }
        game.with_mods(mods).map_err(|error| Refusal::Message(error.to_string()))
    }
}

fn watcher(run: &Run) -> WatchedFiles<Disk> {
    WatchedFiles::through(run.externs.loader(&run.file)).expecting_edits(run.pace.watch)
}
