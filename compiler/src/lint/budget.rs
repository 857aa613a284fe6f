//! Limits the work that one lint does on one graph.

use std::cell::Cell;

/// Keeps a lint linear in the size of the graph, though each of its searches could cover all of it. Once the budget is
/// spent, searches return `None`, and the lint says nothing.
pub struct Budget {
    limit: usize,
    left: Cell<usize>,
}

impl Budget {
    /// An empty budget for a graph of `nodes` nodes. Call [`Self::refill`] before searching.
    pub fn new(nodes: usize) -> Self {
        Budget { limit: 200_000 + 64 * nodes, left: Cell::new(0) }
    }

    pub fn refill(&self) {
        self.left.set(self.limit);
    }

    /// Returns `None` if less than `work` is left.
    pub fn spend(&self, work: usize) -> Option<()> {
        let left = self.left.get().checked_sub(work);
        self.left.set(left.unwrap_or(0));
        left.map(|_| ())
    }
}
