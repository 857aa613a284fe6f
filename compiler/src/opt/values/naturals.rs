//! Finds the registers that are never negative. Above all these are the counters of loops, which start at a constant and
//! go up by one only after a test has shown that this cannot overflow.

use bpvm_vm::bytecode::{BinaryOp, Cell, Label, Op, Operand, Slot, Table};

use crate::ir::body::{Body, ENTRY};
use crate::ir::budget::{Allowance, Budget};
use crate::ir::tables::{Lists, filled};

/// What all of the writes to one register have in common.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Writes {
    None,
    /// Each is a length, or a constant `Int` that is not negative.
    Natural,
    /// Each is natural, or adds one to the register.
    Counter,
    /// Each is one less than this register.
    Below(Slot),
    Other,
}

impl Writes {
    fn of(op: &Op) -> Self {
        match *op {
            Op::Move { src: Operand::Constant(bits), .. } if bits <= i32::MAX as u64 => Self::Natural,
            Op::Length { .. } => Self::Natural,
            Op::Binary { op: BinaryOp::AddInt, dst, a: Operand::Slot(a), b: Operand::Constant(b) } => match b as i64 {
                1 if dst == Cell::Slot(a) => Self::Counter,
                -1 => Self::Below(a),
                _ => Self::Other,
            },
            _ => Self::Other,
        }
    }

    fn and(self, other: Self) -> Self {
        match (self, other) {
            (Self::None, _) => other,
            (Self::Natural, Self::Counter) | (Self::Counter, Self::Natural) => Self::Counter,
            _ if self == other => self,
            _ => Self::Other,
        }
    }
}

pub fn naturals(body: &Body, predecessors: &Lists<Label, Label>) -> Table<Slot, bool> {
    let has_index = |op: &Op| matches!(op.place(), Some((place, _)) if !place.steps.is_empty());
    if !body.ops().any(has_index) {
        return body.registers.table(false);
    }
    let mut writes = body.registers.table(Writes::None);
    for &param in &body.params {
        writes[param] = Writes::Other;
    }
    let mut increments = Vec::new();
    for (label, block) in body.blocks.iter() {
        for (index, (op, _)) in block.ops.iter().enumerate() {
            let write = Writes::of(op);
            body.registers.changes(op, |slot| {
                // A `Length` through a `ref` also counts as updating the registers that this may alias.
                let is_result = !matches!(*op, Op::Length { dst, .. } if dst != slot);
                writes[slot] = writes[slot].and(if is_result { write } else { Writes::Other });
                if write == Writes::Counter {
                    increments.push((slot, label, index));
                }
            });
        }
    }
    let mut search = TestSearch { body, predecessors, writes, seen: filled(body.blocks.len(), 0), searches: 0 };
    let mut budget = Budget::for_size(body.size());
    for (counter, label, index) in increments {
        if search.writes[counter] == Writes::Counter
            && budget.search(|allowance| search.find_tests(counter, label, index, allowance)).is_none()
        {
            search.writes[counter] = Writes::Other;
        }
    }
    search.writes.items().iter().map(|writes| matches!(writes, Writes::Natural | Writes::Counter)).collect()
}

/// Searches backward from an increment for the tests that keep it from overflowing.
struct TestSearch<'a> {
    body: &'a Body,
    predecessors: &'a Lists<Label, Label>,
    writes: Table<Slot, Writes>,
    /// For each block, the last search that visited it.
    seen: Table<Label, u32>,
    searches: u32,
}

impl TestSearch<'_> {
    /// Succeeds if every path to the op at `index` of `label` passes such a test after it last writes the counter.
    fn find_tests(&mut self, counter: Slot, label: Label, index: usize, allowance: &mut Allowance) -> Option<()> {
        self.searches += 1;
        let mut pending = vec![(label, index)];
        while let Some((label, end)) = pending.pop() {
            allowance.spend(end + self.predecessors[label].len())?;
            let mut is_untested = label == ENTRY;
            for (op, _) in &self.body.blocks[label].ops[..end] {
                self.body.registers.changes(op, |slot| is_untested |= slot == counter);
            }
            if is_untested {
                return None;
            }
            for &from in &self.predecessors[label] {
                let block = &self.body.blocks[from];
                if !self.leaves_room(block.exit(), label, counter)
                    && std::mem::replace(&mut self.seen[from], self.searches) != self.searches
                {
                    pending.push((from, block.ops.len()));
                }
            }
        }
        Some(())
    }

    /// Whether `exit` goes to `target` only if the counter is less than the largest `Int`.
    fn leaves_room(&self, exit: &Op, target: Label, counter: Slot) -> bool {
        let Op::Branch { test, a, b, then, otherwise } = *exit else { return false };
        // The comparison may be of `Int64`s, so the limit must be known to be an `Int`.
        let is_length = |slot: Slot| self.writes[slot] == Writes::Natural;
        let has_room = match (test, b) {
            (BinaryOp::Less | BinaryOp::LessEqual, Operand::Constant(limit)) => (limit as i64) < i32::MAX.into(),
            (BinaryOp::Less, Operand::Slot(limit)) => is_length(limit),
            (BinaryOp::LessEqual, Operand::Slot(limit)) => {
                matches!(self.writes[limit], Writes::Below(length) if is_length(length))
            }
            _ => false,
        };
        has_room && a == counter.into() && then == target && otherwise != target
    }
}
