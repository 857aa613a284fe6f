//! Small helpers that build, inspect and rewrite one op.

use bpvm_vm::bytecode::{Cell, Label, Op, Operand, Part, PartMut, Slot};

/// A move.
#[inline]
pub fn copy(dst: impl Into<Cell>, src: impl Into<Operand>) -> Op {
    Op::Move { dst: dst.into(), src: src.into() }
}

/// The destination and source of a move between registers.
#[inline]
pub fn as_copy(op: &Op) -> Option<(Slot, Slot)> {
    match *op {
        Op::Move { dst: Cell::Slot(dst), src: Operand::Slot(src) } | Op::Take { dst: Cell::Slot(dst), src } => {
            Some((dst, src))
        }
        _ => None,
    }
}

/// The register that an operand names, if any.
#[inline]
pub fn register(operand: Operand) -> Option<Slot> {
    if let Operand::Slot(slot) = operand { Some(slot) } else { None }
}

/// Visits every register that the op names.
#[inline]
pub fn each_register(op: &mut Op, mut visit: impl FnMut(&mut Slot)) {
    op.parts_mut(&mut |part| match part {
        PartMut::In(Operand::Slot(slot))
        | PartMut::Cell(Cell::Slot(slot))
        | PartMut::Out(slot)
        | PartMut::Root(slot)
        | PartMut::Ref(slot) => visit(slot),
        _ => {}
    });
}

/// Visits the labels that the op may jump to.
#[inline]
pub fn labels(op: &Op, mut visit: impl FnMut(Label)) {
    op.parts(&mut |part| {
        if let Part::Label(&label) = part {
            visit(label);
        }
    });
}

/// Replaces each label of the op with `new(label)`.
#[inline]
pub fn relabel(op: &mut Op, mut new: impl FnMut(Label) -> Label) {
    op.parts_mut(&mut |part| {
        if let PartMut::Label(label) = part {
            *label = new(*label);
        }
    });
}

/// The extra size of an op with many operands, in ops. It is zero for most. Limits on code size add it, so that wide
/// ops cannot get around them.
pub fn weight(op: &Op) -> usize {
    let mut parts = 0;
    op.parts(&mut |_| parts += 1);
    parts / 16
}
