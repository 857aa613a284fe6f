//! Loop-invariant code motion: moves pure ops that give the same result in every iteration to just before their loop.

use bpvm_vm::bytecode::{Label, Op};

use super::effects::Effects;
use super::invariants::Invariants;
use super::loops::{Loop, loops};
use crate::ir::block_order::order_blocks;
use crate::ir::body::{BasicBlock, Body};
use crate::ir::budget::Budget;
use crate::ir::simplify_cfg::simplify_cfg;
use crate::ir::tables::filled;

pub fn hoist(body: &mut Body, effects: &Effects) {
    if !add_preheaders(body) {
        return;
    }
    let predecessors = body.predecessors();
    let mut invariants = Invariants::new(body, effects);
    let mut budget = Budget::for_size(body.size());
    for found in loops(body) {
        let entrances = budget.search(|allowance| found.entrances(body, &predecessors, allowance));
        if let Some(&[preheader]) = entrances.as_deref()
            && body.blocks[preheader].target() == Some(found.header)
        {
            invariants.enter(body, found);
            hoist_into(body, found, preheader, |op| is_cheap(op, effects) && invariants.claim(op));
        }
    }
    simplify_cfg(body);
}

/// Whether the op may run although the loop would not have reached it: it is pure and quick, and holds on to nothing.
fn is_cheap(op: &Op, effects: &Effects) -> bool {
    let is_quick =
        matches!(op, Op::Unary { .. } | Op::Binary { .. } | Op::Length { .. } | Op::This { .. } | Op::Cast { .. });
    is_quick && effects.is_pure(op)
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

fn hoist_into(body: &mut Body, found: Loop, preheader: Label, mut is_hoisted: impl FnMut(&Op) -> bool) {
    let mut hoisted = Vec::new();
    for label in found.blocks() {
        hoisted.extend(body.blocks[label].ops.extract_if(.., |(op, _)| is_hoisted(op)));
    }
    let ops = &mut body.blocks[preheader].ops;
    let end = ops.len() - 1;
    ops.splice(end..end, hoisted);
}
