//! Timers: delegates that are called after a time, once or again and again. Never reads a clock.

use slotmap::SlotMap;

use super::instances::Handle;
use super::queue::{Due, GRACE, Queue, Ranking, is_due};
use super::ring_map::RingMap;
use super::timer_lists::TimerLists;
use crate::heap::{Account, MemoryMut, OutOfMemory};

/// What a `TimerHandle` holds, and a save. Ids count up from 1, so they also break ties between deadlines.
pub type TimerId = u64;

slotmap::new_key_type! {
    /// Never leaves this module. Pausing gives a timer a new key, which makes its entries in the queues stale.
    struct TimerKey;
}

pub struct Timer {
    pub object: Handle,
    /// The method to call, encoded as in a delegate's second slot.
    pub method: u64,
    pub schedule: Schedule,
    pub state: TimerState,
    /// Set when the timer is added to the table.
    id: TimerId,
}

/// How often a timer fires.
#[derive(Clone, Copy)]
pub struct Schedule {
    /// The `Time` that it was set with: at least [`MIN_INTERVAL`].
    pub interval: f64,
    pub looping: bool,
    /// Whether it drops the firings that would be its second or later in one frame.
    pub once_per_frame: bool,
    /// Whether it is a [later call](super::later_calls), which is not its delegate's one timer.
    pub is_later_call: bool,
}

/// What a timer that is firing calls.
pub struct Firing {
    pub object: Handle,
    pub method: u64,
    /// The timer's id, if it is a later call.
    pub later_call: Option<TimerId>,
}

#[derive(Clone, Copy)]
pub enum TimerState {
    Running { deadline: f64 },
    Paused { remaining: f64 },
}

#[derive(Default)]
pub struct Timers {
    timers: SlotMap<TimerKey, Timer>,
    by_id: RingMap<TimerKey>,
    by_object: TimerLists<TimerKey>,
    /// The deadlines of running timers. An entry's order is its timer's id.
    queue: Queue<TimerKey>,
    /// The entries that are due, and not listed yet.
    due: Vec<Due<TimerKey>>,
    /// The entries that are listed to fire. A frame that runs out of steps leaves some.
    firing: Ranking<TimerKey>,
    /// The entry of the timer whose event is running, with the deadline that it fired for.
    current: Option<Due<TimerKey>>,
    /// The id of the latest timer.
    pub made: TimerId,
    /// How many timers are not paused.
    running: usize,
}

/// The bytes that the budget charges for a timer. A graph can see where the budget ends, so this does not follow the
/// tables.
pub(super) const COST: usize = 120;
/// The shortest interval, in seconds. A shorter looping timer could fire without bound in one frame.
pub const MIN_INTERVAL: f64 = 0.001;

/// The most firings that a looping timer catches up on, after frames that ran out of steps have delayed it.
const MAX_MISSED: f64 = 1000.0;

impl Timer {
    pub fn new((object, method): (Handle, u64), schedule: Schedule, state: TimerState) -> Self {
        Self { object, method, schedule, state, id: 0 }
    }
}

impl Schedule {
    pub fn of_later_call(seconds: f64) -> Self {
        Self { interval: seconds.max(MIN_INTERVAL), looping: false, once_per_frame: false, is_later_call: true }
    }

    /// The deadline of a looping timer that has just fired for `deadline`, in the frame from `before` to `now`.
    fn next_deadline(self, deadline: f64, before: f64, now: f64) -> f64 {
        let deadline = deadline.max(before - MAX_MISSED * self.interval);
        if !self.once_per_frame {
            return deadline + self.interval;
        }
        let dropped = ((now + GRACE - deadline) / self.interval).floor().max(0.0);
        deadline + (dropped + 1.0) * self.interval
    }
}

impl Timers {
    /// Each timer with its id, in no order.
    pub fn iter(&self) -> impl Iterator<Item = (TimerId, &Timer)> {
        self.timers.values().map(|timer| (timer.id, timer))
    }

    #[inline]
    pub fn get(&self, id: TimerId) -> Option<&Timer> {
        self.by_id.get(id).map(|&key| &self.timers[key])
    }

    pub fn any_running(&self) -> bool {
        self.running > 0
    }

    /// The delegate's timer. A delegate has at most one.
    pub fn find(&self, (object, method): (Handle, u64)) -> Option<TimerId> {
        self.by_object.get(object, method).map(|key| self.timers[key].id)
    }

    /// The bytes that changes have moved since the last call, for the caller to charge as work.
    #[inline]
    pub fn take_shifted(&mut self) -> usize {
        std::mem::take(&mut self.by_object.shifted)
    }

    /// Adds a timer under a new id, in place of any that its delegate has.
    #[inline]
    pub fn set(&mut self, memory: MemoryMut<'_>, timer: Timer) -> Result<TimerId, OutOfMemory> {
        let id = self.made + 1;
        self.add(memory, id, timer)?;
        Ok(id)
    }

    /// Like [`Timers::set`], with a given id, which must be above all earlier ones.
    pub fn add(&mut self, mut memory: MemoryMut<'_>, id: TimerId, timer: Timer) -> Result<(), OutOfMemory> {
        let Timer { object, method, state, schedule, .. } = timer;
        let timer = Timer { id, ..timer };
        let key = if !schedule.is_later_call
            && let Some(key) = self.by_object.get(object, method)
        {
            // The new id makes the old timer's entries in the queues stale.
            let old = std::mem::replace(&mut self.timers[key], timer);
            self.forget(&old);
            key
        } else {
            if self.timers.len() >= memory.limits.waits {
                return Err(OutOfMemory::Timers);
            }
            memory.charge(Account::Timers, COST)?;
            let key = self.timers.insert(timer);
            if !schedule.is_later_call {
                self.by_object.insert(object, method, key);
            }
            key
        };
        self.made = id;
        self.by_id.insert(id, key);
        if let TimerState::Running { deadline } = state {
            self.start(Due { deadline, order: id, payload: key });
        }
        Ok(())
    }

    #[inline]
    fn start(&mut self, entry: Due<TimerKey>) {
        self.running += 1;
        self.queue.push(entry);
        self.queue.sweep(self.running, |due| is_current(&self.timers, due));
    }

    #[inline]
    pub fn clear(&mut self, memory: MemoryMut<'_>, id: TimerId) {
        if let Some(&key) = self.by_id.get(id) {
            self.remove(memory, key);
        }
    }

    #[inline]
    pub fn clear_object(&mut self, mut memory: MemoryMut<'_>, object: Handle) {
        while let Some(key) = self.by_object.last(object) {
            self.remove(memory.reborrow(), key);
        }
    }

    fn remove(&mut self, mut memory: MemoryMut<'_>, key: TimerKey) {
        let timer = self.timers.remove(key).expect("each key in a table has a timer");
        memory.refund(Account::Timers, COST);
        if !timer.schedule.is_later_call {
            self.by_object.remove(timer.object, timer.method);
        }
        self.forget(&timer);
    }

    /// Voids the id of a timer that has left the table, and stops counting it.
    #[inline]
    fn forget(&mut self, timer: &Timer) {
        self.by_id.remove(timer.id);
        self.running -= usize::from(matches!(timer.state, TimerState::Running { .. }));
    }

    /// Pauses a timer. One that does not loop has no time left during its own event, so pausing it then clears it.
    pub fn pause(&mut self, memory: MemoryMut<'_>, id: TimerId, now: f64) {
        let is_firing = self.current.take_if(|current| current.order == id).is_some();
        if is_firing && self.period(id).is_none() {
            return self.clear(memory, id);
        }
        if self.is_active(id) {
            let remaining = self.remaining(id, now);
            let key = self.renew_key(id);
            self.timers[key].state = TimerState::Paused { remaining };
            self.running -= 1;
        }
    }

    /// Moves an existing timer to a new key, so that its entries in the queues are stale.
    fn renew_key(&mut self, id: TimerId) -> TimerKey {
        let key = self.by_id.get_mut(id).expect("the timer exists");
        let timer = self.timers.remove(*key).expect("each id has a timer");
        let Timer { object, method, schedule, .. } = timer;
        *key = self.timers.insert(timer);
        if !schedule.is_later_call {
            self.by_object.insert(object, method, *key);
        }
        *key
    }

    pub fn unpause(&mut self, id: TimerId, now: f64) {
        let Some(&key) = self.by_id.get(id) else { return };
        let timer = &mut self.timers[key];
        if let TimerState::Paused { remaining } = timer.state {
            let deadline = now + remaining;
            timer.state = TimerState::Running { deadline };
            self.start(Due { deadline, order: id, payload: key });
        }
    }

    pub fn exists(&self, id: TimerId) -> bool {
        self.by_id.get(id).is_some()
    }

    pub fn is_active(&self, id: TimerId) -> bool {
        matches!(self.get(id), Some(Timer { state: TimerState::Running { .. }, .. }))
    }

    pub fn remaining(&self, id: TimerId, now: f64) -> f64 {
        let is_firing = self.current.is_some_and(|current| current.order == id);
        if is_firing { 0.0 } else { self.get(id).map_or(0.0, |timer| self.until_deadline(timer, now).max(0.0)) }
    }

    /// The interval less what remains. That is negative during a start delay, and past the interval if a firing is
    /// late.
    pub fn elapsed(&self, id: TimerId, now: f64) -> f64 {
        let Some(timer) = self.get(id) else { return 0.0 };
        timer.schedule.interval - self.until_deadline(timer, now)
    }

    fn until_deadline(&self, timer: &Timer, now: f64) -> f64 {
        match (timer.state, self.current) {
            (_, Some(current)) if current.order == timer.id => current.deadline - now,
            (TimerState::Running { deadline }, _) => deadline - now,
            (TimerState::Paused { remaining }, _) => remaining,
        }
    }

    /// The interval of a timer that loops.
    pub fn period(&self, id: TimerId) -> Option<f64> {
        let schedule = self.get(id)?.schedule;
        schedule.looping.then_some(schedule.interval)
    }

    /// Picks the timers that may fire in the frame that is starting. One that is set during the frame is not among
    /// them.
    pub fn begin_frame(&mut self, now: f64) {
        if self.due.len() > 2 * self.running {
            self.due.retain(|due| is_current(&self.timers, due));
        }
        self.queue.take_due(now, &mut self.due);
    }

    /// Lists all the timers that are due, for [`Timers::begin_firing`].
    #[inline]
    pub fn list_due(&mut self) {
        self.firing.extend(self.due.drain(..));
    }

    /// The timers that are listed and have not fired, because a frame ran out of steps. In no order.
    pub fn left_over(&self) -> impl Iterator<Item = TimerId> {
        self.firing.iter().filter(|due| is_current(&self.timers, due)).map(|due| due.order)
    }

    /// In a restored world, lists again the timers that were [left over](Timers::left_over) at this time.
    pub fn list_again(&mut self, time: f64, was_listed: impl Fn(TimerId) -> bool) {
        self.queue.take_due(time, &mut self.due);
        self.firing.extend(self.due.extract_if(.., |due| was_listed(due.order)));
    }

    /// The delegate to call next in the frame from `before` to `now`, after which the caller
    /// [ends the firing](Timers::end_firing). A looping timer that is still due then waits to be listed again.
    pub fn begin_firing(&mut self, before: f64, now: f64) -> Option<Firing> {
        while let Some(Due { order: id, payload: key, .. }) = self.firing.pop() {
            let Some(timer) = self.timers.get_mut(key).filter(|timer| timer.id == id) else { continue };
            let TimerState::Running { deadline } = timer.state else { continue };
            self.current = Some(Due { deadline, order: id, payload: key });
            if timer.schedule.looping {
                let next = timer.schedule.next_deadline(deadline, before, now);
                timer.state = TimerState::Running { deadline: next };
                let again = Due { deadline: next, order: id, payload: key };
                // At a time so great that the interval is lost in rounding, it fires once a frame.
                if next > deadline && is_due(next, now) && !timer.schedule.once_per_frame {
                    self.due.push(again);
                } else {
                    self.queue.push(again);
                }
            }
            let later_call = timer.schedule.is_later_call.then_some(id);
            return Some(Firing { object: timer.object, method: timer.method, later_call });
        }
        None
    }

    /// Clears the timer that has just fired, unless it loops.
    #[inline]
    pub fn end_firing(&mut self, memory: MemoryMut<'_>) {
        if let Some(fired) = self.current.take()
            && is_current(&self.timers, &fired)
            && !self.timers[fired.payload].schedule.looping
        {
            self.remove(memory, fired.payload);
        }
    }
}

/// Whether an entry of a queue still stands for a timer. One that is set again keeps its key, but not its id.
#[inline]
fn is_current(timers: &SlotMap<TimerKey, Timer>, entry: &Due<TimerKey>) -> bool {
    timers.get(entry.payload).is_some_and(|timer| timer.id == entry.order)
}
