//! Cuts the tick list into batches, and gives each actor its turn, in a batch or alone.
#![allow(unsafe_code)]

use std::ops::Range;

use super::batch::{Batch, Workspace};
use super::job::Group;
use super::kernel::FieldAccesses;
use super::lanes::Lanes;
use crate::bytecode::{ClassId, Id};
use crate::engine::machine::IdleMachine;
use crate::layout::LANES;
use crate::world::{State, TickListVersion, Ticker};

/// With fewer actors than this in the average block, the interpreter is quicker.
const MIN_ACTORS_PER_BLOCK: usize = 12;
/// The most classes in one batch. Planning compares each of them with every other.
const MAX_CLASSES: usize = 128;

/// The plan for ticking one world's actors, if they all tick alike. It is kept until the tick list changes.
#[derive(Default)]
pub struct BatchScheduler {
    plan: Plan,
    /// The list that `plan` was made from.
    planned_for: TickListVersion,
    planner: Planner,
    workspace: Workspace,
}

/// The batches of a list of actors, in its order. The actors between two batches tick one by one.
#[derive(Default)]
pub(super) struct Plan(Vec<Batch>);

/// The buffers for making plans.
#[derive(Default)]
pub(super) struct Planner {
    /// For each class and block, the index of its group in the batch being planned. An entry may be left over from an
    /// earlier batch, so it is checked before use.
    group_indices: Vec<Vec<usize>>,
    /// For each class, whether it is in the batch being planned.
    is_member: Vec<bool>,
}

impl BatchScheduler {
    /// Ticks the actors with these serials, and returns the serial after that of the last one to have its turn.
    pub fn tick(&mut self, machine: &mut IdleMachine<'_>, serials: Range<u64>) -> u64 {
        let State { tick_list, objects, .. } = &mut *machine.state;
        let (tickers, version) = tick_list.begin_turns(objects, serials.clone());
        if version != self.planned_for {
            self.planner.plan(&machine.program.lanes, &tickers, &mut self.plan);
            self.planned_for = version;
        }
        // SAFETY: these actors are the world's tick list, and the plan was made from a list of the same version.
        unsafe { self.plan.run(machine, &tickers, &serials, &mut self.workspace) };
        machine.tick_late_before(u64::MAX);
        machine.state.tick_list.end_turns(tickers)
    }
}

impl Plan {
    /// Ticks those of the actors that have these serials.
    ///
    /// # Safety
    /// The plan must have been made from `tickers`. They must be in the tick list whose turns are under way in this
    /// machine, and come after all that have had their turns.
    #[inline]
    pub unsafe fn run(
        &mut self,
        machine: &mut IdleMachine<'_>,
        tickers: &[Ticker],
        serials: &Range<u64>,
        workspace: &mut Workspace,
    ) {
        let position = |serial| tickers.partition_point(|ticker| ticker.serial < serial);
        let part = position(serials.start)..position(serials.end);
        let mut next = part.start;
        for batch in &mut self.0 {
            let Range { start, end } = batch.tickers;
            if start < part.start || part.end < end {
                continue;
            }
            // SAFETY: the caller vouches for the actors, and that the batch was planned from them.
            let done = unsafe {
                machine.tick_each(&tickers[next..start]);
                batch.run(machine, &tickers[start..end], workspace)
            };
            next = start + done;
        }
        // SAFETY: the caller vouches for the actors.
        unsafe { machine.tick_each(&tickers[next..part.end]) };
    }
}

impl Planner {
    pub fn plan(&mut self, lanes: &Lanes, tickers: &[Ticker], Plan(batches): &mut Plan) {
        batches.clear();
        if !lanes.has_kernels() {
            return;
        }
        self.group_indices.resize(lanes.class_count(), Vec::new());
        self.is_member.resize(lanes.class_count(), false);
        let mut start = 0;
        while start < tickers.len() {
            let (len, classes) = self.commuting_prefix(lanes, &tickers[start..]);
            let range = start..start + len;
            start += len.max(1);
            if len < MIN_ACTORS_PER_BLOCK {
                continue;
            }
            let groups = self.group_by_block(&tickers[range.clone()]);
            if len < groups.len() * MIN_ACTORS_PER_BLOCK {
                continue;
            }
            let mut fields = FieldAccesses::default();
            let mut has_exits = false;
            for kernel in classes.iter().filter_map(|&class| lanes.kernel(class)) {
                fields.include(&kernel.fields);
                has_exits |= !kernel.exits.is_empty();
            }
            batches.push(Batch { tickers: range, groups, fields, has_exits });
        }
    }

    /// Finds the longest prefix of the list whose kernels all commute, and returns its length and its classes.
    fn commuting_prefix(&mut self, lanes: &Lanes, tickers: &[Ticker]) -> (usize, Vec<ClassId>) {
        let mut classes = Vec::new();
        let mut len = 0;
        for ticker in tickers {
            if !self.is_member[ticker.class.index()] {
                if !can_join(lanes, ticker.class, &classes) {
                    break;
                }
                classes.push(ticker.class);
                self.is_member[ticker.class.index()] = true;
            }
            len += 1;
        }
        for class in &classes {
            self.is_member[class.index()] = false;
        }
        (len, classes)
    }

    /// Returns one group for each block that has any of these actors, sorted by class and block.
    fn group_by_block(&mut self, tickers: &[Ticker]) -> Vec<Group> {
        let mut groups: Vec<Group> = Vec::new();
        for ticker in tickers {
            let indices = &mut self.group_indices[ticker.class.index()];
            let block = ticker.lane_id as usize / LANES;
            if indices.len() <= block {
                indices.resize(block + 1, usize::MAX);
            }
            if groups.get(indices[block]).is_none_or(|group| group.key() != (ticker.class, block)) {
                indices[block] = groups.len();
                groups.push(Group { class: ticker.class, block, lanes: 0, snapshot_start: 0 });
            }
            groups[indices[block]].lanes |= 1 << (ticker.lane_id as usize % LANES);
        }
        groups.sort_unstable_by_key(Group::key);
        groups
    }
}

impl IdleMachine<'_> {
    /// Ticks these actors one by one, until the budget is spent.
    ///
    /// # Safety
    /// The actors must come from this world's tick list, since native code trusts their classes.
    #[inline]
    unsafe fn tick_each(&mut self, tickers: &[Ticker]) {
        #[cfg(feature = "jit")]
        if let Some(jit) = self.program.jit.get().filter(|_| !self.state.budget.is_set()) {
            // SAFETY: `jit` is this program's own, and the caller vouches for the actors.
            return unsafe { self.tick_with(jit, tickers) };
        }
        for &ticker in tickers {
            if self.state.budget.is_spent() {
                break;
            }
            self.tick(ticker);
        }
    }
}

/// Whether a class may join a batch that has these classes.
fn can_join(lanes: &Lanes, class: ClassId, members: &[ClassId]) -> bool {
    let Some(kernel) = lanes.kernel(class) else { return false };
    let mut others = members.iter().filter_map(|&member| lanes.kernel(member));
    members.len() < MAX_CLASSES && others.all(|other| other.fields.commutes_with(&kernel.fields))
}
