//! Direct-threaded code: each instruction holds the address of its handler, and each handler ends by calling the next.
//!
//! A handler is specialised, through generics, to its operator and to where its operands live. It does only the common
//! case, and before it has changed anything it may hand its op to [`general`], which runs [`Machine::step`].
//!
//! Rust does not promise that those last calls become jumps, so nothing rests on it: handlers keep a [`Tally`], and
//! return to [`Machine::burst`] every so often, which bounds the host's stack either way.

mod access;
mod arithmetic;
mod control;
mod link;
mod operands;

pub use link::Linker;

use super::{Cursor, Machine};
use crate::fault::Stop;
use crate::heap::Meter;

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
    const BREATH: u64 = 1;
    const STEP: u64 = 1 << 16;
}

/// The most work that one burst can count.
pub const BURST: i64 = Tally::BREATHS as i64 * Meter::STEP as i64;

/// Declares a handler. Its body has the [`Cursor`] and a [`Run`], one of whose methods ends it.
macro_rules! handler {
    ($(#[$doc:meta])* $vis:vis fn $name:ident $([$($generics:tt)*])? ($at:ident, $run:ident) $body:block) => {
        $(#[$doc])*
        $vis unsafe fn $name $(<$($generics)*>)? (
            instr: *const $crate::exec::threaded::Instr,
            frame: *mut u64,
            this: *mut u64,
            tally: $crate::exec::threaded::Tally,
            machine: &mut $crate::exec::Machine<'_>,
        ) -> $crate::exec::threaded::Tally {
            let $at = $crate::exec::Cursor { instr, frame, this };
            let $run = $crate::exec::threaded::Run { tally, machine };
            $body
        }
    };
}
use handler;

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

    /// Goes on somewhere else, for a breath and perhaps a step.
    #[inline(always)]
    unsafe fn goto(mut self, to: Cursor, steps: u64) -> Tally {
        self.tally.0 += Tally::BREATH + steps;
        if self.tally.0 & Tally::BREATHS != 0 {
            std::hint::cold_path();
            return self.with(pause, to);
        }
        self.with((*to.instr).handler, to)
    }

    /// Goes on so many bytes past the next instruction. A jump backward is a step.
    #[inline(always)]
    unsafe fn jump(self, at: Cursor, bytes: u32) -> Tally {
        let bytes = i64::from(bytes as i32);
        let to = Cursor { instr: at.instr.add(1).byte_offset(bytes as isize), ..at };
        self.goto(to, (bytes >> 63) as u64 & Tally::STEP)
    }

    /// Leaves the op, untouched, to [`general`].
    #[inline(always)]
    unsafe fn bail(self, at: Cursor) -> Tally {
        std::hint::cold_path();
        self.with(general, at)
    }

    /// Runs part of [`Machine::step`] out of line, and goes on from wherever that leaves the cursor.
    #[inline(always)]
    unsafe fn perform(self, at: Cursor, step: impl FnOnce(&mut Machine<'_>) -> Result<(), Stop>) -> Tally {
        self.machine.at = at;
        match step(self.machine) {
            Ok(()) => {
                let to = self.machine.at;
                self.goto(to, 0)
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
    /// Any op at all.
    #[inline(never)]
    fn general(at, run) {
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
    /// Runs threaded handlers until they pause for breath, fault or return from the entry.
    #[inline]
    pub(super) unsafe fn burst(&mut self) -> Result<(), Stop> {
        let at = self.at;
        let tally = Run { tally: Tally(0), machine: self }.with((*at.instr).handler, at);
        self.state.heap.meter.charge((tally.0 / Tally::STEP) as usize * Meter::STEP);
        self.stop.take().map_or(Ok(()), Err)
    }
}
