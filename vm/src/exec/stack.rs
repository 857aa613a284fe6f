//! The stack of graph calls, which is the machine's own and never the host's: its storage, and how frames come and go.
//!
//! It grows downward and never moves, because a `ref` may point into it. Below each frame's slots lies its [`Link`], and
//! below that the running op may keep its inputs.

use std::mem::MaybeUninit;
use std::ptr::NonNull;

use super::executable::Routine;
use super::threaded::Instr;
use super::{Cursor, Machine};
use crate::code::{Kind, Slot};
use crate::fault::{Cause, Stop};
use crate::heap::{self, Meter};
use crate::program::Linked;
use crate::world::Settings;

/// The way back from a frame to its caller.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct Link {
    /// The caller, at the instruction after its call.
    pub caller: Cursor,
    /// The caller's slots that take the outputs.
    pub results: *const Slot,
}

pub const LINK: usize = size_of::<Link>().div_ceil(8);

/// A stack may always reserve this many bytes, however small the budget. Pages that no call reaches cost nothing.
const LEAST_ALLOWANCE: usize = 256 << 20;
const MOST_ALLOWANCE: usize = 1 << 30;

/// How deep host nodes may call back into graphs.
pub const MOST_ENTRIES: u32 = 50;
/// Besides its calls, an entry needs room for its arguments as values and as aliases, for its outputs, for a call that is
/// refused, and for the inputs of its innermost op.
const ENTRY_FRAMES: usize = 5;

/// Where the next entry from outside starts.
#[derive(Clone, Copy)]
pub struct Floor {
    pub frame: *mut u64,
    pub depth_left: u32,
}

pub struct Stack {
    /// Starts as zeros, because bytecode may read a plain slot that it has not written.
    storage: NonNull<[MaybeUninit<u64>]>,
    /// How many calls fit, even if each is the widest. So one count guards both the depth and the storage.
    pub depth: u32,
    /// How many entries from outside are under way.
    pub entries: u32,
    pub floor: Floor,
}

// SAFETY: the storage belongs to this value alone.
unsafe impl Send for Stack {}

impl Stack {
    pub fn new(program: &Linked, settings: &Settings) -> Self {
        let frame = program.executable.widest + LINK;
        let fit = settings.max_memory.clamp(LEAST_ALLOWANCE, MOST_ALLOWANCE) / 8 / frame;
        let depth = fit.clamp(1, settings.max_depth.max(1) as usize);
        let entries = if program.code.externs.is_empty() { 1 } else { MOST_ENTRIES as usize };
        let storage = NonNull::from(Box::leak(Box::new_zeroed_slice((depth + entries * ENTRY_FRAMES) * frame)));
        let floor =
            Floor { frame: storage.cast::<u64>().as_ptr().wrapping_add(storage.len()), depth_left: depth as u32 };
        Self { storage, depth: depth as u32, entries: 0, floor }
    }

    /// Whether there is room for another entry.
    #[inline]
    pub fn can_nest(&self) -> bool {
        self.entries < MOST_ENTRIES
    }

    #[inline]
    pub fn is_empty(&self) -> bool {
        self.entries == 0
    }
}

impl Drop for Stack {
    fn drop(&mut self) {
        // SAFETY: `new` leaked this box.
        drop(unsafe { Box::from_raw(self.storage.as_ptr()) });
    }
}

#[inline(always)]
pub fn link_of(frame: *mut u64) -> *mut Link {
    frame.wrapping_sub(LINK).cast()
}

impl Machine<'_> {
    /// The first of so many slots below the running frame.
    #[inline(always)]
    pub(super) fn below(&self, slots: usize) -> *mut u64 {
        self.at.frame.wrapping_sub(LINK + slots)
    }

    /// So many zeroed slots, below the running frame and `skipped` more.
    #[inline(always)]
    pub(super) unsafe fn zeroed_below<'op>(&self, skipped: usize, slots: usize) -> &'op mut [u64] {
        let first = self.below(skipped + slots);
        // Volatile, because a call to `memset` would take longer than the one or two writes that this mostly is.
        (0..slots).for_each(|slot| first.add(slot).write_volatile(0));
        std::slice::from_raw_parts_mut(first, slots)
    }

    /// Sets zeroed slots aside for an entry from outside, before its first call.
    #[inline(always)]
    pub(super) unsafe fn reserve(&mut self, slots: usize) -> *mut u64 {
        self.zeroed_below(0, slots);
        self.at.frame = self.below(slots);
        self.at.frame
    }

    /// Starts a call whose arguments are in place already, borrowed, at the start of [`Machine::below`] the callee's slots.
    ///
    /// # Safety
    /// The arguments, the results and `this` fit the callee.
    #[inline(always)]
    pub(super) unsafe fn push(
        &mut self,
        callee: &Routine,
        this: *mut u64,
        resume: *const Instr,
        results: *const Slot,
    ) -> Result<(), Stop> {
        self.count_call()?;
        let frame = self.below(callee.slots);
        heap::retain_at(frame, &callee.owned[..callee.owned_params]);
        callee.cleared.iter().for_each(|&slot| *frame.add(slot as usize) = 0);
        self.open((callee.entry, frame, this), resume, results);
        Ok(())
    }

    /// Counts a call against the limits.
    #[inline(always)]
    pub(super) fn count_call(&mut self) -> Result<(), Stop> {
        self.state.heap.meter.spend(Meter::STEP)?;
        self.depth_left = self.depth_left.checked_sub(1).ok_or(Cause::Depth)?;
        Ok(())
    }

    /// Links a frame that is ready to its caller, and moves the cursor to its first instruction.
    #[inline(always)]
    pub(super) unsafe fn open(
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
    pub(super) unsafe fn pop(&mut self, routine: &Routine, outputs: &[u64]) {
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
    pub(super) unsafe fn assign(&mut self, slot: *mut u64, kind: Kind, value: u64) {
        match kind {
            Kind::Owned(_) => self.state.heap.replace(slot, heap::retain(value)),
            Kind::Plain | Kind::Ref(_) => *slot = value,
        }
    }
}
