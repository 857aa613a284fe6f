//! Merges chains of string concatenations into one op, and turns `S = S + x` into an append in place.

use bpvm_vm::bytecode::{Cell, IfMissing, Kind, Op, Operand, Place, SiteId, Slot, ThinVec, TypeId, Typed, thin_vec};

use super::cells::{cell_root, operand_cell};
use super::change_times::ChangeTimes;
use super::effects::{Change, Effects};
use super::regions::Regions;
use super::use_counts::counts;
use crate::ir::body::Body;
use crate::ir::ops::{copy, register};
use crate::ir::registers::Registers;

/// The most parts that merging gives one op, so that a long chain is not copied over and over.
const MAX_PARTS: usize = 32;

/// Where a part of an [`Op::Concat`] is the result of an earlier one that nothing else reads, substitutes that op's
/// parts. Returns whether it changed anything.
pub fn merge_concats(body: &mut Body, effects: &Effects) -> bool {
    if body.ops().filter(|op| matches!(op, Op::Concat { .. })).nth(1).is_none() {
        return false;
    }
    let counts = counts(body);
    let mut changed = ChangeTimes::new(&body.registers);
    let mut start = 1;
    let mut merged = false;
    for block in body.blocks.items_mut() {
        for index in 0..block.ops.len() {
            let (earlier, [(op, _), ..]) = block.ops.split_at_mut(index) else { break };
            if let Op::Concat { dst, parts } = op {
                for at in (0..parts.len().min(MAX_PARTS)).rev() {
                    if let Some(slot) = string(&parts[at]).and_then(register)
                        && (counts[slot].reads == 1 || slot == *dst)
                        && let Some(inner) = parts_of(slot, earlier, start, &changed)
                        && parts.len() + inner.len() <= MAX_PARTS
                    {
                        parts.splice(at..=at, inner.iter().cloned());
                        merged = true;
                    }
                }
            }
            effects.changes(op, &body.registers, |change| changed.note(change, start + index));
        }
        start += block.ops.len();
    }
    merged
}

/// The parts of the `Concat` among `earlier` that wrote `slot`, if they would still give the same text. `start` is the
/// time of the block's first op.
fn parts_of<'a>(slot: Slot, earlier: &'a [(Op, SiteId)], start: usize, changed: &ChangeTimes) -> Option<&'a [Typed]> {
    let time = changed.last(slot.into());
    let (op @ Op::Concat { parts, .. }, _) = &earlier[time.checked_sub(start)?] else { return None };
    // The text of an object changes when it dies.
    let holds = parts.len() <= MAX_PARTS
        && changed.unchanged_since(Regions::LIVES, time)
        && changed.sources_unchanged_since(op, time);
    holds.then_some(parts)
}

/// Turns `S = S + x` into an [`Op::Append`]. Returns whether that left a move to clear up.
pub fn append_in_place(body: &mut Body) -> bool {
    let mut left_move = false;
    for block in body.blocks.items_mut() {
        for index in 1..block.ops.len() {
            let [(op, _), (next, _), ..] = &mut block.ops[index - 1..] else { break };
            let Op::Concat { dst, parts } = op else { continue };
            let Some(stem) = stem(parts) else { continue };
            if *next == copy(stem, *dst) {
                *next = copy(*dst, stem);
                left_move = true;
            } else if stem != Cell::Slot(*dst) {
                continue;
            }
            let place = Place { root: cell_root(stem), steps: ThinVec::new(), ty: TypeId::STRING };
            *op = Op::Append { place, parts: parts.split_off(1) };
        }
    }
    left_move
}

/// Like [`append_in_place`], for a string behind a `ref`, in a container or in another object: a load, a `Concat` and a
/// store become an [`Op::Append`]. The load becomes an [`Op::Length`], which gives the same warning but holds no
/// reference.
pub fn append_at_places(body: &mut Body, effects: &Effects) {
    let stores_string = |op: &Op| matches!(op, Op::Store { place, .. } if place.ty == TypeId::STRING);
    if !body.ops().any(stores_string) {
        return;
    }
    let counts = counts(body);
    for block in body.blocks.items_mut() {
        for index in (1..block.ops.len()).rev() {
            let (earlier, [(join, _), (store, _), ..]) = block.ops.split_at_mut(index - 1) else { continue };
            let (Op::Concat { dst, parts }, Op::Store { place, src, missing: IfMissing::Warn }) = (join, &mut *store)
            else {
                continue;
            };
            let Some(Cell::Slot(old)) = stem(parts) else { continue };
            let is_private = *src == [(*dst).into()] && counts[*dst].reads == 1 && counts[old].reads == 1;
            if !is_private {
                continue;
            }
            let Some(load) = load_of(old, place, earlier, &body.registers, effects) else {
                continue;
            };
            *load = Op::Length { dst: body.registers.add(Kind::Plain), place: place.clone() };
            *store = Op::Append { place: place.clone(), parts: parts.split_off(1) };
            block.ops.remove(index - 1);
        }
    }
}

/// Finds the recent op that loaded `place` into `slot`, if nothing since has changed the place or its value.
fn load_of<'a>(
    slot: Slot,
    place: &Place,
    earlier: &'a mut [(Op, SiteId)],
    registers: &Registers,
    effects: &Effects,
) -> Option<&'a mut Op> {
    let load = Op::Load { dst: thin_vec![slot], place: place.clone(), found: None };
    let mut involved = vec![slot];
    registers.reads(&load, |slot| involved.push(slot));
    for (op, _) in earlier.iter_mut().rev().take(MAX_PARTS) {
        if *op == load {
            return Some(op);
        }
        let mut disturbs = false;
        effects.changes(op, registers, |change| {
            disturbs |= !matches!(change, Change::Cell(Cell::Slot(slot)) if !involved.contains(&slot));
        });
        if disturbs {
            break;
        }
    }
    None
}

/// The first part, if it is a string in a cell that no other part reads.
fn stem(parts: &[Typed]) -> Option<Cell> {
    let (first, rest) = parts.split_first()?;
    string(first).filter(|stem| !rest.iter().any(|part| part.slots.contains(stem))).and_then(operand_cell)
}

fn string(part: &Typed) -> Option<Operand> {
    (part.ty == TypeId::STRING).then(|| part.slots[0])
}
