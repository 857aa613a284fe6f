//! The loop that alternates between the interpreter and native code, and counts hotness as it goes.
#![allow(unsafe_code)]

use std::sync::atomic::Ordering::{Acquire, Relaxed};

use super::background::Request;
use super::hotness::{Arrival, Jit, OsrEntry};
use super::runtime::{self, Context, SIDE_EXIT};
use crate::engine::interp::stack::{Link, link_of};
use crate::engine::machine::Machine;
use crate::fault::Stop;
use crate::world::LINK;

impl<'w> Machine<'w> {
    /// The native tier, if it may run now. It counts steps a little differently, and its code arrives at no fixed time. So it
    /// stays out of a frame with a budget, which must tick the same actors in every run.
    #[inline(always)]
    pub(in crate::engine) fn jit(&self) -> Option<&'w Jit> {
        self.program.jit.get().filter(|jit| !self.state.budget.is_set() || !jit.compiles_in_background())
    }

    /// Runs until the outermost call of this entry from the host returns.
    ///
    /// # Safety
    /// As for [`Machine::run`], and `jit` must have been made for this machine's program.
    #[inline]
    pub(in crate::engine) unsafe fn run_with(&mut self, jit: &Jit) -> Result<(), Stop> {
        // SAFETY: the caller's promise is the same.
        unsafe { self.run_from(jit, Arrival::Host) }
    }

    /// Like [`Machine::run_with`], for a cursor that came to its op in any way.
    ///
    /// # Safety
    /// As for [`Machine::run_with`].
    #[inline]
    pub(super) unsafe fn run_from(&mut self, jit: &Jit, arrival: Arrival) -> Result<(), Stop> {
        // SAFETY: the caller's promise is the same.
        unsafe { self.run_while(jit, arrival, |_| true) }
    }

    /// Like [`Machine::run_from`], but also stops once `goes_on` is false. Native code does not ask that.
    ///
    /// # Safety
    /// As for [`Machine::run_with`].
    #[inline(always)]
    pub(in crate::engine) unsafe fn run_while(
        &mut self,
        jit: &Jit,
        mut next_arrival: Arrival,
        goes_on: impl Fn(&Self) -> bool,
    ) -> Result<(), Stop> {
        let mut single_steps = 0;
        while !self.is_outside() && goes_on(self) {
            // SAFETY: the cursor points into the program's instructions, and `Jit::new` made an entry for each of them.
            let entry = unsafe {
                let index = self.at.instr.offset_from_unsigned(self.program.executable.instrs.as_ptr());
                debug_assert!(index < jit.osr_entries.len());
                jit.osr_entries.get_unchecked(index)
            };
            let code = entry.code.load(Acquire);
            let arrival = std::mem::replace(&mut next_arrival, Arrival::Interpreter);
            // SAFETY: the cursor is at an op of its frame's function, and each of these calls keeps it so unless it
            // faults. `entry` is that op's, so its code was compiled to start there.
            unsafe {
                if code.is_null() && entry.countdown.load(Relaxed) == OsrEntry::NEVER {
                    self.advance()?;
                } else if code.is_null() {
                    self.interpret_and_count(jit, entry, arrival, &mut single_steps)?;
                } else if !self.run_compiled(code) {
                    next_arrival = self.finish_side_exit()?;
                }
            }
        }
        Ok(())
    }

    /// Returns the fault that caused a side exit, if one did. Otherwise interprets the op at the exit: that op may be
    /// an OSR entry itself, whose code would only exit again.
    ///
    /// # Safety
    /// Native code must just have returned [`SIDE_EXIT`] on this machine.
    #[inline(never)]
    pub(super) unsafe fn finish_side_exit(&mut self) -> Result<Arrival, Stop> {
        if let Some(stop) = self.stop.take() {
            return Err(stop);
        }
        let depth_left = self.depth_left;
        // SAFETY: a side exit spills the registers, links every frame, and puts the cursor at the op to resume.
        unsafe { self.step() }?;
        Ok(if self.depth_left < depth_left { Arrival::NativeCode } else { Arrival::Interpreter })
    }

    /// Interprets from an OSR entry that has no code yet, and charges the work to its counter.
    ///
    /// A run of handlers ends after a fixed number of jumps and calls. So the entries that follow the ends of runs are
    /// a fair sample of where the time goes.
    ///
    /// # Safety
    /// As for [`Machine::run_with`], and the cursor must be at an op.
    #[inline(never)]
    unsafe fn interpret_and_count(
        &mut self,
        jit: &Jit,
        entry: &OsrEntry,
        arrival: Arrival,
        single_steps: &mut u32,
    ) -> Result<(), Stop> {
        /// The cost of starting a run of handlers, as a number of jumps and calls.
        const OVERHEAD: u32 = 8;

        let at = Request { function: self.decoded().function, label: self.decoded().label };
        match entry.countdown.load(Relaxed) {
            OsrEntry::INELIGIBLE => {
                // SAFETY: the cursor is at an op of its frame's function.
                unsafe { self.step() }?;
                *single_steps += 1;
            }
            OsrEntry::NEVER => {}
            OsrEntry::HOT if jit.compile_in_foreground(self.program, at) => {}
            _ => {
                // SAFETY: the cursor is at an op of its frame's function.
                let dispatched = unsafe { self.advance() }?;
                let work = dispatched + OVERHEAD + std::mem::take(single_steps);
                jit.count(self.program, entry, at, arrival, work);
            }
        }
        Ok(())
    }

    /// Runs native code from the cursor, and says whether its function returned. If not, it took a side exit.
    ///
    /// # Safety
    /// The cursor must be at an op of its frame's function, and `code` must be that op's OSR entry in this program.
    #[inline(always)]
    unsafe fn run_compiled(&mut self, code: *mut u8) -> bool {
        let at = self.at;
        let depth_left = self.depth_left;
        let fuel = self.fuel();
        let linked_function = &self.program.executable.functions[self.decoded().function];
        let mut context = Context::new(self);
        // SAFETY: the code was compiled for this op, so it expects this frame. Nothing else uses the machine meanwhile.
        let fuel = unsafe { runtime::code_at(code)(context.lend(self), at.frame, at.this, fuel, depth_left.into()) };
        if fuel == SIDE_EXIT {
            return false;
        }

        self.set_fuel(fuel);
        // SAFETY: a frame that the interpreter runs in has a link, which native code does not overwrite.
        let Link { caller, results } = unsafe { link_of(at.frame).read_volatile() };
        let kinds = &*linked_function.output_kinds;
        self.at = caller;
        self.depth_left = depth_left + 1;
        if !kinds.is_empty() {
            // SAFETY: `NativeCode` leaves its outputs just below the link. The verifier gave the call one result slot
            // of the right kind for each, and the cursor is back in the frame that has those slots.
            unsafe {
                let outputs = std::slice::from_raw_parts(at.frame.sub(LINK + kinds.len()), kinds.len());
                let results = std::slice::from_raw_parts(results, kinds.len());
                let _ = self.deliver(outputs, kinds, results, Ok(()));
            }
        }
        true
    }
}
