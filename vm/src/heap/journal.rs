//! An undo log for the values that are [on loan](super::lending), so that a callee changes them in place and not in a copy.
//!
//! The log *pins* a block by holding a refcount on it. Every fast path then takes the block for shared, and asks
//! [`log_change`](super::Heap::log_change) before it copies. A block with one owner besides its pins is changed in place, after its old entries
//! have been logged; and the blocks in those entries are pinned in turn. Refusing is always right, since the block is then
//! copied as any shared one is.

use foldhash::HashMap;

/// About the most bytes that the log takes.
const MAX_BYTES: usize = 8 << 20;
/// The bytes that one record counts for, besides those of its entry.
pub(super) const RECORD_BYTES: usize = 128;
/// A block of up to this many bytes is quicker to copy than to log.
pub(super) const SMALL_BYTES: usize = 1024;

/// Invariant: every block that a level mentions is in `pins`, and every block in `pins` is alive.
#[derive(Default)]
pub(super) struct Journal {
    /// One for each open loan, innermost last. A change is logged in the innermost.
    pub levels: Vec<Level>,
    pub pins: HashMap<u64, Pin>,
    pub bytes: usize,
}

/// The blocks that were changed during one loan, each after the block that holds it.
#[derive(Default)]
pub(super) struct Level {
    pub changes: Vec<Changes>,
    /// Where each block is in `changes`.
    pub positions: HashMap<u64, usize>,
    /// The bytes that the loan itself counts for.
    pub bytes: usize,
}

/// What a block was before a level first changed it. It pins the block.
pub(super) struct Changes {
    /// The block, as an owned slot holds it.
    pub slot: u64,
    pub len: u32,
    pub characters: u32,
    /// How many entries had been written.
    pub extent: usize,
    /// The span and latest hole of a set or map, which lie between the header and the entries.
    pub holes: u64,
    /// The old entries, by position. Each pins the blocks in it.
    pub entries: HashMap<usize, Box<[u64]>>,
}

/// The journal's hold on one block.
pub(super) struct Pin {
    /// How much of the block's refcount is the journal's.
    pub refcounts: usize,
    pub need: Need,
    /// How many writes were asked for. Past some number, a copy is cheaper than logging.
    pub writes: usize,
    /// Bytes of the budget that are set aside, so that a fault for lack of memory can still be undone.
    pub reserved: usize,
}

/// Which loans may need a block's old contents.
#[derive(Clone, Copy)]
pub(super) struct Need {
    /// The level of the outermost such loan.
    pub level: usize,
    pub after_fault: FaultRecall,
}

/// The loans that a fault would recall. Each would make an old copy of its own, and a pin reserves room for just one.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum FaultRecall {
    None,
    Level(usize),
    Several,
}

impl Need {
    pub fn and(self, other: Self) -> Self {
        let after_fault = match (self.after_fault, other.after_fault) {
            (recall, FaultRecall::None) | (FaultRecall::None, recall) => recall,
            (recall, other) if recall == other => recall,
            _ => FaultRecall::Several,
        };
        Self { level: self.level.min(other.level), after_fault }
    }
}

impl Journal {
    pub fn has_room(&self, records: usize) -> bool {
        self.bytes + records * RECORD_BYTES <= MAX_BYTES
    }
}

impl Level {
    pub fn get(&self, slot: u64) -> Option<&Changes> {
        self.positions.get(&slot).map(|&position| &self.changes[position])
    }

    pub fn push(&mut self, changes: Changes) -> usize {
        self.positions.insert(changes.slot, self.changes.len());
        self.changes.push(changes);
        self.changes.len() - 1
    }
}
