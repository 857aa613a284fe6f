//! The flags that carry a world from one run to another, and the files that they name.

use std::path::{Path, PathBuf};

use bpvm_pipeline::WatchedFiles;
use bpvm_vm::{Change, Error, Program, Restore, Settings, World};

use crate::console::Console;
use crate::disk::{Disk, read_save};
use crate::output::{OutputFile, OutputKind};
use crate::refusal::Refusal;

#[derive(clap::Args)]
#[command(next_help_heading = "Saves")]
#[command(group(clap::ArgGroup::new("may_lose").args(["load", "watch"]).multiple(true)))]
pub struct Saving {
    /// On stopping, also by Ctrl-C or SIGTERM, save the world to this file
    #[arg(long, value_name = "FILE")]
    pub save: Option<PathBuf>,
    /// Go on from this save, instead of spawning an actor
    #[arg(long, value_name = "FILE")]
    pub load: Option<PathBuf>,
    /// Load, or reload under --watch, even if the graphs have changed so that some of the save is lost
    #[arg(long, requires = "may_lose")]
    allow_loss: bool,
    /// After every frame, save the world and go on in one restored from that; the results are the same
    #[arg(long)]
    pub round_trip: bool,
    /// After every frame, reload the same program
    #[arg(long, hide = true)]
    pub reload_each_frame: bool,
}

impl Saving {
    /// Refuses, before the run starts, a `--save` that would fail or would overwrite the wrong file.
    pub fn check(&self, sources: &WatchedFiles<Disk>) -> Result<(), Refusal> {
        let Some(path) = &self.save else { return Ok(()) };
        if sources.holds(&path.to_string_lossy()) {
            return Err(Refusal::Message(cannot_save(path, "it is one of the graph's own files")));
        }
        OutputFile::check(path, OutputKind::Save).map(drop)
    }

    /// Whether data that a reload drops would be missing from a save that was stored before this run.
    pub fn needs_guard(&self) -> bool {
        let continues_a_save = |path: &PathBuf| self.load.is_some() || path.metadata().is_ok_and(|file| file.len() > 0);
        !self.allow_loss && self.save.as_ref().is_some_and(continues_a_save)
    }

    pub fn write(&self, world: &World, console: &Console) -> Result<(), String> {
        let Some(path) = &self.save else { return Ok(()) };
        OutputFile::unchecked(path, OutputKind::Save).write(&world.save(), console)
    }

    pub fn read(&self, path: &Path, program: &Program, settings: Settings) -> Result<(World, Vec<Change>), Refusal> {
        self.restore(&read_save(path)?, program, settings).map_err(|error| {
            let cause = explain(&error, "`--allow-loss` loads it all the same");
            Refusal::Message(format!("cannot load `{}`: {cause}", path.display()))
        })
    }

    pub fn restore(&self, save: &[u8], program: &Program, settings: Settings) -> Result<(World, Vec<Change>), Error> {
        let mut options = Restore::default();
        options.settings = settings;
        options.allow_loss = self.allow_loss;
        World::restore_with(program, save, options)
    }
}

/// Why a reload under `--watch` did not happen.
pub fn cannot_reload(error: &Error) -> Refusal {
    Refusal::Message(explain(error, "`--save` would store that loss; undo the edit, or run again with `--allow-loss`"))
}

/// The error, and then the advice if it is a refusal to lose data.
fn explain(error: &Error, advice: &str) -> String {
    match error {
        Error::WouldLose(_) => format!("{error}\n{advice}"),
        _ => error.to_string(),
    }
}

fn cannot_save(path: &Path, cause: impl std::fmt::Display) -> String {
    format!("cannot save to `{}`: {cause}", path.display())
}
