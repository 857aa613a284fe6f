//! Removes the zeroing of owned registers at the start of a function, where the call has left them empty already.

use bpvm_vm::bytecode::{Cell, Op, Operand};

use crate::ir::body::{Body, ENTRY};

pub fn skip_empty_registers(body: &mut Body) {
    let mut written = body.registers.table(false);
    for &param in &body.params {
        written[param] = true;
    }
    body.blocks[ENTRY].ops.retain(|(op, _)| match *op {
        Op::Move { dst: Cell::Slot(dst), src: Operand::ZERO } if body.registers.is_owned(dst) && !written[dst] => false,
        _ => {
            body.registers.changes(op, |slot| written[slot] = true);
            true
        }
    });
}
