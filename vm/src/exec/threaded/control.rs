//! Handlers for jumps, calls and returns. A jump's target is in bytes, from the instruction after it.

use super::operands::{Arg, InFrame, Read, Write, specialise};
use super::{Instr, Run, Tally, general, handler, pause};
use crate::code::{BinaryOp, Slot};
use crate::exec::Cursor;
use crate::exec::stack::{LINK, Link, link_of};

const FIRST_TEST: usize = BinaryOp::Equal as usize;

/// Which of a branch's two targets are not simply the next instruction.
const THEN: usize = 0;
const OTHERWISE: usize = 1;
const BOTH: usize = 2;

handler! {
    fn jump(at, run) {
        run.jump(at, (*at.instr).x[0])
    }
}

handler! {
    fn branch[const TEST: usize, const FAR: usize, A: Read, B: Read](at, run) {
        decide::<TEST, FAR, B>(at, run, A::read(at, (*at.instr).y))
    }
}

/// The targets are `x`, and the second operand is `z`.
#[inline(always)]
unsafe fn decide<const TEST: usize, const FAR: usize, B: Read>(at: Cursor, run: Run<'_, '_>, a: u64) -> Tally {
    let holds = const { BinaryOp::ALL[FIRST_TEST + TEST] }.apply(a, B::read(at, (*at.instr).z)) == Some(1);
    match (holds, FAR) {
        (true, OTHERWISE) | (false, THEN) => run.next(at),
        (true, _) => run.jump(at, (*at.instr).x[0]),
        // A volatile read keeps this a branch, which the processor can predict, and not a choice of address.
        (false, _) => run.jump(at, (&raw const (*at.instr).x[1]).read_volatile()),
    }
}

handler! {
    /// The end of a counted loop: `AddInt` of the constant `z` to a slot, and the branch on that slot which follows.
    fn count[const TEST: usize, const FAR: usize, B: Read](at, run) {
        let ([dst, _], a, step) = at.operands();
        let Some(sum) = BinaryOp::AddInt.apply(InFrame::read(at, a), step) else { return run.bail(at) };
        *InFrame::cell(at, dst) = sum;
        decide::<TEST, FAR, B>(at.next(), run, sum)
    }
}

handler! {
    /// `z` points at `x[1]` targets, for the values from `x[0]` up, and then the one for all others.
    fn switch[A: Read](at, run) {
        let ([lowest, len], value, table) = at.operands();
        let case = A::read(at, value).wrapping_sub(lowest as i32 as u64).min(len.into());
        run.jump(at, *std::ptr::with_exposed_provenance::<u32>(table as usize).add(case as usize))
    }
}

handler! {
    /// Calls a function of Self that needs no slot counted or cleared. `x` is its entry and its frame's size, `y` holds
    /// the slots of up to four arguments, and `z` points at those of the results.
    fn call[const ARGS: usize](at, run) {
        let ([entry, size], args, results) = at.operands();
        let Some(depth_left) = run.machine.depth_left.checked_sub(1) else { return run.bail(at) };
        run.machine.depth_left = depth_left;
        let frame = at.frame.sub(size as usize);
        for index in 0..ARGS {
            *frame.add(index) = *InFrame::cell(at, u32::from((args >> (16 * index)) as u16));
        }
        link_of(frame).write(Link { caller: at.next(), results: std::ptr::with_exposed_provenance(results as usize) });
        let instr = at.instr.byte_offset(entry as i32 as isize);
        run.goto(Cursor { instr, frame, this: at.this }, Tally::STEP)
    }
}

handler! {
    /// Returns nothing, or the plain value `y`, from a frame that owns nothing.
    fn leave[const VALUES: usize, A: Read](at, run) {
        let Link { caller, results } = link_of(at.frame).read();
        if VALUES == 1 {
            *InFrame::cell(caller, (*results).0) = A::read(at, (*at.instr).y);
        }
        run.machine.depth_left += 1;
        run.goto(caller, 0)
    }
}

impl Instr {
    /// Runs any op.
    pub(super) const GENERAL: Self = Self { handler: general, x: [0; 2], y: 0, z: 0 };
    /// Where an entry from outside returns to.
    pub(super) const HALT: Self = Self { handler: pause, ..Self::GENERAL };

    pub(super) fn jump(target: i32) -> Self {
        Self { handler: jump, x: [target as u32, 0], y: 0, z: 0 }
    }

    pub(super) fn branch(test: BinaryOp, a: Arg, b: Arg, targets: [i32; 2]) -> Option<Self> {
        let handler = specialise!(
            TEST: one_of(test as usize - FIRST_TEST, [0 1 2 3 4 5 6 7 8 9 10 11]) FAR: one_of(far(targets), [0 1 2])
            A: write(a) B: read(b) => branch::<TEST, FAR, A, B>
        );
        Some(Self { handler: handler?, x: targets.map(|target| target as u32), y: a.word(), z: b.word() })
    }

    /// Runs the [`Instr::branch`] after it as well, which tests `dst` against `limit`.
    pub(super) fn count(dst: u32, a: u32, step: u64, test: BinaryOp, limit: Arg, targets: [i32; 2]) -> Option<Self> {
        let handler = specialise!(
            TEST: one_of(test as usize - FIRST_TEST, [0 1 2 3 4 5]) FAR: one_of(far(targets), [0 1 2])
            B: read(limit) => count::<TEST, FAR, B>
        );
        Some(Self { handler: handler?, x: [dst, 0], y: a.into(), z: step })
    }

    /// The table must outlive the instruction.
    pub(super) fn switch(value: Arg, lowest: i32, table: &[i32]) -> Option<Self> {
        let (x, z) = ([lowest as u32, table.len() as u32 - 1], table.as_ptr().expose_provenance() as u64);
        Some(Self { handler: specialise!(A: write(value) => switch::<A>)?, x, y: value.word(), z })
    }

    /// `entry` is in bytes from this instruction. The results must outlive it.
    pub(super) fn call(entry: i32, slots: usize, args: &[u16], results: &[Slot]) -> Option<Self> {
        Some(Self {
            handler: specialise!(ARGS: one_of(args.len(), [0 1 2 3 4]) => call::<ARGS>)?,
            x: [entry as u32, (slots + LINK) as u32],
            y: args.iter().rev().fold(0, |packed, &slot| packed << 16 | u64::from(slot)),
            z: results.as_ptr().expose_provenance() as u64,
        })
    }

    pub(super) fn leave(value: Option<Arg>) -> Option<Self> {
        let a = value.unwrap_or(Arg::Constant(0));
        let handler = specialise!(VALUES: one_of(value.is_some(), [0 1]) A: read(a) => leave::<VALUES, A>)?;
        Some(Self { handler, y: a.word(), ..Self::GENERAL })
    }
}

fn far(targets: [i32; 2]) -> usize {
    match targets {
        [_, 0] => THEN,
        [0, _] => OTHERWISE,
        _ => BOTH,
    }
}
