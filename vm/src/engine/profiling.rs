//! Runs the entries of a world that is being profiled, with the same code as any other world's.
//!
//! The world publishes its position wherever a store costs little beside the work that follows: at each entry, each call of a
//! host's or library's node, and each op of a kernel. A profiler's clock samples that.
//!
//! The other ops take about as long as such a store would, so they run unmarked. Instead, every so many steps, a few steps are
//! interpreted one op at a time, and those ops are recorded. These *bursts* show how an entry's unmarked time is divided.
#![allow(unsafe_code)]

use super::fuel::work;
use super::machine::Machine;
use super::threaded::{Instr, MAX_FUEL_PER_RUN};
use crate::bytecode::{CallEffect, FunctionId, Op};
use crate::fault::Stop;
use crate::heap::Meter;
use crate::world::Position;

/// The work of passing pins to a node whose own time is marked.
const NODE_CALL_WORK: usize = 8;

impl Machine<'_> {
    /// Like [`Machine::run`], for a world that has a publisher.
    ///
    /// # Safety
    /// As for [`Machine::run`].
    #[inline(never)]
    pub(super) unsafe fn run_profiled(&mut self, entry: FunctionId) -> Result<(), Stop> {
        let outer = self.publish(|_| Position::in_entry(entry));
        // The entry's own call has been charged already.
        self.count_down(Meter::STEP as i64);
        // SAFETY: the caller's promise is the same.
        let outcome = unsafe { self.run_with_bursts() };
        self.publish(|_| outer);
        outcome
    }

    /// Runs until the entry's first call returns.
    ///
    /// # Safety
    /// As for [`Machine::run`].
    #[inline(always)]
    pub(super) unsafe fn run_with_bursts(&mut self) -> Result<(), Stop> {
        while !self.is_outside() {
            let left = self.state.heap.meter.left();
            let countdown = self.countdown();
            if let Some(publisher) = &mut self.state.publisher {
                publisher.meter_shift = 0;
            }
            // SAFETY: the cursor is inside a call, so it is valid.
            let outcome = unsafe {
                if countdown.min(left) > MAX_FUEL_PER_RUN {
                    self.run_until_near((left - countdown).max(0))
                } else {
                    self.approach_or_record(countdown)
                }
            };
            self.count_down_since(left);
            outcome?;
        }
        Ok(())
    }

    /// Runs at full speed, while the meter is more than one run of handlers above `reserve`.
    ///
    /// # Safety
    /// The cursor must be valid.
    #[inline(always)]
    unsafe fn run_until_near(&mut self, reserve: i64) -> Result<(), Stop> {
        let is_far = move |machine: &Self| machine.state.heap.meter.left() > reserve + MAX_FUEL_PER_RUN;
        #[cfg(feature = "jit")]
        if let Some(jit) = self.jit() {
            self.reserve = reserve;
            // SAFETY: the caller vouches for the cursor, and this is the program's own native tier.
            let outcome = unsafe { self.run_while(jit, super::jit::Arrival::Host, is_far) };
            self.reserve = 0;
            return outcome;
        }
        while !self.is_outside() && is_far(self) {
            // SAFETY: the cursor is inside a call, so it is valid.
            unsafe { self.advance() }?;
        }
        Ok(())
    }

    /// Runs no further than the start of the next burst, or runs one op of the burst that is under way.
    ///
    /// # Safety
    /// The cursor must be valid.
    #[inline(never)]
    unsafe fn approach_or_record(&mut self, countdown: i64) -> Result<(), Stop> {
        if countdown > 0 {
            // SAFETY: the caller promises a valid cursor.
            return unsafe { self.advance_at_most((countdown as u64).div_ceil(Meter::STEP as u64)) }.map(drop);
        }
        let instr = self.index_of(self.at.instr);
        let decoded = self.decoded();
        let op = &self.program.code.functions[decoded.function].ops[decoded.label];
        let left = self.state.heap.meter.left();
        // SAFETY: the caller promises a valid cursor.
        let outcome = unsafe { self.step() };
        let charged = self.work_since(left) as usize;
        if let Some(publisher) = &mut self.state.publisher {
            publisher.record(instr, unmarked_work(op, charged.saturating_sub(decoded.fuel as usize)));
        }
        outcome
    }

    /// Calls `run` with the op at `instr` published as the one that takes the time.
    #[inline(always)]
    pub(super) fn marked<T>(&mut self, instr: *const Instr, run: impl FnOnce(&mut Self) -> T) -> T {
        self.mark(|machine| machine.index_of(instr), run)
    }

    /// Like [`Machine::marked`]. `instr` gives the instruction's index, and is called only if the world is being profiled.
    #[inline(always)]
    pub(super) fn mark<T>(&mut self, instr: impl FnOnce(&Self) -> usize, run: impl FnOnce(&mut Self) -> T) -> T {
        if let Some(publisher) = &self.state.publisher {
            publisher.published.set_position(publisher.published.position().at(instr(self)));
        }
        let result = run(self);
        self.publish(|position| position.at(0));
        result
    }

    /// Changes the published position, and returns the old one.
    #[inline(always)]
    pub(super) fn publish(&self, change: impl FnOnce(Position) -> Position) -> Position {
        let Some(publisher) = &self.state.publisher else { return Position::IDLE };
        let old = publisher.published.position();
        publisher.published.set_position(change(old));
        old
    }

    /// The work until the next burst. During a burst it is 0 or less.
    #[inline(always)]
    pub(super) fn countdown(&self) -> i64 {
        self.state.publisher.as_ref().map_or(i64::MAX, |publisher| publisher.countdown())
    }

    #[inline(always)]
    pub(super) fn count_down(&mut self, work: i64) {
        if let Some(publisher) = &mut self.state.publisher {
            publisher.spend(work);
        }
    }

    /// Counts the work that has been done since the meter read `left`.
    #[inline(always)]
    pub(super) fn count_down_since(&mut self, left: i64) {
        self.count_down(self.work_since(left));
    }

    #[inline(always)]
    fn work_since(&self, left: i64) -> i64 {
        let shift = self.state.publisher.as_ref().map_or(0, |publisher| publisher.meter_shift);
        left.wrapping_add(shift).wrapping_sub(self.state.heap.meter.left()).max(0)
    }

    #[inline(always)]
    fn index_of(&self, instr: *const Instr) -> usize {
        (instr.addr() - self.program.executable.instrs.as_ptr().addr()) / size_of::<Instr>()
    }
}

/// An estimate of the time that an op took outside any mark. `charged` is what it took from the meter.
fn unmarked_work(op: &Op, charged: usize) -> usize {
    if let Op::Native { .. } | Op::Host { .. } = op {
        return NODE_CALL_WORK;
    }
    // A call or back edge is charged a whole step, though it takes no longer than other ops.
    let takes_steps = op.is_exit() || matches!(op.calls(), CallEffect::Graph(_) | CallEffect::Delegate(_));
    work(op) + if takes_steps { 0 } else { charged }
}
