//! The flags that watch a run node by node, and the one observer that serves them.

use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use bpvm_debugger::Recorder;
use bpvm_vm::World;

use super::profile::Profile;
use super::record::Record;
use super::trace::Trace;
use crate::Console;

#[derive(clap::Args)]
#[command(next_help_heading = "Debugging (these run unoptimised code)")]
pub struct Observing {
    /// Write each step, with its pins' values and the variables that it changes, to standard error
    #[arg(long)]
    trace: bool,
    /// On stopping, write the nodes that took the most time to standard error
    #[arg(long)]
    profile: bool,
    #[command(flatten)]
    pub record: Record,
    /// Compile the probes that an observer needs, and show nothing
    #[arg(long, hide = true)]
    observe: bool,
}

impl Observing {
    pub fn is_on(&self) -> bool {
        self.trace || self.profile || self.record.path.is_some() || self.observe
    }

    pub fn start(&self, console: &Console, recorder: Option<Recorder>) -> Observers {
        let (trace, profile) = (self.trace.then(|| Trace::new(console.clone())), self.profile.then(Profile::default));
        Observers(self.is_on().then(|| Arc::new(Mutex::new(All { trace, profile, recorder }))))
    }
}

/// They outlast each world of a run.
#[derive(Clone)]
pub struct Observers(Option<Arc<Mutex<All>>>);

struct All {
    trace: Option<Trace>,
    profile: Option<Profile>,
    recorder: Option<Recorder>,
}

impl Observers {
    pub fn attach(&self, world: &mut World) {
        let observers = self.clone();
        if self.0.is_some() {
            world.observe(move |seen| {
                let Some(mut all) = observers.all() else { return };
                all.profile.iter_mut().for_each(|profile| profile.observe(seen));
                all.trace.iter_mut().for_each(|trace| trace.observe(seen));
                all.recorder.iter().for_each(|recorder| recorder.observe(seen));
            });
        }
    }

    pub fn finish(&self, console: &Console) {
        self.all().and_then(|mut all| all.profile.take()).inspect(|profile| console.aside(profile));
    }

    fn all(&self) -> Option<MutexGuard<'_, All>> {
        self.0.as_ref().map(|all| all.lock().unwrap_or_else(PoisonError::into_inner))
    }
}
