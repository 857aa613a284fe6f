//! The list of actors that tick, in spawn order. Joining and leaving take constant time: the changes are queued, and
//! applied together as the next frame starts. An actor that does not tick is not in it, and so costs a frame nothing.

use std::cmp::Reverse;
use std::collections::BinaryHeap;
use std::ops::Range;
use std::sync::atomic::{AtomicU64, Ordering};

use super::instances::{Handle, Instance};
use super::objects::Objects;
use crate::bytecode::ClassId;

/// An actor in the tick list. These sort by serial, which is spawn order.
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

/// Identifies the contents of a tick list. Two lists with the same version are equal, even if they are of different
/// worlds: the default is the empty list's, and every change takes one that the process has not used before.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub struct TickListVersion(u64);

impl TickListVersion {
    fn fresh() -> Self {
        static NEXT: AtomicU64 = AtomicU64::new(1);
        Self(NEXT.fetch_add(1, Ordering::Relaxed))
    }
}

#[derive(Default)]
pub struct TickList {
    /// Sorted. It may hold actors that have since been destroyed or disabled.
    list: Vec<Ticker>,
    version: TickListVersion,
    /// The actors that have joined since the list was last updated.
    joining: Vec<Ticker>,
    /// The actors in `joining` whose turn is still to come in this frame.
    late: BinaryHeap<Reverse<Ticker>>,
    /// The actors that were destroyed or disabled in this frame before their turn.
    absent: BinaryHeap<Reverse<Ticker>>,
    /// The serials whose turns are still to come in this frame.
    to_come: Range<u64>,
    /// The serials and handles of the actors that have left since the list was last updated.
    leaving: Vec<(u64, Handle)>,
    /// How many actors tick, counting the queued changes.
    ticking: usize,
}

impl TickList {
    pub fn is_empty(&self) -> bool {
        self.ticking == 0
    }

    /// Takes a new version, because something else that a plan of the ticks depends on has changed.
    pub fn invalidate_plans(&mut self) {
        self.version = TickListVersion::fresh();
    }

    /// Whether an actor's turn has come in the turns that are under way.
    pub fn has_had_turn(&self, serial: u64) -> bool {
        serial < self.to_come.start
    }

    /// Adds an actor with a `Tick` that was just spawned or enabled.
    pub fn join(&mut self, handle: Handle, instance: &mut Instance) {
        self.ticking += 1;
        if !instance.in_tick_list {
            instance.in_tick_list = true;
            let ticker = Ticker::of(handle, instance);
            self.joining.push(ticker);
            if self.to_come.contains(&ticker.serial) {
                self.late.push(Reverse(ticker));
            }
        }
    }

    /// Removes a ticking actor that was just destroyed or disabled.
    pub fn leave(&mut self, handle: Handle, instance: &Instance) {
        self.ticking -= 1;
        self.leaving.push((instance.serial, handle));
        if self.leaving.len() == self.leaving.capacity() {
            deduplicate(&mut self.leaving);
        }
        if self.to_come.contains(&instance.serial) {
            self.absent.push(Reverse(Ticker::of(handle, instance)));
            if self.absent.len() == self.absent.capacity() {
                let mut absent = std::mem::take(&mut self.absent).into_vec();
                deduplicate(&mut absent);
                self.absent = absent.into();
            }
        }
    }

    /// Begins the turns of the actors with these serials. Returns the whole list, brought up to date, and its version.
    /// [`TickList::end_turns`] takes the list back.
    pub fn begin_turns(&mut self, objects: &mut Objects, serials: Range<u64>) -> (Vec<Ticker>, TickListVersion) {
        let joined = self.joining.iter().map(|ticker| ticker.serial);
        let first = joined.chain(self.leaving.iter().map(|&(serial, _)| serial)).min();
        let changed = first.map(|first| self.list.partition_point(|ticker| ticker.serial < first));
        if let Some(start) = changed {
            self.version = TickListVersion::fresh();
            self.list.append(&mut self.joining);
            self.list[start..].sort();
            self.leaving.retain(|&(_, handle)| {
                let Some(instance) = objects.get_mut(handle) else { return true };
                // An actor that has been enabled again stays in the list.
                instance.in_tick_list = instance.tick_enabled;
                !instance.tick_enabled
            });
            self.leaving.sort_unstable();
            self.leaving.dedup();
            remove(&mut self.list, start, self.leaving.drain(..).map(|(serial, _)| serial));
        }
        self.to_come = serials;
        (std::mem::take(&mut self.list), self.version)
    }

    /// Takes the next actor that was enabled during this frame, and whose turn comes before that of `serial`.
    #[inline]
    pub fn late_before(&mut self, serial: u64) -> Option<Ticker> {
        if !self.has_late_before(serial) {
            return None;
        }
        self.late.pop().map(|Reverse(late)| late)
    }

    #[inline]
    pub fn has_late_before(&self, serial: u64) -> bool {
        self.late.peek().is_some_and(|Reverse(late)| late.serial < serial)
    }

    /// Takes the next actor, up to this serial, that was destroyed or disabled before its turn. It may have been
    /// enabled again.
    pub fn absent_until(&mut self, serial: u64) -> Option<Ticker> {
        let Reverse(next) = self.absent.peek()?;
        if next.serial > serial {
            return None;
        }
        self.absent.pop().map(|Reverse(absent)| absent)
    }

    /// Records that the turns up to and including this serial's have come.
    #[inline]
    pub fn begin_turn(&mut self, serial: u64) {
        self.to_come.start = serial + 1;
    }

    /// Takes the list back, and returns the serial after that of the last turn.
    pub fn end_turns(&mut self, list: Vec<Ticker>) -> u64 {
        self.list = list;
        self.late.clear();
        self.absent.clear();
        std::mem::take(&mut self.to_come).start
    }
}

/// Removes the actors with these serials in one pass. The serials ascend, and none is before position `start`.
fn remove(list: &mut Vec<Ticker>, start: usize, serials: impl Iterator<Item = u64>) {
    let mut kept = start;
    let mut next = start;
    for serial in serials {
        let Some(between) = list[next..].iter().position(|ticker| ticker.serial == serial) else { break };
        list.copy_within(next..next + between, kept);
        kept += between;
        next += between + 1;
    }
    list.drain(kept..next);
}

/// Deduplicates a list that is full, and leaves it at least half empty. Without this, an actor that is switched on and
/// off without end would grow it without bound.
#[cold]
fn deduplicate<T: Ord>(list: &mut Vec<T>) {
    list.sort_unstable();
    list.dedup();
    list.reserve(list.len());
}
