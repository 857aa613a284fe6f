//! The waits of latent nodes. A wait is plain data: an instance, a node and a deadline.
//!
//! Each placed node has a slot in the instance, which holds the order of its current wait, or 0. So an entry of the
//! queue is stale exactly when the slot says otherwise, and cancelling needs no search.

use super::instances::Handle;
use super::objects::Objects;
use super::queue::{Due, Queue};
use crate::bytecode::WaitId;
use crate::heap::{Account, Memory, OutOfMemory};

#[derive(Clone, Copy)]
pub struct Waiter {
    pub object: Handle,
    pub wait: WaitId,
    /// From the instance's pointer to the node's slot.
    pub offset: u32,
}

#[derive(Default)]
pub struct Waits {
    queue: Queue<Waiter>,
    /// Those whose time has come. `..over` have resumed, `over..listed` are to resume in that order, and the rest are
    /// not listed yet.
    due: Vec<Due<Waiter>>,
    over: usize,
    listed: usize,
    /// Whether the unlisted ones may be out of order.
    needs_sorting: bool,
    /// The order of the latest.
    pub started: u64,
    live: usize,
}

const COST: usize = size_of::<Due<Waiter>>();

impl Waits {
    pub fn is_empty(&self) -> bool {
        self.live == 0
    }

    /// Those that have deadlines, in no order.
    pub fn scheduled(&self, objects: &Objects) -> impl Iterator<Item = &Due<Waiter>> {
        self.queue.iter().chain(&self.due[self.over..]).filter(|entry| Self::current(objects, entry).is_some())
    }

    /// Starts a wait in place of any that the node has. A dead object's is dropped.
    ///
    /// # Safety
    /// The offset is that of the wait's field, which the object has.
    #[inline]
    pub unsafe fn start(
        &mut self,
        objects: &Objects,
        memory: &mut Memory,
        what: Waiter,
        deadline: f64,
    ) -> Result<(), OutOfMemory> {
        // SAFETY: by the caller's promise.
        if let order @ 1.. = unsafe { self.hold(objects, memory, what)? } {
            self.schedule(objects, what, order, deadline);
        }
        Ok(())
    }

    /// Like [`Waits::start`], for a wait that is due already and may resume in this frame.
    ///
    /// # Safety
    /// As for [`Waits::start`].
    pub unsafe fn start_due(
        &mut self,
        objects: &Objects,
        memory: &mut Memory,
        what: Waiter,
        deadline: f64,
    ) -> Result<(), OutOfMemory> {
        // SAFETY: by the caller's promise.
        if let order @ 1.. = unsafe { self.hold(objects, memory, what)? } {
            self.sweep_unlisted(objects);
            self.due.push(Due { deadline, order, what });
            self.needs_sorting = true;
        }
        Ok(())
    }

    /// Like [`Waits::start`], with no deadline yet. Gives the wait's order, or 0 for a dead object.
    ///
    /// # Safety
    /// As for [`Waits::start`].
    #[inline]
    pub unsafe fn hold(&mut self, objects: &Objects, memory: &mut Memory, what: Waiter) -> Result<u64, OutOfMemory> {
        let Some(slot) = Self::slot(objects, what) else { return Ok(0) };
        // SAFETY: by the caller's promise.
        let slot = unsafe { &mut *slot };
        if *slot == 0 {
            if self.live >= memory.limits.waits {
                return Err(OutOfMemory::Waits);
            }
            memory.charge(Account::Waits, COST)?;
            self.live += 1;
        }
        self.started += 1;
        *slot = self.started;
        Ok(self.started)
    }

    /// Gives a deadline to a wait that is [held](Waits::hold).
    #[inline]
    pub(super) fn schedule(&mut self, objects: &Objects, what: Waiter, order: u64, deadline: f64) {
        self.queue.push(Due { deadline, order, what });
        self.queue.sweep(self.live, |entry| Self::current(objects, entry).is_some());
    }

    /// Ends the wait, if there is one, whose slot this is.
    #[inline]
    pub fn cancel(&mut self, memory: &mut Memory, slot: &mut u64) {
        if std::mem::take(slot) != 0 {
            memory.refund(Account::Waits, COST);
            self.live -= 1;
        }
    }

    /// Picks the waits that are due in the frame that is starting. Only [`Waits::start_due`] adds to them afterwards.
    pub fn begin_frame(&mut self, objects: &Objects, time: f64) {
        self.sweep_unlisted(objects);
        self.needs_sorting |= self.due.len() > self.listed;
        self.queue.take_due(time, &mut self.due);
    }

    /// Drops stale entries once they outnumber the live ones, which keeps the cost of each constant.
    fn sweep_unlisted(&mut self, objects: &Objects) {
        if self.due.len() - self.listed > 2 * self.live + 1024 {
            self.due.extract_if(self.listed.., |entry| Self::current(objects, entry).is_none()).for_each(drop);
        }
    }

    /// Lists all that are due, for [`Waits::finish_next`], which must have given all of the last list.
    pub fn list_due(&mut self) {
        self.due.drain(..self.over);
        if std::mem::take(&mut self.needs_sorting) {
            self.due.sort_unstable_by_key(Due::rank);
        }
        self.over = 0;
        self.listed = self.due.len();
    }

    /// The orders of the waits that are listed and have not resumed, because a frame ran out of steps.
    pub fn left_over(&self, objects: &Objects) -> impl Iterator<Item = u64> {
        let listed = self.due[self.over..self.listed].iter();
        listed.filter(|entry| Self::current(objects, entry).is_some()).map(|entry| entry.order)
    }

    /// In a restored world, lists again those that were [left over](Waits::left_over) at this time.
    pub fn list_again(&mut self, time: f64, was_listed: impl Fn(u64) -> bool) {
        self.queue.take_due(time, &mut self.due);
        self.due.sort_by_key(|entry| !was_listed(entry.order));
        self.listed = self.due.partition_point(|entry| was_listed(entry.order));
    }

    /// Ends the next listed wait that has not been cancelled or restarted since. Gives it, and the instance to resume.
    #[inline]
    pub fn finish_next(&mut self, objects: &Objects, memory: &mut Memory) -> Option<(Due<Waiter>, *mut u64)> {
        loop {
            let entry = *self.due[..self.listed].get(self.over)?;
            self.over += 1;
            if let Some(slot) = Self::current(objects, &entry) {
                // SAFETY: `start` checked the offset, and the instance is alive.
                self.cancel(memory, unsafe { &mut *slot });
                return Some((entry, slot.wrapping_sub(entry.what.offset as usize)));
            }
        }
    }

    #[inline]
    fn current(objects: &Objects, entry: &Due<Waiter>) -> Option<*mut u64> {
        // SAFETY: `start` checked the offset, and the instance is alive.
        Self::slot(objects, entry.what).filter(|&slot| unsafe { *slot } == entry.order)
    }

    #[inline]
    pub(super) fn slot(objects: &Objects, waiter: Waiter) -> Option<*mut u64> {
        Some(objects.get(waiter.object)?.vars.as_ptr().wrapping_add(waiter.offset as usize))
    }
}
