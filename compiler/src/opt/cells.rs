//! Converts between cells, operands and the roots of places. A *cell* is a register, or one slot of a variable of Self.

use bpvm_vm::bytecode::{Cell, Op, Operand, Part, Place, Root, Slot};

/// The first cell of a place, if it has no steps and is rooted in a cell. Such a place cannot be missing.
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

/// The cell that is `slots` slots after this one.
pub fn after(mut cell: Cell, slots: u32) -> Cell {
    match &mut cell {
        Cell::Slot(slot) => slot.0 += slots,
        Cell::Var(var) => var.offset += slots,
    }
    cell
}

/// The root that is `slots` slots after this one.
pub fn root_after(mut root: Root, slots: u32) -> Root {
    match &mut root {
        Root::Slot(Slot(offset)) | Root::Ref(_, offset) => *offset += slots,
        Root::Var(var) | Root::Object(_, var) => var.offset += slots,
    }
    root
}

/// Visits the cells among the op's operands, and the cell or `ref` at the root of its place.
pub fn sources(op: &Op, mut visit: impl FnMut(Cell)) {
    op.parts(&mut |part| match part {
        Part::In(&operand) => operand_cell(operand).into_iter().for_each(&mut visit),
        Part::Ref(&slot) => visit(slot.into()),
        _ => {}
    });
    if let Some((place, _)) = op.place()
        && let Some(cell) = root_cell(place.root)
    {
        visit(cell);
    }
}

/// Visits the cells that the op names as its results.
pub fn result_cells(op: &Op, mut visit: impl FnMut(Cell)) {
    op.parts(&mut |part| match part {
        Part::Out(&slot) => visit(slot.into()),
        Part::Cell(&cell) => visit(cell),
        _ => {}
    });
}

/// The op's first result, if it is a register.
pub fn first_result(op: &Op) -> Option<Slot> {
    let mut first = None;
    result_cells(op, |cell| _ = first.get_or_insert(cell));
    if let Some(Cell::Slot(slot)) = first { Some(slot) } else { None }
}
