//! Disjoint sets of ids, where the caller chooses which member leads each set.

use bpvm_vm::bytecode::{Id, Table};

pub struct DisjointSets<I> {
    /// For each member, one that is nearer to the leader. A leader is its own parent.
    parents: Table<I, I>,
}

impl<I: Id + Eq> DisjointSets<I> {
    /// Each id starts in a set of its own.
    pub fn new(count: usize) -> Self {
        Self { parents: (0..count).map(I::at).collect() }
    }

    /// The leader of the member's set. Halves the path to it, for later searches.
    pub fn find(&mut self, mut member: I) -> I {
        while self.parents[member] != member {
            self.parents[member] = self.parents[self.parents[member]];
            member = self.parents[member];
        }
        member
    }

    /// Merges the set of `member` into the one that `leader` leads.
    pub fn join(&mut self, member: I, leader: I) {
        let former = self.find(member);
        self.parents[former] = leader;
    }
}
