//! An approximate dominator tree. Value numbering starts each block from its parent's facts, less whatever the blocks
//! between the two may change.

use bpvm_vm::bytecode::{Label, Table};

use crate::ir::body::{Body, ENTRY};
use crate::ir::budget::{Allowance, Budget};
use crate::ir::tables::{Lists, filled};

pub struct Dominators {
    predecessors: Lists<Label, Label>,
    /// The immediate dominator of each block, counting only forward edges. An irreducible loop can bypass it, which
    /// [`Dominators::between`] detects.
    parents: Table<Label, Label>,
    sizes: Table<Label, usize>,
    /// For each block, the last label whose [`Dominators::between`] visited it.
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

    pub fn predecessors(&self) -> &Lists<Label, Label> {
        &self.predecessors
    }

    pub fn children(&self) -> Lists<Label, Label> {
        Lists::new(self.parents.len(), self.parents.iter().skip(1).map(|(child, &parent)| (parent, child)).collect())
    }

    pub fn starts_loop(&self, label: Label) -> bool {
        self.predecessors[label].last().is_some_and(|&from| from >= label)
    }

    /// Finds the ways from the last run of this block's parent to this block. Returns `None` if the budget runs out, or if
    /// a path bypasses the parent.
    pub fn between(&mut self, label: Label) -> Option<Between<'_>> {
        self.between.clear();
        let mut edges_from_parent = 0;
        self.budget.search(|allowance| {
            let between = &mut self.between;
            let mut next = 0;
            let mut block = label;
            loop {
                for &from in &self.predecessors[block] {
                    if from == self.parents[label] {
                        // A block in a loop is found again among those that lead to it.
                        edges_from_parent += usize::from(next == 0 || block != label);
                    } else if std::mem::replace(&mut self.seen[from], label) != label {
                        allowance.spend(self.sizes[from] + self.predecessors[from].len())?;
                        if from == ENTRY {
                            return None;
                        }
                        between.push(from);
                    }
                }
                let Some(&found) = between.get(next) else { return Some(()) };
                block = found;
                next += 1;
            }
        })?;
        Some(Between { blocks: &self.between, edges_from_parent })
    }
}

/// The ways from a block's parent to the block.
pub struct Between<'a> {
    /// The blocks that can run on them.
    pub blocks: &'a [Label],
    /// How many of the parent's edges start one.
    pub edges_from_parent: usize,
}

fn common_ancestor(
    mut a: Label,
    mut b: Label,
    parents: &Table<Label, Label>,
    allowance: &mut Allowance,
) -> Option<Label> {
    while a != b {
        allowance.spend(1)?;
        if a > b {
            a = parents[a];
        } else {
            b = parents[b];
        }
    }
    Some(a)
}
