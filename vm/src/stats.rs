//! What a world can tell of its memory.

/// Where a world's memory has gone, from [`World::stats`](crate::World::stats).
///
/// These are the bytes that count against [`Settings::max_memory`](crate::Settings::max_memory). How many a value takes
/// may change from one release to the next.
///
/// ```
/// # let program = bpvm::compile_file("examples/guard.ron", &bpvm::Library::<()>::new()).unwrap();
/// # let mut world = bpvm_vm::World::new(&program);
/// world.spawn(&mut (), "Guard")?;
/// let stats = world.stats();
/// assert_eq!(stats.total.live, world.memory_used());
/// for class in &stats.classes {
///     println!("{} of {} take {} bytes", class.instances.live, class.name, class.bytes.live);
/// }
/// # Ok::<(), bpvm_vm::Error>(())
/// ```
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Stats {
    /// All kinds together. Their peaks may come at different times, so this one can be less than their sum.
    pub total: Usage,
    /// Actors and constructed objects, without the strings and containers that they hold.
    pub objects: Usage,
    /// Strings and names, the program's constants included.
    pub strings: Usage,
    /// Arrays, and the bindings of dispatchers.
    pub arrays: Usage,
    /// Sets and maps.
    pub sets_and_maps: Usage,
    /// Latent nodes that are waiting.
    pub waits: Usage,
    /// Timers, running or paused.
    pub timers: Usage,
    /// Each class that has had an instance.
    pub classes: Vec<ClassStats>,
    /// How many times unreachable objects have been collected.
    pub collections: u64,
}

/// The part of [`Stats::objects`] that belongs to exactly one class, and none of its children.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct ClassStats {
    /// The class's name.
    pub name: String,
    /// How many there are, counting the unreachable until they are collected.
    pub instances: Usage,
    /// What they take.
    pub bytes: Usage,
}

/// An amount, as it is now and at its highest.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Usage {
    /// Now.
    pub live: usize,
    /// The most at any moment since the world was made.
    pub peak: usize,
}

impl Usage {
    #[inline]
    pub(crate) fn add(&mut self, amount: usize) {
        self.live += amount;
        if self.live > self.peak {
            std::hint::cold_path();
            self.peak = self.live;
        }
    }
}
