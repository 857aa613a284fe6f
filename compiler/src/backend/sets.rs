//! Disjoint sets of indices, where the caller chooses which member names each set.

use bpvm_vm::bytecode::{Id, Table};

pub struct Sets<I> {
    parents: Table<I, I>,
}

impl<I: Id + Eq> Sets<I> {
    /// Each index starts in a set of its own.
    pub fn new(count: usize) -> Self {
        Self { parents: (0..count).map(I::at).collect() }
    }

    /// The member that names the set.
    pub fn find(&mut self, mut member: I) -> I {
        while self.parents[member] != member {
            self.parents[member] = self.parents[self.parents[member]];
            member = self.parents[member];
        }
        member
    }

    /// Moves the set that `from` names into the one that `into` names.
    pub fn join(&mut self, from: I, into: I) {
        self.parents[from] = into;
    }
}
