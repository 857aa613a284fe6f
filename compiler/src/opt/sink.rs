//! Sinking: moves an op past a branch, into the only arm that reads its result. So the right side of `a && b` is computed only
//! if `a` holds, as far as it is pure.

use bpvm_vm::bytecode::{Cell, Label, Op, SiteId, Slot, Table};

use super::cells::result_cells;
use super::change_times::ChangeTimes;
use super::effects::Effects;
use crate::ir::body::Body;
use crate::ir::budget::Budget;
use crate::ir::liveness::Liveness;
use crate::ir::registers::Registers;

pub fn sink(body: &mut Body, effects: &Effects) {
    let liveness = Liveness::of(body);
    let predecessors = body.predecessors();
    let mut budget = Budget::for_size(body.size());
    let mut sinker = Sinker {
        registers: &body.registers,
        effects,
        readers: body.registers.table((0, Readers::Many)),
        changed: ChangeTimes::new(&body.registers),
        time: 0,
        has_passed_effect: false,
    };
    for label in body.blocks.ids() {
        let Op::Branch { then, otherwise, .. } = *body.blocks[label].exit() else { continue };
        if budget.search(|allowance| allowance.spend(body.blocks[label].ops.len())).is_none() {
            continue;
        }
        sinker.time += 1;
        sinker.has_passed_effect = false;
        for arm in [then, otherwise] {
            let readers = if arm > label && predecessors[arm] == [label] { Readers::Only(arm) } else { Readers::Many };
            for &slot in &liveness.live_in[arm] {
                sinker.add_readers(slot, readers);
            }
        }
        let mut sunk: Vec<(Label, (Op, SiteId))> = Vec::new();
        let ops = &mut body.blocks[label].ops;
        let mut arms: Vec<_> = ops.iter().rev().map(|(op, _)| sinker.step_back(op, &liveness)).collect();
        for op in std::mem::take(ops) {
            match arms.pop().flatten() {
                Some(arm) => sunk.push((arm, op)),
                None => ops.push(op),
            }
        }
        for arm in [then, otherwise] {
            let ops = sunk.extract_if(.., |(target, _)| *target == arm).map(|(_, op)| op);
            body.blocks[arm].ops.splice(0..0, ops);
        }
    }
}

/// Where the value that a register has at this point is read.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Readers {
    /// In this arm, which nothing else leads to, or after it.
    Only(Label),
    Many,
}

/// Walks one block at a time, from its end to its start.
struct Sinker<'a> {
    registers: &'a Registers,
    effects: &'a Effects<'a>,
    /// An item counts only if it has the current time.
    readers: Table<Slot, (usize, Readers)>,
    /// What the later ops that stay may change has the current time.
    changed: ChangeTimes,
    /// Counts the blocks.
    time: usize,
    has_passed_effect: bool,
}

impl Sinker<'_> {
    /// Returns the arm that the op moves to, if any.
    fn step_back(&mut self, op: &Op, liveness: &Liveness) -> Option<Label> {
        let arm = self.arm_for(op, liveness);
        match arm {
            Some(arm) => self.registers.reads(op, |slot| self.add_readers(slot, Readers::Only(arm))),
            None => {
                self.registers.uses(op, |slot, _| self.add_readers(slot, Readers::Many));
                self.effects.changes(op, self.registers, |change| self.changed.note(change, self.time));
                self.has_passed_effect |=
                    !op.is_exit() && !matches!(op, Op::Unary { .. } | Op::Binary { .. } | Op::Load { .. });
            }
        }
        arm
    }

    fn arm_for(&self, op: &Op, liveness: &Liveness) -> Option<Label> {
        let mut is_movable = match op {
            Op::Unary { .. } | Op::Binary { .. } => true,
            // These may read which objects are alive, or a container that a later write would then have to copy.
            Op::Select { .. } | Op::Length { .. } | Op::Cast { .. } | Op::Equal { .. } | Op::Native { .. } => {
                !self.has_passed_effect
            }
            _ => false,
        };
        is_movable = is_movable && self.effects.is_pure(op) && self.changed.sources_unchanged_since(op, self.time);
        let mut all = None;
        result_cells(op, |cell| match cell {
            Cell::Slot(slot) if !liveness.everywhere[slot] => {
                if let (time, readers) = self.readers[slot]
                    && time == self.time
                {
                    is_movable &= *all.get_or_insert(readers) == readers;
                }
            }
            _ => is_movable = false,
        });
        if let Some(Readers::Only(arm)) = all.filter(|_| is_movable) { Some(arm) } else { None }
    }

    fn add_readers(&mut self, slot: Slot, readers: Readers) {
        let (time, known) = self.readers[slot];
        self.readers[slot] = (self.time, if time == self.time && known != readers { Readers::Many } else { readers });
    }
}
