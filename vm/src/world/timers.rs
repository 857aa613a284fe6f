//! Timers: delegates that are called after a time, once or again and again. Never reads a clock.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use foldhash::HashMap;

use super::instances::Handle;
use super::queue::{Due, Queue, is_due, keep_slack};
use crate::heap::{Account, Memory, OutOfMemory};

/// What a `TimerHandle` holds. Ids count up from 1, so they also give the order in ties.
pub type TimerId = u64;

pub struct Timer {
    pub object: Handle,
    /// As a delegate's second slot.
    pub method: u64,
    pub period: Option<f64>,
    pub pace: Pace,
    /// Tells its current entry in the queue from those that a pause left behind.
    version: u64,
}

#[derive(Clone, Copy)]
pub enum Pace {
    Running { deadline: f64 },
    Paused { remaining: f64 },
}

#[derive(Default)]
pub struct Timers {
    timers: HashMap<TimerId, Timer>,
    /// Each object's timers with their methods, sorted.
    of_object: HashMap<Handle, Vec<(u64, TimerId)>>,
    /// An entry's order is its timer's id, and it carries the timer's version.
    queue: Queue<u64>,
    /// Ranks and versions of those that are due. A frame that runs out of steps leaves some.
    firing: BinaryHeap<Reverse<((u64, TimerId), u64)>>,
    due: Vec<Due<u64>>,
    pub made: TimerId,
    /// The bytes that the latest change has moved within an object's list.
    pub shifted: usize,
    running: usize,
    most_timers: usize,
}

const COST: usize = size_of::<(TimerId, Timer)>() + size_of::<(Handle, Vec<TimerId>)>() + size_of::<Due<u64>>();
/// A shorter looping timer could fire without bound in one frame.
pub const SHORTEST: f64 = 0.001;

/// How many firings a looping timer makes up for, of those that frames with no steps left have put off.
const MOST_MISSED: f64 = 1000.0;

impl Timer {
    pub fn new((object, method): (Handle, u64), period: Option<f64>, pace: Pace) -> Self {
        Self { object, method, period, pace, version: 0 }
    }
}

impl Timers {
    /// In no order.
    pub fn iter(&self) -> impl Iterator<Item = (TimerId, &Timer)> {
        self.timers.iter().map(|(&id, timer)| (id, timer))
    }

    pub fn any_running(&self) -> bool {
        self.running > 0
    }

    /// The delegate's timer.
    pub fn find(&self, (object, method): (Handle, u64)) -> Option<TimerId> {
        let own = self.of_object.get(&object)?;
        own.binary_search_by_key(&method, |&(method, _)| method).ok().map(|index| own[index].1)
    }

    /// Replaces the delegate's timer. A time that is not above zero only clears it, and gives 0.
    pub fn set(
        &mut self,
        memory: &mut Memory,
        (object, method): (Handle, u64),
        now: f64,
        time: f64,
        looping: bool,
    ) -> Result<TimerId, OutOfMemory> {
        if time <= 0.0 {
            self.clear_delegate(memory, (object, method));
            return Ok(0);
        }
        let time = time.max(SHORTEST);
        let timer = Timer::new((object, method), looping.then_some(time), Pace::Running { deadline: now + time });
        self.add(memory, self.made + 1, timer).map(|()| self.made)
    }

    /// Replaces the delegate's timer. The id must be above all earlier ones.
    pub fn add(&mut self, memory: &mut Memory, id: TimerId, timer: Timer) -> Result<(), OutOfMemory> {
        self.clear_delegate(memory, (timer.object, timer.method));
        if self.timers.len() >= memory.limits.waits {
            return Err(OutOfMemory::Timers);
        }
        memory.charge(Account::Timers, COST)?;
        let pace = timer.pace;
        self.made = id;
        let own = self.of_object.entry(timer.object).or_default();
        let index = own.partition_point(|&(method, _)| method < timer.method);
        self.shifted = size_of_val(&own[index..]);
        own.insert(index, (timer.method, id));
        self.timers.insert(id, timer);
        keep_slack(&mut self.timers, &mut self.most_timers);
        if let Pace::Running { deadline } = pace {
            self.start(Due { deadline, order: id, what: 0 });
        }
        Ok(())
    }

    fn start(&mut self, entry: Due<u64>) {
        self.running += 1;
        self.queue.push(entry);
        let timers = &self.timers;
        self.queue.sweep(self.running, |due| timers.get(&due.order).is_some_and(|timer| timer.version == due.what));
    }

    pub fn clear(&mut self, memory: &mut Memory, id: TimerId) {
        let Some(timer) = self.timers.remove(&id) else { return };
        memory.refund(Account::Timers, COST);
        self.running -= usize::from(matches!(timer.pace, Pace::Running { .. }));
        if let Some(own) = self.of_object.get_mut(&timer.object)
            && let Ok(index) = own.binary_search(&(timer.method, id))
        {
            own.remove(index);
            self.shifted = size_of_val(&own[index..]);
            // The budget has forgotten the timers that the list once held.
            if own.capacity() > 4 * own.len() + 8 {
                own.shrink_to(2 * own.len());
            }
        }
    }

    fn clear_delegate(&mut self, memory: &mut Memory, delegate: (Handle, u64)) {
        if let Some(id) = self.find(delegate) {
            self.clear(memory, id);
        }
    }

    #[inline]
    pub fn clear_object(&mut self, memory: &mut Memory, object: Handle) {
        if !self.of_object.is_empty() {
            self.of_object.remove(&object).into_iter().flatten().for_each(|(_, id)| self.clear(memory, id));
        }
    }

    pub fn pause(&mut self, id: TimerId, now: f64) {
        let remaining = self.remaining(id, now);
        if let Some(timer @ Timer { pace: Pace::Running { .. }, .. }) = self.timers.get_mut(&id) {
            timer.pace = Pace::Paused { remaining };
            timer.version += 1;
            self.running -= 1;
        }
    }

    pub fn unpause(&mut self, id: TimerId, now: f64) {
        if let Some(timer) = self.timers.get_mut(&id)
            && let Pace::Paused { remaining } = timer.pace
        {
            timer.pace = Pace::Running { deadline: now + remaining };
            let entry = Due { deadline: now + remaining, order: id, what: timer.version };
            self.start(entry);
        }
    }

    pub fn exists(&self, id: TimerId) -> bool {
        self.timers.contains_key(&id)
    }

    pub fn is_active(&self, id: TimerId) -> bool {
        matches!(self.timers.get(&id), Some(Timer { pace: Pace::Running { .. }, .. }))
    }

    pub fn remaining(&self, id: TimerId, now: f64) -> f64 {
        self.timers.get(&id).map_or(0.0, |timer| match timer.pace {
            Pace::Running { deadline } => (deadline - now).max(0.0),
            Pace::Paused { remaining } => remaining,
        })
    }

    pub fn period(&self, id: TimerId) -> Option<f64> {
        self.timers.get(&id)?.period
    }

    /// Picks the timers that may fire in the frame that is starting, and so none that it sets.
    pub fn begin_frame(&mut self, now: f64) {
        if self.firing.len() > 2 * self.running {
            let timers = &self.timers;
            self.firing
                .retain(|&Reverse(((_, id), version))| timers.get(&id).is_some_and(|timer| timer.version == version));
        }
        self.queue.take_due(now, &mut self.due);
        self.firing.extend(self.due.drain(..).map(|due| Reverse((due.rank(), due.what))));
    }

    /// The delegate to call next in the frame from `before` to `now`. Its timer has been cleared, or moved on by its period.
    pub fn next_firing(&mut self, memory: &mut Memory, before: f64, now: f64) -> Option<(Handle, u64)> {
        while let Some(Reverse(((_, id), version))) = self.firing.pop() {
            let Some(timer) = self.timers.get_mut(&id).filter(|timer| timer.version == version) else { continue };
            let delegate = (timer.object, timer.method);
            if let (Some(period), Pace::Running { deadline }) = (timer.period, &mut timer.pace) {
                *deadline = deadline.max(before - MOST_MISSED * period);
                // At a time so great that the period is lost in rounding, it fires once a frame.
                let moves = *deadline + period > *deadline;
                *deadline += period;
                let again = Due { deadline: *deadline, order: id, what: version };
                if moves && is_due(again.deadline, now) {
                    self.firing.push(Reverse((again.rank(), version)));
                } else {
                    self.queue.push(again);
                }
            } else {
                self.clear(memory, id);
            }
            return Some(delegate);
        }
        None
    }
}
