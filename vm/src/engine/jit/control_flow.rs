//! Finds the loop headers and basic blocks of a function, and bounds the analyses that iterate over them.
#![forbid(unsafe_code)]

use crate::bytecode::{Function, Id, Label, Op, Part};

/// Code from our compiler converges in one pass more than its loops are deep. Code that needs more is interpreted.
const MAX_PASSES: usize = 64;

/// Repeats a pass of a dataflow analysis until it does not set its flag. Returns `None` if that takes too many passes.
pub fn converge(mut pass: impl FnMut(&mut bool)) -> Option<()> {
    (0..MAX_PASSES).find_map(|_| {
        let mut changed = false;
        pass(&mut changed);
        (!changed).then_some(())
    })
}

/// Visits each op that may run next.
pub fn successors(label: Label, op: &Op, mut visit: impl FnMut(Label)) {
    if !op.is_exit() {
        return visit(Label(label.0 + 1));
    }
    op.parts(&mut |part| {
        if let Part::Label(&target) = part {
            visit(target);
        }
    });
}

/// For each op, whether a back edge leads to it.
pub fn loop_headers(function: &Function) -> Vec<bool> {
    let mut is_header = vec![false; function.ops.len()];
    for (label, op) in function.ops.iter() {
        successors(label, op, |target| is_header[target.index()] |= target <= label);
    }
    is_header
}

pub fn has_loop(function: &Function) -> bool {
    loop_headers(function).contains(&true)
}

/// For each op, whether it starts a basic block that is reachable from `first`.
pub fn leaders(function: &Function, first: Label) -> Vec<bool> {
    let mut is_leader = vec![false; function.ops.len()];
    let mut pending = vec![first];
    while let Some(leader) = pending.pop() {
        if is_leader[leader.index()] {
            continue;
        }
        is_leader[leader.index()] = true;
        for (label, op) in function.ops.iter().skip(leader.index()) {
            // The ops from another leader onward have been scanned already.
            if label != leader && is_leader[label.index()] {
                break;
            }
            if op.is_exit() {
                successors(label, op, |target| pending.push(target));
                break;
            }
        }
    }
    is_leader
}
