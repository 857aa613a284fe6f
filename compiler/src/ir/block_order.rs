//! Puts blocks in the order in which they are emitted: reverse post-order, with the blocks of each loop together.
//!
//! So only the edges that close a loop lead backward, and a join comes after all of its arms.

use bpvm_vm::bytecode::{Label, Table};

use super::body::{BasicBlock, Body, ENTRY};
use super::tables::{Lists, filled};
use super::union_find::DisjointSets;

/// Reorders and renumbers the blocks, and removes those that cannot run.
pub fn order_blocks(body: &mut Body) {
    if body.blocks.len() == 1 {
        return;
    }
    let search = DepthFirstSearch::run(&body.blocks);
    let headers = search.enclosing_headers();

    // The size of a loop header is the number of blocks in its loop. Any other block has size 1.
    let mut sizes = filled(body.blocks.len(), 1);
    for &label in search.post_order.iter().filter(|&&label| label != ENTRY) {
        sizes[headers[label]] += sizes[label];
    }
    let mut positions = filled(body.blocks.len(), ENTRY);
    let mut next_inside: Table<Label, u32> = filled(body.blocks.len(), 1);
    for &label in search.post_order.iter().rev().skip(1) {
        let position = next_inside[headers[label]];
        next_inside[headers[label]] += sizes[label];
        positions[label] = Label(position);
        next_inside[label] = position + 1;
    }
    if search.post_order.len() == body.blocks.len() && positions.iter().all(|(old, &new)| old == new) {
        return;
    }

    let mut blocks = filled(search.post_order.len(), BasicBlock::default());
    for &label in &search.post_order {
        let block = &mut blocks[positions[label]];
        *block = std::mem::take(&mut body.blocks[label]);
        block.redirect(|successor| positions[successor]);
    }
    body.blocks = blocks;
}

/// A depth-first search from the entry.
struct DepthFirstSearch {
    post_order: Vec<Label>,
    /// The times at which the search entered and left each block. Zero means not yet.
    spans: Table<Label, (u32, u32)>,
    predecessors: Lists<Label, Label>,
}

impl DepthFirstSearch {
    fn run(blocks: &Table<Label, BasicBlock>) -> Self {
        enum Visit {
            Enter(Label),
            Leave(Label),
        }
        let mut post_order = Vec::with_capacity(blocks.len());
        let mut edges = Vec::with_capacity(blocks.len() * 2);
        let mut spans = filled(blocks.len(), (0, 0));
        let mut stack = Vec::with_capacity(blocks.len() * 2);
        let mut clock = 0;
        stack.push(Visit::Enter(ENTRY));
        while let Some(visit) = stack.pop() {
            clock += 1;
            match visit {
                Visit::Enter(label) if spans[label].0 == 0 => {
                    spans[label].0 = clock;
                    stack.push(Visit::Leave(label));
                    // The first successor is searched last, so it comes first in the end.
                    blocks[label].successors(|successor| {
                        edges.push((successor, label));
                        stack.push(Visit::Enter(successor));
                    });
                }
                Visit::Enter(_) => {}
                Visit::Leave(label) => {
                    spans[label].1 = clock;
                    post_order.push(label);
                }
            }
        }
        Self { post_order, spans, predecessors: Lists::new(blocks.len(), edges) }
    }

    fn descends_from(&self, label: Label, ancestor: Label) -> bool {
        self.spans[ancestor].0 <= self.spans[label].0 && self.spans[label].1 <= self.spans[ancestor].1
    }

    /// For each block, the header of the innermost loop around it that is not its own, or else the entry.
    ///
    /// Inner loops are found first and collapse into their headers, so each edge is followed once.
    fn enclosing_headers(&self) -> Table<Label, Label> {
        let mut headers = filled(self.spans.len(), ENTRY);
        let mut collapsed = DisjointSets::new(self.spans.len());
        let mut work = Vec::new();
        for &header in &self.post_order {
            let inside =
                |label: Label| self.predecessors[label].iter().filter(|&&from| self.descends_from(from, header));
            work.extend(inside(header));
            while let Some(label) = work.pop() {
                let label = collapsed.find(label);
                if label != header {
                    headers[label] = header;
                    collapsed.join(label, header);
                    work.extend(inside(label));
                }
            }
        }
        headers
    }
}
