//! The thread that takes samples, and the host's handle to it.

use std::io;
use std::sync::mpsc::{self, RecvTimeoutError, Sender};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::thread::{self, JoinHandle};
use std::time::{Duration, Instant};

use bpvm_vm::{Host, World};

use crate::collector::Collector;
use crate::profile::Profile;

const DEFAULT_INTERVAL: Duration = Duration::from_millis(1);

/// Samples any number of worlds, from a thread of its own. Dropping it ends the thread, and each world is back to its full
/// speed from its next frame.
pub struct Profiler {
    shared: Arc<Mutex<Shared>>,
    /// The thread runs until its sender is dropped.
    thread: Option<(Sender<()>, JoinHandle<()>)>,
}

struct Shared {
    collector: Collector,
    start: Instant,
    /// When the last sample was taken, since `start`.
    sampled: Duration,
}

impl Profiler {
    /// Starts to take a sample every millisecond. It fails if no thread can be started.
    pub fn start() -> io::Result<Self> {
        Self::with_interval(DEFAULT_INTERVAL)
    }

    /// Like [`Profiler::start`], with this pause between samples. The system may make the pause longer.
    pub fn with_interval(interval: Duration) -> io::Result<Self> {
        if interval.is_zero() {
            return Err(io::Error::new(io::ErrorKind::InvalidInput, "a profiler's interval must be more than zero"));
        }
        let shared = Shared { collector: Collector::default(), start: Instant::now(), sampled: Duration::ZERO };
        let shared = Arc::new(Mutex::new(shared));
        let (sender, stop) = mpsc::channel();
        let for_thread = shared.clone();
        let thread = thread::Builder::new().name("bpvm-profiler".to_owned()).spawn(move || {
            while stop.recv_timeout(interval) == Err(RecvTimeoutError::Timeout) {
                lock(&for_thread).sample();
            }
        })?;
        Ok(Self { shared, thread: Some((sender, thread)) })
    }

    /// Samples a world from now on, also through its reloads and rollbacks. Any other profiler stops sampling it.
    pub fn attach<H: Host>(&self, world: &mut World<H>) {
        let shared = Arc::downgrade(&self.shared);
        let mut track = None;
        world.publish_to(move |beacon| {
            if let Some(shared) = shared.upgrade() {
                let collector = &mut lock(&shared).collector;
                let track = *track.get_or_insert_with(|| collector.free_track());
                collector.add(beacon, track);
            }
        });
    }

    /// Where the time has gone since the profiler was started or cleared. Sampling goes on.
    pub fn profile(&self) -> Profile {
        let shared = lock(&self.shared);
        let (samples, elapsed) = (shared.collector.samples(), shared.sampled);
        drop(shared);
        Profile::new(samples, elapsed)
    }

    /// Forgets the time so far, such as that of loading a level.
    pub fn clear(&self) {
        let mut shared = lock(&self.shared);
        shared.collector.clear();
        shared.start = Instant::now();
        shared.sampled = Duration::ZERO;
    }
}

impl Shared {
    /// A sample stands for all the time since the last, so the totals hold however late the thread wakes.
    fn sample(&mut self) {
        let now = self.start.elapsed();
        self.collector.sample(self.sampled..now);
        self.sampled = now;
    }
}

impl Drop for Profiler {
    fn drop(&mut self) {
        if let Some((sender, thread)) = self.thread.take() {
            drop(sender);
            // A panic of the thread has been reported by the panic hook.
            let _ = thread.join();
        }
    }
}

impl std::fmt::Debug for Profiler {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Profiler").finish_non_exhaustive()
    }
}

fn lock(shared: &Mutex<Shared>) -> MutexGuard<'_, Shared> {
    shared.lock().unwrap_or_else(PoisonError::into_inner)
}
