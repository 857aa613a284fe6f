//! Moves arithmetic that gives the same result in every round of a loop to just before the loop.

use bpvm_vm::bytecode::{Cell, Label, Op, Slot, Table};

use super::counts::{Count, counts};
use super::effects::{Change, Effects};
use super::history::History;
use super::loops::{Loop, loops};
use crate::backend::body::{Block, Body, filled};
use crate::backend::budget::{Allowance, Budget};
use crate::backend::lists::Lists;
use crate::backend::order::arrange;
use crate::backend::tidy::tidy;

pub fn hoist(body: &mut Body, effects: &Effects) {
    if !add_preheaders(body) {
        return;
    }
    let (predecessors, counts, history) = (body.predecessors(), counts(body), History::new(&body.registers));
    let mut hoister = Hoister { effects, predecessors, counts, history, time: 0 };
    let mut budget = Budget::for_size(body.size());
    for found in loops(body) {
        if let Some(preheader) = budget.search(|allowance| hoister.sole_way_in(body, found, allowance)) {
            hoister.empty_into(body, found, preheader);
        }
    }
    tidy(body);
}

/// Leads the forward edges into each loop through an empty block. Returns whether there are any loops.
fn add_preheaders(body: &mut Body) -> bool {
    let (loops, labels) = (loops(body), body.blocks.ids());
    if loops.is_empty() {
        return false;
    }
    let mut preheaders = filled(body.blocks.len(), None);
    for Loop { header, .. } in loops {
        preheaders[header] = Some(body.blocks.push(Block::jump(header, body.blocks[header].exit_site())));
    }
    for label in labels {
        body.blocks[label].redirect(|target| preheaders[target].filter(|_| target > label).unwrap_or(target));
    }
    arrange(body);
    true
}

struct Hoister<'a> {
    effects: &'a Effects<'a>,
    predecessors: Lists<Label, Label>,
    counts: Table<Slot, Count>,
    /// What the current loop changes was changed at `time`.
    history: History,
    time: usize,
}

impl Hoister<'_> {
    /// The one block outside the loop that leads into it.
    fn sole_way_in(&self, body: &Body, found: Loop, allowance: &mut Allowance) -> Option<Label> {
        let mut outside = Vec::new();
        for label in found.blocks() {
            allowance.spend(body.blocks[label].ops.len() + self.predecessors[label].len())?;
            outside.extend(self.predecessors[label].iter().filter(|&&from| !found.contains(from)));
        }
        let [preheader] = outside[..] else { return None };
        (body.blocks[preheader].target() == Some(found.header)).then_some(preheader)
    }

    fn empty_into(&mut self, body: &mut Body, found: Loop, preheader: Label) {
        self.time += 1;
        for (op, _) in found.blocks().flat_map(|label| &body.blocks[label].ops) {
            self.effects.changes(op, &body.registers, |change| self.history.note(change, self.time));
        }
        let mut hoisted = Vec::new();
        for label in found.blocks() {
            hoisted.extend(body.blocks[label].ops.extract_if(.., |(op, _)| self.claim(op)));
        }
        let ops = &mut body.blocks[preheader].ops;
        let end = ops.len() - 1;
        ops.splice(end..end, hoisted);
    }

    /// Whether the op can leave the loop. If so, its result counts as unchanged from here on.
    fn claim(&mut self, op: &Op) -> bool {
        let (Op::Unary { dst: Cell::Slot(dst), .. } | Op::Binary { dst: Cell::Slot(dst), .. } | Op::Length { dst, .. }) =
            *op
        else {
            return false;
        };
        let is_invariant = self.counts[dst].writes == 1
            && self.effects.is_silent(op)
            && self.history.sources_unchanged_since(op, self.time);
        if is_invariant {
            self.history.note(Change::Cell(dst.into()), 0);
        }
        is_invariant
    }
}
