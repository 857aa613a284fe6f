//! Peephole optimisations that save a kernel loads and stores of whole columns, which are most of its cost. None of
//! them changes a result.
#![forbid(unsafe_code)]

use std::collections::{BTreeMap, VecDeque};

use foldhash::HashSet;

use super::kernel::{BasicBlock, Column, Kernel, KernelOp, MapOp, Terminator, Unmasked};
use super::loops;
use crate::bytecode::{BinaryOp, Cell, Code, Function, Label, Op, Operand, Part, Place, Root, Slot};

/// A product is fused with a sum only if they are fewer than this many ops apart.
const FUSION_WINDOW: usize = 8;

/// The ops from some point of a basic block to its end.
type OpQueue = VecDeque<(KernelOp, Label)>;

pub fn optimise(code: &Code, block_indices: &BTreeMap<Label, usize>, kernel: &mut Kernel) {
    let live_in = live_in_slots(code, &code.functions[kernel.function], block_indices);
    for basic_block in &mut kernel.basic_blocks {
        unmask_temporaries(basic_block, &live_in);
        fuse_products(basic_block, &live_in);
    }
}

/// Lets a map ignore its mask if no other basic block reads its destination.
fn unmask_temporaries(basic_block: &mut BasicBlock, live_in: &HashSet<u32>) {
    for (op, _) in &mut basic_block.ops {
        if let KernelOp::Map(map) = op
            && let Column::Slot(slot) = map.dst
            && map.unmasked == Unmasked::WhenConverged
            && !live_in.contains(&slot)
        {
            map.unmasked = Unmasked::Always;
        }
    }
}

/// Moves each float product into the loop of the sum that uses it. The result is still rounded twice.
fn fuse_products(basic_block: &mut BasicBlock, live_in: &HashSet<u32>) {
    let mut suffix = OpQueue::new();
    for op in basic_block.ops.drain(..).rev() {
        suffix.push_front(op);
        if let Some((sum, fused)) = fuse_product(&suffix, &basic_block.terminator, live_in) {
            suffix[sum].0 = KernelOp::Map(fused);
            suffix.pop_front();
        }
    }
    basic_block.ops = suffix.into();
}

/// Computes [`Kernel::delta_until`]. It is known if slot 0 is never written, or is first written by an op that every
/// lane runs exactly once.
pub fn delta_until(function: &Function) -> Option<Label> {
    let mut first_write = Label(u32::MAX);
    // The first op that jumps or is jumped to.
    let mut first_fork = Label(u32::MAX);
    for (label, op) in function.ops.iter() {
        op.parts(&mut |part| match part {
            Part::Out(Slot(0)) | Part::Cell(Cell::Slot(Slot(0))) | Part::Root(Slot(0)) => {
                first_write = first_write.min(label)
            }
            Part::Label(&target) => first_fork = first_fork.min(label).min(target),
            _ => {}
        });
    }
    // An op with several outputs becomes several kernel ops, of which a later one must see what an earlier one wrote.
    let is_single = |op: &Op| matches!(op, Op::Move { .. } | Op::Unary { .. } | Op::Binary { .. } | Op::Select { .. });
    let is_known = function.ops.get(first_write).is_none_or(|op| first_write < first_fork && is_single(op));
    is_known.then_some(first_write)
}

/// The slots that some basic block reads before it writes them. A lane may carry a value in one from another basic
/// block.
fn live_in_slots(code: &Code, function: &Function, block_indices: &BTreeMap<Label, usize>) -> HashSet<u32> {
    let mut live_in = HashSet::default();
    let mut written = HashSet::default();
    let mut has_loop_to_start = false;
    for op in function.ops.items() {
        op.parts(&mut |part| has_loop_to_start |= matches!(part, Part::Label(Label(0))));
    }
    let mut is_first = true;
    for (label, op) in function.ops.iter() {
        if block_indices.contains_key(&label) {
            written.clear();
            is_first = label == Label(0);
        }
        let mut outputs = Vec::new();
        op.parts(&mut |part| match part {
            // The parameter comes from no other basic block.
            Part::In(Operand::Slot(_)) if is_first && !has_loop_to_start => {}
            Part::In(Operand::Slot(slot)) if !written.contains(slot) => {
                live_in.insert(slot.0);
            }
            Part::Out(&slot) | Part::Cell(&Cell::Slot(slot)) => outputs.push(slot),
            _ => {}
        });
        written.extend(outputs);
        if let Some((&Place { root: Root::Slot(first), ty, .. }, _)) = op.place() {
            live_in.extend(first.0..first.0 + code.types.width(ty) as u32);
        }
    }
    live_in
}

/// If the first op is a product that only one addition or subtraction reads, returns the index of that op and a map
/// that does both.
fn fuse_product(ops: &OpQueue, terminator: &Terminator, live_in: &HashSet<u32>) -> Option<(usize, MapOp)> {
    let product = map_at(ops, 0).filter(|map| map.operator == Some(BinaryOp::MulFloat))?;
    let Column::Slot(slot) = product.dst else { return None };
    let [a, b, _] = product.operands;
    // The product can move only past maps, and only as far as the first one that uses it or overwrites one of its
    // columns.
    let depends = |map: &MapOp| map.operands.contains(&product.dst) || [a, b, product.dst].contains(&map.dst);
    let mut following = (1..FUSION_WINDOW).map_while(|index| Some((index, map_at(ops, index)?)));
    let (later, sum) = following.find(|(_, map)| depends(map))?;
    let (other, is_first) = match sum.operands {
        [first, other, _] if first == product.dst && other != first => (other, true),
        [other, second, _] if second == product.dst && other != second => (other, false),
        _ => return None,
    };
    let run = loops::product_and(sum.operator?, is_first)?;
    let is_dead =
        sum.dst == product.dst || is_dead_before(ops, terminator, later + 1, product.dst, live_in.contains(&slot));
    is_dead.then_some((later, MapOp { run, operands: [a, b, other], operator: None, ..sum }))
}

/// Whether the column's value is dead before the op at index `from`. Any op but a map may take a side exit, after which
/// the interpreter may read any slot.
fn is_dead_before(ops: &OpQueue, terminator: &Terminator, from: usize, column: Column, is_live_in: bool) -> bool {
    for index in from..ops.len() {
        match map_at(ops, index).filter(|map| !map.operands.contains(&column)) {
            Some(map) if map.dst == column => return true,
            Some(_) => {}
            None => return false,
        }
    }
    match terminator {
        Terminator::Branch { cases, .. } => !is_live_in && cases.iter().all(|case| !case.operands.contains(&column)),
        Terminator::Return => true,
        Terminator::SideExit(_) => false,
    }
}

fn map_at(ops: &OpQueue, index: usize) -> Option<MapOp> {
    if let (KernelOp::Map(map), _) = ops.get(index)? { Some(*map) } else { None }
}
