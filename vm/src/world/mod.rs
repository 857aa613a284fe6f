//! A world as its host sees it: the objects of one program, and the time that passes for them.

mod collect;
mod format;
mod frame;
mod objects;
mod queue;
mod roster;
mod setup;
mod state;
mod timers;
mod waits;

pub(crate) use objects::Handle;
pub(crate) use roster::Ticker;
pub(crate) use state::{Clock, State};
pub(crate) use timers::Timers;
pub(crate) use waits::Waiter;

use crate::code::{ClassId, MethodId};
use crate::error::Error;
use crate::exec::Machine;
use crate::fault::Report;
use crate::program::Program;
use crate::value::{Object, Value};

/// A running program: its objects, waits and timers, and its clock.
pub struct World {
    program: Program,
    state: State,
    frames: frame::Frames,
}

/// The seed and the limits of a world.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Settings {
    /// For the world's random numbers.
    pub seed: u64,
    /// The most steps in one entry from outside, or 0 for no limit. A step is a call, one round of a loop, or 1,024
    /// elements of work inside a library node.
    pub max_steps: u64,
    /// The most nested calls.
    pub max_depth: u32,
    /// The most bytes for objects, strings, containers, waits and timers.
    pub max_memory: usize,
    /// Whether a warning is a fault.
    pub strict: bool,
}

impl Default for Settings {
    fn default() -> Self {
        Self { seed: 0, max_steps: 10_000_000, max_depth: 1000, max_memory: 1 << 30, strict: false }
    }
}

/// Something that a world has to say.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Output {
    /// From `PrintString`.
    Line {
        /// The frame in which it was printed.
        frame: u64,
        /// With no line break added.
        text: String,
    },
    /// Something went wrong, and the chain went on.
    Warning(Report),
    /// Something went wrong, and the entry from outside was abandoned.
    Fault(Report),
}

impl World {
    /// An empty world, at frame 0.
    pub fn new(program: &Program, settings: Settings) -> Self {
        Self { state: State::new(&program.0, settings), program: program.clone(), frames: frame::Frames::default() }
    }

    /// Sends all output to `sink` as it happens, starting with any that has not been taken.
    pub fn on_output(&mut self, mut sink: impl FnMut(Output) + Send + 'static) {
        self.take_output().into_iter().for_each(&mut sink);
        self.state.sink = Some(Box::new(sink));
    }

    /// The output since the last time, unless a [sink](World::on_output) has had it.
    pub fn take_output(&mut self) -> Vec<Output> {
        std::mem::take(&mut self.state.output)
    }

    /// Makes an actor, and runs its `BeginPlay`. A fault there leaves it alive, and goes to the output.
    pub fn spawn(&mut self, class: &str) -> Result<Object, Error> {
        let actor = self.create(class)?;
        let mut machine = Machine::new(&self.program.0, &mut self.state);
        machine.notify(actor.0, MethodId::BEGIN_PLAY, &[]);
        self.state.bury(&self.program.0);
        Ok(actor)
    }

    /// Makes an actor, whose `BeginPlay` has not run.
    pub fn create(&mut self, class: &str) -> Result<Object, Error> {
        let program = &*self.program.0;
        let found = program.code.classes.iter().find(|(_, candidate)| candidate.name == class);
        let (id, _) = found.ok_or_else(|| Error::Unknown(format!("there is no class `{class}`")))?;
        if !program.layout.descends(id, ClassId::ACTOR) {
            return Err(Error::Mismatch(format!("`{class}` is not an actor")));
        }
        self.state.create(program, id).map(Object).map_err(|_| Error::OutOfMemory)
    }

    /// Calls an event or function of an object, and gives its outputs.
    pub fn call(&mut self, object: Object, name: &str, args: &[Value]) -> Result<Vec<Value>, Error> {
        let outputs = crate::value::call(&self.program.0, &mut self.state, object, name, args);
        self.state.bury(&self.program.0);
        outputs
    }

    /// Runs one frame of this length.
    pub fn tick(&mut self, seconds: f64) -> Result<(), Error> {
        if !(seconds >= 0.0 && (self.time() + seconds).is_finite()) {
            return Err(Error::FrameLength(seconds));
        }
        self.frames.run(&self.program.0, &mut self.state, seconds);
        Ok(())
    }

    /// The number of the latest frame.
    pub fn frame(&self) -> u64 {
        self.state.clock.frame
    }

    /// The sum of the frames' lengths, in seconds.
    pub fn time(&self) -> f64 {
        self.state.clock.time
    }

    /// Whether nothing is left to happen: no wait, running timer, ticking actor or collection that was asked for.
    pub fn is_idle(&self) -> bool {
        let state = &self.state;
        state.waits.is_empty() && !state.timers.any_running() && state.roster.is_empty() && !state.collector.is_asked
    }

    /// Whether `QuitGame` has run.
    pub fn quit_requested(&self) -> bool {
        self.state.quit
    }

    /// The bytes that count against [`Settings::max_memory`].
    pub fn memory_used(&self) -> usize {
        self.state.heap.memory.used()
    }

    /// Lets [`World::call`] reach an actor even after it is destroyed.
    #[doc(hidden)]
    pub fn pin(&mut self, actor: Object) {
        self.state.pinned = Some(actor.0);
    }

    #[doc(hidden)]
    pub fn drop_and_count_leaked_bytes(mut self) -> usize {
        self.state.clear(&self.program.0);
        self.memory_used()
    }
}

impl Drop for World {
    fn drop(&mut self) {
        self.state.clear(&self.program.0);
    }
}
