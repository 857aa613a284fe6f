//! Turns loads and stores whose places cannot be missing into moves, which later passes fold into the ops around them.

use bpvm_vm::bytecode::{Cell, Op, Operand, Place};
use foldhash::HashSet;

use super::cells::{after, direct};
use crate::ir::body::Body;
use crate::ir::ops::copy;
use crate::ir::registers::Registers;

/// A variable of more slots than this is cheaper to copy whole.
const MAX_WIDTH: usize = 16;

pub fn scalarise(body: &mut Body) {
    for block in body.blocks.items_mut() {
        block.expand(|op| moves(op, &mut body.registers));
    }
}

fn moves(op: &Op, registers: &mut Registers) -> Option<Vec<Op>> {
    match op {
        Op::Load { dst, place, found } => {
            let pairs = dst.iter().zip(cells(place, dst.len())?).map(|(&dst, src)| (dst.into(), src.into()));
            let pairs = pairs.chain(found.map(|found| (found.into(), Operand::constant(true))));
            parallel_move(pairs.collect(), registers)
        }
        Op::Store { place, src, .. } => {
            parallel_move(cells(place, src.len())?.zip(src.iter().copied()).collect(), registers)
        }
        _ => None,
    }
}

fn cells(place: &Place, width: usize) -> Option<impl Iterator<Item = Cell>> {
    let first = direct(place).filter(|first| width <= MAX_WIDTH || matches!(first, Cell::Slot(_)))?;
    Some((0..width as u32).map(move |offset| after(first, offset)))
}

/// Orders a parallel move, in which all sources are read before any destination is written. Returns `None` if a slot of
/// a variable would be read after it was written.
fn parallel_move(mut pairs: Vec<(Cell, Operand)>, registers: &mut Registers) -> Option<Vec<Op>> {
    if let [(dst, src)] = pairs[..] {
        return Some(vec![copy(dst, src)]);
    }
    let mut moves = Vec::new();
    let mut written = HashSet::<Operand>::default();
    for (dst, src) in &mut pairs {
        if written.contains(src) {
            let Operand::Slot(slot) = *src else { return None };
            let held = registers.add_like(slot);
            moves.push(copy(held, std::mem::replace(src, held.into())));
        }
        written.insert((*dst).into());
    }
    moves.extend(pairs.into_iter().map(|(dst, src)| copy(dst, src)));
    Some(moves)
}
