//! Makes a register read as zero until lowered code writes it.

use bpvm_vm::bytecode::{Kind, Operand, Slot, Table};

use crate::ir::body::{Body, ENTRY};
use crate::ir::liveness::Liveness;
use crate::ir::ops::copy;

/// Marks the registers that could be read before they are written.
pub fn read_first(body: &Body) -> Table<Slot, bool> {
    let Liveness { live_in, everywhere: mut is_read_first, .. } = Liveness::of(body);
    for &slot in &live_in[ENTRY] {
        is_read_first[slot] = true;
    }
    for &param in &body.params {
        is_read_first[param] = false;
    }
    is_read_first
}

/// Writes zero to the marked registers. From here on, every path to a read passes a write.
pub fn zero_registers(body: &mut Body, is_read_first: &Table<Slot, bool>) {
    let needs_zero = |&slot: &Slot| is_read_first[slot] && !matches!(body.registers.kinds[slot], Kind::Ref(_));
    let ops = &mut body.blocks[ENTRY].ops;
    let site = ops[0].1;
    ops.splice(..0, is_read_first.ids().filter(needs_zero).map(|slot| (copy(slot, Operand::ZERO), site)));
}
