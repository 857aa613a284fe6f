//! Handlers for jumps. A target is in bytes, from the jump.

use super::operands::{Arg, Read, specialise};
use super::{Cursor, Instr, Run, Tail, Tally, handle, handler};
use crate::bytecode::BinaryOp;

/// The comparisons that have handlers. The others are these with the targets exchanged.
const TESTS: [BinaryOp; 8] = {
    use BinaryOp::*;
    [Equal, Less, LessEqual, LessFloat, LessEqualFloat, GreaterFloat, GreaterEqualFloat, EqualFloat]
};

/// Which of a branch's two targets are not simply the next instruction.
const THEN: usize = 0;
const OTHERWISE: usize = 1;
const BOTH: usize = 2;

const NEXT: i32 = size_of::<Instr>() as i32;

/// A branch, as its handler is chosen.
#[derive(Clone, Copy)]
pub struct Fork {
    /// In [`TESTS`].
    pub test: usize,
    pub a: Arg,
    pub b: Arg,
    targets: [i32; 2],
}

impl Fork {
    pub fn new(test: BinaryOp, a: Arg, b: Arg, [then, otherwise]: [i32; 2]) -> Option<Self> {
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

    pub fn far(self) -> usize {
        match self.targets {
            [_, NEXT] => THEN,
            [NEXT, _] => OTHERWISE,
            _ => BOTH,
        }
    }
}

/// The operands are `y` and `z`. `x` is the [leap](Tally::leap) to the far target, or else both targets.
pub struct Branch<const TEST: usize, const FAR: usize, A, B>(A, B);

impl<const TEST: usize, const FAR: usize, A: Read, B: Read> Tail for Branch<TEST, FAR, A, B> {
    #[inline(always)]
    unsafe fn run(at: Cursor, run: Run<'_, '_>) -> Tally {
        let (_, a, b) = at.operands();
        match (const { TESTS[TEST] }.apply(A::read(at, a), B::read(at, b)) == Some(1), FAR) {
            (true, OTHERWISE) | (false, THEN) => run.next(at),
            (true, THEN) | (false, OTHERWISE) => run.jump(at, (*at.instr).x),
            (true, _) => run.jump(at, Tally::leap((*at.instr).x[0] as i32)),
            // A volatile read keeps this a branch, which the processor can predict, and not a choice of address.
            (false, _) => run.jump(at, Tally::leap((&raw const (*at.instr).x[1]).read_volatile() as i32)),
        }
    }
}

handler! {
    fn jump(at, run) {
        run.jump(at, (*at.instr).x)
    }
}

handler! {
    /// `z` points at `x[1]` targets, for the values from `x[0]` up, and then the one for all others.
    fn switch[A: Read](at, run) {
        let ([lowest, len], value, table) = at.operands();
        let case = A::read(at, value).wrapping_sub(lowest as i32 as u64).min(len.into());
        run.jump(at, Tally::leap(*std::ptr::with_exposed_provenance::<i32>(table as usize).add(case as usize)))
    }
}

impl Instr {
    pub(super) fn jump(target: i32) -> Self {
        Self { handler: jump, x: Tally::leap(target), y: 0, z: 0 }
    }

    pub(super) fn branch(fork: Fork) -> Option<Self> {
        let handler = specialise!(
            TEST: one_of(fork.test, [0 1 2 3 4 5 6 7]) FAR: one_of(fork.far(), [0 1 2]) A: write(fork.a) B: read(fork.b)
            => handle::<Branch<TEST, FAR, A, B>>
        );
        let x = match fork.far() {
            BOTH => fork.targets.map(|target| target as u32),
            far => Tally::leap(fork.targets[far]),
        };
        Some(Self { handler: handler?, x, y: fork.a.word(), z: fork.b.word() })
    }

    /// The table must outlive the instruction.
    pub(super) fn switch(value: Arg, lowest: i32, table: &[i32]) -> Option<Self> {
        let (x, z) = ([lowest as u32, table.len() as u32 - 1], table.as_ptr().expose_provenance() as u64);
        Some(Self { handler: specialise!(A: write(value) => switch::<A>)?, x, y: value.word(), z })
    }
}
