//! The flags that carry a world from one run to another, and the files that they name.

use std::path::{Path, PathBuf};

use bpvm::{Change, Error, Program, Restore, Settings, WatchedFiles, World};

use crate::cli::output::{Kind, OutputFile};
use crate::cli::{Console, Disk, Refusal, read_save};

#[derive(clap::Args)]
#[command(next_help_heading = "Saves")]
pub struct Saving {
    /// On stopping, also by Ctrl-C or SIGTERM, save the world to this file
    #[arg(long, value_name = "FILE")]
    pub save: Option<PathBuf>,
    /// Go on from this save, instead of spawning an actor
    #[arg(long, value_name = "FILE")]
    pub load: Option<PathBuf>,
    /// Load even if the graphs have changed so that some of the save is lost
    #[arg(long, requires = "load")]
    allow_loss: bool,
    /// After every frame, save the world and go on in one restored from that; the results are the same
    #[arg(long)]
    pub round_trip: bool,
    /// After every frame, reload the same program
    #[arg(long, hide = true)]
    pub reload_each_frame: bool,
}

impl Saving {
    /// Refuses a `--save` that would fail, or do harm, only after the run.
    pub fn check(&self, sources: &WatchedFiles<Disk>) -> Result<(), Refusal> {
        let Some(path) = &self.save else { return Ok(()) };
        if sources.holds(&path.to_string_lossy()) {
            return Err(Refusal::Message(cannot_save(path, "it is one of the graph's own files")));
        }
        OutputFile::check(path, Kind::Save).map(drop)
    }

    pub fn write(&self, world: &World, console: &Console) -> Result<(), String> {
        let Some(path) = &self.save else { return Ok(()) };
        OutputFile::unchecked(path, Kind::Save).write(&world.save(), console)
    }

    pub fn read(&self, path: &Path, program: &Program, settings: Settings) -> Result<(World, Vec<Change>), Refusal> {
        self.restore(&read_save(path)?, program, settings).map_err(|error| {
            let cause = match error {
                Error::WouldLose(changes) => {
                    let losses = changes.iter().filter(|change| change.is_loss);
                    let list: String = losses.map(|loss| format!("  {loss}\n")).collect();
                    format!(
                        "the graphs have changed, and data would be lost\n{list}`--allow-loss` loads it all the same"
                    )
                }
                other => other.to_string(),
            };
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

fn cannot_save(path: &Path, cause: impl std::fmt::Display) -> String {
    format!("cannot save to `{}`: {cause}", path.display())
}
