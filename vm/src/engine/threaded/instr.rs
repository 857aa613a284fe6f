//! The layout of an instruction, and the calling convention of its handler.

use crate::engine::executable::ResolvedOperand;
use crate::engine::machine::Machine;
use crate::engine::registers::Registers;
use crate::heap::Meter;

/// One op, at the same index as in the bytecode. Each handler says what the operand words `x`, `y` and `z` hold.
#[derive(Clone, Copy)]
#[repr(C, align(32))]
pub struct Instr {
    pub(super) handler: Handler,
    pub(super) x: [u32; 2],
    pub(super) y: u64,
    pub(super) z: u64,
}

impl Instr {
    /// An operand word that points at these items.
    pub(super) fn word_of<T>(items: &[T]) -> u64 {
        items.as_ptr().expose_provenance() as u64
    }
}

/// Takes the instruction, the frame and Self. They travel in the processor's registers, and are stored in the machine only
/// when the run ends or takes the slow path.
pub(super) type Handler =
    for<'m, 'w> unsafe fn(*const Instr, *mut u64, *mut u64, Counters, &'m mut Machine<'w>) -> Counters;

/// Two counts for one run of handlers, packed so that one addition updates both. The high bits count steps of fuel. The low
/// bits are the dispatch count, which goes up with each jump, call and return, and each op that runs out of line.
#[derive(Clone, Copy)]
#[repr(transparent)]
pub(super) struct Counters(pub u64);

impl Counters {
    /// A run ends at this dispatch count. It is a power of two, so testing for it takes one bit.
    pub const MAX_DISPATCHES: u64 = 256;
    pub const STEP_SHIFT: u32 = 16;
    /// The increment for a forward jump or a return.
    pub const DISPATCH: u32 = 1;
    /// The increment for a back edge or a call, which also costs a step.
    pub const STEP: u32 = 1 << Self::STEP_SHIFT | Self::DISPATCH;
}

/// The most fuel that one run of handlers can count.
pub const MAX_FUEL_PER_RUN: i64 = Counters::MAX_DISPATCHES as i64 * Meter::STEP as i64;

/// A jump as two words: its distance in bytes, and what it adds to the [`Counters`].
#[inline(always)]
pub(super) fn encode_jump(bytes: i32) -> [u32; 2] {
    [bytes as u32, if bytes <= 0 { Counters::STEP } else { Counters::DISPATCH }]
}

/// Reads the operand words of the current instruction.
impl Registers {
    #[inline(always)]
    pub(super) fn x(self) -> [u32; 2] {
        // SAFETY: an `InstrPtr` always points at a live instruction.
        unsafe { (*self.ip.as_ptr()).x }
    }

    #[inline(always)]
    pub(super) fn y(self) -> u64 {
        // SAFETY: an `InstrPtr` always points at a live instruction.
        unsafe { (*self.ip.as_ptr()).y }
    }

    #[inline(always)]
    pub(super) fn z(self) -> u64 {
        // SAFETY: an `InstrPtr` always points at a live instruction.
        unsafe { (*self.ip.as_ptr()).z }
    }

    /// `y`, as a pointer to some of the op's inputs.
    #[inline(always)]
    pub(super) fn inputs(self) -> *const ResolvedOperand {
        std::ptr::with_exposed_provenance(self.y() as usize)
    }

    #[inline(always)]
    pub(super) fn operands(self) -> ([u32; 2], u64, u64) {
        (self.x(), self.y(), self.z())
    }
}
