//! Loop-invariant code motion: moves arithmetic that gives the same result in every iteration to just before its loop.

use bpvm_vm::bytecode::{Cell, Label, Op, Slot, Table};

use super::change_times::ChangeTimes;
use super::effects::{Change, Effects};
use super::loops::{Loop, loops};
use super::use_counts::{UseCount, counts};
use crate::ir::block_order::order_blocks;
use crate::ir::body::{BasicBlock, Body};
use crate::ir::budget::{Allowance, Budget};
use crate::ir::simplify_cfg::simplify_cfg;
use crate::ir::tables::{Lists, filled};

pub fn hoist(body: &mut Body, effects: &Effects) {
    if !add_preheaders(body) {
        return;
    }
    let predecessors = body.predecessors();
    let counts = counts(body);
    let changed = ChangeTimes::new(&body.registers);
    let mut hoister = Hoister { effects, predecessors, counts, changed, time: 0 };
    let mut budget = Budget::for_size(body.size());
    for found in loops(body) {
        if let Some(preheader) = budget.search(|allowance| hoister.preheader(body, found, allowance)) {
            hoister.hoist_into(body, found, preheader);
        }
    }
    simplify_cfg(body);
}

/// Gives each loop a preheader: an empty block through which all forward edges enter it. Returns whether there are any
/// loops.
fn add_preheaders(body: &mut Body) -> bool {
    let loops = loops(body);
    let labels = body.blocks.ids();
    if loops.is_empty() {
        return false;
    }
    let mut preheaders = filled(body.blocks.len(), None);
    for Loop { header, .. } in loops {
        preheaders[header] = Some(body.blocks.push(BasicBlock::jump(header, body.blocks[header].exit_site())));
    }
    for label in labels {
        body.blocks[label].redirect(|target| match preheaders[target] {
            Some(preheader) if target > label => preheader,
            _ => target,
        });
    }
    order_blocks(body);
    true
}

struct Hoister<'a> {
    effects: &'a Effects<'a>,
    predecessors: Lists<Label, Label>,
    counts: Table<Slot, UseCount>,
    /// A cell that the current loop changes has the time `time`. All others have an earlier one.
    changed: ChangeTimes,
    time: usize,
}

impl Hoister<'_> {
    /// The loop's preheader, if that is the only way into the loop.
    fn preheader(&self, body: &Body, found: Loop, allowance: &mut Allowance) -> Option<Label> {
        let mut outside = Vec::new();
        for label in found.blocks() {
            allowance.spend(body.blocks[label].ops.len() + self.predecessors[label].len())?;
            outside.extend(self.predecessors[label].iter().filter(|&&from| !found.contains(from)));
        }
        let [preheader] = outside[..] else { return None };
        (body.blocks[preheader].target() == Some(found.header)).then_some(preheader)
    }

    fn hoist_into(&mut self, body: &mut Body, found: Loop, preheader: Label) {
        self.time += 1;
        for (op, _) in found.blocks().flat_map(|label| &body.blocks[label].ops) {
            self.effects.changes(op, &body.registers, |change| self.changed.note(change, self.time));
        }
        let mut hoisted = Vec::new();
        for label in found.blocks() {
            hoisted.extend(body.blocks[label].ops.extract_if(.., |(op, _)| self.try_hoist(op)));
        }
        let ops = &mut body.blocks[preheader].ops;
        let end = ops.len() - 1;
        ops.splice(end..end, hoisted);
    }

    /// Whether the op can leave the loop. If so, its result counts as unchanged from here on.
    fn try_hoist(&mut self, op: &Op) -> bool {
        let (Op::Unary { dst: Cell::Slot(dst), .. } | Op::Binary { dst: Cell::Slot(dst), .. } | Op::Length { dst, .. }) =
            *op
        else {
            return false;
        };
        let is_invariant = self.counts[dst].writes == 1
            && self.effects.is_pure(op)
            && self.changed.sources_unchanged_since(op, self.time);
        if is_invariant {
            self.changed.note(Change::Cell(dst.into()), 0);
        }
        is_invariant
    }
}
