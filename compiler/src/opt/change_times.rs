//! Records when each cell was last changed, for the passes that move an op or its operands within straight-line code.

use bpvm_vm::bytecode::{Cell, Op, Slot, Table, Var};
use foldhash::HashMap;

use super::cells::sources;
use super::effects::Change;
use crate::ir::registers::Registers;

/// Times are those of a clock that a pass advances as it walks forward.
pub struct ChangeTimes {
    registers: Table<Slot, usize>,
    vars: HashMap<Var, usize>,
    /// The time of the last [`Change::World`], which counts as a change to every variable.
    world: usize,
}

impl ChangeTimes {
    /// Everything was last changed at time zero.
    pub fn new(registers: &Registers) -> Self {
        Self { registers: registers.table(0), vars: HashMap::default(), world: 0 }
    }

    pub fn note(&mut self, change: Change, time: usize) {
        match change {
            Change::Cell(Cell::Slot(slot)) => self.registers[slot] = time,
            Change::Cell(Cell::Var(var)) => _ = self.vars.insert(var, time),
            Change::Others => {}
            Change::World => self.world = time,
        }
    }

    pub fn last(&self, cell: Cell) -> usize {
        match cell {
            Cell::Slot(slot) => self.registers[slot],
            Cell::Var(var) => self.vars.get(&var).map_or(self.world, |&time| time.max(self.world)),
        }
    }

    /// Whether the op would read the same now as it did just before `time`.
    pub fn sources_unchanged_since(&self, op: &Op, time: usize) -> bool {
        let mut unchanged = true;
        sources(op, |cell| unchanged &= self.last(cell) < time);
        unchanged
    }

    pub fn world_unchanged_since(&self, time: usize) -> bool {
        self.world < time
    }
}
