//! Pushes and pops the frames of graph calls, on the world's [`Stack`](crate::world::Stack).
#![allow(unsafe_code)]

use crate::bytecode::{Kind, Slot};
use crate::engine::executable::LinkedFunction;
use crate::engine::machine::{Cursor, Machine};
use crate::engine::registers::Registers;
use crate::engine::threaded::Instr;
use crate::fault::{Cause, Report, Stop};
use crate::heap::{self, Meter};
use crate::world::{LINK, State};

/// A frame's return record: where its caller continues, and where its outputs go.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct Link {
    /// The caller, at the instruction after its call.
    pub(in crate::engine) caller: Cursor,
    /// The caller's slots that take the outputs.
    pub results: *const Slot,
}

const _: () = assert!(size_of::<Link>().div_ceil(8) == LINK);

/// The address of a frame's link, which lies just below its slots.
#[inline(always)]
pub fn link_of(frame: *mut u64) -> *mut Link {
    frame.wrapping_sub(LINK).cast()
}

impl Machine<'_> {
    /// The address of the `slots` slots just below the running frame's link.
    #[inline(always)]
    pub(in crate::engine) fn below(&self, slots: usize) -> *mut u64 {
        self.at.frame.wrapping_sub(LINK + slots)
    }

    /// Zeroes `slots` slots of the scratch area, below the `skipped` that are in use already.
    ///
    /// # Safety
    /// Stack room must cover `skipped + slots`. The result must not be used after the next op or call, which overwrites it.
    #[inline(always)]
    pub(in crate::engine) unsafe fn zeroed_below<'op>(&self, skipped: usize, slots: usize) -> &'op mut [u64] {
        let first = self.below(skipped + slots);
        for slot in 0..slots {
            // Volatile, because a call to `memset` would take longer than the one or two writes that this mostly is.
            // SAFETY: the caller promises the room.
            unsafe { first.add(slot).write_volatile(0) };
        }
        // SAFETY: the slots are initialised, and nothing else uses this part of the stack.
        unsafe { std::slice::from_raw_parts_mut(first, slots) }
    }

    /// Sets zeroed slots aside for an entry's arguments or outputs. They become the frame that its first call returns to.
    ///
    /// # Safety
    /// The cursor must be outside any call, and `slots` at most the program's widest signature.
    #[inline(always)]
    pub(in crate::engine) unsafe fn reserve(&mut self, slots: usize) -> *mut u64 {
        debug_assert!(slots <= self.program.executable.widest_signature);
        // SAFETY: outside any call, stack room covers the widest signature.
        unsafe { self.zeroed_below(0, slots) };
        self.at.frame = self.below(slots);
        self.at.frame
    }

    /// The address for the frame of a call from the running one. The stack has room there for the callee's whole reach.
    #[inline(always)]
    pub(in crate::engine) fn frame_for(&mut self, callee: &LinkedFunction) -> Result<*mut u64, Stop> {
        if !callee.is_wide() {
            return Ok(self.below(callee.slots));
        }
        let memory = self.state.heap.memory_mut();
        Ok(self.state.stack.wide_frame(callee.slots, callee.reach, self.at.frame, self.depth_left, memory)?)
    }

    /// Starts a call whose arguments are in place already, borrowed, at the start of its frame.
    ///
    /// # Safety
    /// `frame` must come from [`Machine::frame_for`]. The arguments, `results` and `this` must fit the callee, and `resume` must
    /// be the instruction after the call, or the halt instruction.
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
        // SAFETY: the frame has room for the callee's slots, and starts with live arguments. Once those are retained and the
        // other slots that are not plain are zero, every slot holds a value of its kind.
        unsafe {
            heap::retain_at(frame, &callee.owned[..callee.owned_params]);
            for &slot in &callee.cleared {
                *frame.add(slot as usize) = 0;
            }
            self.activate_frame(callee.entry, frame, this, resume, results);
        }
        Ok(())
    }

    /// Charges a call to the limits on steps and depth.
    #[inline(always)]
    pub(in crate::engine) fn count_call(&mut self) -> Result<(), Stop> {
        self.state.heap.meter.spend(Meter::STEP)?;
        let Some(depth_left) = self.depth_left.checked_sub(1) else { return Err(Cause::Depth.into()) };
        self.depth_left = depth_left;
        Ok(())
    }

    /// Links a frame to its caller, and moves the cursor to the callee's first instruction, whose index is `entry`.
    ///
    /// # Safety
    /// As for [`Machine::push`]. The call must be counted too, and each slot of the frame must hold a value of its kind.
    #[inline(always)]
    pub(in crate::engine) unsafe fn activate_frame(
        &mut self,
        entry: usize,
        frame: *mut u64,
        this: *mut u64,
        resume: *const Instr,
        results: *const Slot,
    ) {
        // Volatile, because one wide read of two pointers that were just stored one by one stalls the processor.
        // SAFETY: this reads a field of `self`.
        let caller_frame = unsafe { (&raw const self.at.frame).read_volatile() };
        let caller = Cursor { instr: resume, frame: caller_frame, this: self.at.this };
        // SAFETY: a function's reach includes its link.
        unsafe { link_of(frame).write(Link { caller, results }) };
        // SAFETY: `entry` is the index of one of the program's instructions.
        let instr = unsafe { self.program.executable.instrs.as_ptr().add(entry) };
        self.at = Cursor { instr, frame, this };
    }

    /// Ends the running call, and copies these borrowed outputs to its caller.
    ///
    /// # Safety
    /// The cursor must be valid, and in `function`. `outputs` must be values of its outputs, or empty.
    #[inline(always)]
    pub(in crate::engine) unsafe fn pop(&mut self, function: &LinkedFunction, outputs: &[u64]) {
        // SAFETY: a valid frame has a link.
        let Link { caller, results } = unsafe { link_of(self.at.frame).read_volatile() };
        // SAFETY: a link holds one of the program's instructions.
        let caller_frame = unsafe { Registers::new(caller, &self.program.executable) }.frame;
        for (index, (&value, &kind)) in outputs.iter().zip(&function.output_kinds).enumerate() {
            // SAFETY: the call was verified to have one result slot, of the same kind, for each output.
            unsafe { self.assign(caller_frame.slot((*results.add(index)).0 as usize), kind, value) };
        }
        // SAFETY: each owned slot holds zero or a reference of its own, and the frame is not used again.
        unsafe { self.state.heap.release_at(self.at.frame, &function.owned) };
        self.depth_left += 1;
        self.at = caller;
    }

    /// Pops every frame of the entry, and reports the fault.
    ///
    /// # Safety
    /// The cursor must be valid, or outside any call.
    #[cold]
    pub(in crate::engine) unsafe fn unwind(&mut self, stop: &Stop) -> Box<Report> {
        let mut trace = self.begin_trace(stop);
        let mut instr = self.at.instr;
        let mut this = 0;
        while !self.is_outside() {
            // SAFETY: `instr` is the op that faulted, or a call in progress.
            let decoded = unsafe { self.decoded_at(instr) };
            // SAFETY: the cursor is inside a call, so it is valid, and `decoded` is in the running function.
            this = unsafe { self.this_or_none(decoded) };
            self.trace_call(&mut trace, decoded);
            // SAFETY: this is the running function.
            unsafe { self.pop(&self.program.executable.functions[decoded.function], &[]) };
            // The caller's cursor is just after its call.
            instr = self.at.instr.wrapping_sub(1);
        }
        self.state.heap.cancel_loans(self.state.stack.entries);
        self.free_spare_storage(matches!(*stop.0, Cause::Memory(_)));
        self.finish_trace(trace, stop, this)
    }

    /// Frees storage that a runaway entry has grown, so that it does not count against the entries that follow.
    fn free_spare_storage(&mut self, is_out_of_memory: bool) {
        let State { stack, heap, objects, .. } = &mut *self.state;
        if stack.entries == 1 {
            stack.shrink(heap.memory_mut());
        }
        if is_out_of_memory {
            objects.columns.release_unused(heap.memory_mut());
        }
    }

    /// Copies a borrowed value into a slot, and releases what that held.
    ///
    /// # Safety
    /// `slot` must be writable, and both it and `value` must be live values of this kind.
    #[inline(always)]
    pub(in crate::engine) unsafe fn assign(&mut self, slot: *mut u64, kind: Kind, value: u64) {
        match kind {
            // SAFETY: both are owned values of one type, and the slot gets a reference of its own.
            Kind::Owned(_) => unsafe { self.state.heap.replace(slot, heap::retain(value)) },
            // SAFETY: the slot is writable, and owns nothing.
            Kind::Plain | Kind::Ref(_) => unsafe { *slot = value },
        }
    }

    /// Like [`Machine::assign`], for a slot of the running frame.
    ///
    /// # Safety
    /// `slot` must be of the current op, and both it and `value` must be of this kind.
    #[inline(always)]
    pub(in crate::engine) unsafe fn assign_slot(&mut self, slot: Slot, kind: Kind, value: u64) {
        debug_assert!(self.is_owned(slot) == matches!(kind, Kind::Owned(_)), "a slot is of the wrong kind");
        // SAFETY: the slot is in the frame, and the caller vouches for the kinds.
        unsafe { self.assign(self.slot(slot), kind, value) };
    }
}
