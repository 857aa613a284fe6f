//! The waits of latent nodes. A wait is plain data: an instance, a node and a deadline.
//!
//! Waits are numbered from 1 as they start, and that number is a wait's *order*. Each placed node has a slot in the
//! instance, which holds the order of its current wait, or 0. So an entry of the queue is stale exactly when the slot
//! holds another number, and cancelling needs no search.

use foldhash::HashMap;

use super::clock::Clock;
use super::objects::{Objects, Waiter};
use super::queue::{Due, Queue};
use crate::bytecode::{Table, Wait, WaitId};
use crate::heap::{Account, MemoryMut, OutOfMemory};

/// The bytes that the budget charges for a wait: those of its entry in the queue.
const COST: usize = 32;
const _: () = assert!(size_of::<Due<Waiter>>() <= COST);

#[derive(Default)]
pub struct Waits {
    queue: Queue<Waiter>,
    /// The waits whose deadlines are in real time, once there has been one.
    real_time_queue: Option<Box<Queue<Waiter>>>,
    /// The waits whose time has come. `..resumed` are over, and `resumed..listed` are *listed*: they will resume in
    /// that order. The rest are not listed yet.
    due: Vec<Due<Waiter>>,
    resumed: usize,
    listed: usize,
    /// Whether the unlisted ones may be out of order.
    needs_sorting: bool,
    /// The order of the latest wait.
    pub started: u64,
    /// How many waits are in progress, and how many firings of their tickets are queued.
    live: usize,
}

impl Waits {
    pub fn is_empty(&self) -> bool {
        self.live == 0
    }

    /// The waits in progress that have deadlines, in no order.
    pub fn scheduled(&self, objects: &Objects) -> impl Iterator<Item = &Due<Waiter>> {
        let in_real_time = self.real_time_queue.iter().flat_map(|queue| queue.iter());
        self.queue
            .iter()
            .chain(in_real_time)
            .chain(&self.due[self.resumed..])
            .filter(|entry| is_current(objects, entry))
    }

    /// Starts a wait, in place of any that the node has. Does nothing if the object is dead.
    #[inline(always)]
    pub fn start(
        &mut self,
        objects: &mut Objects,
        memory: MemoryMut<'_>,
        waiter: Waiter,
        deadline: f64,
    ) -> Result<(), OutOfMemory> {
        let order = self.start_unscheduled(objects, memory, waiter)?;
        if order != 0 {
            self.schedule(objects, waiter, order, deadline);
        }
        Ok(())
    }

    /// Like [`Waits::start`], for a wait that is due already and may resume in this frame.
    pub fn start_due(
        &mut self,
        objects: &mut Objects,
        memory: MemoryMut<'_>,
        waiter: Waiter,
        deadline: f64,
    ) -> Result<(), OutOfMemory> {
        let order = self.start_unscheduled(objects, memory, waiter)?;
        if order != 0 {
            self.sweep_unlisted(objects);
            self.due.push(Due { deadline, order, payload: waiter });
            self.needs_sorting = true;
        }
        Ok(())
    }

    /// Like [`Waits::start`] or, with `is_due`, [`Waits::start_due`], for a deadline in real time.
    pub fn start_in_real_time(
        &mut self,
        objects: &mut Objects,
        memory: MemoryMut<'_>,
        waiter: Waiter,
        deadline: f64,
        is_due: bool,
    ) -> Result<(), OutOfMemory> {
        self.real_time_queue.get_or_insert_default();
        if is_due {
            return self.start_due(objects, memory, waiter, deadline);
        }
        let order = self.start_unscheduled(objects, memory, waiter)?;
        if let (1.., Some(queue)) = (order, &mut self.real_time_queue) {
            queue.push(Due { deadline, order, payload: waiter });
            queue.sweep(self.live, |entry| is_current(objects, entry));
        }
        Ok(())
    }

    /// Like [`Waits::start`], with no deadline yet. Returns the wait's order, or 0 if the object is dead.
    #[inline]
    pub(super) fn start_unscheduled(
        &mut self,
        objects: &mut Objects,
        memory: MemoryMut<'_>,
        waiter: Waiter,
    ) -> Result<u64, OutOfMemory> {
        let Some(slot) = objects.wait_slot(waiter) else { return Ok(0) };
        if *slot == 0 {
            self.count(memory, 0)?;
        }
        self.started += 1;
        *slot = self.started;
        Ok(self.started)
    }

    /// Counts one more wait against the limits. [`Waits::refund`] undoes that, but for the `extra` bytes.
    #[inline(always)]
    pub(super) fn count(&mut self, mut memory: MemoryMut<'_>, extra: usize) -> Result<(), OutOfMemory> {
        if self.live >= memory.limits.waits {
            return Err(OutOfMemory::Waits);
        }
        memory.charge(Account::Waits, COST + extra)?;
        self.live += 1;
        Ok(())
    }

    /// Gives a deadline to a wait that was [started without one](Waits::start_unscheduled).
    #[inline(always)]
    pub(super) fn schedule(&mut self, objects: &Objects, waiter: Waiter, order: u64, deadline: f64) {
        self.queue.push(Due { deadline, order, payload: waiter });
        self.queue.sweep(self.live, |entry| is_current(objects, entry));
    }

    /// Stops counting a wait whose slot has just been zeroed.
    #[inline]
    pub(super) fn refund(&mut self, mut memory: MemoryMut<'_>) {
        memory.refund(Account::Waits, COST);
        self.live -= 1;
    }

    /// Picks the waits that are due in the frame that is starting. Only [`Waits::start_due`] adds to them afterwards.
    pub fn begin_frame(&mut self, objects: &Objects, clock: &Clock) {
        self.sweep_unlisted(objects);
        self.needs_sorting |= self.due.len() > self.listed;
        self.take_due(clock);
    }

    /// Adds the waits that are due in game time, and then those that are due in real time.
    fn take_due(&mut self, clock: &Clock) {
        self.queue.take_due(clock.time, &mut self.due);
        if let Some(queue) = &mut self.real_time_queue {
            queue.take_due(clock.real_time, &mut self.due);
        }
    }

    /// Drops stale entries once they outnumber the live ones, which keeps the amortised cost of each constant.
    fn sweep_unlisted(&mut self, objects: &Objects) {
        if self.due.len() - self.listed > 2 * self.live + 1024 {
            self.due.extract_if(self.listed.., |entry| !is_current(objects, entry)).for_each(drop);
        }
    }

    /// Lists the waits that are due: in a pause, only those that real time or the host has ended. [`Waits::finish_next`]
    /// must have used up the last list.
    pub fn list_due(&mut self, nodes: &Table<WaitId, Wait>, is_paused: bool) {
        self.due.drain(..self.resumed);
        self.resumed = 0;
        self.listed = self.due.len();
        let needs_sorting = std::mem::take(&mut self.needs_sorting);
        let node = |entry: &Due<Waiter>| &nodes[entry.payload.wait()];
        if is_paused {
            let is_held = |entry: &Due<Waiter>| !node(entry).in_real_time && node(entry).node.is_none();
            self.due.sort_unstable_by_key(|entry| (is_held(entry), node(entry).in_real_time, entry.rank()));
            self.listed = self.due.partition_point(|entry| !is_held(entry));
        } else if needs_sorting && self.real_time_queue.is_some() {
            self.due.sort_unstable_by_key(|entry| (node(entry).in_real_time, entry.rank()));
        } else if needs_sorting {
            self.due.sort_unstable_by_key(Due::rank);
        }
    }

    /// The orders of the waits that are listed and have not resumed, because a frame ran out of steps.
    pub fn left_over(&self, objects: &Objects) -> impl Iterator<Item = u64> {
        let listed = self.due[self.resumed..self.listed].iter();
        listed.filter(|entry| is_current(objects, entry)).map(|entry| entry.order)
    }

    /// In a restored world, lists again the waits that were [left over](Waits::left_over) at this time.
    pub fn list_again(&mut self, clock: &Clock, orders: &[u64]) {
        self.take_due(clock);
        // A ticket has an entry for each firing, and only the first few of them may have been listed.
        let mut counts: HashMap<u64, usize> = HashMap::default();
        for &order in orders {
            *counts.entry(order).or_default() += 1;
        }
        let was_unlisted = |entry: &mut Due<Waiter>| match counts.get_mut(&entry.order) {
            Some(count @ 1..) => {
                *count -= 1;
                false
            }
            _ => true,
        };
        let unlisted: Vec<_> = self.due.extract_if(.., was_unlisted).collect();
        self.listed = self.due.len();
        self.due.extend(unlisted);
    }

    /// Ends the next listed wait that is not stale. Returns it, and the slots of the instance to resume.
    #[inline]
    pub fn finish_next(&mut self, objects: &mut Objects, mut memory: MemoryMut<'_>) -> Option<(Due<Waiter>, *mut u64)> {
        loop {
            let entry = *self.due[..self.listed].get(self.resumed)?;
            self.resumed += 1;
            // Waits resume in the order of time, not of memory. The slot's address is in the instance, which is fetched first.
            if let [_, near, _, far, ..] = &self.due[self.resumed..] {
                objects.instances.prefetch(far.payload.object());
                objects.prefetch_wait(near.payload);
            }
            if let Some(vars) = objects.finish_wait(entry.payload, entry.order) {
                self.refund(memory.reborrow());
                return Some((entry, vars.as_ptr()));
            }
        }
    }
}

/// Whether the entry's object is alive, and its wait has not been cancelled or restarted.
#[inline]
fn is_current(objects: &Objects, entry: &Due<Waiter>) -> bool {
    objects.wait_order(entry.payload) == Some(entry.order)
}
