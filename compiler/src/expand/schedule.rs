//! Orders the pure nodes that run for one impure node. Of those whose inputs are ready, the first in the file runs first.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use foldhash::{HashMap, HashSet};

use super::expansion::{Expansion, UnitId};
use crate::check::graph::Action;

/// A unit's state in the topological sort.
#[derive(Default)]
struct Waiting {
    /// How many of its wires lead to units that have not run.
    unmet: usize,
    dependents: Vec<UnitId>,
}

impl Expansion<'_> {
    /// The `wanted` units and all that they need, in the order that they run, without those that are `done`.
    pub fn schedule(&self, mut wanted: Vec<UnitId>, done: impl Fn(UnitId) -> bool) -> Vec<UnitId> {
        let mut waiting = HashMap::<UnitId, Waiting>::default();
        let mut visited = HashSet::default();
        let mut ready = BinaryHeap::new();
        // A unit that only names a place goes first, so that it does not hold back the nodes that read it.
        let priority = |unit| Reverse((self.computes(unit), unit));
        while let Some(unit) = wanted.pop() {
            if done(unit) || !visited.insert(unit) {
                continue;
            }
            let mut needs = self.needs_of(unit);
            needs.retain(|&need| !done(need));
            for &need in &needs {
                waiting.entry(need).or_default().dependents.push(unit);
            }
            waiting.entry(unit).or_default().unmet = needs.len();
            if needs.is_empty() {
                ready.push(priority(unit));
            }
            wanted.extend(needs);
        }
        let mut order = Vec::with_capacity(visited.len());
        while let Some(Reverse((_, unit))) = ready.pop() {
            order.push(unit);
            for dependent in waiting.remove(&unit).unwrap_or_default().dependents {
                let unmet = &mut waiting.entry(dependent).or_default().unmet;
                *unmet -= 1;
                if *unmet == 0 {
                    ready.push(priority(dependent));
                }
            }
        }
        order
    }

    /// Whether a unit computes something, rather than only naming a place.
    fn computes(&self, id: UnitId) -> bool {
        let unit = self.units[id];
        let inputs = self.inputs(id);
        let is_place = match unit.pin {
            Some(_) => self.instances[unit.at.instance].graph.is_place(inputs[0].operand.unconverted()),
            None => matches!(self.node(unit.at).action, Action::GetMember(_)),
        };
        !is_place || inputs.iter().any(|input| !input.steps.is_empty())
    }
}
