//! Whether a run has been asked to stop, and which files it has yet to write. That is global, because signals arrive on another
//! thread, and the process may have to end from anywhere.

use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::process;
use std::sync::{Mutex, MutexGuard, OnceLock, PoisonError};
use std::time::{Duration, Instant};

use bpvm_vm::internal::Printable;

static FIRST_REQUEST: OnceLock<Instant> = OnceLock::new();
static PENDING: Mutex<Vec<PathBuf>> = Mutex::new(Vec::new());

/// Asks the run to stop at the end of its frame. Gives the time since it was first asked.
pub fn request() -> Duration {
    FIRST_REQUEST.get_or_init(Instant::now).elapsed()
}

pub fn is_requested() -> bool {
    FIRST_REQUEST.get().is_some()
}

/// Notes that the run is to write this file when it stops.
pub fn add_pending_file(path: &Path) {
    pending().push(path.to_owned());
}

/// Notes that the file has been written, or that its failure is being reported.
pub fn remove_pending_file(path: &Path) {
    pending().retain(|pending| pending != path);
}

pub fn has_pending_files() -> bool {
    !pending().is_empty()
}

/// Ends the process, and names the files that are left unwritten. It bypasses the console, which may be stuck in a
/// write.
pub fn exit(status: i32, reason: &str) -> ! {
    for path in pending().iter() {
        let _ = writeln!(io::stderr(), "error: did not save to `{}`: {reason}", Printable(path.display()));
    }
    process::exit(status)
}

fn pending() -> MutexGuard<'static, Vec<PathBuf>> {
    PENDING.lock().unwrap_or_else(PoisonError::into_inner)
}
