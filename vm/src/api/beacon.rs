//! What a profiler needs of a world: where it is running, read from another thread.

use std::sync::Arc;

use super::host::Host;
use super::world::World;
use crate::bytecode::{Code, FunctionId, Label};
use crate::engine::Linked;
use crate::world::{Position, Published, Publisher};

/// Is given the beacon of each program that a world runs.
pub(super) type BeaconSink = Box<dyn FnMut(Beacon) + Send>;

/// Shows where one world is in one program. Once it is dropped, the world stops publishing at its next frame.
pub struct Beacon {
    program: Arc<Linked>,
    published: Arc<Published>,
}

/// An op of a program.
pub type OpId = (FunctionId, Label);

/// What a world that is not idle is doing.
pub struct Activity {
    /// The frame, unless the host has called a graph between two.
    pub frame: Option<u64>,
    /// The function at which the running entry began, unless the world is between two.
    pub entry: Option<FunctionId>,
    /// The op, if it is one that is marked.
    pub op: Option<OpId>,
}

impl Beacon {
    /// The program's code, which the ids refer to.
    pub fn code(&self) -> &Code {
        &self.program.code
    }

    /// What the world is doing at this moment.
    pub fn activity(&self) -> Option<Activity> {
        let position = self.published.position();
        let frame = self.published.frame();
        (position != Position::IDLE).then(|| Activity { frame, entry: position.entry(), op: self.op_at(position) })
    }

    /// For each entry and op, an estimate of the work that was done there while no op was marked.
    pub fn unmarked_work(&self) -> impl Iterator<Item = (FunctionId, OpId, f64)> {
        let work = self.published.work().into_iter();
        work.filter_map(|(position, work)| Some((position.entry()?, self.op_at(position)?, work)))
    }

    /// Whether the world has been dropped, or has gone on to another program or profiler.
    pub fn is_finished(&self) -> bool {
        Arc::strong_count(&self.published) == 1
    }

    fn op_at(&self, position: Position) -> Option<OpId> {
        let decoded = &self.program.executable.decoded[position.instr()?];
        Some((decoded.function, decoded.label))
    }
}

impl<H: Host> World<H> {
    /// Starts to publish where the world is running. `sink` gets a beacon now, and another whenever the program changes.
    #[doc(hidden)]
    pub fn publish_to(&mut self, mut sink: impl FnMut(Beacon) + Send + 'static) {
        sink(self.new_beacon());
        self.beacon_sink = Some(Box::new(sink));
    }

    /// Goes on publishing to the profiler of the world that this one replaces.
    pub(super) fn inherit_profiler(&mut self, old: &mut Self) {
        let Some(publisher) = old.state.publisher.take().filter(|publisher| !publisher.is_abandoned()) else { return };
        if Arc::ptr_eq(&self.program.linked, &old.program.linked) {
            self.state.publisher = Some(publisher);
            self.beacon_sink = old.beacon_sink.take();
        } else if let Some(mut sink) = old.beacon_sink.take() {
            sink(self.new_beacon());
            self.beacon_sink = Some(sink);
        }
    }

    fn new_beacon(&mut self) -> Beacon {
        let publisher = self.state.publisher.insert(Publisher::new());
        Beacon { program: self.program.linked.clone(), published: publisher.published.clone() }
    }
}
