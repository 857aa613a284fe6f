//! Direct-threaded code: each instruction holds the address of its handler, and each handler ends by calling the next.
//!
//! A handler is specialised, through generics, to its operator and to where its operands live. It does only the common
//! case, and before it has changed anything it may hand its op to [`Machine::step`].
//!
//! Rust does not promise that those last calls become jumps, so nothing rests on it: handlers keep a [`Tally`], and
//! return to [`Machine::burst`] every so often, which bounds the host's stack either way.

mod access;
mod arithmetic;
mod calls;
mod control;
mod fused;
mod keys;
mod link;
mod operands;

pub use link::Linker;

use super::executable::DecodedOp;
use super::interp::step::{Meaning, meaning};
use super::machine::{Cursor, Machine};
use crate::fault::Stop;
use crate::heap::Meter;

/// Whether this build runs threaded handlers. Without them, the interpreter's `step` runs every op.
pub const HAS_THREADED_HANDLERS: bool = cfg!(threaded);

/// One op, at the same index as in the bytecode. What the operands mean is up to the handler.
#[derive(Clone, Copy)]
#[repr(C, align(32))]
pub struct Instr {
    handler: Handler,
    x: [u32; 2],
    y: u64,
    z: u64,
}

/// The cursor travels in the processor's registers, and is stored in the machine only on the way out.
type Handler = for<'m, 'w> unsafe fn(*const Instr, *mut u64, *mut u64, Tally, &'m mut Machine<'w>) -> Tally;

/// What a burst has done: its steps in the high bits, and in the low ones its breaths, of which there is one for every
/// jump, call and return.
#[derive(Clone, Copy)]
#[repr(transparent)]
struct Tally(u64);

impl Tally {
    const BREATHS: u64 = 256;
    const BREATH: u32 = 1;
    const STEP_BITS: u32 = 16;
    const STEP: u32 = 1 << Self::STEP_BITS | Self::BREATH;

    /// A jump of so many bytes, with its cost: one that does not lead forward is a step.
    #[inline(always)]
    fn leap(bytes: i32) -> [u32; 2] {
        [bytes as u32, if bytes <= 0 { Self::STEP } else { Self::BREATH }]
    }
}

/// The most work that one burst can count.
pub const BURST: i64 = Tally::BREATHS as i64 * Meter::STEP as i64;

/// Declares a handler. Its body has the [`Cursor`] and a [`Run`], one of whose methods ends it.
macro_rules! handler {
    ($(#[$doc:meta])* $vis:vis fn $name:ident $([$($generics:tt)*])? ($at:ident, $run:ident) $body:block) => {
        $(#[$doc])*
        $vis unsafe fn $name $(<$($generics)*>)? (
            instr: *const $crate::engine::threaded::Instr,
            frame: *mut u64,
            this: *mut u64,
            tally: $crate::engine::threaded::Tally,
            machine: &mut $crate::engine::machine::Machine<'_>,
        ) -> $crate::engine::threaded::Tally {
            let $at = $crate::engine::machine::Cursor { instr, frame, this };
            let $run = $crate::engine::threaded::Run { tally, machine };
            $body
        }
    };
}
use handler;

/// An op that goes on to the next. Its handler may be [fused](fused) with what follows.
trait Work {
    /// Gives `None`, having changed nothing, in an uncommon case.
    unsafe fn work(at: Cursor) -> Option<()>;
}

/// The rest of a handler, from the op at the cursor.
trait Tail {
    unsafe fn run(at: Cursor, run: Run<'_, '_>) -> Tally;
}

/// Some work, and then a tail.
struct Then<W, T = Dispatch>(W, T);
/// Goes to the handler of the op at the cursor.
struct Dispatch;

impl<W: Work, T: Tail> Tail for Then<W, T> {
    #[inline(always)]
    unsafe fn run(at: Cursor, run: Run<'_, '_>) -> Tally {
        if W::work(at).is_some() { T::run(at.next(), run) } else { run.bail(at) }
    }
}

impl Tail for Dispatch {
    #[inline(always)]
    unsafe fn run(at: Cursor, run: Run<'_, '_>) -> Tally {
        run.with((*at.instr).handler, at)
    }
}

handler! {
    fn handle[T: Tail](at, run) {
        T::run(at, run)
    }
}

/// What a handler passes on besides the cursor. Each method ends the handler.
struct Run<'m, 'w> {
    tally: Tally,
    machine: &'m mut Machine<'w>,
}

impl Run<'_, '_> {
    #[inline(always)]
    unsafe fn with(self, handler: Handler, at: Cursor) -> Tally {
        handler(at.instr, at.frame, at.this, self.tally, self.machine)
    }

    /// Goes on to the next instruction.
    #[inline(always)]
    unsafe fn next(self, at: Cursor) -> Tally {
        self.with((*at.instr.add(1)).handler, at.next())
    }

    /// Goes on somewhere else. The cost is a breath, and perhaps a step.
    #[inline(always)]
    unsafe fn goto(mut self, to: Cursor, cost: u32) -> Tally {
        self.tally.0 += u64::from(cost);
        if self.tally.0 & Tally::BREATHS != 0 {
            std::hint::cold_path();
            return self.with(pause, to);
        }
        self.with((*to.instr).handler, to)
    }

    /// Goes on so many bytes from this instruction.
    #[inline(always)]
    unsafe fn jump(self, at: Cursor, [bytes, cost]: [u32; 2]) -> Tally {
        self.goto(Cursor { instr: at.instr.byte_offset(bytes as i32 as isize), ..at }, cost)
    }

    /// Leaves the op, untouched, to [`Machine::step`].
    #[inline(always)]
    unsafe fn bail(self, at: Cursor) -> Tally {
        std::hint::cold_path();
        self.with(uncommon, at)
    }

    /// Runs part of [`Machine::step`] out of line, and goes on from wherever that leaves the cursor.
    #[inline(always)]
    unsafe fn perform(self, at: Cursor, step: impl FnOnce(&mut Machine<'_>) -> Result<(), Stop>) -> Tally {
        self.machine.at = at;
        match step(self.machine) {
            Ok(()) => {
                let to = self.machine.at;
                self.goto(to, Tally::BREATH)
            }
            Err(stop) => {
                std::mem::forget(self.machine.stop.replace(stop));
                self.tally
            }
        }
    }
}

impl Cursor {
    #[inline(always)]
    unsafe fn next(self) -> Self {
        Self { instr: self.instr.add(1), ..self }
    }

    #[inline(always)]
    unsafe fn operands(self) -> ([u32; 2], u64, u64) {
        ((*self.instr).x, (*self.instr).y, (*self.instr).z)
    }
}

handler! {
    /// An op with no handler of its own. `y` points at its [`DecodedOp`], and `z` at its [`Meaning`].
    fn general(at, run) {
        let (_, decoded, meaning) = at.operands();
        let meaning = std::mem::transmute::<*const (), Meaning>(std::ptr::with_exposed_provenance(meaning as usize));
        run.perform(at, |machine| meaning(machine, &*std::ptr::with_exposed_provenance(decoded as usize)))
    }
}

impl Instr {
    /// Where an entry from outside returns to.
    const HALT: Self = Self { handler: pause, x: [0; 2], y: 0, z: 0 };

    #[cfg(feature = "testing")]
    pub(super) fn use_slow_path(&mut self) {
        self.handler = uncommon;
    }

    /// `decoded` must outlive the instruction.
    fn general(decoded: &DecodedOp, op: &crate::bytecode::Op) -> Self {
        let (y, z) = (std::ptr::from_ref(decoded).expose_provenance(), (meaning(op) as *const ()).expose_provenance());
        // Only `step` takes tolls.
        Self { handler: if decoded.fuel == 0 { general } else { uncommon }, x: [0; 2], y: y as u64, z: z as u64 }
    }
}

handler! {
    /// An op whose own handler has met a case that it does not know.
    #[inline(never)]
    fn uncommon(at, run) {
        run.perform(at, |machine| machine.step())
    }
}

handler! {
    /// Ends a burst, before this instruction.
    #[inline(never)]
    fn pause(at, run) {
        run.machine.at = at;
        run.tally
    }
}

impl Machine<'_> {
    /// Runs threaded handlers until they pause for breath, fault or return from the entry. Gives their breaths.
    #[inline]
    pub(super) unsafe fn burst(&mut self) -> Result<u32, Stop> {
        let at = self.at;
        let tally = Run { tally: Tally(0), machine: self }.with((*at.instr).handler, at);
        self.state.heap.meter.charge((tally.0 >> Tally::STEP_BITS) as usize * Meter::STEP);
        self.stop.take().map_or(Ok(u32::from(tally.0 as u16)), Err)
    }
}
