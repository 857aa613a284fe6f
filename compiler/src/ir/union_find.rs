//! Disjoint sets of ids, where the caller chooses which member leads each set.

use bpvm_vm::bytecode::Id;
use petgraph::unionfind::UnionFind;

pub struct DisjointSets<I> {
    sets: UnionFind<usize>,
    /// The leader of each set, at the index of its root. `UnionFind` picks its roots by rank.
    leaders: Vec<I>,
}

impl<I: Id> DisjointSets<I> {
    /// Each id starts in a set of its own.
    pub fn new(count: usize) -> Self {
        Self { sets: UnionFind::new(count), leaders: (0..count).map(I::at).collect() }
    }

    /// The leader of the member's set.
    pub fn find(&mut self, member: I) -> I {
        self.leaders[self.sets.find_mut(member.index())]
    }

    /// Merges the set of `member` into the one that `leader` leads.
    pub fn join(&mut self, member: I, leader: I) {
        self.sets.union(member.index(), leader.index());
        self.leaders[self.sets.find_mut(leader.index())] = leader;
    }
}
