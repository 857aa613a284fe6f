//! Holds the container that a loop walks in a register, where reaching it takes a handle, an index or a key.
//!
//! The `Length` in the loop's test becomes a load of the container and a `Length` of that register. Value numbering then reads
//! the elements from the register for as long as the place is unchanged, and rotation loads it only once if the loop never
//! changes it. The register is dead before any write to the place, so it never causes a copy.

use bpvm_vm::bytecode::{Op, Place, Root, Type, Types};

use super::effects::may_be_missing;
use super::loops::loops;
use super::use_counts::counts;
use crate::ir::body::Body;

/// With `may_run_in_lanes`, another object's array is left alone: lanes can read that in place, but cannot hold it.
pub fn hold_containers(body: &mut Body, types: &Types, may_run_in_lanes: bool) {
    let is_worth_holding = |place: &Place| {
        let is_far = if may_run_in_lanes { !place.steps.is_empty() } else { may_be_missing(place) };
        is_far && matches!(types[place.ty], Type::Array(_))
    };
    if !body.ops().any(|op| matches!(op, Op::Length { place, .. } if is_worth_holding(place))) {
        return;
    }
    for found in loops(body) {
        body.blocks[found.header].expand(|op| {
            let Op::Length { dst, place } = op else { return None };
            if !is_worth_holding(place) {
                return None;
            }
            let held = body.registers.add(types.kinds(place.ty)[0]);
            let load = Op::Load { dst: [held].into(), place: place.clone(), found: None };
            let place = Place { root: Root::Slot(held), steps: Default::default(), ty: place.ty };
            Some(vec![load, Op::Length { dst: *dst, place }])
        });
    }
}

/// Where only its length is read from a container that was loaded, reads that from the place.
pub fn release_unused(body: &mut Body) {
    let mut known_counts = None;
    for label in body.blocks.ids() {
        for index in (1..body.blocks[label].ops.len()).rev() {
            let ops = &body.blocks[label].ops;
            let (Op::Load { dst: held, place, found: None }, Op::Length { dst, place: source }) =
                (&ops[index - 1].0, &ops[index].0)
            else {
                continue;
            };
            let [held] = held[..] else { continue };
            let is_whole = source.root == Root::Slot(held) && source.steps.is_empty() && source.ty == place.ty;
            if is_whole && known_counts.get_or_insert_with(|| counts(body))[held].reads == 1 {
                let length = Op::Length { dst: *dst, place: place.clone() };
                let ops = &mut body.blocks[label].ops;
                ops[index - 1].0 = length;
                ops.remove(index);
            }
        }
    }
}
