//! Sees operands and the roots of places as cells: registers, or slots of Self's variables.

use bpvm_vm::bytecode::{Cell, Op, Operand, Part, Place, Root};

/// The first cell of a place that cannot be missing.
pub fn direct(place: &Place) -> Option<Cell> {
    root_cell(place.root).filter(|_| place.steps.is_empty())
}

pub fn root_cell(root: Root) -> Option<Cell> {
    match root {
        Root::Slot(slot) => Some(Cell::Slot(slot)),
        Root::Var(var) => Some(Cell::Var(var)),
        Root::Ref(..) | Root::Object(..) => None,
    }
}

pub fn cell_root(cell: Cell) -> Root {
    match cell {
        Cell::Slot(slot) => Root::Slot(slot),
        Cell::Var(var) => Root::Var(var),
    }
}

pub fn operand_cell(operand: Operand) -> Option<Cell> {
    match operand {
        Operand::Slot(slot) => Some(Cell::Slot(slot)),
        Operand::Var(var) => Some(Cell::Var(var)),
        Operand::Constant(_) | Operand::Text(_) => None,
    }
}

/// The cell so many slots further on.
pub fn after(mut cell: Cell, slots: u32) -> Cell {
    match &mut cell {
        Cell::Slot(slot) => slot.0 += slots,
        Cell::Var(var) => var.offset += slots,
    }
    cell
}

/// Visits the cells among the op's operands, and the one at the root of its place.
pub fn sources(op: &Op, mut visit: impl FnMut(Cell)) {
    op.parts(&mut |part| {
        if let Part::In(&operand) = part {
            operand_cell(operand).into_iter().for_each(&mut visit);
        }
    });
    op.place().and_then(|(place, _)| root_cell(place.root)).into_iter().for_each(visit);
}
