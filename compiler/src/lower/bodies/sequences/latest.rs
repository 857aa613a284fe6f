//! Finds, by data flow, which unfinished sequence can be the latest at each block.

use bpvm_vm::bytecode::{Label, Table};
use petgraph::graphmap::DiGraphMap;
use smallvec::{SmallVec, smallvec};

use crate::ir::body::ENTRY;
use crate::ir::ops::labels;
use crate::ir::tables::filled;
use crate::ir::{Exit, GraphBlock};

/// A sequence, named by the block that starts it.
pub type Sequence = Label;

/// Stands for there being no unfinished sequence. The first block never starts one.
pub const NONE: Sequence = ENTRY;

/// The sequences that can be the latest.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Latest {
    /// A sorted list. It is empty for a block that control never reaches.
    Among(SmallVec<[Sequence; 4]>),
    Any,
}

impl Latest {
    /// A longer list widens to [`Latest::Any`], which bounds how often a block is visited.
    const LIMIT: usize = 16;

    fn only(sequence: Sequence) -> Self {
        Self::Among(smallvec![sequence])
    }

    pub fn is_ambiguous(&self) -> bool {
        !matches!(self, Self::Among(sequences) if sequences.len() <= 1)
    }

    /// Adds the sequences of `other`. Returns whether any was new.
    fn include(&mut self, other: &Self) -> bool {
        let Self::Among(sequences) = self else { return false };
        let before = sequences.len();
        if let Self::Among(others) = other {
            for other in others {
                if let Err(at) = sequences.binary_search(other) {
                    sequences.insert(at, *other);
                }
            }
            if sequences.len() <= Self::LIMIT {
                return sequences.len() > before;
            }
        }
        *self = Self::Any;
        true
    }
}

/// For each block, the sequences that can be the latest while it runs. For a block that starts a sequence, these are
/// the ones just outside it.
pub fn find(blocks: &Table<Label, GraphBlock>, finish: Label) -> Table<Label, Latest> {
    let latest = filled(blocks.len(), Latest::Among(SmallVec::new()));
    let mut analysis =
        Analysis { blocks, finish, latest, resumed: filled(blocks.len(), false), any: false, work: Vec::new() };
    analysis.arrive(ENTRY, &Latest::only(NONE));
    while let Some(label) = analysis.work.pop() {
        analysis.leave(label);
    }
    analysis.latest
}

/// Whether a sequence may start again while it is still unfinished.
pub fn may_nest_in_itself(sequences: &[Sequence], latest: &Table<Label, Latest>) -> bool {
    let mut nesting = DiGraphMap::<Sequence, (), foldhash::fast::RandomState>::default();
    for &sequence in sequences {
        let Latest::Among(others) = &latest[sequence] else { return true };
        nesting.extend(others.iter().map(|&other| (sequence, other)));
    }
    petgraph::algo::toposort(&nesting, None).is_err()
}

struct Analysis<'a> {
    blocks: &'a Table<Label, GraphBlock>,
    finish: Label,
    latest: Table<Label, Latest>,
    /// Whether some chain's end goes on with this sequence.
    resumed: Table<Sequence, bool>,
    /// Whether some chain's end may go on with any of them.
    any: bool,
    work: Vec<Label>,
}

impl Analysis<'_> {
    fn arrive(&mut self, label: Label, candidates: &Latest) {
        if self.latest[label].include(candidates) {
            self.work.push(label);
        }
    }

    fn leave(&mut self, label: Label) {
        let candidates = self.latest[label].clone();
        match (&self.blocks[label].exit, &candidates) {
            (Exit::Op(op), _) => labels(op, |successor| self.arrive(successor, &candidates)),
            (&Exit::Sequence { first, then }, _) => {
                self.arrive(first, &Latest::only(label));
                if self.resumed[label] {
                    self.arrive(then, &candidates);
                }
            }
            (Exit::EndChain, Latest::Among(sequences)) => {
                for &sequence in sequences {
                    self.resume(sequence);
                }
            }
            (Exit::EndChain, Latest::Any) => {
                if !std::mem::replace(&mut self.any, true) {
                    for sequence in self.blocks.ids() {
                        self.resume(sequence);
                    }
                }
            }
        }
    }

    fn resume(&mut self, sequence: Sequence) {
        if std::mem::replace(&mut self.resumed[sequence], true) {
            return;
        }
        if sequence == NONE {
            self.arrive(self.finish, &Latest::only(NONE));
        } else if let Exit::Sequence { then, .. } = self.blocks[sequence].exit {
            self.arrive(then, &self.latest[sequence].clone());
        }
    }
}
