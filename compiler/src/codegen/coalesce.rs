//! Register coalescing: removes a move by merging its two registers, if their live ranges do not overlap.

use std::collections::BTreeMap;

use bpvm_vm::bytecode::{Slot, Types};
use foldhash::HashMap;

use crate::ir::body::Body;
use crate::ir::budget::{Allowance, Budget};
use crate::ir::live_ranges::{ProgramPoint, live_ranges};
use crate::ir::ops::as_copy;
use crate::ir::union_find::DisjointSets;

/// The live ranges of a set of merged registers, as a map from start to end.
type Occupied = BTreeMap<ProgramPoint, ProgramPoint>;

pub fn coalesce(body: &mut Body, types: &Types) {
    let contiguous = body.registers.contiguous();
    let moves: Vec<_> = body.ops().filter_map(as_copy).filter(|&(a, b)| !contiguous[a] && !contiguous[b]).collect();
    if moves.is_empty() {
        return;
    }
    let ranges = live_ranges(body);
    let mut budget = Budget::for_size(body.size());
    let mut sets = DisjointSets::new(body.registers.len());
    let mut occupied: HashMap<Slot, Occupied> = HashMap::default();
    for (dst, src) in moves {
        let dst = sets.find(dst);
        let src = sets.find(src);
        if dst == src {
            continue;
        }
        let mut pair = [dst, src].map(|slot| {
            let own = || ranges[slot].iter().map(|range| (range.start, range.end)).collect();
            (slot, occupied.remove(&slot).unwrap_or_else(own))
        });
        pair.sort_by_key(|(_, ranges)| ranges.len());
        let [(small, few), (large, mut many)] = pair;
        if budget.search(|allowance| disjoint(&few, &many, allowance)).is_some() {
            sets.join(small, large);
            many.extend(few);
        } else {
            occupied.insert(small, few);
        }
        occupied.insert(large, many);
    }
    let leaders = body.registers.kinds.ids().map(|slot| sets.find(slot)).collect();
    body.rename(&leaders);
    body.record_borrows(types);
}

/// Returns `None` if two ranges overlap, or if the allowance runs out first.
fn disjoint(few: &Occupied, many: &Occupied, allowance: &mut Allowance) -> Option<()> {
    for (start, end) in few {
        allowance.spend(1)?;
        let nearest = many.range(..=end).next_back();
        if nearest.is_some_and(|(_, other_end)| other_end >= start) {
            return None;
        }
    }
    Some(())
}
