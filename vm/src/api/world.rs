//! [`World`], through which a host runs a program.

use super::access::{WorldMut, WorldRef};
use super::beacon::BeaconSink;
use super::cx::requests;
use super::host::Host;
use super::members::{Binding, Method, VariableName};
use super::program::Program;
use super::text::text_requests;
use super::time::time_requests;
use super::waits::wait_requests;
use crate::engine::HostState;
use crate::error::Error;
use crate::marshal::{Data, Pins, Ticket, Value};
use crate::schedule::Frames;
use crate::stats::Stats;
use crate::world::{Object, Observation, Observing, Output, Settings, State};

/// A running program: its objects, waits and timers, and its clock.
///
/// It stores nothing of the host's. Each call that may run graphs borrows the host's state, and lends it to the host's nodes.
/// If one of those panics, the event that called it stops, as it would for a fault. The panic resumes once the world is
/// consistent again, which for [`World::tick`] is at the end of the frame.
///
/// ```
/// # let program = bpvm::compile_file("examples/guard.ron", &bpvm::Library::<()>::new()).unwrap();
/// let mut world = bpvm_vm::World::new(&program);
/// let guard = world.spawn_with(&mut (), "Guard", &[("Health", 50.into())])?;
/// world.tick(&mut (), 1.0 / 60.0)?;
/// assert_eq!(world.get::<f64>(guard, "Health")?, 50.0);
/// for output in world.take_output() {
///     println!("{output}");
/// }
/// # Ok::<(), bpvm_vm::Error>(())
/// ```
pub struct World<H: Host = ()> {
    pub(super) program: Program<H>,
    pub(super) state: State,
    pub(super) frames: Frames,
    pub(super) beacon_sink: Option<BeaconSink>,
}

impl<H: Host> World<H> {
    /// Makes an empty world at frame 0, with the default limits.
    pub fn new(program: &Program<H>) -> Self {
        Self::with_settings(program, Settings::default())
    }

    /// Makes an empty world at frame 0, with these settings.
    pub fn with_settings(program: &Program<H>, settings: Settings) -> Self {
        let state = State::new(&program.linked, settings);
        Self { state, program: program.clone(), frames: Frames::default(), beacon_sink: None }
    }

    /// Runs one frame that lasts `seconds` of real time. Warnings and faults go to the [output](World::take_output), and a fault in one
    /// actor does not stop the others.
    pub fn tick(&mut self, host: &mut H::State<'_>, seconds: f64) -> Result<(), Error> {
        if !(seconds >= 0.0 && self.state.clock.advanced(seconds, self.state.speed).is_finite()) {
            return Err(Error::FrameLength(seconds));
        }
        self.run_frame(host, seconds);
        self.world_with_host(host).finish(Ok(()))
    }

    /// Takes the printed lines, warnings and faults since the last call. It is empty if a [sink](World::on_output) gets them.
    ///
    /// A world buffers output up to about an eighth of [`Settings::max_memory`], and drops the rest with a warning. Faults have
    /// a separate allowance. When that is full too, one last fault says how many were dropped.
    pub fn take_output(&mut self) -> Vec<Output> {
        self.state.output.take()
    }

    /// Sends all output to `sink` as it happens, starting with any that has not been taken.
    pub fn on_output(&mut self, mut sink: impl FnMut(Output) + Send + 'static) {
        for output in self.take_output() {
            sink(output);
        }
        self.state.sink = Some(Box::new(sink));
    }

    /// Shows `observer` all that happens from now on, and replaces any earlier observer. A panic in it is handled like one in a
    /// sink.
    ///
    /// Unless the program was compiled with `Options::observable`, it sees only [`Event::Says`](crate::Event::Says). While
    /// a world has an observer, its actors tick one by one and not in lanes.
    pub fn observe(&mut self, observer: impl FnMut(&Observation<'_>) + Send + 'static) {
        self.state.observer = Some(Box::new(observer));
        self.state.observing = Observing::new();
    }

    /// Whether nothing is left to happen: no wait, running timer, ticking actor or collection that was asked for. While
    /// the game is paused, only what runs in a pause counts, and finding that takes time in proportion to the world's size.
    pub fn is_idle(&self) -> bool {
        let state = &self.state;
        if state.speed.is_paused {
            return !state.collector.is_asked && !state.has_work_in_pause(&self.program.linked);
        }
        state.waits.is_empty() && !state.timers.any_running() && state.tick_list.is_empty() && !state.collector.is_asked
    }

    /// Whether `QuitGame` has run. What that means is up to the host.
    pub fn quit_requested(&self) -> bool {
        self.state.quit
    }

    /// Forgets that `QuitGame` has run. A save keeps the request, so a game that saves as it quits should call this first.
    pub fn cancel_quit(&mut self) {
        self.state.quit = false;
    }

    /// The bytes that count against [`Settings::max_memory`].
    pub fn memory_used(&self) -> usize {
        self.state.heap.memory().total().live
    }

    /// The memory in use by kind and by class, with the peaks. The counts are always kept, so this only copies them.
    pub fn stats(&self) -> Stats {
        self.state.stats(&self.program.linked)
    }

    /// The program that it runs.
    pub fn program(&self) -> &Program<H> {
        &self.program
    }

    requests!(host: &mut H::State<'_>);
    time_requests!();
    text_requests!();
    wait_requests!();

    /// Makes an actor whose `BeginPlay` has not run, and which calls can reach even after it is destroyed.
    #[doc(hidden)]
    pub fn create_pinned(&mut self, class: &str) -> Result<Object, Error> {
        let actor = self.world_mut().create(class, true, &[])?;
        self.state.end_deferral(&self.program.linked, actor.handle);
        self.state.pinned = Some(actor.handle);
        Ok(actor)
    }

    /// Runs the `BeginPlay` of the actor from [`World::create_pinned`].
    #[doc(hidden)]
    pub fn begin_pinned(&mut self, host: &mut H::State<'_>) {
        if let Some(actor) = self.pinned() {
            self.world_with_host(host).begin_play(actor);
        }
    }

    #[doc(hidden)]
    pub fn pinned(&self) -> Option<Object> {
        self.state.pinned.map(|handle| Object { world: self.state.id, handle })
    }

    #[doc(hidden)]
    #[cfg(feature = "testing")]
    pub fn drop_and_count_leaked_bytes(mut self) -> usize {
        self.clear();
        self.memory_used()
    }

    #[inline]
    fn world_ref(&self) -> WorldRef<'_> {
        WorldRef { program: &self.program.linked, state: &self.state }
    }

    #[inline]
    pub(super) fn world_mut(&mut self) -> WorldMut<'_> {
        WorldMut { program: &self.program.linked, state: &mut self.state, host: HostState::NONE }
    }
}

impl<H: Host> Drop for World<H> {
    fn drop(&mut self) {
        self.clear();
    }
}

impl<H: Host> std::fmt::Debug for World<H> {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("World")
            .field("frame", &self.frame())
            .field("objects", &self.state.objects.instances.len())
            .finish_non_exhaustive()
    }
}
