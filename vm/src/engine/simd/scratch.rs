//! One thread's working memory for running blocks, and the results that it collects. It is reused for its capacity.
#![forbid(unsafe_code)]

use foldhash::HashSet;

use super::loops::Chunk;
use super::mask::Mask;
use crate::bytecode::{FunctionId, Label};
use crate::world::Handle;

#[derive(Default)]
pub struct Scratch {
    /// The kernel's frame, with a column for each slot.
    pub frame: Vec<Chunk>,
    /// For each basic block, the lanes that wait at its start.
    pub waiting: Vec<Mask>,
    /// The arguments and then the results of a library node, for one lane.
    pub node_slots: Vec<u64>,

    pub side_exits: Vec<SideExit>,
    /// The frames of the side exits, end to end.
    pub exit_frames: Vec<u64>,
    /// Every object that a lane has looked at through a handle.
    pub seen: HashSet<Handle>,
    /// The calls and back edges of all the lanes.
    pub steps: u64,
    #[cfg(feature = "jit")]
    pub costs: super::costs::Costs,
}

/// A call that a lane began, and that the interpreter must finish.
#[derive(Clone, Copy)]
pub struct SideExit {
    /// The actor's position in spawn order.
    pub serial: u64,
    /// The actor's slots.
    pub this: *mut u64,
    pub function: FunctionId,
    /// The op to resume at.
    pub label: Label,
    /// Where its frame starts in [`Scratch::exit_frames`].
    pub frame_start: usize,
}

impl Scratch {
    /// Forgets the results of the last batch.
    pub fn clear(&mut self) {
        self.side_exits.clear();
        self.exit_frames.clear();
        self.seen.clear();
        self.steps = 0;
        #[cfg(feature = "jit")]
        self.costs.clear();
    }

    /// Moves another thread's results into these.
    #[cfg(feature = "threads")]
    pub fn absorb(&mut self, other: &mut Self) {
        let base = self.exit_frames.len();
        let rebased = |exit: SideExit| SideExit { frame_start: base + exit.frame_start, ..exit };
        self.side_exits.extend(other.side_exits.drain(..).map(rebased));
        self.exit_frames.append(&mut other.exit_frames);
        self.seen.extend(other.seen.drain());
        self.steps += std::mem::take(&mut other.steps);
    }
}
