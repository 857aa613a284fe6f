//! Inserts the writes that make a register read as zero until lowered code writes it.

use bpvm_vm::bytecode::{Kind, Operand};

use crate::ir::body::{Body, ENTRY};
use crate::ir::liveness::Liveness;
use crate::ir::ops::copy;

/// Writes zero to the registers that could be read first. From here on, every path to a read passes a write.
pub fn zero_registers(body: &mut Body) {
    let Liveness { live_in, everywhere: mut unwritten, .. } = Liveness::of(body);
    for &slot in &live_in[ENTRY] {
        unwritten[slot] = true;
    }
    for &param in &body.params {
        unwritten[param] = false;
    }
    let slots = unwritten.ids().filter(|&slot| unwritten[slot] && !matches!(body.registers.kinds[slot], Kind::Ref(_)));
    let ops = &mut body.blocks[ENTRY].ops;
    let site = ops[0].1;
    ops.splice(..0, slots.map(|slot| (copy(slot, Operand::ZERO), site)));
}
