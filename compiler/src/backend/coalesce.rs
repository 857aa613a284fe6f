//! Removes a move by giving its two registers one name, if they are never in use at once.

use std::collections::BTreeMap;

use bpvm_vm::bytecode::{Slot, Types};
use foldhash::HashMap;

use super::body::{Body, as_copy};
use super::budget::{Allowance, Budget};
use super::ranges::{Point, ranges};
use super::sets::Sets;

/// The end of each range, by its start.
type Occupied = BTreeMap<Point, Point>;

pub fn coalesce(body: &mut Body, types: &Types) {
    let adjoining = body.registers.adjoining();
    let moves: Vec<_> = body.ops().filter_map(as_copy).filter(|&(a, b)| !adjoining[a] && !adjoining[b]).collect();
    if moves.is_empty() {
        return;
    }
    let ranges = ranges(body);
    let mut budget = Budget::for_size(body.size());
    let mut sets = Sets::new(body.registers.len());
    let mut occupied: HashMap<Slot, Occupied> = HashMap::default();
    for (dst, src) in moves {
        let (dst, src) = (sets.find(dst), sets.find(src));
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
    body.rename(&body.registers.kinds.ids().map(|slot| sets.find(slot)).collect());
    body.note_loans(types);
}

fn disjoint(few: &Occupied, many: &Occupied, allowance: &mut Allowance) -> Option<()> {
    few.iter().try_for_each(|(start, end)| {
        allowance.spend(1)?;
        many.range(..=end).next_back().is_none_or(|(_, other_end)| other_end < start).then_some(())
    })
}
