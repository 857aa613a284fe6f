//! An undo log for the values that are [on loan](super::loans), so that a callee changes them in place and not in a copy.
//!
//! The log *pins* a block by holding a refcount on it. Every fast path then takes the block for shared, and asks
//! [`Heap::log_change`] before it copies. A block with one owner besides its pins is changed in place, after its old entries
//! have been logged; and the blocks in those entries are pinned in turn. Refusing is always right, since the block is then
//! copied as any shared one is.

use std::ops::Range;

use foldhash::HashMap;

use super::{
    Block, Form, Header, Heap, OutOfMemory, Shape, SparseView, block_size, extent, for_each_slot, retain, sparse,
};

/// About the most bytes that the log takes.
const MOST_BYTES: usize = 8 << 20;
/// What one record takes of that, besides an entry's own bytes.
const RECORD_BYTES: usize = 128;
/// The elements of work in making or moving one record.
const RECORD_WORK: usize = 64;
/// Up to so many bytes, a block is quicker to copy than to log.
pub(super) const SMALL_BYTES: usize = 1024;
/// A logged write takes about as long as copying so many bytes.
const BYTES_FOR_EACH_WRITE: usize = 256;
/// Copying a block makes those in it shared, which may cost far more. So it takes this many more writes to be worth it.
const WRITES_BEFORE_NESTED_COPY: usize = 4096;

#[derive(Default)]
pub struct Journal {
    /// One for each open loan, innermost last. A change is logged in the innermost.
    levels: Vec<Level>,
    pins: HashMap<u64, Pin>,
    bytes: usize,
}

// SAFETY: its blocks belong to the heap that owns it.
unsafe impl Send for Journal {}

/// The blocks that were changed during one loan, each after the block that holds it.
#[derive(Default)]
struct Level {
    changes: Vec<Changes>,
    positions: HashMap<u64, usize>,
    /// What its loan counts for.
    bytes: usize,
}

/// What a block was before a level first changed it. It pins the block.
struct Changes {
    block: Block,
    len: u32,
    characters: u32,
    /// How many entries had been written.
    extent: usize,
    /// Of a set or map, what lies between the header and the entries.
    holes: u64,
    /// By position. Each pins the blocks in it.
    entries: HashMap<usize, Box<[u64]>>,
}

struct Pin {
    refcounts: usize,
    need: Need,
    writes: usize,
    /// Bytes of the budget that are set aside, so that a fault for lack of memory can still be undone.
    reserved: usize,
}

/// Which loans may need a block's old contents.
#[derive(Clone, Copy)]
pub(super) struct Need {
    /// That of the outermost.
    pub level: usize,
    pub after_fault: Claim,
}

/// The loans that a fault would recall. Each would make an old copy of its own, and a pin reserves room for just one.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Claim {
    None,
    Level(usize),
    Several,
}

impl Need {
    fn and(self, other: Self) -> Self {
        let after_fault = match (self.after_fault, other.after_fault) {
            (claim, Claim::None) | (Claim::None, claim) => claim,
            (claim, other) if claim == other => claim,
            _ => Claim::Several,
        };
        Self { level: self.level.min(other.level), after_fault }
    }
}

impl Journal {
    pub(super) fn has_room(&self, records: usize) -> bool {
        self.bytes + records * RECORD_BYTES <= MOST_BYTES
    }
}

impl Level {
    fn get(&self, slot: u64) -> Option<&Changes> {
        self.positions.get(&slot).map(|&position| &self.changes[position])
    }

    fn push(&mut self, changes: Changes) -> usize {
        self.positions.insert(changes.block.slot(), self.changes.len());
        self.changes.push(changes);
        self.changes.len() - 1
    }
}

impl Heap {
    /// Says whether these entries of a shared block may be changed in place, and more be added within its capacity.
    ///
    /// # Safety
    /// The block is alive and has this shape. If so, the caller changes no other entry.
    #[inline]
    pub(super) unsafe fn log_change(&mut self, block: Block, shape: &Shape, entries: Range<usize>) -> bool {
        !self.journal.levels.is_empty() && self.log_if_pinned(block, shape, entries)
    }

    #[inline(never)]
    unsafe fn log_if_pinned(&mut self, block: Block, shape: &Shape, entries: Range<usize>) -> bool {
        let (first, written) = extent(block, shape);
        let entries = entries.start..entries.end.min(written);
        let Some(need) = self.admit_change(block, shape, entries.len()) else { return false };
        let position = self.changes_of(block, shape, need);
        for index in entries {
            let changes = &mut self.journal.levels.last_mut().unwrap_unchecked().changes[position];
            if index >= changes.extent || changes.entries.contains_key(&index) {
                continue;
            }
            let mut old: Box<[u64]> = vec![0; shape.entry.size.div_ceil(8)].into();
            let source = first.add(index * shape.entry.size);
            old.as_mut_ptr().cast::<u8>().copy_from_nonoverlapping(source, shape.entry.size);
            if shape.form == Form::Sparse {
                block.unfold_entry(old.as_mut_ptr().cast());
            }
            changes.entries.insert(index, old);
            self.journal.bytes += RECORD_BYTES + shape.entry.size;
            for &offset in &shape.entry.owned {
                self.pin(*source.cast::<u64>().add(offset as usize), need);
            }
        }
        true
    }

    /// Which loans need the block, if changing so many of its entries in place is sound and worth logging.
    unsafe fn admit_change(&mut self, block: Block, shape: &Shape, entries: usize) -> Option<Need> {
        let records = 2 + entries.saturating_mul(1 + shape.entry.owned.len() + shape.entry.size / RECORD_BYTES);
        if !self.journal.has_room(records) {
            return None;
        }
        let pin = self.journal.pins.get_mut(&block.slot())?;
        let bytes = extent(block, shape).1 * shape.entry.size;
        let most_writes = match *shape.entry.owned {
            [] => bytes.saturating_sub(SMALL_BYTES) / BYTES_FOR_EACH_WRITE,
            _ => bytes / BYTES_FOR_EACH_WRITE + WRITES_BEFORE_NESTED_COPY,
        };
        pin.writes += entries.max(1);
        if block.header().refcount != pin.refcounts + 1
            || pin.writes > most_writes
            || pin.need.after_fault == Claim::Several
        {
            return None;
        }
        if pin.reserved == 0 {
            let size = block_size(shape, block.header().capacity as usize).ok()?;
            self.memory.charge(shape.account, size).ok()?;
            pin.reserved = size;
        }
        self.meter.charge(records * RECORD_WORK);
        Some(Need { level: pin.need.level.min(self.journal.levels.len() - 1), ..pin.need })
    }

    /// The position of the block's record in the innermost level, which gets one if it has none.
    unsafe fn changes_of(&mut self, block: Block, shape: &Shape, need: Need) -> usize {
        let innermost = self.journal.levels.len() - 1;
        if let Some(&position) = self.journal.levels[innermost].positions.get(&block.slot()) {
            return position;
        }
        self.pin(block.slot(), need);
        let Header { len, characters, .. } = *block.header();
        let holes = if shape.form == Form::Sparse { *block.data() } else { 0 };
        let extent = extent(block, shape).1;
        self.journal.levels[innermost].push(Changes {
            block,
            len,
            characters,
            extent,
            holes,
            entries: HashMap::default(),
        })
    }

    /// Takes a refcount for the log, on behalf of these loans.
    pub(super) unsafe fn pin(&mut self, slot: u64, need: Need) {
        if retain(slot) == 0 {
            return;
        }
        let pin = self.journal.pins.entry(slot).or_insert(Pin { refcounts: 0, need, writes: 0, reserved: 0 });
        pin.refcounts += 1;
        pin.need = pin.need.and(need);
        self.journal.bytes += RECORD_BYTES;
    }

    pub(super) unsafe fn unpin(&mut self, slot: u64) {
        let Some(pin) = self.journal.pins.get_mut(&slot) else { return };
        pin.refcounts -= 1;
        if pin.refcounts == 0 {
            self.refund_reservation(slot);
            self.journal.pins.remove(&slot);
        }
        self.journal.bytes -= RECORD_BYTES;
        self.release(slot);
    }

    unsafe fn refund_reservation(&mut self, slot: u64) {
        let Some((pin, block)) = self.journal.pins.get_mut(&slot).zip(Block::of(slot)) else { return };
        self.memory.refund(self.shapes[block.header().ty].account, std::mem::take(&mut pin.reserved));
    }

    /// Gives the new level's number. Its loan takes as much room as so many records.
    pub(super) fn open_level(&mut self, records: usize) -> usize {
        let bytes = records * RECORD_BYTES;
        self.meter.charge(records * RECORD_WORK);
        self.journal.bytes += bytes;
        self.journal.levels.push(Level { bytes, ..Level::default() });
        self.journal.levels.len() - 1
    }

    /// Keeps the innermost level's changes, and hands the next level the records that it still needs.
    pub(super) unsafe fn close_level(&mut self) {
        let Some(level) = self.journal.levels.pop() else { return };
        self.journal.bytes -= level.bytes;
        for mut changes in level.changes {
            self.meter.charge((1 + changes.entries.len()) * RECORD_WORK);
            let slot = changes.block.slot();
            let pin = &self.journal.pins[&slot];
            let is_needed = pin.need.level < self.journal.levels.len() && pin.refcounts > 1;
            if let Some(outer) = self.journal.levels.last_mut().filter(|_| is_needed) {
                let Some(&position) = outer.positions.get(&slot) else {
                    outer.push(changes);
                    continue;
                };
                let earlier = &mut outer.changes[position];
                let is_new = |index: &usize| *index < earlier.extent && !earlier.entries.contains_key(index);
                let new: Vec<_> = changes.entries.extract_if(|index, _| is_new(index)).collect();
                earlier.entries.extend(new);
            }
            self.discard(changes);
        }
    }

    unsafe fn discard(&mut self, changes: Changes) {
        let shapes = self.shapes.clone();
        let entry = &shapes[changes.block.header().ty].entry;
        for old in changes.entries.values() {
            self.journal.bytes -= RECORD_BYTES + entry.size;
            entry.owned.iter().for_each(|&offset| self.unpin(old[offset as usize]));
        }
        self.unpin(changes.block.slot());
    }

    /// Replaces a value by what it was as a level began. The changed blocks stay as they are for their other owners.
    ///
    /// # Safety
    /// The slot is owned, and stays where it is meanwhile.
    pub(super) unsafe fn undo(&mut self, slot: *mut u64, level: usize) -> Result<(), OutOfMemory> {
        let mut copies: HashMap<u64, u64> = HashMap::default();
        let mut pending = vec![slot];
        while let Some(slot) = pending.pop() {
            if let Some(&copy) = copies.get(&*slot) {
                self.replace(slot, retain(copy));
            } else if let Some(copy) = self.old_copy(*slot, level, &mut pending)? {
                copies.insert(*slot, copy.slot());
                self.replace(slot, copy.slot());
            }
        }
        Ok(())
    }

    /// A new block with the old entries, if any have changed. The slots in it that may hold changed blocks join `pending`.
    unsafe fn old_copy(
        &mut self,
        slot: u64,
        level: usize,
        pending: &mut Vec<*mut u64>,
    ) -> Result<Option<Block>, OutOfMemory> {
        self.meter.charge((self.journal.levels.len() - level) * 4);
        let earliest = self.journal.levels[level..].iter().find_map(|level| level.get(slot));
        let Some(&Changes { block, len, characters, extent: old_extent, holes, .. }) = earliest else {
            return Ok(None);
        };
        let shapes = self.shapes.clone();
        let shape = &shapes[block.header().ty];
        // A loan from a frame leaves the reserved room to the one that a fault would recall.
        if self.loans[level].is_from_instance() || self.journal.pins[&slot].need.after_fault == Claim::None {
            self.refund_reservation(slot);
        }
        let copy = self.allocate(shape, block.header().capacity as usize)?;
        self.meter.charge(old_extent * shape.entry.weight);
        copy.header().len = len;
        if shape.form == Form::Sparse {
            *copy.data() = holes;
            self.unfold_index(SparseView { shapes: &shapes, shape, slot });
        } else {
            copy.header().characters = characters;
        }
        let (present, present_extent) = extent(block, shape);
        let first = extent(copy, shape).0;
        first.copy_from_nonoverlapping(present, old_extent.min(present_extent) * shape.entry.size);
        // Innermost first, so that the earliest record of an entry is the one that stays.
        let records = self.journal.levels[level..].iter().rev().filter_map(|level| level.get(slot));
        let mut restored: Vec<usize> = Vec::new();
        for (&index, old) in records.flat_map(|changes| &changes.entries).filter(|&(&index, _)| index < old_extent) {
            first.add(index * shape.entry.size).copy_from_nonoverlapping(old.as_ptr().cast(), shape.entry.size);
            restored.push(index);
        }
        restored.sort_unstable();
        restored.dedup();
        for index in restored {
            let entry = first.add(index * shape.entry.size).cast::<u64>();
            pending.extend(shape.entry.owned.iter().map(|&offset| entry.add(offset as usize)));
        }
        for_each_slot(copy, shape, &shape.entry.owned, |inner| _ = retain(inner));
        match shape.form {
            Form::Sparse => sparse::reindex(copy, shape.entry.size),
            _ => self.bookmarks.forget(copy.slot()),
        }
        Ok(Some(copy))
    }
}
