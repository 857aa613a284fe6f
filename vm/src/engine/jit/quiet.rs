//! Finds the loops in which no array can move, grow or come to be shared. There an array's address and length stay in
//! registers, and reaching an element takes one comparison.

use std::ops::RangeInclusive;

use super::demand::Treatment;
use crate::bytecode::{Function, Id, Kind, Label, Op, Operand, Part, Place, Root, Step, Table};
use crate::engine::intrinsic::{Action, Intrinsic};
use crate::engine::linked::Linked;

/// Each takes up to three registers.
const MOST_ARRAYS: usize = 4;

/// One loop, or several that overlap.
pub struct QuietLoop {
    pub ops: RangeInclusive<Label>,
    /// The roots of the arrays that it indexes.
    pub arrays: Vec<Root>,
}

/// In order.
pub fn quiet_loops(program: &Linked, function: &Function, treatments: &Table<Label, Treatment>) -> Vec<QuietLoop> {
    let (mut loops, mut first_quiet) = (Vec::<RangeInclusive<Label>>::new(), Label(0));
    for (label, op) in function.ops.iter() {
        if !is_quiet(program, function, op, treatments[label]) {
            first_quiet = Label(label.0 + 1);
        }
        op.parts(&mut |part| match part {
            Part::Label(&(mut start)) if (first_quiet..=label).contains(&start) => {
                while let Some(inner) = loops.pop_if(|inner| *inner.end() >= start) {
                    start = start.min(*inner.start());
                }
                loops.push(start..=label);
            }
            _ => {}
        });
    }
    let with_arrays = |ops: RangeInclusive<Label>| {
        let mut arrays = Vec::new();
        for root in
            function.ops.items()[ops.start().index()..=ops.end().index()].iter().filter_map(|op| indexed(program, op))
        {
            arrays.extend((arrays.len() < MOST_ARRAYS && !arrays.contains(&root)).then_some(root));
        }
        (!arrays.is_empty()).then_some(QuietLoop { ops, arrays })
    };
    loops.into_iter().filter_map(with_arrays).collect()
}

/// Whether its common case leaves every string, container and `ref` as it is, but for plain elements.
fn is_quiet(program: &Linked, function: &Function, op: &Op, treatment: Treatment) -> bool {
    let is_plain = |operand: Operand| program.code.kind_of(function, operand) == Kind::Plain;
    let mut writes_plain = true;
    op.parts(&mut |part| match part {
        Part::Out(&slot) => writes_plain &= is_plain(slot.into()),
        Part::Cell(&cell) => writes_plain &= is_plain(cell.into()),
        _ => {}
    });
    match op {
        _ if !writes_plain || !matches!(treatment, Treatment::Direct | Treatment::Guarded) => false,
        Op::Store { place, .. } => program.shapes[place.ty].owned.is_empty(),
        Op::Native { .. } => matches!(action(program, op), Some((_, Action::Swap(..) | Action::Find { .. }))),
        _ => true,
    }
}

/// The root of the array that an op indexes first, unless that is another object's.
fn indexed(program: &Linked, op: &Op) -> Option<Root> {
    let root = match (op.place(), action(program, op)) {
        (_, Some((Place { root, steps, .. }, Action::Swap(..)))) if steps.is_empty() => root,
        (Some((place, _)), _) if matches!(place.steps.first(), Some(Step::Index { .. })) => place.root,
        _ => return None,
    };
    (!matches!(root, Root::Object(..))).then_some(root)
}

fn action(program: &Linked, op: &Op) -> Option<(Place, Action)> {
    Intrinsic::of(&program.code, &program.shapes, &program.executable.natives, op)
        .map(|intrinsic| (intrinsic.container, intrinsic.action))
}
