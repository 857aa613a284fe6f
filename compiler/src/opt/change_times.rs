//! Records when each cell and region was last changed, for the passes that move an op or its operands.

use bpvm_vm::bytecode::{Cell, Op, Slot, Table, Var};
use foldhash::HashMap;

use super::cells::sources;
use super::effects::{Change, regions_behind};
use super::regions::{RegionTimes, Regions};
use crate::ir::registers::Registers;

/// Times are those of a clock that a pass advances as it walks forward.
pub struct ChangeTimes {
    registers: Table<Slot, usize>,
    vars: HashMap<Var, usize>,
    /// The times of [`Change::Anywhere`], which counts as a change to each variable of Self in its regions.
    anywhere: RegionTimes,
    /// The times of the changes that handles and `ref`s can see.
    indirect: RegionTimes,
}

impl ChangeTimes {
    /// Everything was last changed at time zero.
    pub fn new(registers: &Registers) -> Self {
        Self {
            registers: registers.table(0),
            vars: HashMap::default(),
            anywhere: RegionTimes::new(),
            indirect: RegionTimes::new(),
        }
    }

    pub fn note(&mut self, change: Change, time: usize) {
        match change {
            Change::Cell(Cell::Slot(slot)) => self.registers[slot] = time,
            Change::Cell(Cell::Var(var)) => _ = self.vars.insert(var, time),
            Change::Indirect(regions) => self.indirect.note(regions, time as u32, drop),
            Change::Anywhere(regions) => {
                self.anywhere.note(regions, time as u32, drop);
                self.indirect.note(regions, time as u32, drop);
            }
        }
    }

    pub fn last(&self, cell: Cell) -> usize {
        match cell {
            Cell::Slot(slot) => self.registers[slot],
            Cell::Var(var) => {
                let anywhere = self.anywhere.last(Regions::of(var.field)) as usize;
                self.vars.get(&var).map_or(anywhere, |&time| time.max(anywhere))
            }
        }
    }

    /// Whether the op's operands and the root of its place are the same now as they were just before `time`.
    pub fn sources_unchanged_since(&self, op: &Op, time: usize) -> bool {
        let mut unchanged = op.place().is_none_or(|(place, _)| self.unchanged_since(regions_behind(place.root), time));
        sources(op, |cell| unchanged &= self.last(cell) < time);
        unchanged
    }

    pub fn unchanged_since(&self, regions: Regions, time: usize) -> bool {
        (self.indirect.last(regions) as usize) < time
    }
}
