//! Finds the blocks of a graph that an entry reaches, and how much there is to copy of them.

use bpvm_vm::bytecode::{Label, Op, Table};

use crate::ir::budget::Allowance;
use crate::ir::ops::weight;
use crate::ir::tables::filled;
use crate::ir::{Exit, GraphBlock, LoweredGraph};

/// A series of searches of one graph. Each takes time in proportion to what it finds.
pub struct Reach<'a> {
    graph: &'a LoweredGraph,
    /// The size of each block, in ops.
    pub weights: Table<Label, usize>,
    /// The number of the last search that found each block.
    found_by: Table<Label, u32>,
    searches: u32,
}

impl<'a> Reach<'a> {
    pub fn new(graph: &'a LoweredGraph) -> Self {
        let weights = graph.blocks.items().iter().map(block_weight).collect();
        Self { graph, weights, found_by: filled(graph.blocks.len(), 0), searches: 0 }
    }

    /// The `starts`, the graph's `finish`, and all the blocks that are reachable from them, in breadth-first order.
    pub fn search(&mut self, starts: impl IntoIterator<Item = Label>, allowance: &mut Allowance) -> Option<Vec<Label>> {
        self.searches += 1;
        let graph = self.graph;
        let mut found = Vec::new();
        for label in starts.into_iter().chain([graph.finish]) {
            self.add(label, &mut found);
        }
        let mut next = 0;
        while let Some(&label) = found.get(next) {
            allowance.spend(self.weights[label])?;
            graph.blocks[label].exit.successors(|successor| self.add(successor, &mut found));
            next += 1;
        }
        Some(found)
    }

    /// Whether the last search found the block.
    pub fn has_found(&self, label: Label) -> bool {
        self.found_by[label] == self.searches
    }

    fn add(&mut self, label: Label, found: &mut Vec<Label>) {
        if !self.has_found(label) {
            self.found_by[label] = self.searches;
            found.push(label);
        }
    }
}

fn block_weight(block: &GraphBlock) -> usize {
    let exit = match &block.exit {
        Exit::Op(Op::Switch { cases, .. }) => cases.len(),
        Exit::Op(op) => weight(op),
        _ => 0,
    };
    1 + exit + block.body.iter().map(|(op, _)| 1 + weight(op)).sum::<usize>()
}
