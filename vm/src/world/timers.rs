//! Timers: delegates that are called after a time, once or again and again. Never reads a clock.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use foldhash::HashMap;

use super::instances::Handle;
use super::queue::{Due, GRACE, Queue, is_due, keep_slack};
use crate::heap::{Account, Memory, OutOfMemory};

/// What a `TimerHandle` holds. Ids count up from 1, so they also give the order in ties.
pub type TimerId = u64;

pub struct Timer {
    pub object: Handle,
    /// As a delegate's second slot.
    pub method: u64,
    pub schedule: Schedule,
    pub state: TimerState,
    /// Tells its current entry in the queue from those that a pause left behind.
    version: u64,
}

/// How often a timer fires.
#[derive(Clone, Copy)]
pub struct Schedule {
    /// The `Time` that it was set with: at least [`SHORTEST`].
    pub interval: f64,
    pub looping: bool,
    /// Whether it drops the firings that would be its second or later in one frame.
    pub once_per_frame: bool,
}

#[derive(Clone, Copy)]
pub enum TimerState {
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
    /// Those that are due, and not listed yet.
    due: Vec<Due<u64>>,
    /// Ranks and versions of those that are listed to fire. A frame that runs out of steps leaves some.
    firing: BinaryHeap<Reverse<((u64, TimerId), u64)>>,
    /// The timer whose event is running, and the deadline that it fired for.
    current: Option<(TimerId, f64)>,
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
    pub fn new((object, method): (Handle, u64), schedule: Schedule, state: TimerState) -> Self {
        Self { object, method, schedule, state, version: 0 }
    }
}

impl Schedule {
    /// The deadline of a looping timer that has just fired for `deadline`, in the frame from `before` to `now`.
    fn next_deadline(self, deadline: f64, before: f64, now: f64) -> f64 {
        let deadline = deadline.max(before - MOST_MISSED * self.interval);
        if !self.once_per_frame {
            return deadline + self.interval;
        }
        let dropped = ((now + GRACE - deadline) / self.interval).floor().max(0.0);
        deadline + (dropped + 1.0) * self.interval
    }
}

impl Timers {
    /// In no order.
    pub fn iter(&self) -> impl Iterator<Item = (TimerId, &Timer)> {
        self.timers.iter().map(|(&id, timer)| (id, timer))
    }

    pub fn get(&self, id: TimerId) -> Option<&Timer> {
        self.timers.get(&id)
    }

    pub fn any_running(&self) -> bool {
        self.running > 0
    }

    /// The delegate's timer.
    pub fn find(&self, (object, method): (Handle, u64)) -> Option<TimerId> {
        let own = self.of_object.get(&object)?;
        own.binary_search_by_key(&method, |&(method, _)| method).ok().map(|index| own[index].1)
    }

    /// Replaces the delegate's timer with a new one.
    pub fn set(&mut self, memory: &mut Memory, timer: Timer) -> Result<TimerId, OutOfMemory> {
        self.add(memory, self.made + 1, timer).map(|()| self.made)
    }

    /// Replaces the delegate's timer. The id must be above all earlier ones.
    pub fn add(&mut self, memory: &mut Memory, id: TimerId, timer: Timer) -> Result<(), OutOfMemory> {
        self.clear_delegate(memory, (timer.object, timer.method));
        if self.timers.len() >= memory.limits.waits {
            return Err(OutOfMemory::Timers);
        }
        memory.charge(Account::Timers, COST)?;
        let state = timer.state;
        self.made = id;
        let own = self.of_object.entry(timer.object).or_default();
        let index = own.partition_point(|&(method, _)| method < timer.method);
        self.shifted = size_of_val(&own[index..]);
        own.insert(index, (timer.method, id));
        self.timers.insert(id, timer);
        keep_slack(&mut self.timers, &mut self.most_timers);
        if let TimerState::Running { deadline } = state {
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
        self.running -= usize::from(matches!(timer.state, TimerState::Running { .. }));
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

    /// A timer that does not loop has nothing left to pause during its own event, so that clears it.
    pub fn pause(&mut self, memory: &mut Memory, id: TimerId, now: f64) {
        let is_firing = self.current.take_if(|(current, _)| *current == id).is_some();
        if is_firing && self.period(id).is_none() {
            return self.clear(memory, id);
        }
        let remaining = self.remaining(id, now);
        if let Some(timer @ Timer { state: TimerState::Running { .. }, .. }) = self.timers.get_mut(&id) {
            timer.state = TimerState::Paused { remaining };
            timer.version += 1;
            self.running -= 1;
        }
    }

    pub fn unpause(&mut self, id: TimerId, now: f64) {
        if let Some(timer) = self.timers.get_mut(&id)
            && let TimerState::Paused { remaining } = timer.state
        {
            timer.state = TimerState::Running { deadline: now + remaining };
            let entry = Due { deadline: now + remaining, order: id, what: timer.version };
            self.start(entry);
        }
    }

    pub fn exists(&self, id: TimerId) -> bool {
        self.timers.contains_key(&id)
    }

    pub fn is_active(&self, id: TimerId) -> bool {
        matches!(self.timers.get(&id), Some(Timer { state: TimerState::Running { .. }, .. }))
    }

    pub fn remaining(&self, id: TimerId, now: f64) -> f64 {
        let is_firing = self.current.is_some_and(|(current, _)| current == id);
        if is_firing { 0.0 } else { self.until_deadline(id, now).map_or(0.0, |seconds| seconds.max(0.0)) }
    }

    /// The interval less what remains. That is negative during a start delay, and past the interval if a firing is late.
    pub fn elapsed(&self, id: TimerId, now: f64) -> f64 {
        self.until_deadline(id, now).map_or(0.0, |seconds| self.timers[&id].schedule.interval - seconds)
    }

    fn until_deadline(&self, id: TimerId, now: f64) -> Option<f64> {
        Some(match (self.timers.get(&id)?.state, self.current) {
            (_, Some((current, deadline))) if current == id => deadline - now,
            (TimerState::Running { deadline }, _) => deadline - now,
            (TimerState::Paused { remaining }, _) => remaining,
        })
    }

    pub fn period(&self, id: TimerId) -> Option<f64> {
        let schedule = self.timers.get(&id)?.schedule;
        schedule.looping.then_some(schedule.interval)
    }

    /// Picks the timers that may fire in the frame that is starting, and so none that it sets.
    pub fn begin_frame(&mut self, now: f64) {
        if self.due.len() > 2 * self.running {
            let timers = &self.timers;
            self.due.retain(|due| timers.get(&due.order).is_some_and(|timer| timer.version == due.what));
        }
        self.queue.take_due(now, &mut self.due);
    }

    /// Lists all that are due, for [`Timers::begin_firing`].
    pub fn list_due(&mut self) {
        self.firing.extend(self.due.drain(..).map(|due| Reverse((due.rank(), due.what))));
    }

    /// The timers that are listed and have not fired, because a frame ran out of steps. In no order.
    pub fn left_over(&self) -> impl Iterator<Item = TimerId> {
        let listed = self.firing.iter().map(|&Reverse(((_, id), version))| (id, version));
        listed
            .filter(|(id, version)| self.timers.get(id).is_some_and(|timer| timer.version == *version))
            .map(|(id, _)| id)
    }

    /// In a restored world, lists again those that were [left over](Timers::left_over) at this time.
    pub fn list_again(&mut self, time: f64, was_listed: impl Fn(TimerId) -> bool) {
        self.queue.take_due(time, &mut self.due);
        let listed = self.due.extract_if(.., |due| was_listed(due.order));
        self.firing.extend(listed.map(|due| Reverse((due.rank(), due.what))));
    }

    /// The delegate to call next in the frame from `before` to `now`, after which the caller
    /// [ends the firing](Timers::end_firing). A looping timer that is still due then waits to be listed again.
    pub fn begin_firing(&mut self, before: f64, now: f64) -> Option<(Handle, u64)> {
        while let Some(Reverse(((_, id), version))) = self.firing.pop() {
            let Some(timer) = self.timers.get_mut(&id).filter(|timer| timer.version == version) else { continue };
            let TimerState::Running { deadline } = timer.state else { continue };
            self.current = Some((id, deadline));
            if timer.schedule.looping {
                let next = timer.schedule.next_deadline(deadline, before, now);
                timer.state = TimerState::Running { deadline: next };
                let again = Due { deadline: next, order: id, what: version };
                // At a time so great that the interval is lost in rounding, it fires once a frame.
                if next > deadline && is_due(next, now) && !timer.schedule.once_per_frame {
                    self.due.push(again);
                } else {
                    self.queue.push(again);
                }
            }
            return Some((timer.object, timer.method));
        }
        None
    }

    /// Clears the timer that has just fired, unless it loops.
    pub fn end_firing(&mut self, memory: &mut Memory) {
        if let Some((id, _)) = self.current.take()
            && self.period(id).is_none()
        {
            self.clear(memory, id);
        }
    }
}
