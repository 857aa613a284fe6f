//! Cuts the list of ticking actors into batches: runs of actors whose kernels may go in any order.

use std::ops::Range;

use super::Lanes;
use super::batch::{Batch, Group, Workspace};
use super::kernel::Fields;
use crate::bytecode::{ClassId, Id};
use crate::engine::machine::Machine;
use crate::layout::LANES;
use crate::world::Ticker;

/// With fewer actors than this to a block, the interpreter is quicker.
const LEAST_DENSITY: usize = 12;
/// Planning compares each class of a batch with each other.
const MOST_CLASSES: usize = 128;

/// The plan for ticking a world's actors, kept until they change.
#[derive(Default)]
pub struct BatchScheduler {
    /// In order. The actors between them tick one by one.
    batches: Vec<Batch>,
    workspace: Workspace,
    /// For each class and block, which group of the batch being built it last had.
    groups: Vec<Vec<usize>>,
    /// For each class, whether it is in the batch being built.
    is_member: Vec<bool>,
}

impl BatchScheduler {
    /// Gives each actor in a part of the list its turn.
    pub fn tick(&mut self, machine: &mut Machine<'_>, tickers: &[Ticker], part: Range<usize>, has_changed: bool) {
        if has_changed && !machine.program.lanes.kernels.is_empty() {
            self.plan(&machine.program.lanes, tickers);
        }
        let mut done = part.start;
        let is_inside = |batch: &&mut Batch| part.start <= batch.tickers.start && batch.tickers.end <= part.end;
        for batch in self.batches.iter_mut().filter(is_inside) {
            machine.tick_each(&tickers[done..batch.tickers.start]);
            // SAFETY: the batch was planned from this list.
            done = batch.tickers.start
                + unsafe { batch.run(machine, &tickers[batch.tickers.clone()], &mut self.workspace) };
        }
        machine.tick_each(&tickers[done..part.end]);
    }

    fn plan(&mut self, lanes: &Lanes, tickers: &[Ticker]) {
        self.batches.clear();
        self.groups.resize(lanes.classes.len(), Vec::new());
        self.is_member.resize(lanes.classes.len(), false);
        let mut start = 0;
        while start < tickers.len() {
            let (run, classes) = commuting(lanes, &tickers[start..], &mut self.is_member);
            if run >= LEAST_DENSITY {
                let groups = self.group(&tickers[start..start + run]);
                if run >= groups.len() * LEAST_DENSITY {
                    let kernels = || classes.iter().filter_map(|&class| lanes.kernel(class));
                    let mut fields = Fields::default();
                    kernels().for_each(|kernel| fields.include(&kernel.fields));
                    let has_exits = kernels().any(|kernel| !kernel.exits.is_empty());
                    self.batches.push(Batch { tickers: start..start + run, groups, fields, has_exits });
                }
            }
            start += run.max(1);
        }
    }

    /// Sorted by class and block.
    fn group(&mut self, tickers: &[Ticker]) -> Vec<Group> {
        let mut groups: Vec<Group> = Vec::new();
        for ticker in tickers {
            let (known, block) = (&mut self.groups[ticker.class.index()], ticker.lane_id as usize / LANES);
            if known.len() <= block {
                known.resize(block + 1, usize::MAX);
            }
            if groups.get(known[block]).is_none_or(|group| group.key() != (ticker.class, block)) {
                known[block] = groups.len();
                groups.push(Group { class: ticker.class, block, lanes: 0, saved: 0 });
            }
            groups[known[block]].lanes |= 1 << (ticker.lane_id as usize % LANES);
        }
        groups.sort_unstable_by_key(Group::key);
        groups
    }
}

/// The length and the classes of the longest run, from the first actor, whose kernels all commute.
fn commuting(lanes: &Lanes, tickers: &[Ticker], is_member: &mut [bool]) -> (usize, Vec<ClassId>) {
    let mut classes = Vec::new();
    let mut admit = |class: ClassId| {
        if !is_member[class.index()]
            && let Some(kernel) = lanes.kernel(class).filter(|_| classes.len() < MOST_CLASSES)
            && classes
                .iter()
                .filter_map(|&other| lanes.kernel(other))
                .all(|other| other.fields.commutes_with(&kernel.fields))
        {
            classes.push(class);
            is_member[class.index()] = true;
        }
        is_member[class.index()]
    };
    let run = tickers.iter().take_while(|ticker| admit(ticker.class)).count();
    classes.iter().for_each(|class| is_member[class.index()] = false);
    (run, classes)
}
