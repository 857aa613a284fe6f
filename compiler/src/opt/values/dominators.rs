//! Finds, for each block, an earlier one whose facts it can start from, and the blocks that may run in between.

use bpvm_vm::bytecode::{Label, Table};

use crate::ir::body::{Body, ENTRY};
use crate::ir::budget::{Allowance, Budget};
use crate::ir::tables::{Lists, filled};

pub struct Dominators {
    predecessors: Lists<Label, Label>,
    /// The nearest block on every forward path. A loop with a second way in can get past it, which
    /// [`Dominators::between`] notices.
    parents: Table<Label, Label>,
    sizes: Table<Label, usize>,
    /// The last block whose search passed each one.
    seen: Table<Label, Label>,
    /// The result of the last search, kept for its capacity.
    between: Vec<Label>,
    budget: Budget,
}

impl Dominators {
    pub fn of(body: &Body) -> Self {
        let predecessors = body.predecessors();
        let mut budget = Budget::for_size(body.size());
        let mut parents: Table<Label, Label> = Vec::with_capacity(body.blocks.len()).into();
        for label in body.blocks.ids() {
            let mut forward = predecessors[label].iter().rev().copied().filter(|&from| from < label);
            let parent = budget.search(|allowance| {
                let latest = forward.next()?;
                forward.try_fold(latest, |a, b| common_ancestor(a, b, &parents, allowance))
            });
            parents.push(parent.unwrap_or(ENTRY));
        }
        let sizes = body.blocks.items().iter().map(|block| block.ops.len()).collect();
        Self { predecessors, seen: filled(parents.len(), ENTRY), parents, sizes, between: Vec::new(), budget }
    }

    pub fn children(&self) -> Lists<Label, Label> {
        Lists::new(self.parents.len(), self.parents.iter().skip(1).map(|(child, &parent)| (parent, child)).collect())
    }

    pub fn starts_loop(&self, label: Label) -> bool {
        self.predecessors[label].last().is_some_and(|&from| from >= label)
    }

    /// The blocks that can run after the parent last did and before this one. `None` if that is not known.
    pub fn between(&mut self, label: Label) -> Option<&[Label]> {
        self.between.clear();
        self.budget.search(|allowance| {
            let (between, mut next, mut block) = (&mut self.between, 0, label);
            loop {
                for &from in &self.predecessors[block] {
                    if from != self.parents[label] && std::mem::replace(&mut self.seen[from], label) != label {
                        allowance.spend(self.sizes[from] + self.predecessors[from].len())?;
                        between.push((from != ENTRY).then_some(from)?);
                    }
                }
                let Some(&found) = between.get(next) else { return Some(()) };
                (block, next) = (found, next + 1);
            }
        })?;
        Some(&self.between)
    }
}

fn common_ancestor(
    mut a: Label,
    mut b: Label,
    parents: &Table<Label, Label>,
    allowance: &mut Allowance,
) -> Option<Label> {
    while a != b {
        allowance.spend(1)?;
        (a, b) = (parents[a.max(b)], a.min(b));
    }
    Some(a)
}
