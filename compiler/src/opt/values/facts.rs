//! The value that each cell is known to hold at one point of the walk, with an undo log to return to any earlier point.

use bpvm_vm::bytecode::{Cell, Id, Operand, Table, Var};
use foldhash::HashMap;

use crate::opt::cells::operand_cell;
use crate::opt::effects::Change;

bpvm_vm::ids! {
    /// Names a value that is known only at run time.
    ValueNumber;
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Value {
    /// A constant or a text.
    Constant(Operand),
    Number(ValueNumber),
}

pub struct Facts {
    /// One item for each register, and then for each variable: its value, and the length of the log when that was
    /// learnt.
    contents: Vec<Option<(Value, usize)>>,
    /// Where in `contents` the variables are.
    vars: HashMap<Var, usize>,
    /// The cell to read each value from, if it still holds it.
    holders: Table<ValueNumber, Option<Cell>>,
    valid_from: ValidFrom,
    log: Vec<Undo>,
}

/// For each kind of cell, the length of the log before which its facts are stale. Raising one forgets them all in
/// constant time.
#[derive(Clone, Copy, Default)]
struct ValidFrom {
    registers: usize,
    vars: usize,
    others: usize,
}

enum Undo {
    Content(usize, Option<(Value, usize)>),
    Holder(ValueNumber, Option<Cell>),
    ValidFrom(ValidFrom),
}

/// A point to which [`Facts::rewind`] can go back.
#[derive(Clone, Copy)]
pub struct Checkpoint(usize);

impl Facts {
    /// Knows nothing yet. `ops` is the size of the body, and only sets capacities.
    pub fn new(registers: usize, ops: usize) -> Self {
        let vars = HashMap::default();
        let valid_from = ValidFrom::default();
        let mut contents = Vec::with_capacity(registers + ops.min(64));
        contents.resize(registers, None);
        Self {
            contents,
            vars,
            holders: Vec::with_capacity(ops * 2).into(),
            valid_from,
            log: Vec::with_capacity(ops * 3),
        }
    }

    pub fn new_number(&mut self) -> ValueNumber {
        self.holders.push(None)
    }

    /// The value of an operand. A cell of which nothing is known gets a new number.
    pub fn value(&mut self, operand: Operand) -> Value {
        let Some(cell) = operand_cell(operand) else { return Value::Constant(operand) };
        let known = self.content(cell);
        let value = known.unwrap_or_else(|| Value::Number(self.new_number()));
        if known.is_none() {
            self.set_content(cell, Some(value));
        }
        self.offer_holder(cell, value);
        value
    }

    /// The best way to read a value, if anything still holds it.
    pub fn operand(&self, value: Value) -> Option<Operand> {
        match value {
            Value::Constant(operand) => Some(operand),
            Value::Number(number) => self.holders[number].filter(|&cell| self.holds(cell, value)).map(Operand::from),
        }
    }

    pub fn holds(&self, cell: Cell, value: Value) -> bool {
        self.content(cell) == Some(value)
    }

    pub fn assign(&mut self, cell: Cell, value: Value) {
        self.set_content(cell, Some(value));
        self.offer_holder(cell, value);
    }

    /// Makes later reads of the value go to this cell, though an older one holds it too.
    pub fn prefer(&mut self, cell: Cell, value: Value) {
        if let Value::Number(number) = value {
            self.log.push(Undo::Holder(number, self.holders[number].replace(cell)));
        }
    }

    pub fn forget(&mut self, change: Change) {
        match change {
            Change::Cell(cell) if self.content(cell).is_some() => self.set_content(cell, None),
            Change::Cell(_) => {}
            Change::Others => {
                self.log.push(Undo::ValidFrom(self.valid_from));
                self.valid_from.others = self.log.len();
            }
            Change::World => {
                self.forget(Change::Others);
                self.valid_from.vars = self.valid_from.others;
            }
        }
    }

    /// Grows, along the path to this point, whenever an object other than Self may have changed.
    pub fn epoch(&self) -> usize {
        self.valid_from.others
    }

    pub fn forget_everything(&mut self) {
        self.forget(Change::World);
        self.valid_from.registers = self.valid_from.vars;
    }

    pub fn checkpoint(&self) -> Checkpoint {
        Checkpoint(self.log.len())
    }

    pub fn rewind(&mut self, checkpoint: Checkpoint) {
        for undo in self.log.drain(checkpoint.0..).rev() {
            match undo {
                Undo::Content(index, content) => self.contents[index] = content,
                Undo::Holder(number, holder) => self.holders[number] = holder,
                Undo::ValidFrom(valid_from) => self.valid_from = valid_from,
            }
        }
    }

    fn offer_holder(&mut self, cell: Cell, value: Value) {
        if self.operand(value).is_none() {
            self.prefer(cell, value);
        }
    }

    fn content(&self, cell: Cell) -> Option<Value> {
        let (index, valid_from) = match cell {
            Cell::Slot(slot) => (slot.index(), self.valid_from.registers),
            Cell::Var(var) => (*self.vars.get(&var)?, self.valid_from.vars),
        };
        self.contents[index].filter(|&(_, learnt)| learnt >= valid_from).map(|(value, _)| value)
    }

    fn set_content(&mut self, cell: Cell, value: Option<Value>) {
        let index = match cell {
            Cell::Slot(slot) => slot.index(),
            Cell::Var(var) => *self.vars.entry(var).or_insert_with(|| {
                self.contents.push(None);
                self.contents.len() - 1
            }),
        };
        let old = std::mem::replace(&mut self.contents[index], value.map(|value| (value, self.log.len())));
        self.log.push(Undo::Content(index, old));
    }
}
