//! The flags that watch a run node by node, and the one observer that serves them.

use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use bpvm_debugger::Recorder;
use bpvm_vm::World;

use super::record::RecordFlags;
use crate::console::Console;
use crate::trace::Trace;

#[derive(clap::Args)]
#[command(next_help_heading = "Debugging (these run unoptimised code)")]
pub struct RunDebugFlags {
    /// Write each step, with its pins' values and the variables that it changes, to standard error
    #[arg(long)]
    trace: bool,
    #[command(flatten)]
    pub record: RecordFlags,
    /// Compile the probes that an observer needs, and show nothing
    #[arg(long, hide = true)]
    observe: bool,
}

impl RunDebugFlags {
    pub fn is_on(&self) -> bool {
        self.trace || self.record.path.is_some() || self.observe
    }

    pub fn start(&self, console: &Console, recorder: Option<Recorder>) -> RunObservers {
        let trace = self.trace.then(|| Trace::new(console.clone()));
        RunObservers(self.is_on().then(|| Arc::new(Mutex::new(ObserverSet { trace, recorder }))))
    }
}

/// The observers that the flags ask for, if any. They outlive each world, since `--round-trip` replaces it every frame.
#[derive(Clone)]
pub struct RunObservers(Option<Arc<Mutex<ObserverSet>>>);

struct ObserverSet {
    trace: Option<Trace>,
    recorder: Option<Recorder>,
}

impl RunObservers {
    pub fn attach(&self, world: &mut World) {
        if self.0.is_none() {
            return;
        }
        let observers = self.clone();
        world.observe(move |seen| {
            let Some(mut all) = observers.all() else { return };
            if let Some(trace) = &mut all.trace {
                trace.observe(seen);
            }
            if let Some(recorder) = &all.recorder {
                recorder.observe(seen);
            }
        });
    }

    fn all(&self) -> Option<MutexGuard<'_, ObserverSet>> {
        self.0.as_ref().map(|all| all.lock().unwrap_or_else(PoisonError::into_inner))
    }
}
