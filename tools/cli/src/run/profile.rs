//! `--profile` and `--profile-trace`: samples a run, and reports where its time went.

use std::path::{Path, PathBuf};

use bpvm_profiler::Profiler;
use bpvm_vm::World;

use crate::console::Console;
use crate::output::{OutputFile, OutputKind};
use crate::refusal::Refusal;

#[derive(clap::Args)]
#[command(next_help_heading = "Profiling")]
pub struct ProfileFlags {
    /// On stopping, write the blueprints, events and nodes that took the most time to standard error
    #[arg(long)]
    profile: bool,
    /// On stopping, also by Ctrl-C or SIGTERM, write the profile as a JSON trace, which Perfetto opens
    #[arg(long, value_name = "FILE")]
    pub profile_trace: Option<PathBuf>,
}

pub struct Profiling {
    profiler: Profiler,
    shows_table: bool,
    trace: Option<OutputFile>,
}

impl ProfileFlags {
    /// Starts the profiler, if that was asked for. A path that is unwritable, or is one of the run's `other_outputs`, is
    /// refused now and not after the run.
    pub fn start(&self, other_outputs: [Option<&Path>; 2]) -> Result<Option<Profiling>, Refusal> {
        let trace = self.profile_trace.as_deref().map(|path| OutputFile::check(path, OutputKind::Trace)).transpose()?;
        if let Some(trace) = &trace
            && other_outputs.into_iter().flatten().any(|other| trace.is_same_file(other))
        {
            return Err(trace.refuse("--save or --record names it too"));
        }
        if !self.profile && trace.is_none() {
            return Ok(None);
        }
        let profiler = Profiler::start().map_err(|error| Refusal::Message(format!("cannot profile: {error}")))?;
        Ok(Some(Profiling { profiler, shows_table: self.profile, trace }))
    }
}

impl Profiling {
    pub fn attach(&self, world: &mut World) {
        self.profiler.attach(world);
    }

    pub fn finish(self, console: &Console) {
        let profile = self.profiler.profile();
        if let Some(trace) = &self.trace
            && let Err(message) = trace.write(profile.to_trace().as_bytes(), console)
        {
            console.fault(message);
        }
        if self.shows_table {
            console.print_stderr(profile);
        }
    }
}
