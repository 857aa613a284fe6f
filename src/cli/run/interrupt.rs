//! Turns Ctrl-C, SIGTERM and SIGHUP into a request to stop between frames.

use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use crate::cli::{Refusal, stopping};

/// After this long, another signal ends the process, whose frame may never end. A sooner one is taken for an echo, since
/// some programs pass a signal on both to their child and to its group.
const ECHO_TIME: Duration = Duration::from_secs(1);

/// The status that a shell gives to a process that Ctrl-C ended.
const INTERRUPTED: i32 = 130;

static HAS_WORLD: AtomicBool = AtomicBool::new(false);

/// Until [`defer`] is called there is nothing to save, so a signal ends the process at once.
pub fn catch() -> Result<(), Refusal> {
    let handler = || {
        if !HAS_WORLD.load(Ordering::SeqCst) {
            stopping::exit(INTERRUPTED, "the run was stopped before it began");
        }
        if stopping::request() > ECHO_TIME {
            stopping::exit(INTERRUPTED, "a second signal ended the run");
        }
    };
    keeping_needless_signals(|| ctrlc::set_handler(handler))
        .map_err(|error| Refusal::Message(format!("cannot catch Ctrl-C: {error}")))
}

/// From now on, a signal lets the frame finish.
pub fn defer() {
    HAS_WORLD.store(true, Ordering::SeqCst);
}

/// `ctrlc` takes all three signals. This gives SIGTERM and SIGHUP back if the run has no file to write, or if they were being
/// ignored, as under `nohup`.
#[cfg(unix)]
fn keeping_needless_signals<T>(install: impl FnOnce() -> T) -> T {
    // SAFETY: it is only given `SIG_IGN`, or what a process starts with, which is that or `SIG_DFL`.
    let set = |signal, action| unsafe { libc::signal(signal, action) };
    let before = [libc::SIGTERM, libc::SIGHUP].map(|signal| (signal, set(signal, libc::SIG_IGN)));
    let installed = install();
    for (signal, action) in before {
        if action == libc::SIG_IGN || !stopping::owes_files() {
            set(signal, action);
        }
    }
    installed
}

#[cfg(not(unix))]
fn keeping_needless_signals<T>(install: impl FnOnce() -> T) -> T {
    install()
}
