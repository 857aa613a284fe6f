//! The seed, the limits and the allocator of a world.

use crate::heap::Allocator;
use crate::text::Translations;

/// The seed, the limits and the allocator of a world.
///
/// ```
/// let mut settings = bpvm_vm::Settings::default();
/// settings.max_memory = 16 << 20;
/// # let program = bpvm::compile_file("examples/guard.ron", &bpvm::Library::<()>::new()).unwrap();
/// let world = bpvm_vm::World::with_settings(&program, settings);
/// ```
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Settings {
    /// The seed of the world's random numbers.
    pub seed: u64,
    /// The most steps in one entry from outside, or 0 for no limit. A step is a call, one round of a loop, or up to
    /// about a microsecond of other work, which is counted and not timed.
    pub max_steps: u64,
    /// The most steps in one frame, or 0 for no limit. The entry that passes it is a fault, though it may finish unless
    /// it takes this many steps alone. The ticks, waits and timers that are passed over go first in the next frame.
    pub max_frame_steps: u64,
    /// The most nested calls.
    pub max_depth: u32,
    /// The most bytes for objects, strings, containers, waits and timers. With all its overhead, a running world holds
    /// at most three times this, and 96 MiB.
    pub max_memory: usize,
    /// The most objects at once, actors included.
    pub max_objects: usize,
    /// The most waits at once, and separately the most timers.
    pub max_waits: usize,
    /// The most bytes in one string or name.
    pub max_string: usize,
    /// Whether a warning is a fault.
    pub strict: bool,
    /// The most threads that the ticks of many actors of one class run on: the caller's, and others from the current
    /// `rayon` pool. The results are the same, and host nodes run only on the caller's. It counts only with the feature
    /// `threads`.
    pub threads: usize,
    /// Where its objects, strings and containers are kept.
    pub allocator: Allocator,
    /// The languages that it can show a `Text` in. With none, every text shows its source.
    pub translations: Translations,
}

impl Default for Settings {
    fn default() -> Self {
        Self {
            seed: 0,
            max_steps: 10_000_000,
            max_frame_steps: 0,
            max_depth: 1000,
            max_memory: 1 << 30,
            max_objects: 10_000_000,
            max_waits: 10_000_000,
            max_string: 1 << 30,
            strict: false,
            threads: 1,
            allocator: Allocator::default(),
            translations: Translations::default(),
        }
    }
}
