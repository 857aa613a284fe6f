//! Turns Ctrl-C, SIGTERM and SIGHUP into a request to stop between frames.

use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use crate::refusal::Refusal;
use crate::stopping;

/// After this long, a second signal ends the process, whose frame may never end. An earlier one is taken for a
/// duplicate, since some programs forward a signal both to their child and to its group.
const DUPLICATE_WINDOW: Duration = Duration::from_secs(1);

/// The status that a shell gives to a process that Ctrl-C ended.
const INTERRUPTED: i32 = 130;

static HAS_WORLD: AtomicBool = AtomicBool::new(false);

/// Installs the signal handler. Until [`defer`] is called there is nothing to save, so a signal ends the process at
/// once.
pub fn catch() -> Result<(), Refusal> {
    let handler = || {
        if !HAS_WORLD.load(Ordering::SeqCst) {
            stopping::exit(INTERRUPTED, "the run was stopped before it began");
        }
        if stopping::request() > DUPLICATE_WINDOW {
            stopping::exit(INTERRUPTED, "a second signal ended the run");
        }
    };
    install(handler).map_err(|error| Refusal::Message(format!("cannot catch Ctrl-C: {error}")))
}

/// From now on, a signal lets the frame finish.
pub fn defer() {
    HAS_WORLD.store(true, Ordering::SeqCst);
}

/// Always catches SIGINT. Catches SIGTERM and SIGHUP only if the run has a file to write, and they were not being ignored, as
/// SIGHUP is under `nohup`.
#[cfg(unix)]
fn install(handler: fn()) -> std::io::Result<()> {
    use signal_hook::consts::{SIGHUP, SIGINT, SIGTERM};

    let mut wanted = vec![SIGINT];
    if stopping::has_pending_files() {
        wanted.extend([SIGTERM, SIGHUP].into_iter().filter(|&signal| !is_ignored(signal)));
    }
    let mut signals = signal_hook::iterator::Signals::new(wanted)?;
    std::thread::Builder::new().name("signals".to_owned()).spawn(move || {
        for _ in signals.forever() {
            handler();
        }
    })?;
    Ok(())
}

#[cfg(not(unix))]
fn install(handler: fn()) -> Result<(), ctrlc::Error> {
    ctrlc::set_handler(handler)
}

/// Whether the process inherited `SIG_IGN` for this signal.
#[cfg(unix)]
fn is_ignored(signal: i32) -> bool {
    use std::io::IsTerminal;

    let status = std::fs::read_to_string("/proc/self/status").unwrap_or_default();
    let mask = status.lines().find_map(|line| line.strip_prefix("SigIgn:"));
    match mask.and_then(|mask| u128::from_str_radix(mask.trim(), 16).ok()) {
        Some(mask) => mask & (1 << (signal - 1)) != 0,
        // Without `/proc` there is no safe way to ask. `nohup` always takes standard error away from the terminal.
        None => signal == signal_hook::consts::SIGHUP && !std::io::stderr().is_terminal(),
    }
}
