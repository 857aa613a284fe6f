//! How handlers are declared, how one passes control to the next, and the handlers that fall back on the interpreter.

use std::ptr::with_exposed_provenance;

use super::instr::{Counters, Handler, Instr};
use crate::bytecode::Op;
use crate::engine::executable::DecodedOp;
use crate::engine::interp::step::{StepHandler, step_handler};
use crate::engine::machine::{Cursor, Machine};
use crate::engine::registers::Registers;
use crate::fault::Stop;
use crate::heap::{Block, Meter};

impl Machine<'_> {
    /// Runs handlers until they reach `dispatches` or their own limit, fault or return from the entry. Returns their dispatch count.
    ///
    /// # Safety
    /// The cursor must be valid.
    #[inline]
    pub(in crate::engine) unsafe fn run_handlers(&mut self, dispatches: u64) -> Result<u32, Stop> {
        let at = self.at;
        let head_start = Counters::MAX_DISPATCHES - dispatches.clamp(1, Counters::MAX_DISPATCHES);
        // SAFETY: the cursor is valid, and the handler is its instruction's own.
        let counters =
            unsafe { HandlerRun { counters: Counters(head_start), machine: self }.tail_call((*at.instr).handler, at) };
        let steps = (counters.0 >> Counters::STEP_SHIFT) as usize;
        self.state.heap.meter.charge(steps * Meter::STEP);
        match self.stop.take() {
            Some(stop) => Err(stop),
            None => Ok(u32::from((counters.0 - head_start) as u16)),
        }
    }
}

/// Declares a [`Handler`]. Its body gets the [`Registers`] and a [`HandlerRun`], and must end with a method of the latter.
macro_rules! handler {
    ($(#[$doc:meta])* $vis:vis fn $name:ident $([$($generics:tt)*])? ($at:ident, $run:ident) $body:block) => {
        $(#[$doc])*
        ///
        /// # Safety
        /// The encoding invariant must hold: the cursor is valid, and its instruction was built for this handler.
        $vis unsafe fn $name $(<$($generics)*>)? (
            instr: *const $crate::engine::threaded::instr::Instr,
            frame: *mut u64,
            this: *mut u64,
            counters: $crate::engine::threaded::instr::Counters,
            machine: &mut $crate::engine::machine::Machine<'_>,
        ) -> $crate::engine::threaded::instr::Counters {
            let cursor = $crate::engine::machine::Cursor { instr, frame, this };
            // SAFETY: a handler is called only at one of its machine's instructions.
            let $at = unsafe { $crate::engine::registers::Registers::new(cursor, &machine.program.executable) };
            let $run = $crate::engine::threaded::dispatch::HandlerRun { counters, machine };
            $body
        }
    };
}
pub(super) use handler;

/// What a handler passes on besides the cursor. Each method ends the handler.
pub(super) struct HandlerRun<'m, 'w> {
    pub counters: Counters,
    pub machine: &'m mut Machine<'w>,
}

impl HandlerRun<'_, '_> {
    /// # Safety
    /// The encoding invariant must hold for `handler` and `at`.
    #[inline(always)]
    pub unsafe fn tail_call(self, handler: Handler, at: Cursor) -> Counters {
        // SAFETY: that invariant is all that a handler needs.
        unsafe { handler(at.instr, at.frame, at.this, self.counters, self.machine) }
    }

    /// Continues with the next instruction.
    ///
    /// # Safety
    /// `at` must be valid, and its op must be able to fall through.
    #[inline(always)]
    pub unsafe fn next(self, at: Registers) -> Counters {
        // SAFETY: the next instruction is in the same function, and the handler is its own.
        unsafe {
            let to = at.next().cursor();
            self.tail_call((*to.instr).handler, to)
        }
    }

    /// Gives up a reference, and continues with the next instruction. That counts as a dispatch, since a handler that is this long
    /// is the likeliest to keep its stack frame.
    ///
    /// # Safety
    /// As for [`HandlerRun::next`]. `old` must be zero, or a reference that nothing uses again.
    #[inline(always)]
    pub unsafe fn release_and_next(self, at: Registers, old: u64) -> Counters {
        // SAFETY: the next instruction is in the same function, and the reference keeps its block alive.
        unsafe {
            let to = at.next().cursor();
            if let Some(block) = Block::of(old) {
                block.header().refcount -= 1;
                if block.header().refcount == 0 {
                    return destroy_and_continue(to.instr, to.frame, to.this, self.counters, self.machine, block);
                }
            }
            self.goto(to, Counters::DISPATCH)
        }
    }

    /// Adds `increment` to the counters, and continues at `to` unless that ends the run.
    ///
    /// # Safety
    /// `to` must be valid, or at the halt instruction.
    #[inline(always)]
    pub unsafe fn goto(mut self, to: Cursor, increment: u32) -> Counters {
        self.counters.0 += u64::from(increment);
        if self.counters.0 & Counters::MAX_DISPATCHES != 0 {
            std::hint::cold_path();
            // SAFETY: `end_run` reads no operands, so it suits any instruction.
            return unsafe { self.tail_call(end_run, to) };
        }
        // SAFETY: the caller vouches for the cursor, and the handler is its instruction's own.
        unsafe { self.tail_call((*to.instr).handler, to) }
    }

    /// Takes an [encoded](super::instr::encode_jump) jump.
    ///
    /// # Safety
    /// `at` must be valid, and the jump must lead to one of its op's labels.
    #[inline(always)]
    pub unsafe fn jump(self, at: Registers, [bytes, increment]: [u32; 2]) -> Counters {
        // SAFETY: the target is in the same function, so the cursor stays valid.
        unsafe {
            let to = Registers { ip: at.ip.jump(bytes as i32 as isize), ..at };
            self.goto(to.cursor(), increment)
        }
    }

    /// Leaves the op to [`Machine::step`].
    ///
    /// # Safety
    /// `at` must be valid, and the op must not have changed anything yet.
    #[inline(always)]
    pub unsafe fn slow_path(self, at: Registers) -> Counters {
        std::hint::cold_path();
        // SAFETY: that handler reads no operands, so it suits any instruction that has an op.
        unsafe { self.tail_call(slow_path, at.cursor()) }
    }

    /// Stores the cursor in the machine, calls `step`, and continues from wherever that leaves the cursor.
    ///
    /// # Safety
    /// `at` must be valid. If `step` succeeds, it must leave the machine's cursor valid or at the halt instruction.
    #[inline(always)]
    pub unsafe fn interpret(self, at: Registers, step: impl FnOnce(&mut Machine<'_>) -> Result<(), Stop>) -> Counters {
        self.machine.at = at.cursor();
        match step(self.machine) {
            Ok(()) => {
                let to = self.machine.at;
                // SAFETY: the caller promises that `step` leaves such a cursor.
                unsafe { self.goto(to, Counters::DISPATCH) }
            }
            Err(stop) => {
                // The old value is always `None`. Forgetting it keeps the code for a drop out of the handler.
                std::mem::forget(self.machine.stop.replace(stop));
                self.counters
            }
        }
    }
}

/// Frees a block, and continues at the cursor. A handler that ends with this calls nothing itself, and so saves no registers.
///
/// # Safety
/// The cursor must be valid, and the block's last reference must have just been given up.
#[inline(never)]
unsafe fn destroy_and_continue(
    instr: *const Instr,
    frame: *mut u64,
    this: *mut u64,
    counters: Counters,
    machine: &mut Machine<'_>,
    block: Block,
) -> Counters {
    // SAFETY: the caller vouches for both.
    unsafe {
        machine.state.heap.destroy(block);
        HandlerRun { counters, machine }.goto(Cursor { instr, frame, this }, Counters::DISPATCH)
    }
}

/// The fast path of an op that falls through. It has no dispatch, so it can be [fused](super::fused) with what follows.
pub(super) trait FastPath {
    /// Returns `None`, having changed nothing, if the op needs the slow path.
    ///
    /// # Safety
    /// The encoding invariant must hold for `at` and this type.
    unsafe fn run(at: Registers) -> Option<()>;
}

/// The rest of a handler, from the op at the cursor up to and including the dispatch.
pub(super) trait Tail {
    /// # Safety
    /// The encoding invariant must hold for `at` and this type, and for each later instruction that this type runs.
    unsafe fn run(at: Registers, run: HandlerRun<'_, '_>) -> Counters;
}

/// Runs one op's [`FastPath`], and then a [`Tail`] from the next op.
pub(super) struct Then<F, T = Dispatch>(F, T);
/// Goes to the handler of the op at the cursor.
pub(super) struct Dispatch;

impl<F: FastPath, T: Tail> Tail for Then<F, T> {
    #[inline(always)]
    unsafe fn run(at: Registers, run: HandlerRun<'_, '_>) -> Counters {
        // SAFETY: by the encoding, this instruction is `F`'s, which falls through, and the next is `T`'s. A fast path that
        // fails has changed nothing.
        unsafe { if F::run(at).is_some() { T::run(at.next(), run) } else { run.slow_path(at) } }
    }
}

impl Tail for Dispatch {
    #[inline(always)]
    unsafe fn run(at: Registers, run: HandlerRun<'_, '_>) -> Counters {
        // SAFETY: the cursor is valid, and the handler is its instruction's own.
        unsafe { run.tail_call((*at.ip.as_ptr()).handler, at.cursor()) }
    }
}

handler! {
    /// The handler that consists of one [`Tail`].
    pub(super) fn handle[T: Tail](at, run) {
        // SAFETY: by the encoding, the instruction was built for `T`.
        unsafe { T::run(at, run) }
    }
}

handler! {
    /// Runs an op that has no handler of its own. `y` points at its [`DecodedOp`], and `z` at its [`StepHandler`].
    pub(super) fn generic(at, run) {
        let (_, decoded, handler) = at.operands();
        // SAFETY: by the encoding, `z` is the address of a `StepHandler`.
        let handler = unsafe { std::mem::transmute::<*const (), StepHandler>(with_exposed_provenance(handler as usize)) };
        // SAFETY: by the encoding, `y` is the current op and the handler is that op's, which keeps the cursor valid.
        unsafe { run.interpret(at, |machine| handler(machine, &*with_exposed_provenance(decoded as usize))) }
    }
}

handler! {
    /// Runs an op through [`Machine::step`], whatever its instruction's operands are.
    #[inline(never)]
    fn slow_path(at, run) {
        // SAFETY: the cursor is valid, and `step` keeps it so.
        unsafe { run.interpret(at, |machine| machine.step()) }
    }
}

handler! {
    /// Ends the run of handlers before this instruction, which may also be the halt instruction.
    #[inline(never)]
    fn end_run(at, run) {
        run.machine.at = at.cursor();
        run.counters
    }
}

impl Instr {
    /// The instruction to which an entry's first call returns.
    pub(super) const HALT: Self = Self { handler: end_run, x: [0; 2], y: 0, z: 0 };

    /// The instruction that works for any op. `decoded` must outlive it.
    pub(super) fn generic(decoded: &DecodedOp, op: &Op) -> Self {
        Self {
            // Only `step` makes fuel checks.
            handler: if decoded.fuel == 0 { generic } else { slow_path },
            x: [0; 2],
            y: std::ptr::from_ref(decoded).expose_provenance() as u64,
            z: (step_handler(op) as *const ()).expose_provenance() as u64,
        }
    }

    #[cfg(feature = "testing")]
    pub(in crate::engine) fn use_slow_path(&mut self) {
        self.handler = slow_path;
    }
}
