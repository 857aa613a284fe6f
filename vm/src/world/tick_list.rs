//! Which actors tick, in spawn order. Joining and leaving take constant time: the list is put right once, as the next
//! frame starts. An actor that does not tick is not in it, and so costs a frame nothing.

use std::cmp::Reverse;
use std::collections::BinaryHeap;
use std::ops::Range;

use super::instances::{Handle, Instance};
use super::objects::Objects;
use crate::bytecode::ClassId;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Ticker {
    pub serial: u64,
    pub handle: Handle,
    pub class: ClassId,
    pub lane_id: u32,
}

impl Ticker {
    fn of(handle: Handle, instance: &Instance) -> Self {
        Self { serial: instance.serial, handle, class: instance.class, lane_id: instance.lane_id }
    }
}

#[derive(Default)]
pub struct TickList {
    /// Sorted. It may hold actors that have since been destroyed or disabled.
    list: Vec<Ticker>,
    /// Those that are not in the list yet.
    joining: Vec<Ticker>,
    /// Those of `joining` whose turn is still to come in this frame.
    late: BinaryHeap<Reverse<Ticker>>,
    /// Those that were destroyed or disabled in this frame before their turn.
    absent: BinaryHeap<Reverse<Ticker>>,
    /// The serials whose turns are still to come in this frame.
    to_come: Range<u64>,
    /// The actors that have left since the list was put right.
    leaving: Vec<(u64, Handle)>,
    ticking: usize,
}

impl TickList {
    pub fn is_empty(&self) -> bool {
        self.ticking == 0
    }

    /// For an actor with a `Tick` that was just spawned or enabled.
    pub fn join(&mut self, handle: Handle, instance: &mut Instance) {
        self.ticking += 1;
        if !std::mem::replace(&mut instance.in_tick_list, true) {
            let ticker = Ticker::of(handle, instance);
            self.joining.push(ticker);
            if self.to_come.contains(&ticker.serial) {
                self.late.push(Reverse(ticker));
            }
        }
    }

    /// For an actor with a `Tick` that was enabled, and was just destroyed or disabled.
    pub fn leave(&mut self, handle: Handle, instance: &Instance) {
        self.ticking -= 1;
        self.leaving.push((instance.serial, handle));
        if self.leaving.len() == self.leaving.capacity() {
            drop_repeats(&mut self.leaving);
        }
        if self.to_come.contains(&instance.serial) {
            self.absent.push(Reverse(Ticker::of(handle, instance)));
            if self.absent.len() == self.absent.capacity() {
                let mut absent = std::mem::take(&mut self.absent).into_vec();
                drop_repeats(&mut absent);
                self.absent = absent.into();
            }
        }
    }

    /// Begins the turns of the actors with these serials. Lends out the whole list, exact as of now, and says whether it
    /// may differ from the last one.
    pub fn begin_turns(&mut self, objects: &mut Objects, serials: Range<u64>) -> (Vec<Ticker>, bool) {
        let joined = self.joining.iter().map(|ticker| ticker.serial);
        let first = joined.chain(self.leaving.iter().map(|&(serial, _)| serial)).min();
        let changed = first.map(|first| self.list.partition_point(|ticker| ticker.serial < first));
        if let Some(start) = changed {
            self.list.append(&mut self.joining);
            self.list[start..].sort();
            self.leaving.retain(|&(_, handle)| {
                objects.get_mut(handle).is_none_or(|instance| {
                    instance.in_tick_list = instance.tick_enabled;
                    !instance.tick_enabled
                })
            });
            self.leaving.sort_unstable();
            self.leaving.dedup();
            remove(&mut self.list, start, self.leaving.drain(..).map(|(serial, _)| serial));
        }
        self.to_come = serials;
        (std::mem::take(&mut self.list), changed.is_some())
    }

    /// An actor that was enabled during this frame, and whose turn comes before that of `serial`.
    #[inline]
    pub fn late_before(&mut self, serial: u64) -> Option<Ticker> {
        self.has_late_before(serial).then(|| self.late.pop())?.map(|Reverse(late)| late)
    }

    #[inline]
    pub fn has_late_before(&self, serial: u64) -> bool {
        self.late.peek().is_some_and(|Reverse(late)| late.serial < serial)
    }

    /// An actor, up to this serial, that was destroyed or disabled before its turn. It may have been enabled again.
    pub fn absent_until(&mut self, serial: u64) -> Option<Ticker> {
        self.absent.peek().filter(|Reverse(absent)| absent.serial <= serial)?;
        self.absent.pop().map(|Reverse(absent)| absent)
    }

    #[inline]
    pub fn begin_turn(&mut self, serial: u64) {
        self.to_come.start = serial + 1;
    }

    /// Takes the list back, and gives the serial after that of the last turn.
    pub fn end_turns(&mut self, list: Vec<Ticker>) -> u64 {
        self.list = list;
        self.late.clear();
        self.absent.clear();
        std::mem::take(&mut self.to_come).start
    }
}

/// Takes out the actors with these serials, which are in the list's order and from `start` on.
fn remove(list: &mut Vec<Ticker>, start: usize, serials: impl Iterator<Item = u64>) {
    let (mut kept, mut next) = (start, start);
    for serial in serials {
        let Some(between) = list[next..].iter().position(|ticker| ticker.serial == serial) else { break };
        list.copy_within(next..next + between, kept);
        (kept, next) = (kept + between, next + between + 1);
    }
    list.drain(kept..next);
}

/// For a list that is full, since an actor may be switched on and off without end. Leaves it half empty at least.
#[cold]
fn drop_repeats<T: Ord>(list: &mut Vec<T>) {
    list.sort_unstable();
    list.dedup();
    list.reserve(list.len());
}
