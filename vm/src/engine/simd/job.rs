//! Runs one thread's share of a batch, block by block. It first saves what a rollback would need.
#![allow(unsafe_code)]

use super::block::{BlockRun, WorldAccess};
use super::loops::Chunk;
use super::mask::Mask;
use super::scratch::Scratch;
use crate::bytecode::ClassId;
use crate::engine::linked::Linked;
use crate::layout::{COLUMN, LANES};
#[cfg(feature = "threads")]
use crate::world::Objects;
use crate::world::Published;

/// A copy of one slot of each instance in a block.
pub type SavedColumn = [u64; LANES];

/// The actors of a batch that are in one block.
pub struct Group {
    pub class: ClassId,
    /// The block's index among those of its class.
    pub block: usize,
    pub lanes: Mask,
    /// Where its columns start in the batch's snapshot.
    pub snapshot_start: usize,
}

impl Group {
    pub fn key(&self) -> (ClassId, usize) {
        (self.class, self.block)
    }
}

/// Some consecutive groups of a batch, to be run on one thread.
pub struct Job<'a, 'w> {
    pub program: &'w Linked,
    /// `DeltaSeconds`, in every lane.
    pub delta: Chunk,
    /// The most steps that one lane may take, or 0 for no limit.
    pub max_steps: u64,
    pub groups: &'a [Group],
    /// Where to save the columns that the kernels may write, starting with the first group's. `None` if the batch
    /// cannot be rolled back.
    pub snapshot: Option<&'a mut [SavedColumn]>,
    /// Present if the world is being profiled, and this is the share of its own thread.
    pub published: Option<&'a Published>,
}

impl<'w> Job<'_, 'w> {
    /// # Safety
    /// `world` must be a world of this program, in which the groups' lanes are live instances. Meanwhile no other
    /// thread may use a field that these kernels write in these blocks, or write one that they read.
    pub unsafe fn run(self, mut world: WorldAccess<'_, 'w>, scratch: &mut Scratch) {
        let Self { program, ref delta, max_steps, groups, snapshot, published } = self;
        let mut snapshot = snapshot.into_iter().flatten();
        for group in groups {
            let Some(kernel) = program.lanes.kernel(group.class) else { continue };
            let vars = world.objects().columns.block(group.class, group.block).as_ptr();
            for (&slot, saved) in kernel.written_slots.iter().zip(&mut snapshot) {
                // SAFETY: the block has an initialised column for each slot of its class, and the kernel names no
                // other.
                *saved = unsafe { *vars.add(slot as usize * COLUMN).cast() };
            }
            let mut block = BlockRun { world: &mut world, program, max_steps, scratch, kernel, delta, vars, published };
            // SAFETY: the kernel and the block are both this class's, and the caller vouches for the lanes.
            unsafe { block.run(group.lanes) };
        }
    }
}

/// A job that may be split into parts which run at the same time.
///
/// Invariant: the job may run on these objects. No other job has any of its blocks, and none writes a field that another
/// reads through a handle.
#[cfg(feature = "threads")]
pub struct ParallelJob<'a, 'w> {
    job: Job<'a, 'w>,
    objects: &'a Objects,
}

#[cfg(feature = "threads")]
impl<'a, 'w> ParallelJob<'a, 'w> {
    /// # Safety
    /// As for [`Job::run`], on the world that has these objects, until every part has run. The job's kernels must commute,
    /// and its groups be distinct.
    pub unsafe fn new(job: Job<'a, 'w>, objects: &'a Objects) -> Self {
        Self { job, objects }
    }

    pub fn group_count(&self) -> usize {
        self.job.groups.len()
    }

    /// Moves the last `count` groups, of which there must be at least one, to a new part.
    pub fn split_off(&mut self, count: usize) -> Self {
        let job = &mut self.job;
        let groups = job.groups.split_off(job.groups.len() - count..).unwrap_or_default();
        let snapshot = job.snapshot.as_mut().and_then(|all| all.split_off_mut(groups[0].snapshot_start..));
        Self { job: Job { groups, snapshot, published: None, ..*job }, objects: self.objects }
    }

    pub fn run(self, scratch: &mut Scratch) {
        // SAFETY: this is the type's invariant, which splitting keeps, since the parts share no group.
        unsafe { self.job.run(WorldAccess::Objects(self.objects), scratch) };
    }
}
