//! Runs one batch: its blocks in lanes, and then the calls that left them, in spawn order.

use std::ops::Range;

use super::Mask;
use super::block::{Access, Bench, BlockRun, Leaver};
use super::kernel::Fields;
use super::loops::Chunk;
use super::watch::Watch;
use crate::bytecode::{ClassId, Id};
use crate::engine::linked::Linked;
use crate::engine::machine::Machine;
use crate::heap::Holding;
use crate::layout::{COLUMN, LANES};
use crate::world::Ticker;

/// The lanes lose if more than one actor in this many leaves them or is put back.
const TOLERATED_SHARE: usize = 5;
/// For how many frames the classes then tick one by one, before the lanes are tried again.
const REST: u64 = 32;
/// The most that an object takes in [`Bench::seen`].
const SEEN_BYTES: usize = 24;

pub struct Batch {
    /// In the frame's list.
    pub tickers: Range<usize>,
    pub groups: Vec<Group>,
    pub fields: Fields,
    /// Whether a lane can leave for more than a warning. Without that, what it goes on to do needs no watching.
    pub has_exits: bool,
}

/// The batch's actors in one block.
pub struct Group {
    pub class: ClassId,
    pub block: usize,
    pub lanes: Mask,
    /// Where its columns start in [`Workspace::before`].
    pub saved: usize,
}

impl Group {
    pub fn key(&self) -> (ClassId, usize) {
        (self.class, self.block)
    }
}

#[derive(Default)]
pub struct Workspace {
    bench: Bench,
    /// For the other threads.
    #[cfg(feature = "threads")]
    others: Vec<Bench>,
    /// Each column that the batch may write, as it was.
    before: Vec<[u64; LANES]>,
    /// For each class, the first frame in which it may use lanes again.
    rests_until: Vec<u64>,
}

/// Some consecutive groups of a batch, to be run on one thread.
pub struct Job<'a, 'w> {
    pub program: &'w Linked,
    pub delta: Chunk,
    /// For each lane, or 0 for no limit.
    pub max_steps: u64,
    pub groups: &'a [Group],
    /// If their columns are to be saved, where those of the first group go.
    pub before: Option<&'a mut [[u64; LANES]]>,
}

impl<'w> Job<'_, 'w> {
    /// # Safety
    /// The groups' lanes are live instances, and nothing else runs on their blocks.
    pub unsafe fn run(self, mut world: Access<'_, 'w>, bench: &mut Bench) {
        let Self { program, ref delta, max_steps, groups, before } = self;
        let mut before = before.into_iter().flatten();
        for group in groups {
            let Some(kernel) = program.lanes.kernel(group.class) else { continue };
            let vars = world.objects().columns.block(group.class, group.block).as_ptr();
            for (&slot, saved) in kernel.written_slots.iter().zip(&mut before) {
                *saved = *vars.add(slot as usize * COLUMN).cast();
            }
            BlockRun { world: &mut world, program, max_steps, bench, kernel, delta, vars }.run(group.lanes);
        }
    }
}

impl Batch {
    /// Says how many of the actors have had their turn. The others are as they were.
    ///
    /// # Safety
    /// These are the actors that the batch was planned from, in this frame or with no change since.
    pub unsafe fn run(&mut self, machine: &mut Machine<'_>, tickers: &[Ticker], workspace: &mut Workspace) -> usize {
        let (first, last, frame) = (tickers[0].serial, tickers[tickers.len() - 1].serial, machine.state.clock.frame);
        workspace.rests_until.resize(machine.program.code.classes.len(), 0);
        machine.tick_late_before(first);
        let is_resting = self.groups.iter().any(|group| workspace.rests_until[group.class.index()] > frame);
        // A call takes one step, and one that leaves the lanes another.
        let is_short = machine.state.budget.is_set() && machine.state.budget.share(tickers.len()) < 2;
        // An observer can read any actor's variables at any line or warning, so none may tick ahead of its turn.
        let is_observed = machine.state.observer.is_some();
        if is_resting || is_short || is_observed || machine.state.tick_list.has_late_before(last) {
            return 0;
        }
        if !self.has_room(machine) {
            return 0;
        }
        while let Some(absent) = machine.state.tick_list.absent_until(last) {
            let ticks = machine.state.objects.get(absent.handle).is_some_and(|instance| instance.tick_enabled);
            if let Some(group) = self.group_of(absent).filter(|_| !ticks) {
                self.groups[group].lanes &= !(1 << (absent.lane_id as usize % LANES));
            }
        }
        self.run_blocks(machine, tickers.len(), workspace);
        machine.pay_steps(
            workspace.bench.steps,
            machine.program.lanes.kernel(tickers[0].class).map(|kernel| kernel.function),
        );
        let done = self.finish_leavers(machine, tickers, workspace);
        let has_lost = (workspace.bench.leavers.len() + tickers.len() - done) * TOLERATED_SHARE > tickers.len();
        #[cfg(feature = "jit")]
        let has_lost = has_lost || (machine.program.jit.get().is_some() && workspace.bench.costs.favour_native_code());
        if has_lost {
            self.groups.iter().for_each(|group| workspace.rests_until[group.class.index()] = frame + REST);
        }
        machine.state.tick_list.begin_turn(tickers[done - 1].serial);
        done
    }

    /// Whether the world can spare the most that the workspace may come to, which is if every lane leaves.
    fn has_room(&self, machine: &mut Machine<'_>) -> bool {
        let program = machine.program;
        let mut bytes = 0;
        for group in &self.groups {
            let Some(kernel) = program.lanes.kernel(group.class) else { continue };
            let leaver = size_of::<Leaver>() + program.code.functions[kernel.function].slots.len() * 8;
            // Those of other threads are copied.
            let copies = if machine.state.settings.threads > 1 { 2 } else { 1 };
            bytes += kernel.written_slots.len() * LANES * 8 + group.lanes.count_ones() as usize * leaver * copies;
        }
        bytes += machine.state.objects.instances.len() * SEEN_BYTES;
        machine.state.heap.memory.hold_if_spare(Holding::LaneWorkspace, bytes)
    }

    unsafe fn run_blocks(&mut self, machine: &mut Machine<'_>, actors: usize, workspace: &mut Workspace) {
        let budget = machine.state.budget;
        let (may_put_back, mut saved) = (self.has_exits || budget.is_set(), 0);
        for group in self.groups.iter_mut().filter(|_| may_put_back) {
            group.saved = saved;
            saved += machine.program.lanes.kernel(group.class).map_or(0, |kernel| kernel.written_slots.len());
        }
        workspace.before.resize(saved.max(workspace.before.len()), [0; LANES]);
        workspace.bench.clear();
        machine.state.heap.meter.set(i64::MAX);
        let job = Job {
            program: machine.program,
            delta: Chunk([machine.state.clock.delta.to_bits(); _]),
            // Within their shares, the lanes cannot spend the budget.
            max_steps: if budget.is_set() { budget.share(actors) } else { machine.state.settings.max_steps },
            groups: &self.groups,
            before: may_put_back.then_some(&mut workspace.before),
        };
        #[cfg(feature = "threads")]
        if let threads @ 2.. = super::threads::worthwhile(&job, machine.state.settings.threads) {
            return super::threads::run(
                job,
                threads,
                &machine.state.objects,
                &mut workspace.bench,
                &mut workspace.others,
            );
        }
        job.run(Access::Whole(machine), &mut workspace.bench);
    }

    unsafe fn finish_leavers(&self, machine: &mut Machine<'_>, tickers: &[Ticker], workspace: &mut Workspace) -> usize {
        let Workspace { bench, before, .. } = workspace;
        bench.leavers.sort_unstable_by_key(|leaver| leaver.serial);
        for leaver in &bench.leavers {
            let last = tickers[tickers.len() - 1].serial;
            let watch = Watch { ahead: leaver.serial + 1..=last, fields: &self.fields, seen: &bench.seen };
            let slots = machine.program.code.functions[leaver.at.0].slots.len();
            let mut done = None;
            machine.state.tick_list.begin_turn(leaver.serial);
            let put_back = |machine: &Machine<'_>| {
                let turns = tickers.partition_point(|ticker| ticker.serial <= leaver.serial);
                tickers[turns..].iter().for_each(|&ticker| self.put_back(machine, ticker, before));
                turns
            };
            let outcome = machine.resume(
                leaver.at.0,
                leaver.at.1,
                leaver.this,
                &bench.frames[leaver.frame..][..slots],
                |machine, op| {
                    if self.has_exits && watch.could_tell(machine, op) {
                        done = Some(put_back(machine));
                    }
                    self.has_exits && done.is_none()
                },
            );
            machine.pay_for_entry(leaver.at.0, outcome.is_err());
            if let Some(done) = done.or_else(|| machine.state.budget.is_spent().then(|| put_back(machine))) {
                return done;
            }
        }
        tickers.len()
    }

    /// Undoes an actor's time in the lanes.
    unsafe fn put_back(&self, machine: &Machine<'_>, ticker: Ticker, before: &[[u64; LANES]]) {
        let (Some(group), Some(kernel)) = (self.group_of(ticker), machine.program.lanes.kernel(ticker.class)) else {
            return;
        };
        let (group, lane) = (&self.groups[group], ticker.lane_id as usize % LANES);
        let vars = machine.state.objects.columns.block(group.class, group.block).as_ptr();
        for (&slot, column) in kernel.written_slots.iter().zip(&before[group.saved..]) {
            *vars.add(slot as usize * COLUMN + lane) = column[lane];
        }
    }

    fn group_of(&self, ticker: Ticker) -> Option<usize> {
        let group =
            self.groups.binary_search_by_key(&(ticker.class, ticker.lane_id as usize / LANES), Group::key).ok()?;
        (self.groups[group].lanes >> (ticker.lane_id as usize % LANES) & 1 == 1).then_some(group)
    }
}
