//! The form of a program that the interpreter reads: all functions end to end, with every variable resolved to an offset.
//! This is only data, which [`decode`](super::decode) builds.
#![allow(unsafe_code)]

use std::ops::Range;

use super::threaded::{Instr, SideTables};
use crate::bytecode::{ClassId, FunctionId, Kind, Label, NativeId, Op, Slot, Table, TypeId};
use crate::native::LinkedNative;
use crate::world::NARROW;

#[derive(Default)]
pub struct Executable {
    /// The halt instruction, to which an entry's first call returns, and then one instruction for each op.
    pub instrs: Vec<Instr>,
    /// One for each of `instrs`.
    pub decoded: Vec<DecodedOp>,
    pub functions: Table<FunctionId, LinkedFunction>,
    pub natives: Table<NativeId, LinkedNative>,
    /// The inputs of all ops; see [`DecodedOp::inputs`].
    pub operands: Vec<ResolvedOperand>,
    /// The constants among those inputs.
    pub constants: Vec<u64>,
    /// Positions among an op's inputs; see [`DecodedOp::retained`].
    pub retained: Vec<u32>,
    /// Slots 0, 1, 2, ...: the result slots of an entry's first call.
    pub first_slots: Vec<Slot>,
    /// The greatest [`LinkedFunction::reach`] of a function that is not wide.
    pub narrow_reach: usize,
    /// The most slots that a function's parameters, or its outputs, take.
    pub widest_signature: usize,
    pub(super) side_tables: SideTables,
    /// The bounds of the halt instruction, and then those of each function.
    #[cfg(debug_assertions)]
    pub(super) bounds: Vec<Bounds>,
}

// SAFETY: the raw pointers lead only into this value's own allocations and into the code of the program that owns it. They
// move with the program, and nothing is written through them.
unsafe impl Send for Executable {}
// SAFETY: nothing is written through the raw pointers, so threads that share the program only read.
unsafe impl Sync for Executable {}

impl Executable {
    pub fn inputs(&self, decoded: &DecodedOp) -> &[ResolvedOperand] {
        &self.operands[decoded.inputs.start as usize..decoded.inputs.end as usize]
    }

    /// Makes every instruction run through `step`, so that tests can compare the threaded handlers with it.
    #[cfg(feature = "testing")]
    pub fn disable_threaded_handlers(&mut self) {
        for instr in &mut self.instrs[1..] {
            instr.use_slow_path();
        }
    }

    /// The bounds of the function that has this instruction. Out of line, since each of thousands of handlers calls it.
    #[cfg(debug_assertions)]
    #[inline(never)]
    pub(super) fn bounds_at(&self, instr: *const Instr) -> &Bounds {
        match instr.addr().wrapping_sub(self.instrs.as_ptr().addr()) / size_of::<Instr>() {
            0 => &self.bounds[0],
            index => &self.bounds[self.decoded[index].function.0 as usize + 1],
        }
    }
}

/// What debug builds check a function's [registers](super::registers) against.
#[cfg(debug_assertions)]
pub(super) struct Bounds {
    pub first_instr: usize,
    pub instrs: usize,
    pub frame_slots: usize,
    /// Every offset of a variable of Self is below this.
    pub self_slots: usize,
}

/// An op, with what the interpreter would otherwise work out each time that it runs.
pub struct DecodedOp {
    /// Points into the program's code. It is null for the halt instruction.
    pub op: *const Op,
    pub function: FunctionId,
    pub label: Label,
    /// The range of [`Executable::operands`] that has every input of the op, in order.
    pub inputs: Range<u32>,
    /// The range of [`Executable::retained`] that lists the owned inputs of an op that changes a place or calls the host.
    /// Their refcounts are raised while the op runs, so that an array which is added to itself is seen to be shared.
    pub retained: Range<u32>,
    /// The kind of the slot that a move writes, or that a place starts at.
    pub kind: Kind,
    /// For an `Invoke`, the [`LinkedFunction::shape`] that the callee must have.
    pub shape: u32,
    /// The [fuel](super::fuel) to spend before the op runs, or 0 if it has no fuel check.
    pub fuel: u32,
}

/// An operand, as a number of slots from a base address.
#[derive(Clone, Copy)]
pub struct ResolvedOperand {
    pub base: Base,
    pub index: u32,
}

/// Where an operand lives.
#[derive(Clone, Copy)]
pub enum Base {
    Frame,
    This,
    /// The world's copies of the program's texts.
    Texts,
    /// [`Executable::constants`].
    Constants,
}

/// What is needed to call a function and to return from it.
pub struct LinkedFunction {
    /// The index of its first instruction.
    pub entry: usize,
    /// The class that Self must have.
    pub class: ClassId,
    /// The size of its frame.
    pub slots: usize,
    /// The slots of the stack that a call takes: its frame, its link, and the inputs and results of any one op.
    pub reach: usize,
    /// How many of those slots are parameters.
    pub params: usize,
    /// How many slots its parameters take, if all are plain.
    pub plain_params: Option<usize>,
    /// Every owned slot. The parameters among them come first.
    pub owned: Box<[u32]>,
    /// How many of `owned` are parameters.
    pub owned_params: usize,
    /// The slots that a call must zero: the owned and `Ref` slots that are not parameters.
    pub cleared: Box<[u32]>,
    pub output_kinds: Box<[Kind]>,
    pub param_types: Box<[TypeId]>,
    pub output_types: Box<[TypeId]>,
    /// Whether it is not wide, and a call has no slot to retain or clear.
    pub is_simple: bool,
    /// Whether any parameter is a `ref`.
    pub has_refs: bool,
    /// How many slots its arguments take when all are passed by value, which is how a host gives them.
    pub value_width: usize,
    /// Which of those `value_width` slots are owned.
    pub value_owned: Box<[u32]>,
    /// An id that is equal for two functions exactly when they take and return the same kinds of slot.
    pub shape: u32,
}

impl LinkedFunction {
    /// Whether a call must ask the [stack](crate::world::Stack) for room.
    #[inline(always)]
    pub fn is_wide(&self) -> bool {
        self.reach > NARROW
    }
}
