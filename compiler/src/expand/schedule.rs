//! The order in which pure nodes run for one impure node: of those that are ready, the first in the file.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use foldhash::{HashMap, HashSet};

use super::{Expansion, UnitId};
use crate::check::graph::Action;

#[derive(Default)]
struct Waiting {
    /// How many of its wires lead to units that have not run.
    on: usize,
    dependents: Vec<UnitId>,
}

impl Expansion<'_> {
    /// The `wanted` units and all that they need, in the order that they run, without those that are `done`.
    pub fn schedule(&self, mut wanted: Vec<UnitId>, done: impl Fn(UnitId) -> bool) -> Vec<UnitId> {
        let (mut waiting, mut visited) = (HashMap::<UnitId, Waiting>::default(), HashSet::default());
        let mut ready = BinaryHeap::new();
        let priority = |unit| Reverse((self.takes_a_turn(unit), unit));
        while let Some(unit) = wanted.pop() {
            if done(unit) || !visited.insert(unit) {
                continue;
            }
            let mut needs = self.needs_of(unit);
            needs.retain(|&need| !done(need));
            needs.iter().for_each(|&need| waiting.entry(need).or_default().dependents.push(unit));
            waiting.entry(unit).or_default().on = needs.len();
            ready.extend(needs.is_empty().then(|| priority(unit)));
            wanted.extend(needs);
        }
        let mut order = Vec::with_capacity(visited.len());
        while let Some(Reverse((_, unit))) = ready.pop() {
            order.push(unit);
            for dependent in waiting.remove(&unit).unwrap_or_default().dependents {
                let on = &mut waiting.entry(dependent).or_default().on;
                *on -= 1;
                ready.extend((*on == 0).then(|| priority(dependent)));
            }
        }
        order
    }

    /// Whether a unit is a node of its own, and not just another spelling of a place.
    fn takes_a_turn(&self, id: UnitId) -> bool {
        let (unit, inputs) = (self.units[id], self.inputs(id));
        let is_place = match unit.pin {
            Some(_) => self.instances[unit.at.instance].graph.is_place(inputs[0].operand.unconverted()),
            None => matches!(self.node(unit.at).action, Action::GetMember(_)),
        };
        !is_place || inputs.iter().any(|input| !input.steps.is_empty())
    }
}
