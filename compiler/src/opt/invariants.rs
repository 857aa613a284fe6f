//! Finds the ops that give the same results in every iteration of a loop.

use bpvm_vm::bytecode::{Cell, Op, Slot, Step, Table};

use super::cells::{direct, result_cells};
use super::change_times::ChangeTimes;
use super::effects::{Change, Effects};
use super::loops::Loop;
use super::regions::Regions;
use super::use_counts::{UseCount, counts};
use crate::ir::body::Body;

pub struct Invariants<'a> {
    effects: &'a Effects<'a>,
    counts: Table<Slot, UseCount>,
    /// What the current loop changes has the time `time`. All else has an earlier one.
    changed: ChangeTimes,
    /// Like `changed`, but without the changes to elements of arrays, which leave the arrays as long as they were.
    resized: ChangeTimes,
    time: usize,
}

impl<'a> Invariants<'a> {
    pub fn new(body: &Body, effects: &'a Effects) -> Self {
        let changed = ChangeTimes::new(&body.registers);
        let resized = ChangeTimes::new(&body.registers);
        Self { effects, counts: counts(body), changed, resized, time: 0 }
    }

    /// Makes this the current loop.
    pub fn enter(&mut self, body: &Body, found: Loop) {
        self.time += 1;
        for (op, _) in found.blocks().flat_map(|label| &body.blocks[label].ops) {
            let is_on_element =
                op.place().is_some_and(|(place, _)| matches!(place.steps[..], [Step::Index { .. }, ..]));
            self.effects.changes(op, &body.registers, |change| {
                self.changed.note(change, self.time);
                if !is_on_element {
                    self.resized.note(change, self.time);
                }
            });
            if is_on_element {
                result_cells(op, |cell| self.resized.note(Change::Cell(cell), self.time));
            }
        }
    }

    /// Whether the op is invariant, and is the only writer of its results. If so they count as unchanged from here on, so
    /// the caller must see to it that the loop writes them no more.
    pub fn claim(&mut self, op: &Op) -> bool {
        let is_length = matches!(op, Op::Length { place, .. } if place.steps.is_empty());
        let changes = if is_length { &self.resized } else { &self.changed };
        let mut is_invariant = self.depends_only_on_sources(op) && changes.sources_unchanged_since(op, self.time);
        result_cells(op, |cell| is_invariant &= matches!(cell, Cell::Slot(slot) if self.counts[slot].writes == 1));
        if is_invariant {
            result_cells(op, |cell| {
                self.changed.note(Change::Cell(cell), 0);
                self.resized.note(Change::Cell(cell), 0);
            });
        }
        is_invariant
    }

    fn depends_only_on_sources(&self, op: &Op) -> bool {
        match *op {
            Op::Unary { .. } | Op::Binary { .. } | Op::Select { .. } | Op::Length { .. } | Op::This { .. } => true,
            // Only the first cell of a direct place is among the op's sources.
            Op::Load { ref place, .. } => direct(place).is_none(),
            Op::Cast { .. } => self.changed.unchanged_since(Regions::LIVES, self.time),
            Op::Native { native, subject: None, .. } => self.effects.is_repeatable(native),
            _ => false,
        }
    }
}
