//! Finds loop-invariant arrays: those indexed in a loop in which no array can move, grow or become shared. Their
//! addresses and lengths are hoisted into registers, so that reaching an element takes one comparison.
#![forbid(unsafe_code)]

use std::ops::RangeInclusive;

use super::strategy::Strategy;
use crate::bytecode::{Access, Function, Id, Kind, Label, Op, Operand, Part, Root, Step, Table};
use crate::engine::intrinsic::{Action, Intrinsic};
use crate::engine::linked::Linked;

/// The most arrays that one loop hoists. Each takes up to three registers.
const MAX_ARRAYS: usize = 4;

/// A loop whose arrays are invariant, or several such loops that overlap.
pub struct InvariantLoop {
    pub ops: RangeInclusive<Label>,
    /// The roots of the arrays that it hoists.
    pub arrays: Vec<Root>,
}

/// The loops are disjoint, and in the order of their ops.
pub fn invariant_loops(
    program: &Linked,
    function: &Function,
    strategies: &Table<Label, Strategy>,
) -> Vec<InvariantLoop> {
    let mut loops: Vec<RangeInclusive<Label>> = Vec::new();
    // Every op from this one to the current one preserves arrays.
    let mut preserved_from = Label(0);
    for (label, op) in function.ops.iter() {
        if !preserves_arrays(program, function, op, strategies[label]) {
            preserved_from = Label(label.0 + 1);
        }
        op.parts(&mut |part| {
            if let Part::Label(&target) = part
                && (preserved_from..=label).contains(&target)
            {
                let mut start = target;
                while let Some(overlapping) = loops.pop_if(|other| *other.end() >= start) {
                    start = start.min(*overlapping.start());
                }
                loops.push(start..=label);
            }
        });
    }
    loops.into_iter().filter_map(|ops| with_arrays(program, function, ops)).collect()
}

/// `None` if the loop indexes no array.
fn with_arrays(program: &Linked, function: &Function, ops: RangeInclusive<Label>) -> Option<InvariantLoop> {
    let mut arrays = Vec::new();
    for op in &function.ops.items()[ops.start().index()..=ops.end().index()] {
        if let Some(root) = indexed_array(program, op)
            && arrays.len() < MAX_ARRAYS
            && !arrays.contains(&root)
        {
            arrays.push(root);
        }
    }
    (!arrays.is_empty()).then_some(InvariantLoop { ops, arrays })
}

/// Whether the op's common case changes no string, container or `ref`, except for plain elements.
///
/// The answer comes from the op's declared effects. An op that changes its place counts only if it is listed here.
fn preserves_arrays(program: &Linked, function: &Function, op: &Op, strategy: Strategy) -> bool {
    if strategy != Strategy::Inline || op.objects().may_destroy() {
        return false;
    }
    if !writes_only_plain_cells(program, function, op) {
        return false;
    }
    match op {
        Op::Store { place, .. } => program.shapes[place.ty].owned.is_empty(),
        Op::Native { subject: Some(_), .. } => {
            matches!(program.intrinsic(op), Some(Intrinsic { action: Action::Swap(..), .. }))
        }
        _ => match op.place() {
            None | Some((_, Access::Read | Access::Alias)) => true,
            Some((_, Access::Write | Access::Update)) => false,
        },
    }
}

fn writes_only_plain_cells(program: &Linked, function: &Function, op: &Op) -> bool {
    let is_plain = |operand: Operand| program.code.kind_of(function, operand) == Kind::Plain;
    let mut all_plain = true;
    op.parts(&mut |part| match part {
        Part::Out(&slot) => all_plain &= is_plain(slot.into()),
        Part::Cell(&cell) => all_plain &= is_plain(cell.into()),
        _ => {}
    });
    all_plain
}

/// The root of the outermost array that an op indexes, unless that array belongs to another object.
fn indexed_array(program: &Linked, op: &Op) -> Option<Root> {
    let root = match program.intrinsic(op) {
        Some(Intrinsic { container, action: Action::Swap(..) }) if container.steps.is_empty() => container.root,
        _ => match op.place() {
            Some((place, _)) if matches!(place.steps.first(), Some(Step::Index { .. })) => place.root,
            _ => return None,
        },
    };
    (!matches!(root, Root::Object(..))).then_some(root)
}
