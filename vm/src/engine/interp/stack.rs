//! Pushes and pops the frames of graph calls, on the world's [`Stack`](crate::world::Stack).

use crate::bytecode::{Kind, Slot};
use crate::engine::executable::LinkedFunction;
use crate::engine::machine::{Cursor, Machine};
use crate::engine::threaded::Instr;
use crate::fault::{Cause, Stop};
use crate::heap::{self, Meter};
use crate::world::LINK;

/// The way back from a frame to its caller.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct Link {
    /// The caller, at the instruction after its call.
    pub(in crate::engine) caller: Cursor,
    /// The caller's slots that take the outputs.
    pub results: *const Slot,
}

const _: () = assert!(size_of::<Link>().div_ceil(8) == LINK);

#[inline(always)]
pub fn link_of(frame: *mut u64) -> *mut Link {
    frame.wrapping_sub(LINK).cast()
}

impl Machine<'_> {
    /// The first of so many slots below the running frame.
    #[inline(always)]
    pub(in crate::engine) fn below(&self, slots: usize) -> *mut u64 {
        self.at.frame.wrapping_sub(LINK + slots)
    }

    /// So many zeroed slots, below the running frame and `skipped` more.
    #[inline(always)]
    pub(in crate::engine) unsafe fn zeroed_below<'op>(&self, skipped: usize, slots: usize) -> &'op mut [u64] {
        let first = self.below(skipped + slots);
        // Volatile, because a call to `memset` would take longer than the one or two writes that this mostly is.
        (0..slots).for_each(|slot| first.add(slot).write_volatile(0));
        std::slice::from_raw_parts_mut(first, slots)
    }

    /// Sets zeroed slots aside for an entry from outside, before its first call.
    #[inline(always)]
    pub(in crate::engine) unsafe fn reserve(&mut self, slots: usize) -> *mut u64 {
        self.zeroed_below(0, slots);
        self.at.frame = self.below(slots);
        self.at.frame
    }

    /// Where the frame of a call from the running one goes.
    #[inline(always)]
    pub(in crate::engine) fn frame_for(&mut self, callee: &LinkedFunction) -> Result<*mut u64, Stop> {
        if !callee.is_wide() {
            return Ok(self.below(callee.slots));
        }
        let state = &mut *self.state;
        Ok(state.stack.wide_frame(
            callee.slots,
            callee.reach,
            self.at.frame,
            self.depth_left,
            &mut state.heap.memory,
        )?)
    }

    /// Starts a call whose arguments are in place already, borrowed, at the start of its frame.
    ///
    /// # Safety
    /// [`Machine::frame_for`] gave the frame. The arguments, the results and `this` fit the callee.
    #[inline(always)]
    pub(in crate::engine) unsafe fn push(
        &mut self,
        callee: &LinkedFunction,
        frame: *mut u64,
        this: *mut u64,
        resume: *const Instr,
        results: *const Slot,
    ) -> Result<(), Stop> {
        self.count_call()?;
        heap::retain_at(frame, &callee.owned[..callee.owned_params]);
        callee.cleared.iter().for_each(|&slot| *frame.add(slot as usize) = 0);
        self.open((callee.entry, frame, this), resume, results);
        Ok(())
    }

    /// Counts a call against the limits.
    #[inline(always)]
    pub(in crate::engine) fn count_call(&mut self) -> Result<(), Stop> {
        self.state.heap.meter.spend(Meter::STEP)?;
        self.depth_left = self.depth_left.checked_sub(1).ok_or(Cause::Depth)?;
        Ok(())
    }

    /// Links a frame that is ready to its caller, and moves the cursor to its first instruction.
    #[inline(always)]
    pub(in crate::engine) unsafe fn open(
        &mut self,
        (entry, frame, this): (usize, *mut u64, *mut u64),
        resume: *const Instr,
        results: *const Slot,
    ) {
        // Volatile, because one wide read of two pointers that were just stored one by one stalls the processor.
        let caller = Cursor { instr: resume, frame: (&raw const self.at.frame).read_volatile(), this: self.at.this };
        link_of(frame).write(Link { caller, results });
        self.at = Cursor { instr: self.program.executable.instrs.as_ptr().add(entry), frame, this };
    }

    /// Ends the running call, whose function this is, with these borrowed outputs.
    ///
    /// # Safety
    /// The outputs are none, or fit the function.
    #[inline(always)]
    pub(in crate::engine) unsafe fn pop(&mut self, routine: &LinkedFunction, outputs: &[u64]) {
        let Link { caller, results } = link_of(self.at.frame).read_volatile();
        for (index, (&value, &kind)) in outputs.iter().zip(&routine.output_kinds).enumerate() {
            self.assign(caller.frame.add((*results.add(index)).0 as usize), kind, value);
        }
        self.state.heap.release_at(self.at.frame, &routine.owned);
        self.depth_left += 1;
        self.at = caller;
    }

    /// Copies a borrowed value into a slot of this kind.
    ///
    /// # Safety
    /// Both are of this kind.
    #[inline(always)]
    pub(in crate::engine) unsafe fn assign(&mut self, slot: *mut u64, kind: Kind, value: u64) {
        match kind {
            Kind::Owned(_) => self.state.heap.replace(slot, heap::retain(value)),
            Kind::Plain | Kind::Ref(_) => *slot = value,
        }
    }
}
