//! Spares a kernel loads and stores of whole columns, which are most of what it costs. Changes no result.

use std::collections::{BTreeMap, VecDeque};

use foldhash::HashSet;

use super::kernel::{Action, Column, End, Kernel, Map, Spill};
use super::loops;
use crate::bytecode::{BinaryOp, Cell, Code, Function, Label, Op, Operand, Part, Place, Root, Slot};

/// How far apart a product and its sum may be.
const REACH: usize = 8;

/// The last actions of a stretch.
type Actions = VecDeque<(Action, Label)>;

pub fn polish(code: &Code, starts: &BTreeMap<Label, usize>, kernel: &mut Kernel) {
    let carried = carried_slots(code, &code.functions[kernel.function], starts);
    for stretch in &mut kernel.stretches {
        for (action, _) in &mut stretch.actions {
            if let Action::Map(Map { dst: Column::Slot(slot), spill: spill @ Spill::WhenAlone, .. }) = action
                && !carried.contains(slot)
            {
                *spill = Spill::Always;
            }
        }
        let mut rest = Actions::new();
        for action in stretch.actions.drain(..).rev() {
            rest.push_front(action);
            if let Some((sum, merged)) = merge_product(&rest, &stretch.end, &carried) {
                rest[sum].0 = Action::Map(merged);
                rest.pop_front();
            }
        }
        stretch.actions = rest.into();
    }
}

/// See [`Kernel::delta_until`]. It can be told if the slot is never written, or first by an op that every lane runs once.
pub fn delta_until(function: &Function) -> Option<Label> {
    let (mut first_write, mut first_fork) = (Label(u32::MAX), Label(u32::MAX));
    for (label, op) in function.ops.iter() {
        op.parts(&mut |part| match part {
            Part::Out(Slot(0)) | Part::Cell(Cell::Slot(Slot(0))) | Part::Root(Slot(0)) => {
                first_write = first_write.min(label)
            }
            Part::Label(&target) => first_fork = first_fork.min(label).min(target),
            _ => {}
        });
    }
    // An op with several outputs becomes several actions, of which a later one must see what an earlier one wrote.
    let is_single = |op: &Op| matches!(op, Op::Move { .. } | Op::Unary { .. } | Op::Binary { .. } | Op::Select { .. });
    function.ops.get(first_write).is_none_or(|op| first_write < first_fork && is_single(op)).then_some(first_write)
}

/// The slots that some stretch reads before it writes them, so that a lane may carry a value there from another.
fn carried_slots(code: &Code, function: &Function, starts: &BTreeMap<Label, usize>) -> HashSet<u32> {
    let (mut carried, mut written) = (HashSet::default(), HashSet::default());
    let mut has_loop_to_start = false;
    for op in function.ops.items() {
        op.parts(&mut |part| has_loop_to_start |= matches!(part, Part::Label(Label(0))));
    }
    let mut is_first = true;
    for (label, op) in function.ops.iter() {
        if starts.contains_key(&label) {
            written.clear();
            is_first = label == Label(0);
        }
        let mut outputs = Vec::new();
        op.parts(&mut |part| match part {
            // The parameter comes from no other stretch.
            Part::In(Operand::Slot(_)) if is_first && !has_loop_to_start => {}
            Part::In(Operand::Slot(slot)) if !written.contains(slot) => _ = carried.insert(slot.0),
            Part::Out(&slot) | Part::Cell(&Cell::Slot(slot)) => outputs.push(slot),
            _ => {}
        });
        written.extend(outputs);
        if let Some((&Place { root: Root::Slot(first), ty, .. }, _)) = op.place() {
            carried.extend(first.0..first.0 + code.types.width(ty) as u32);
        }
    }
    carried
}

/// If the first action is a product that only one addition or subtraction reads: that action, and a map that does both.
fn merge_product(actions: &Actions, end: &End, carried: &HashSet<u32>) -> Option<(usize, Map)> {
    let product = map_at(actions, 0).filter(|map| map.operator == Some(BinaryOp::MulFloat))?;
    let (Column::Slot(slot), [a, b, _]) = (product.dst, product.operands) else { return None };
    let mut between = (1..REACH).map_while(|later| Some((later, map_at(actions, later)?)));
    let (later, sum) =
        between.find(|(_, map)| map.operands.contains(&product.dst) || [a, b, product.dst].contains(&map.dst))?;
    let (other, is_first) = match sum.operands {
        [first, other, _] if first == product.dst && other != first => (other, true),
        [other, second, _] if second == product.dst && other != second => (other, false),
        _ => return None,
    };
    let loops = loops::product_and(sum.operator?, is_first)?;
    let is_dead = sum.dst == product.dst || is_unread(actions, end, later + 1, product.dst, carried.contains(&slot));
    is_dead.then_some((later, Map { loops, operands: [a, b, other], operator: None, ..sum }))
}

/// Whether nothing reads what the column holds before this action. A lane that leaves may read anything.
fn is_unread(actions: &Actions, end: &End, from: usize, column: Column, is_carried: bool) -> bool {
    for index in from..actions.len() {
        match map_at(actions, index).filter(|map| !map.operands.contains(&column)) {
            Some(map) if map.dst == column => return true,
            Some(_) => {}
            None => return false,
        }
    }
    match end {
        End::Split { tests, .. } => !is_carried && tests.iter().all(|(_, operands, _)| !operands.contains(&column)),
        End::Return => true,
        End::Leave(_) => false,
    }
}

fn map_at(actions: &Actions, index: usize) -> Option<Map> {
    if let (Action::Map(map), _) = actions.get(index)? { Some(*map) } else { None }
}
