//! Handlers that run two or three ops with one dispatch, which is most of what a simple op costs.
//!
//! Each is composed from the ops' own bodies, and reads each op's operands from that op's own instruction. So the later
//! instructions stay as they are, for any jump that leads to them and for an uncommon case. Only the commonest forms take
//! part, since every combination is compiled.

use super::access::{Element, LoadElement, StoreElement};
use super::arithmetic::{Compute, DIVISORS, Divide};
use super::control::{Branch, Fork};
use super::operands::{Arg, InFrame, specialise};
use super::{Handler, Then, Work, handle};
use crate::bytecode::BinaryOp;

const OPERATORS: [BinaryOp; 6] = {
    use BinaryOp::*;
    [AddInt, SubInt, MulInt, AddFloat, SubFloat, MulFloat]
};

/// An op that can be fused. All of its operands that are not named here are slots.
#[derive(Clone, Copy)]
pub enum Piece {
    /// By its index in [`OPERATORS`].
    Compute(usize, Arg),
    /// By a constant.
    Remainder,
    Load(Element),
    Store(Element, Arg),
    Branch(Fork),
}

impl Piece {
    pub fn binary(op: BinaryOp, b: Arg) -> Option<Self> {
        match (op, b) {
            (BinaryOp::RemInt, Arg::Constant(divisor)) => DIVISORS.contains(&divisor).then_some(Self::Remainder),
            _ => Some(Self::Compute(OPERATORS.iter().position(|&own| own == op)?, b)),
        }
    }
}

/// Stands for any [`Piece::Compute`].
macro_rules! compute {
    ($op:expr, $b:ty) => { Compute<{ OPERATORS[$op] as usize }, InFrame, InFrame, $b> };
}

/// The handler for as many of these ops, from the first, as can be fused.
pub fn fuse(pieces: &[Option<Piece>]) -> Option<Handler> {
    let (first, rest) = pieces.split_first()?;
    match (*first)? {
        Piece::Compute(op, b) => {
            specialise!(OP: one_of(op, [0 1 2 3 4 5]) B: local(b) => try followed::<compute!(OP, B)>(rest))
        }
        Piece::Remainder => followed::<Divide<1, InFrame, InFrame>>(rest),
        Piece::Load(element) => specialise!(
            F: one_of(element.form(), [0 1 2]) R: reach(element.root) => try followed::<LoadElement<F, 1, R, InFrame>>(rest)
        ),
        Piece::Store(element, src) => specialise!(
            F: one_of(element.form(), [0 1 2]) R: reach(element.root) A: local(src)
            => try ending_a_round::<StoreElement<F, R, InFrame, A>>(rest)
        ),
        Piece::Branch(_) => None,
    }
}

fn followed<W: Work>(rest: &[Option<Piece>]) -> Option<Handler> {
    ending_a_round::<W>(rest).or_else(|| match (*rest.first()?)? {
        Piece::Compute(op, b) => {
            specialise!(OP: one_of(op, [0 1 2 3 4 5]) B: local(b) => handle::<Then<W, Then<compute!(OP, B)>>>)
        }
        Piece::Remainder => specialise!(=> handle::<Then<W, Then<Divide<1, InFrame, InFrame>>>>),
        Piece::Branch(fork @ Fork { test: 0..3, .. }) => specialise!(
            TEST: one_of(fork.test, [0 1 2]) FAR: one_of(fork.far(), [0 1]) B: read(fork.b)
            => handle::<Then<W, Branch<TEST, FAR, InFrame, B>>>
        ),
        Piece::Branch(fork) => specialise!(
            TEST: one_of(fork.test, [3 5]) FAR: one_of(fork.far(), [0 1]) B: local(fork.b)
            => handle::<Then<W, Branch<TEST, FAR, InFrame, B>>>
        ),
        Piece::Load(_) | Piece::Store(..) => None,
    })
}

/// Before the end of a counted loop: an addition, and a jump if the sum is below a limit or at it.
fn ending_a_round<W: Work>(rest: &[Option<Piece>]) -> Option<Handler> {
    let [Some(Piece::Compute(0, step)), Some(Piece::Branch(fork)), ..] = *rest else { return None };
    specialise!(
        S: local(step) TEST: one_of(fork.test, [1 2]) FAR: one_of(fork.far(), [0]) B: read(fork.b)
        => handle::<Then<W, Then<compute!(0, S), Branch<TEST, FAR, InFrame, B>>>>
    )
}
