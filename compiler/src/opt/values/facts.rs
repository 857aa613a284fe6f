//! What is known at one point of the walk: the value in each cell, and which values are zero. An undo log returns to any
//! earlier point.

use bpvm_vm::bytecode::{Cell, Id, Operand, Slot, Table, Var};
use foldhash::HashMap;

use crate::opt::cells::operand_cell;
use crate::opt::effects::Change;
use crate::opt::regions::{EarlierTime, RegionTimes, Regions};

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

impl Value {
    pub const ZERO: Self = Self::Constant(Operand::ZERO);
    pub const TRUE: Self = Self::Constant(Operand::Constant(1));
}

/// A reading of a clock that advances whenever something is forgotten, and is never rewound. So one time names one state
/// of a region, on whichever path it is seen.
pub type Time = u32;

/// How many steps [`Facts::learn`] follows from one value to the next that it implies.
const MAX_IMPLICATIONS: usize = 8;

pub struct Facts {
    /// One item for each register, and then for each variable: its value, and when that was learnt.
    contents: Vec<Option<(Value, Time)>>,
    /// Where in `contents` the variables are.
    vars: HashMap<Var, usize>,
    numbers: Table<ValueNumber, NumberFacts>,
    now: Time,
    marks: Marks,
    /// A fact about a variable of Self is stale if it is older than its region's time here.
    anywhere: RegionTimes,
    /// When each region last changed, as handles and `ref`s see it.
    indirect: RegionTimes,
    log: Vec<Undo>,
}

#[derive(Clone, Copy, Default)]
struct NumberFacts {
    /// The cell to read the value from, if it still holds it.
    holder: Option<Cell>,
    /// Whether it is other than zero, and when that was learnt. For a container, this means that it has elements.
    truth: Option<(bool, Time)>,
    /// A value that cannot be zero unless this one is. That is so on every path.
    implies: Option<ValueNumber>,
}

#[derive(Clone, Copy, Default)]
struct Marks {
    /// Every fact from before this time is stale.
    valid_from: Time,
    /// When the latest loop on the path began.
    loop_start: Time,
}

enum Undo {
    Content(usize, Option<(Value, Time)>),
    Holder(ValueNumber, Option<Cell>),
    Truth(ValueNumber, Option<(bool, Time)>),
    Marks(Marks),
    Anywhere(EarlierTime),
    Indirect(EarlierTime),
}

/// A point to which [`Facts::rewind`] can go back.
#[derive(Clone, Copy)]
pub struct Checkpoint(usize);

impl Facts {
    /// Knows nothing yet. `ops` is the size of the body, and only sets capacities.
    pub fn new(registers: usize, ops: usize) -> Self {
        let mut contents = Vec::with_capacity(registers + ops.min(64));
        contents.resize(registers, None);
        Self {
            contents,
            vars: HashMap::default(),
            numbers: Vec::with_capacity(ops * 2).into(),
            now: 0,
            marks: Marks::default(),
            anywhere: RegionTimes::new(),
            indirect: RegionTimes::new(),
            log: Vec::with_capacity(ops * 3),
        }
    }

    /// A new value, which is zero whenever `implies` is.
    pub fn new_value(&mut self, implies: Option<Value>) -> Value {
        let implies = if let Some(Value::Number(number)) = implies { Some(number) } else { None };
        Value::Number(self.numbers.push(NumberFacts { implies, ..NumberFacts::default() }))
    }

    /// The value of an operand. A cell of which nothing is known gets a new number.
    pub fn value(&mut self, operand: Operand) -> Value {
        let Some(cell) = operand_cell(operand) else { return Value::Constant(operand) };
        let known = self.content(cell);
        let value = known.unwrap_or_else(|| self.new_value(None));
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
            Value::Number(number) => {
                self.numbers[number].holder.filter(|&cell| self.holds(cell, value)).map(Operand::from)
            }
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
            self.log.push(Undo::Holder(number, self.numbers[number].holder.replace(cell)));
        }
    }

    /// Whether the value is other than zero, if that is known.
    pub fn truth(&self, value: Value) -> Option<bool> {
        match value {
            Value::Constant(Operand::Constant(bits)) => Some(bits != 0),
            Value::Constant(_) => None,
            Value::Number(number) => {
                let (truth, learnt) = self.numbers[number].truth?;
                (learnt >= self.marks.valid_from).then_some(truth)
            }
        }
    }

    pub fn is_true(&self, value: Value) -> bool {
        self.truth(value) == Some(true)
    }

    /// Records whether the value is other than zero, with all that this implies.
    pub fn learn(&mut self, value: Value, truth: bool) {
        let Value::Number(mut number) = value else { return };
        for _ in 0..MAX_IMPLICATIONS {
            let facts = &mut self.numbers[number];
            self.log.push(Undo::Truth(number, facts.truth.replace((truth, self.now))));
            match facts.implies {
                Some(implied) if truth => number = implied,
                _ => break,
            }
        }
    }

    pub fn forget(&mut self, change: Change) {
        match change {
            Change::Cell(cell) if self.content(cell).is_some() => self.set_content(cell, None),
            Change::Cell(_) => {}
            Change::Indirect(regions) => {
                self.now += 1;
                self.indirect.note(regions, self.now, |earlier| self.log.push(Undo::Indirect(earlier)));
            }
            Change::Anywhere(regions) => {
                self.forget(Change::Indirect(regions));
                self.anywhere.note(regions, self.now, |earlier| self.log.push(Undo::Anywhere(earlier)));
            }
        }
    }

    /// Names the present state of these regions.
    pub fn epoch(&self, regions: Regions) -> Time {
        self.indirect.last(regions)
    }

    pub fn forget_everything(&mut self) {
        self.forget(Change::Anywhere(Regions::ALL));
        self.log.push(Undo::Marks(self.marks));
        self.marks.valid_from = self.now;
    }

    pub fn start_loop(&mut self) {
        self.now += 1;
        self.log.push(Undo::Marks(self.marks));
        self.marks.loop_start = self.now;
    }

    /// Whether the register got its value before the latest loop began.
    pub fn predates_loop(&self, slot: Slot) -> bool {
        self.contents[slot.index()].is_some_and(|(_, learnt)| learnt < self.marks.loop_start)
    }

    pub fn checkpoint(&self) -> Checkpoint {
        Checkpoint(self.log.len())
    }

    pub fn rewind(&mut self, checkpoint: Checkpoint) {
        for undo in self.log.drain(checkpoint.0..).rev() {
            match undo {
                Undo::Content(index, content) => self.contents[index] = content,
                Undo::Holder(number, holder) => self.numbers[number].holder = holder,
                Undo::Truth(number, truth) => self.numbers[number].truth = truth,
                Undo::Marks(marks) => self.marks = marks,
                Undo::Anywhere(earlier) => self.anywhere.restore(earlier),
                Undo::Indirect(earlier) => self.indirect.restore(earlier),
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
            Cell::Slot(slot) => (slot.index(), self.marks.valid_from),
            Cell::Var(var) => (*self.vars.get(&var)?, self.anywhere.last(Regions::of(var.field))),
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
        let old = std::mem::replace(&mut self.contents[index], value.map(|value| (value, self.now)));
        self.log.push(Undo::Content(index, old));
    }
}
