//! Keeps the work of compiling watched programs, so that a reload redoes only what an edit concerns.
//!
//! A host makes a new watcher for each compilation, so the work cannot be in that. It is with the thread that compiled, and is
//! dropped when that thread ends, or drops the process's last watcher.

use std::cell::RefCell;
use std::sync::atomic::{AtomicUsize, Ordering};

use bpvm_compiler::driver::{Built, Job};
use bpvm_compiler::incremental::Recompiler;
use bpvm_compiler::{Diagnostics, Loader};
use bpvm_vm::Host;

/// How many programs a thread keeps the work of.
const MAX_PROGRAMS: usize = 4;

static CLAIMS: AtomicUsize = AtomicUsize::new(0);

thread_local! {
    /// By the path of the main file, the latest last.
    static KEPT: RefCell<Vec<(String, Recompiler)>> = const { RefCell::new(Vec::new()) };
}

/// A watcher's interest in the kept work.
#[derive(Debug)]
pub struct Claim(());

impl Claim {
    pub fn new() -> Self {
        CLAIMS.fetch_add(1, Ordering::Relaxed);
        Self(())
    }
}

impl Drop for Claim {
    fn drop(&mut self) {
        if CLAIMS.fetch_sub(1, Ordering::Relaxed) == 1 {
            // The thread may be ending, and have dropped its own already.
            _ = KEPT.try_with(RefCell::take);
        }
    }
}

/// Gives what [`Job::build`] would.
pub fn build<H: Host>(job: Job, loader: &mut dyn Loader) -> Result<Built<H>, Diagnostics> {
    // It is taken out while it works, since a loader may itself compile, or panic.
    let kept = KEPT.with_borrow_mut(|kept| kept.extract_if(.., |(path, _)| path == job.path).next());
    let (path, mut recompiler) = kept.unwrap_or_else(|| (job.path.to_owned(), Recompiler::default()));
    let built = recompiler.build(job, loader);
    KEPT.with_borrow_mut(|kept| {
        if kept.len() == MAX_PROGRAMS {
            kept.remove(0);
        }
        kept.push((path, recompiler));
    });
    built
}

#[cfg(test)]
mod tests;
