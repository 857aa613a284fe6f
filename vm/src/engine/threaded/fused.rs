//! Superinstructions: handlers that run two or three ops with one dispatch, since dispatch is most of what a simple op costs.
//!
//! Each is composed from the ops' own bodies, and reads each op's operands from that op's own instruction. So the later
//! instructions stay as they are, for any jump that leads to them and for the slow path. Only the commonest forms take
//! part, since every combination is compiled.
#![forbid(unsafe_code)]

use std::mem::discriminant;

use super::access::{Element, Length, LoadElement, StoreElement};
use super::arithmetic::{Apply, Compute, DIVISORS, Divide, Move, Select};
use super::control::{Branch, BranchSpec};
use super::dispatch::{FastPath, Then, handle};
use super::instr::Handler;
use super::operands::{Arg, Immediate, InFrame, RootArg, specialise};
use crate::bytecode::{BinaryOp, UnaryOp};

/// The operators that can be fused with other ops, when their operands are slots or constants.
const OPERATORS: [BinaryOp; 6] = {
    use BinaryOp::*;
    [AddInt, SubInt, MulInt, AddFloat, SubFloat, MulFloat]
};

/// The operators that can be fused with two more of themselves, wherever their operands live.
const VECTOR_OPERATORS: [BinaryOp; 5] = {
    use BinaryOp::*;
    [AddFloat, SubFloat, MulFloat, DivFloat, Quotient]
};

/// The operators that can be fused with a conversion to `Int`.
const ROUNDINGS: [UnaryOp; 2] = [UnaryOp::Floor, UnaryOp::Ceil];

/// An op that has a handler of its own, and may be fused. An index is a slot, and so is a branch's first operand.
#[derive(Clone, Copy)]
pub enum Fusable {
    Move {
        dst: Arg,
        a: Arg,
    },
    Select {
        dst: Arg,
        a: Arg,
        b: Arg,
    },
    /// Both operands are slots.
    Unary(UnaryOp),
    Binary {
        op: BinaryOp,
        dst: Arg,
        a: Arg,
        b: Arg,
    },
    Length(RootArg),
    Load(Element),
    Store(Element, Arg),
    Branch(BranchSpec),
}

impl Fusable {
    /// The index into [`OPERATORS`] and the second operand of an op from a slot to a slot.
    fn local_compute(self) -> Option<(usize, Arg)> {
        let Self::Binary { op, dst: Arg::Slot(_), a: Arg::Slot(_), b } = self else { return None };
        Some((OPERATORS.iter().position(|&own| own == op)?, b))
    }

    /// Whether it is the remainder of an `Int` in a slot, divided by a constant.
    fn is_local_remainder(self) -> bool {
        let Self::Binary { op: BinaryOp::RemInt, dst: Arg::Slot(_), a: Arg::Slot(_), b } = self else { return false };
        matches!(b, Arg::Constant(divisor) if DIVISORS.contains(&divisor))
    }

    /// Whether both are moves, or selections, or one operator, and have their operands in the same kinds of location.
    fn is_like(self, other: Self) -> bool {
        let parts = |fusable| match fusable {
            Self::Move { dst, a } => Some((None, [dst, a, a])),
            Self::Select { dst, a, b } => Some((None, [dst, a, b])),
            Self::Binary { op, dst, a, b } => Some((Some(op), [dst, a, b])),
            _ => None,
        };
        let form = |fusable| {
            let (op, args) = parts(fusable)?;
            Some((discriminant(&fusable), op, args.map(|arg| discriminant(&arg))))
        };
        form(self).is_some() && form(self) == form(other)
    }
}

/// The [`FastPath`] type of a [`Fusable::local_compute`].
macro_rules! compute {
    ($op:expr, $b:ty) => { Compute<{ OPERATORS[$op] as usize }, InFrame, InFrame, $b> };
}

/// Three ops of one form, such as those for the components of a vector.
type Thrice<F> = Then<F, Then<F, Then<F>>>;

/// The handler for as many of these ops, from the first, as can be fused.
pub fn fuse(fusable: &[Option<Fusable>]) -> Option<Handler> {
    let (&first, rest) = fusable.split_first()?;
    let first = first?;
    let alike = rest.iter().take_while(|next| next.is_some_and(|next| first.is_like(next))).count();
    fuse_alike(first, 1 + alike).or_else(|| fuse_unlike(first, rest))
}

/// The handler for a run of ops that are like the first.
fn fuse_alike(first: Fusable, count: usize) -> Option<Handler> {
    match (first, count) {
        (Fusable::Move { dst, a }, 2) => {
            specialise!(D: write(dst) A: read(a) => handle::<Then<Move<D, A>, Then<Move<D, A>>>>)
        }
        (Fusable::Move { dst, a }, 3) => specialise!(D: write(dst) A: read(a) => handle::<Thrice<Move<D, A>>>),
        (Fusable::Select { dst, a, b }, 3) => {
            specialise!(D: write(dst) A: local(a) B: local(b) => handle::<Thrice<Select<D, A, B>>>)
        }
        (Fusable::Binary { op, dst, a, b }, 3) => specialise!(
            OP: one_of(VECTOR_OPERATORS.iter().position(|&own| own == op)?, [0 1 2 3 4]) D: write(dst) A: write(a) B: read(b)
            => handle::<Thrice<Compute<{ VECTOR_OPERATORS[OP] as usize }, D, A, B>>>
        ),
        _ => None,
    }
}

fn fuse_unlike(first: Fusable, rest: &[Option<Fusable>]) -> Option<Handler> {
    match first {
        _ if first.is_local_remainder() => fuse_with_next::<Divide<1, InFrame, InFrame>>(rest),
        Fusable::Binary { .. } => {
            let (op, b) = first.local_compute()?;
            fuse_for_each_end(op, b, rest).or_else(|| {
                specialise!(OP: one_of(op, [0 1 2 3 4 5]) B: local(b) => try fuse_with_next::<compute!(OP, B)>(rest))
            })
        }
        Fusable::Unary(op) => {
            let [Some(Fusable::Unary(UnaryOp::FloatToInt)), ..] = rest else { return None };
            type ToInt = Apply<{ UnaryOp::FloatToInt as usize }, InFrame, InFrame>;
            specialise!(
                OP: one_of(ROUNDINGS.iter().position(|&own| own == op)?, [0 1])
                => handle::<Then<Apply<{ ROUNDINGS[OP] as usize }, InFrame, InFrame>, Then<ToInt>>>
            )
        }
        Fusable::Length(root) => specialise!(R: root(root) => try fuse_with_integer_branch::<Length<R>>(rest)),
        Fusable::Load(element) => specialise!(
            P: one_of(element.packing_index(), [0 1 2]) R: root(element.root) => try fuse_with_next::<LoadElement<P, 1, R, InFrame>>(rest)
        ),
        Fusable::Store(element, src) => specialise!(
            P: one_of(element.packing_index(), [0 1 2]) R: root(element.root) A: local(src)
            => try fuse_with_loop_end::<StoreElement<P, R, InFrame, A>>(rest)
        ),
        Fusable::Move { .. } | Fusable::Select { .. } | Fusable::Branch(_) => None,
    }
}

/// The handler that runs `F`, and then as many of `rest` as can be fused.
fn fuse_with_next<F: FastPath>(rest: &[Option<Fusable>]) -> Option<Handler> {
    let next = (*rest.first()?)?;
    fuse_with_loop_end::<F>(rest).or_else(|| fuse_with_integer_branch::<F>(rest)).or_else(|| match next {
        _ if next.is_local_remainder() => specialise!(=> handle::<Then<F, Then<Divide<1, InFrame, InFrame>>>>),
        Fusable::Branch(branch) => specialise!(
            TEST: one_of(branch.test, [3 5]) FAR: one_of(branch.far_targets(), [0 1]) B: local(branch.b)
            => handle::<Then<F, Branch<TEST, FAR, InFrame, B>>>
        ),
        _ => {
            let (op, b) = next.local_compute()?;
            specialise!(OP: one_of(op, [0 1 2 3 4 5]) B: local(b) => handle::<Then<F, Then<compute!(OP, B)>>>)
        }
    })
}

fn fuse_with_integer_branch<F: FastPath>(rest: &[Option<Fusable>]) -> Option<Handler> {
    let [Some(Fusable::Branch(branch)), ..] = *rest else { return None };
    specialise!(
        TEST: one_of(branch.test, [0 1 2]) FAR: one_of(branch.far_targets(), [0 1]) B: read(branch.b)
        => handle::<Then<F, Branch<TEST, FAR, InFrame, B>>>
    )
}

/// The handler that runs `F` and then the end of a counted loop: an `AddInt`, and a branch on `Less` or `LessEqual`.
fn fuse_with_loop_end<F: FastPath>(rest: &[Option<Fusable>]) -> Option<Handler> {
    let [Some(increment), Some(Fusable::Branch(branch)), ..] = *rest else { return None };
    let (0, step) = increment.local_compute()? else { return None };
    specialise!(
        S: local(step) TEST: one_of(branch.test, [1 2]) FAR: one_of(branch.far_targets(), [0]) B: read(branch.b)
        => handle::<Then<F, Then<compute!(0, S), Branch<TEST, FAR, InFrame, B>>>>
    )
}

/// The handler for the end of a loop over an array that may change: an `AddInt`, a `Length`, and a branch on `Less`.
fn fuse_for_each_end(op: usize, step: Arg, rest: &[Option<Fusable>]) -> Option<Handler> {
    let (0, Arg::Constant(_), &[Some(Fusable::Length(root)), Some(Fusable::Branch(branch)), ..]) = (op, step, rest)
    else {
        return None;
    };
    specialise!(
        R: root(root) TEST: one_of(branch.test, [1]) FAR: one_of(branch.far_targets(), [0 2]) B: write(branch.b)
        => handle::<Then<compute!(0, Immediate), Then<Length<R>, Branch<TEST, FAR, InFrame, B>>>>
    )
}
