//! Runs one batch: first its blocks in lanes, and then their side exits in the interpreter, in spawn order.
#![allow(unsafe_code)]

use std::ops::Range;

use super::block::WorldAccess;
use super::hazard::HazardCheck;
use super::job::{Group, Job, SavedColumn};
use super::kernel::FieldAccesses;
use super::loops::Chunk;
use super::scratch::{Scratch, SideExit};
use crate::bytecode::Id;
use crate::engine::machine::{IdleMachine, Machine};
use crate::engine::registers::CurrentOp;
use crate::heap::Holding;
use crate::layout::{COLUMN, LANES};
use crate::spans::span;
use crate::world::{Position, Ticker};

/// The lanes are slower if more than one actor in this many takes a side exit or is rolled back.
const ACTORS_PER_TOLERATED_EXIT: usize = 5;
/// After a batch that was slower in lanes, its classes tick one by one for this many frames.
const BACKOFF_FRAMES: u64 = 32;
/// The most bytes that one object takes in [`Scratch::seen`].
const SEEN_BYTES: usize = 24;

/// Consecutive actors of the tick list whose kernels may run in any order.
pub struct Batch {
    /// The actors' positions in the tick list.
    pub tickers: Range<usize>,
    /// Sorted by [`Group::key`].
    pub groups: Vec<Group>,
    pub fields: FieldAccesses,
    /// Whether a lane can take a side exit for more than a warning. If not, the rest of its call can have no hazard.
    pub has_exits: bool,
}

/// The memory that all the batches of a world share.
#[derive(Default)]
pub struct Workspace {
    scratch: Scratch,
    #[cfg(feature = "threads")]
    worker_scratch: Vec<Scratch>,
    /// Each column that the running batch may write, as it was before.
    snapshot: Vec<SavedColumn>,
    /// For each class, the first frame in which it may use lanes again.
    backoff_until: Vec<u64>,
}

impl Batch {
    /// Ticks the batch's actors, and returns how many of them have had their turn. The others are unchanged.
    ///
    /// # Safety
    /// `tickers` must be the actors that the batch was planned from, and still be in this machine's tick list.
    pub unsafe fn run(
        &mut self,
        machine: &mut IdleMachine<'_>,
        tickers: &[Ticker],
        workspace: &mut Workspace,
    ) -> usize {
        let first = tickers[0];
        let last = tickers[tickers.len() - 1];
        let frame = machine.state.clock.frame;
        workspace.backoff_until.resize(machine.program.code.classes.len(), 0);
        machine.tick_late_before(first.serial);

        let is_backing_off = self.groups.iter().any(|group| workspace.backoff_until[group.class.index()] > frame);
        // A call takes one step, and a second one if it takes a side exit.
        let lacks_budget = machine.state.budget.is_set() && machine.state.budget.share(tickers.len()) < 2;
        // An observer can read any actor's variables at any line or warning, so none may tick ahead of its turn.
        let is_observed = machine.state.observer.is_some();
        if is_backing_off || lacks_budget || is_observed || machine.state.tick_list.has_late_before(last.serial) {
            return 0;
        }
        if !self.reserve_workspace(machine) {
            return 0;
        }

        self.mask_out_absent(machine, last.serial);
        // SAFETY: each lane was a live actor when the frame's list was made, and those that are gone have been masked
        // out.
        unsafe { self.run_blocks(machine, tickers.len(), workspace) };
        machine.publish(|_| Position::SCHEDULING);
        let tick = machine.program.lanes.kernel(first.class).map(|kernel| kernel.function);
        machine.pay_steps(workspace.scratch.steps, tick);
        // SAFETY: `run_blocks` has just filled the workspace.
        let done = unsafe { self.finish_side_exits(machine, tickers, workspace) };

        let wasted = workspace.scratch.side_exits.len() + tickers.len() - done;
        let was_slower = wasted * ACTORS_PER_TOLERATED_EXIT > tickers.len();
        #[cfg(feature = "jit")]
        let was_slower = was_slower || (machine.jit().is_some() && workspace.scratch.costs.favour_native_code());
        if was_slower {
            for group in &self.groups {
                workspace.backoff_until[group.class.index()] = frame + BACKOFF_FRAMES;
            }
        }
        machine.state.tick_list.begin_turn(tickers[done - 1].serial);
        done
    }

    /// Charges the world for the most memory that the workspace may need, which is when every lane takes a side exit.
    /// Returns false if the world cannot spare it.
    fn reserve_workspace(&self, machine: &mut Machine<'_>) -> bool {
        let program = machine.program;
        // The side exits of other threads are copied.
        let copies = if machine.state.settings.threads > 1 { 2 } else { 1 };
        let mut bytes = machine.state.objects.instances.len() * SEEN_BYTES;
        for group in &self.groups {
            let Some(kernel) = program.lanes.kernel(group.class) else { continue };
            let exit_bytes = size_of::<SideExit>() + program.code.functions[kernel.function].slots.len() * 8;
            bytes += kernel.written_slots.len() * size_of::<SavedColumn>();
            bytes += group.lanes.count_ones() as usize * exit_bytes * copies;
        }
        machine.state.heap.memory_mut().hold_if_spare(Holding::LaneWorkspace, bytes)
    }

    /// Clears the lanes of the actors, up to this serial, that were destroyed or disabled earlier in the frame.
    fn mask_out_absent(&mut self, machine: &mut Machine<'_>, last_serial: u64) {
        while let Some(absent) = machine.state.tick_list.absent_until(last_serial) {
            let ticks_again = machine.state.objects.get(absent.handle).is_some_and(|instance| instance.tick_enabled);
            if !ticks_again && let Some((group, lane)) = self.find_lane(absent) {
                self.groups[group].lanes &= !(1 << lane);
            }
        }
    }

    /// Runs every group's kernel, and leaves the results and the snapshot in the workspace.
    ///
    /// # Safety
    /// The groups' lanes must be live instances in this machine's world.
    unsafe fn run_blocks(&mut self, machine: &mut Machine<'_>, actors: usize, workspace: &mut Workspace) {
        span!(DEBUG, "lanes", actors);
        let budget = machine.state.budget;
        let may_roll_back = self.has_exits || budget.is_set();
        let mut columns = 0;
        if may_roll_back {
            for group in &mut self.groups {
                group.snapshot_start = columns;
                columns += machine.program.lanes.kernel(group.class).map_or(0, |kernel| kernel.written_slots.len());
            }
        }
        workspace.snapshot.resize(columns.max(workspace.snapshot.len()), [0; LANES]);
        workspace.scratch.clear();
        machine.state.heap.meter.set(i64::MAX);
        let published = machine.state.publisher.as_ref().map(|publisher| publisher.published.clone());
        let job = Job {
            program: machine.program,
            delta: Chunk([machine.state.tick_delta.to_bits(); _]),
            // If each lane keeps to its share, the batch cannot spend the budget.
            max_steps: if budget.is_set() { budget.share(actors) } else { machine.state.settings.max_steps },
            groups: &self.groups,
            snapshot: may_roll_back.then_some(&mut workspace.snapshot),
            published: published.as_deref(),
        };
        #[cfg(feature = "threads")]
        if let threads @ 2.. = super::threads::thread_count(&job, machine.state.settings.threads) {
            let Workspace { scratch, worker_scratch, .. } = workspace;
            // SAFETY: the lanes are live. The scheduler gives a batch only kernels that commute, and one group to a
            // block.
            let job = unsafe { super::job::ParallelJob::new(job, &machine.state.objects) };
            return super::threads::run(job, threads, scratch, worker_scratch);
        }
        // SAFETY: the lanes are live, and this thread has the whole world to itself.
        unsafe { job.run(WorldAccess::Machine(machine), &mut workspace.scratch) };
    }

    /// Finishes the calls that took side exits, in spawn order. At a hazard, or when the budget is spent, it finishes
    /// the current call and rolls back all later actors. Returns how many actors have had their turn.
    ///
    /// # Safety
    /// The workspace must be as [`Batch::run_blocks`] left it, for these actors and this machine.
    unsafe fn finish_side_exits(
        &self,
        machine: &mut Machine<'_>,
        tickers: &[Ticker],
        workspace: &mut Workspace,
    ) -> usize {
        let Workspace { scratch, snapshot, .. } = workspace;
        let last_serial = tickers[tickers.len() - 1].serial;
        scratch.side_exits.sort_unstable_by_key(|exit| exit.serial);
        for exit in &scratch.side_exits {
            let hazards =
                HazardCheck { ahead: exit.serial + 1..=last_serial, fields: &self.fields, seen: &scratch.seen };
            let slot_count = machine.program.code.functions[exit.function].slots.len();
            let frame = &scratch.exit_frames[exit.frame_start..][..slot_count];
            machine.state.tick_list.begin_turn(exit.serial);

            let roll_back_later_actors = |machine: &Machine<'_>| {
                let done = tickers.partition_point(|ticker| ticker.serial <= exit.serial);
                for &ticker in &tickers[done..] {
                    // SAFETY: this runs only if the batch has exits or a budget, and then `run_blocks` took a snapshot.
                    unsafe { self.roll_back(machine, ticker, snapshot) };
                }
                done
            };
            // This is set once the later actors have been rolled back.
            let mut done = None;
            // Returns whether the next op must be checked too.
            let check_op = |current: CurrentOp<'_, '_>| {
                if self.has_exits && hazards.conflicts_with(current) {
                    done = Some(roll_back_later_actors(current.machine()));
                }
                self.has_exits && done.is_none()
            };
            // SAFETY: the function is this actor's `Tick`, which has no outputs. The side exit saved its whole frame at
            // this op, with zeros in the slots that are not plain. No instance is freed while actors tick.
            let outcome = unsafe { machine.resume(exit.function, exit.label, exit.this, frame, check_op) };
            machine.pay_for_entry(exit.function, outcome.is_err());

            if let Some(done) = done {
                return done;
            }
            if machine.state.budget.is_spent() {
                return roll_back_later_actors(machine);
            }
        }
        tickers.len()
    }

    /// Undoes what the kernel did to one actor.
    ///
    /// # Safety
    /// `snapshot` must be the one that [`Batch::run_blocks`] took of this machine's world, in this frame.
    unsafe fn roll_back(&self, machine: &Machine<'_>, ticker: Ticker, snapshot: &[SavedColumn]) {
        let Some((group, lane)) = self.find_lane(ticker) else { return };
        let Some(kernel) = machine.program.lanes.kernel(ticker.class) else { return };
        let group = &self.groups[group];
        let vars = machine.state.objects.columns.block(group.class, group.block).as_ptr();
        for (&slot, column) in kernel.written_slots.iter().zip(&snapshot[group.snapshot_start..]) {
            // SAFETY: the block has a column for each slot of its class. A kernel writes only plain slots, so restoring
            // the old bits affects no refcount.
            unsafe { *vars.add(slot as usize * COLUMN + lane) = column[lane] };
        }
    }

    /// The index of an actor's group, and its lane there. `None` if the batch does not tick it.
    fn find_lane(&self, ticker: Ticker) -> Option<(usize, usize)> {
        let block = ticker.lane_id as usize / LANES;
        let lane = ticker.lane_id as usize % LANES;
        let group = self.groups.binary_search_by_key(&(ticker.class, block), Group::key).ok()?;
        (self.groups[group].lanes >> lane & 1 == 1).then_some((group, lane))
    }
}
