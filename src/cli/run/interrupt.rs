//! Turns Ctrl-C into a request to stop between frames.

use std::process;
use std::sync::OnceLock;
use std::time::{Duration, Instant};

use crate::cli::Refusal;

/// After this long, another Ctrl-C ends the process, whose frame may never end. A sooner one is taken for an echo, since
/// some programs pass a signal on both to their child and to its group.
const PATIENCE: Duration = Duration::from_secs(1);

/// The status that a shell gives to a process that Ctrl-C ended.
const INTERRUPTED: i32 = 130;

static FIRST: OnceLock<Instant> = OnceLock::new();

pub fn catch() -> Result<(), Refusal> {
    let handler = || {
        if FIRST.get_or_init(Instant::now).elapsed() > PATIENCE {
            process::exit(INTERRUPTED);
        }
    };
    ctrlc::set_handler(handler).map_err(|error| Refusal::Message(format!("cannot catch Ctrl-C: {error}")))
}

pub fn has_come() -> bool {
    FIRST.get().is_some()
}
