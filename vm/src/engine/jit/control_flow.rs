//! Finds the loop headers and basic blocks of a function.
#![forbid(unsafe_code)]

use crate::bytecode::{Function, Id, Label, Part};

/// For each op, whether a back edge leads to it.
pub fn loop_headers(function: &Function) -> Vec<bool> {
    let mut is_header = vec![false; function.ops.len()];
    for (label, op) in function.ops.iter().filter(|(_, op)| op.is_exit()) {
        op.parts(&mut |part| {
            if let Part::Label(&target) = part {
                is_header[target.index()] |= target <= label;
            }
        });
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
                op.parts(&mut |part| {
                    if let Part::Label(&target) = part {
                        pending.push(target);
                    }
                });
                break;
            }
        }
    }
    is_leader
}
