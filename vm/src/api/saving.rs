//! Saving, restoring, reloading and rolling back, as a host asks for them. Each builds a second world beside the first, so
//! one that fails changes nothing.

use std::marker::PhantomData;

use super::host::Host;
use super::program::Program;
use super::world::World;
use crate::error::{Change, Error};
use crate::fault::Report;
use crate::save::{self, Image, MapHandle, ReloadHistory, RestoreOptions, Restored, SnapshotExtras, file};
use crate::world::{Output, Settings, Stale, WorldId};

/// How to [restore](World::restore_with) a save.
///
/// ```
/// # let program = bpvm::compile_file("examples/guard.ron", &bpvm::Library::<()>::new()).unwrap();
/// # let save = bpvm_vm::World::new(&program).save();
/// let mut options = bpvm_vm::Restore::default();
/// options.allow_loss = true;
/// let (world, changes) = bpvm_vm::World::restore_with(&program, &save, options)?;
/// # Ok::<(), bpvm_vm::Error>(())
/// ```
#[derive(Clone, Default)]
#[non_exhaustive]
pub struct Restore<'a> {
    /// The limits and the allocator, which a save does not hold. The seed is ignored.
    pub settings: Settings,
    /// Whether to restore even if the graphs have changed so that saved data is dropped or reset.
    pub allow_loss: bool,
    /// Translates opaque handles, for a host whose own ids change as it loads. It takes the name of a handle's type and its
    /// saved bits, and returns the new bits. It is not called for a handle of 0.
    pub map_handle: Option<MapHandle<'a>>,
}

impl std::fmt::Debug for Restore<'_> {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let Self { settings, allow_loss, .. } = self;
        f.debug_struct("Restore").field("settings", settings).field("allow_loss", allow_loss).finish_non_exhaustive()
    }
}

/// A world's state at one moment, in memory, from [`World::snapshot`].
///
/// ```
/// # let program = bpvm::compile_file("examples/guard.ron", &bpvm::Library::<()>::new()).unwrap();
/// # let mut world = bpvm_vm::World::new(&program);
/// let snapshot = world.snapshot();
/// let hash = world.state_hash();
/// world.spawn(&mut (), "Guard")?;
/// world.rollback(&snapshot)?;
/// assert_eq!(world.state_hash(), hash);
/// # Ok::<(), bpvm_vm::Error>(())
/// ```
pub struct Snapshot<H: Host = ()> {
    world: WorldId,
    image: Image<'static>,
    extras: SnapshotExtras,
    /// Ties the snapshot to one host type, since the closures in `extras` take that host's state.
    host: PhantomData<fn(H) -> H>,
}

impl<H: Host> Clone for Snapshot<H> {
    fn clone(&self) -> Self {
        Self { image: self.image.clone(), extras: self.extras.clone(), ..*self }
    }
}

impl<H: Host> std::fmt::Debug for Snapshot<H> {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Snapshot").field("frame", &self.image.counters.frame).finish_non_exhaustive()
    }
}

impl<H: Host> World<H> {
    /// Serialises all of the world's state. The same state gives the same bytes, in every tier and on every platform.
    ///
    /// ```
    /// # let program = bpvm::compile_file("examples/guard.ron", &bpvm::Library::<()>::new()).unwrap();
    /// let mut world = bpvm_vm::World::new(&program);
    /// let guard = world.spawn_with(&mut (), "Guard", &[("Health", 50.into())])?;
    /// let restored = bpvm_vm::World::restore(&program, &world.save())?;
    /// assert_eq!(restored.get::<f64>(guard, "Health")?, 50.0);
    /// # Ok::<(), bpvm_vm::Error>(())
    /// ```
    pub fn save(&self) -> Vec<u8> {
        file::seal(&save::capture(&self.program.linked, &self.state, None))
    }

    /// A hash of what [`World::save`] gives, by which two machines can tell that their worlds agree.
    pub fn state_hash(&self) -> u64 {
        file::checksum(&save::capture(&self.program.linked, &self.state, None))
    }

    /// Makes a world that continues from a save, with the default limits. The graphs may have changed since the save, but if
    /// that would lose data, this fails with [`Error::WouldLose`].
    ///
    /// The new world has no [sink](World::on_output) or [hooks](World::on_spawn), and none of the host's closures are [bound](World::bind).
    pub fn restore(program: &Program<H>, save: &[u8]) -> Result<Self, Error> {
        Self::restore_with(program, save, Restore::default()).map(|(world, _)| world)
    }

    /// Like [`World::restore`], with options. Also returns a list of all that was not carried over unchanged.
    pub fn restore_with(program: &Program<H>, save: &[u8], options: Restore<'_>) -> Result<(Self, Vec<Change>), Error> {
        let image = file::open(save)?;
        let how = RestoreOptions { map_handle: options.map_handle, ..RestoreOptions::default() };
        let (mut world, Restored { changes, .. }) =
            Self::from_image(program, options.settings, &image, &SnapshotExtras::default(), how)?;
        world.state.id = WorldId::unknown();
        // The saved world has already given the warnings about defaults. Faults are kept: they mean that this world lacks some.
        let faults = world.take_output().into_iter().filter(|output| matches!(output, Output::Fault(_)));
        for fault in faults {
            world.state.emit(&program.linked, fault);
        }
        Ok((world, if options.allow_loss { changes } else { refuse_loss(changes)? }))
    }

    /// Switches this world to another program, and lists all that was not carried over unchanged. After an error, the world is
    /// as it was.
    ///
    /// Objects, tickets and bindings stay valid. So do typed handles, such as a [`Method`](crate::Method), if the new program
    /// has what they name.
    ///
    /// If the new program has no mods of its own, those of the world are linked into it, and one that no longer fits is an error.
    pub fn reload(&mut self, program: &Program<H>) -> Result<Vec<Change>, Error> {
        if program.mods().is_empty() && !self.program.mods().is_empty() {
            return self.reload_exactly(&program.with_mods(self.program.mods().iter().cloned())?);
        }
        self.reload_exactly(program)
    }

    pub(super) fn reload_exactly(&mut self, program: &Program<H>) -> Result<Vec<Change>, Error> {
        let (world, restored) = self.reloaded(program, &self.snapshot(), RestoreOptions::default())?;
        self.finish_reload(world);
        Ok(restored.changes)
    }

    /// A reload that a later one can take back, for the command's `--watch`. A number may return to a narrower type, and an
    /// output that is read again gets the value that an earlier reload left out.
    ///
    /// If it loses anything, `accept` is shown this world and the losses, and may refuse them with [`Error::WouldLose`].
    #[doc(hidden)]
    pub fn reload_undoably(
        &mut self,
        program: &Program<H>,
        history: &mut ReloadHistory,
        accept: impl FnOnce(&Self, &[Change]) -> bool,
    ) -> Result<Vec<Change>, Error> {
        let snapshot = self.snapshot();
        let options = RestoreOptions { narrows: true, earlier: &history.0, ..RestoreOptions::default() };
        let (world, restored) = self.reloaded(program, &snapshot, options)?;
        let losses: Vec<Change> = restored.changes.iter().filter(|change| change.is_loss).cloned().collect();
        if !losses.is_empty() && !accept(self, &losses) {
            return Err(Error::WouldLose(losses));
        }
        if restored.has_left_out {
            history.0.push(snapshot.image);
        }
        self.finish_reload(world);
        Ok(restored.changes)
    }

    /// What [`World::reload_undoably`] would lose, sorted.
    #[doc(hidden)]
    pub fn losses_in(&self, program: &Program<H>) -> Result<Vec<Change>, Error> {
        let (_, restored) =
            self.reloaded(program, &self.snapshot(), RestoreOptions { narrows: true, ..RestoreOptions::default() })?;
        Ok(restored.changes.into_iter().filter(|change| change.is_loss).collect())
    }

    /// Builds a copy of this world for another program. Its output has the warnings and faults from that program's defaults,
    /// unless the program is the same.
    fn reloaded(
        &self,
        program: &Program<H>,
        snapshot: &Snapshot<H>,
        options: RestoreOptions<'_>,
    ) -> Result<(Self, Restored), Error> {
        let settings = &self.state.settings;
        let (mut world, restored) =
            Self::from_image(program, settings.clone(), &snapshot.image, &snapshot.extras, options)?;
        if program.linked.id == self.program.linked.id {
            world.take_output();
        }
        // Defaults that exceed the memory budget refuse the reload, unless the old program's exceeded it too.
        let is_out_of_memory = |world: &mut Self| world.has_fault(|fault| fault.is_out_of_memory);
        if is_out_of_memory(&mut world) && !is_out_of_memory(&mut Self::with_settings(&self.program, settings.clone()))
        {
            return Err(Error::OutOfMemory);
        }
        Ok((world, restored))
    }

    fn finish_reload(&mut self, mut reloaded: Self) {
        let of_defaults = reloaded.take_output();
        self.state.queue_hooks_of_dropped(&self.program.linked, &reloaded.state);
        self.adopt(reloaded, Stale::Reloaded);
        for output in of_defaults {
            self.state.emit(&self.program.linked, output);
        }
        self.state.end_request(&self.program.linked);
    }

    /// Whether the buffered output has a fault that passes `test`. The output is left as it was.
    fn has_fault(&mut self, test: impl Fn(&Report) -> bool) -> bool {
        let output = self.take_output();
        let found = output.iter().any(|output| matches!(output, Output::Fault(fault) if test(fault)));
        for output in output {
            self.state.emit(&self.program.linked, output);
        }
        found
    }

    /// Records the world's state in memory, for [`World::rollback`]. It is quicker than a save, and also records which of the
    /// host's closures are bound.
    pub fn snapshot(&self) -> Snapshot<H> {
        let mut extras = SnapshotExtras::default();
        let image = save::capture(&self.program.linked, &self.state, Some(&mut extras));
        Snapshot { world: self.state.id, image, extras, host: PhantomData }
    }

    /// Returns the world to a snapshot. It fails if a reload since then has changed the graphs so that data would be lost. After
    /// an error, the world is as it was.
    ///
    /// Handles and tickets that were made after the snapshot will be handed out again. If the same things happen, they refer to
    /// the same objects and waits.
    pub fn rollback(&mut self, snapshot: &Snapshot<H>) -> Result<(), Error> {
        let settings = self.state.settings.clone();
        let (world, restored) =
            Self::from_image(&self.program, settings, &snapshot.image, &snapshot.extras, RestoreOptions::default())?;
        refuse_loss(restored.changes)?;
        self.adopt(world, Stale::RolledBack);
        self.state.id = self.state.id.or(snapshot.world);
        Ok(())
    }

    fn from_image(
        program: &Program<H>,
        settings: Settings,
        image: &Image,
        extras: &SnapshotExtras,
        options: RestoreOptions<'_>,
    ) -> Result<(Self, Restored), Error> {
        let mut world = Self::with_settings(program, settings);
        let options = RestoreOptions { lacks_constants: world.has_fault(|_| true), ..options };
        let restored = save::restore(&program.linked, &mut world.state, image, extras, options)?;
        Ok((world, restored))
    }

    /// Takes on another world's state and program, and keeps its own identity, hooks and output. `why` is for the tickets
    /// that this ends.
    fn adopt(&mut self, mut other: Self, why: Stale) {
        other.state.id = self.state.id;
        other.state.inherit_stale(&other.program.linked, (&mut self.state, &self.program.linked), why);
        other.state.sink = self.state.sink.take();
        other.state.hooks = std::mem::take(&mut self.state.hooks);
        other.state.hooks.relink(&other.program.linked);
        other.state.observer = self.state.observer.take();
        other.state.output = std::mem::take(&mut self.state.output);
        other.inherit_profiler(self);
        *self = other;
    }
}

fn refuse_loss(changes: Vec<Change>) -> Result<Vec<Change>, Error> {
    let (losses, others): (Vec<_>, _) = changes.into_iter().partition(|change| change.is_loss);
    if losses.is_empty() { Ok(others) } else { Err(Error::WouldLose(losses)) }
}
