//! Handlers for jumps. A target is a distance in bytes from the jump.

use super::dispatch::{HandlerRun, Tail, handle, handler};
use super::instr::{Counters, Instr, encode_jump};
use super::operands::{Arg, Read, specialise};
use crate::bytecode::BinaryOp;
use crate::engine::registers::Registers;

/// The comparisons that have handlers. The others are these with the targets exchanged.
const TESTS: [BinaryOp; 8] = {
    use BinaryOp::*;
    [Equal, Less, LessEqual, LessFloat, LessEqualFloat, GreaterFloat, GreaterEqualFloat, EqualFloat]
};

// Which of a branch's two targets are *far*: not simply the next instruction.
const THEN: usize = 0;
const OTHERWISE: usize = 1;
const BOTH: usize = 2;

/// The distance to the next instruction.
const NEXT: i32 = size_of::<Instr>() as i32;

/// A branch, normalised to one of the forms that have handlers.
#[derive(Clone, Copy)]
pub struct BranchSpec {
    /// An index into [`TESTS`].
    pub test: usize,
    pub a: Arg,
    pub b: Arg,
    targets: [i32; 2],
}

impl BranchSpec {
    pub fn new(test: BinaryOp, a: Arg, b: Arg, [then, otherwise]: [i32; 2]) -> Option<Self> {
        // Only the second operand may be a constant.
        let (test, a, b) = if matches!(a, Arg::Constant(_)) { (test.swapped()?, b, a) } else { (test, a, b) };
        let (test, targets) = match test {
            BinaryOp::NotEqual => (BinaryOp::Equal, [otherwise, then]),
            BinaryOp::GreaterEqual => (BinaryOp::Less, [otherwise, then]),
            BinaryOp::Greater => (BinaryOp::LessEqual, [otherwise, then]),
            BinaryOp::NotEqualFloat => (BinaryOp::EqualFloat, [otherwise, then]),
            _ => (test, [then, otherwise]),
        };
        Some(Self { test: TESTS.iter().position(|&own| own == test)?, a, b, targets })
    }

    /// [`THEN`], [`OTHERWISE`] or [`BOTH`].
    pub fn far_targets(self) -> usize {
        match self.targets {
            [_, NEXT] => THEN,
            [NEXT, _] => OTHERWISE,
            _ => BOTH,
        }
    }
}

/// Compares `y` with `z`. `x` is the [encoded](encode_jump) jump to the one far target, or the distances to both.
pub struct Branch<const TEST: usize, const FAR: usize, A, B>(A, B);

impl<const TEST: usize, const FAR: usize, A: Read, B: Read> Tail for Branch<TEST, FAR, A, B> {
    #[inline(always)]
    unsafe fn run(at: Registers, run: HandlerRun<'_, '_>) -> Counters {
        let (_, a, b) = at.operands();
        // SAFETY: by the encoding, `y` and `z` are the branch's operands.
        let is_true = unsafe { const { TESTS[TEST] }.apply(A::read(at, a), B::read(at, b)) } == Some(1);
        // SAFETY: by the encoding, `x` leads to the branch's far labels, and any other label is the next instruction.
        unsafe {
            match (is_true, FAR) {
                (true, OTHERWISE) | (false, THEN) => run.next(at),
                (true, THEN) | (false, OTHERWISE) => run.jump(at, at.x()),
                (true, _) => run.jump(at, encode_jump(at.x()[0] as i32)),
                // A volatile read keeps this a branch, which the processor can predict, and not a conditional move.
                (false, _) => run.jump(at, encode_jump((&raw const (*at.ip.as_ptr()).x[1]).read_volatile() as i32)),
            }
        }
    }
}

handler! {
    /// Takes the [encoded](encode_jump) jump `x`.
    fn jump(at, run) {
        // SAFETY: by the encoding, `x` leads to the op's label.
        unsafe { run.jump(at, at.x()) }
    }
}

handler! {
    /// Jumps by the value `y`. `z` points at a table of `x[1]` targets, for the values from `x[0]` up, and then the default.
    fn switch[A: Read](at, run) {
        let ([lowest, len], value, table) = at.operands();
        // SAFETY: by the encoding, `y` is the op's operand.
        let case = unsafe { A::read(at, value) }.wrapping_sub(lowest as i32 as u64).min(len.into());
        // SAFETY: `case` is at most `len`, and the table has `len + 1` distances to the op's labels.
        unsafe {
            let target = *std::ptr::with_exposed_provenance::<i32>(table as usize).add(case as usize);
            run.jump(at, encode_jump(target))
        }
    }
}

impl Instr {
    pub(super) fn jump(target: i32) -> Self {
        Self { handler: jump, x: encode_jump(target), y: 0, z: 0 }
    }

    pub(super) fn branch(branch: BranchSpec) -> Option<Self> {
        let handler = specialise!(
            TEST: one_of(branch.test, [0 1 2 3 4 5 6 7]) FAR: one_of(branch.far_targets(), [0 1 2]) A: write(branch.a) B: read(branch.b)
            => handle::<Branch<TEST, FAR, A, B>>
        );
        let x = match branch.far_targets() {
            BOTH => branch.targets.map(|target| target as u32),
            far => encode_jump(branch.targets[far]),
        };
        Some(Self { handler: handler?, x, y: branch.a.word(), z: branch.b.word() })
    }

    /// The table must outlive the instruction.
    pub(super) fn switch(value: Arg, lowest: i32, table: &[i32]) -> Option<Self> {
        let x = [lowest as u32, table.len() as u32 - 1];
        let z = Self::word_of(table);
        Some(Self { handler: specialise!(A: write(value) => switch::<A>)?, x, y: value.word(), z })
    }
}
