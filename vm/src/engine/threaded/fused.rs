//! Superinstructions: handlers that run two or three ops with one dispatch, since dispatch is most of what a simple op costs.
//!
//! Each is composed from the ops' own bodies, and reads each op's operands from that op's own instruction. So the later
//! instructions stay as they are, for any jump that leads to them and for the slow path. Only the commonest forms take
//! part, since every combination is compiled.
#![forbid(unsafe_code)]

use super::access::{Element, LoadElement, StoreElement};
use super::arithmetic::{Compute, DIVISORS, Divide};
use super::control::{Branch, BranchSpec};
use super::dispatch::{FastPath, Then, handle};
use super::instr::Handler;
use super::operands::{Arg, InFrame, specialise};
use crate::bytecode::BinaryOp;

/// The operators that can be fused.
const OPERATORS: [BinaryOp; 6] = {
    use BinaryOp::*;
    [AddInt, SubInt, MulInt, AddFloat, SubFloat, MulFloat]
};

/// An op that can be fused. All of its operands that are not named here are slots.
#[derive(Clone, Copy)]
pub enum Fusable {
    /// An index into [`OPERATORS`], and the second operand.
    Compute(usize, Arg),
    /// The remainder of an `Int` divided by a constant.
    Remainder,
    Load(Element),
    Store(Element, Arg),
    Branch(BranchSpec),
}

impl Fusable {
    pub fn binary(op: BinaryOp, b: Arg) -> Option<Self> {
        match (op, b) {
            (BinaryOp::RemInt, Arg::Constant(divisor)) => DIVISORS.contains(&divisor).then_some(Self::Remainder),
            _ => Some(Self::Compute(OPERATORS.iter().position(|&own| own == op)?, b)),
        }
    }
}

/// The [`FastPath`] type of a [`Fusable::Compute`].
macro_rules! compute {
    ($op:expr, $b:ty) => { Compute<{ OPERATORS[$op] as usize }, InFrame, InFrame, $b> };
}

/// The handler for as many of these ops, from the first, as can be fused.
pub fn fuse(fusable: &[Option<Fusable>]) -> Option<Handler> {
    let (first, rest) = fusable.split_first()?;
    match (*first)? {
        Fusable::Compute(op, b) => {
            specialise!(OP: one_of(op, [0 1 2 3 4 5]) B: local(b) => try fuse_with_next::<compute!(OP, B)>(rest))
        }
        Fusable::Remainder => fuse_with_next::<Divide<1, InFrame, InFrame>>(rest),
        Fusable::Load(element) => specialise!(
            P: one_of(element.packing_index(), [0 1 2]) R: root(element.root) => try fuse_with_next::<LoadElement<P, 1, R, InFrame>>(rest)
        ),
        Fusable::Store(element, src) => specialise!(
            P: one_of(element.packing_index(), [0 1 2]) R: root(element.root) A: local(src)
            => try fuse_with_loop_end::<StoreElement<P, R, InFrame, A>>(rest)
        ),
        Fusable::Branch(_) => None,
    }
}

/// The handler that runs `F`, and then as many of `rest` as can be fused.
fn fuse_with_next<F: FastPath>(rest: &[Option<Fusable>]) -> Option<Handler> {
    fuse_with_loop_end::<F>(rest).or_else(|| match (*rest.first()?)? {
        Fusable::Compute(op, b) => {
            specialise!(OP: one_of(op, [0 1 2 3 4 5]) B: local(b) => handle::<Then<F, Then<compute!(OP, B)>>>)
        }
        Fusable::Remainder => specialise!(=> handle::<Then<F, Then<Divide<1, InFrame, InFrame>>>>),
        Fusable::Branch(branch @ BranchSpec { test: 0..3, .. }) => specialise!(
            TEST: one_of(branch.test, [0 1 2]) FAR: one_of(branch.far_targets(), [0 1]) B: read(branch.b)
            => handle::<Then<F, Branch<TEST, FAR, InFrame, B>>>
        ),
        Fusable::Branch(branch) => specialise!(
            TEST: one_of(branch.test, [3 5]) FAR: one_of(branch.far_targets(), [0 1]) B: local(branch.b)
            => handle::<Then<F, Branch<TEST, FAR, InFrame, B>>>
        ),
        Fusable::Load(_) | Fusable::Store(..) => None,
    })
}

/// The handler that runs `F` and then the end of a counted loop: an `AddInt`, and a branch on `Less` or `LessEqual`.
fn fuse_with_loop_end<F: FastPath>(rest: &[Option<Fusable>]) -> Option<Handler> {
    let [Some(Fusable::Compute(0, step)), Some(Fusable::Branch(branch)), ..] = *rest else { return None };
    specialise!(
        S: local(step) TEST: one_of(branch.test, [1 2]) FAR: one_of(branch.far_targets(), [0]) B: read(branch.b)
        => handle::<Then<F, Then<compute!(0, S), Branch<TEST, FAR, InFrame, B>>>>
    )
}
