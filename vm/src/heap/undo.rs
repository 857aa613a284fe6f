//! Logs changes in the [journal](super::journal), and rebuilds old values from it.
#![allow(unsafe_code)]

use std::ops::Range;

use foldhash::HashMap;

use super::block::{Block, Header, retain};
use super::entries::{BlockView, block_size, extent, retain_entries};
use super::journal::{Changes, FaultRecall, Level, Need, Pin, RECORD_BYTES, SMALL_BYTES};
use super::shape::{Form, Shape};
use super::store::Heap;
use super::table::RawTable;
use crate::fault::OutOfMemory;

/// The work of making or moving one record.
const RECORD_WORK: usize = 64;
/// A logged write takes about as long as copying this many bytes.
const BYTES_FOR_EACH_WRITE: usize = 256;
/// Copying a block makes those in it shared, which may cost far more. So it takes this many more writes to be worth it.
const WRITES_BEFORE_NESTED_COPY: usize = 4096;

impl Heap {
    /// Says whether these entries of a shared block may be changed in place, and more be added within its capacity.
    ///
    /// # Safety
    /// The block must be alive and have this shape. If the answer is yes, the caller must change no other entry.
    #[inline]
    pub(super) unsafe fn log_change(&mut self, block: Block, shape: &Shape, entries: Range<usize>) -> bool {
        // SAFETY: the caller vouches for the block, and a level is open.
        !self.journal.levels.is_empty() && unsafe { self.log_if_pinned(block, shape, entries) }
    }

    /// # Safety
    /// As for [`Heap::log_change`], and a level must be open.
    #[inline(never)]
    unsafe fn log_if_pinned(&mut self, block: Block, shape: &Shape, entries: Range<usize>) -> bool {
        let shapes = self.shapes.clone();
        // SAFETY: the block is this heap's, and logging changes only refcounts, which it raises.
        let block = unsafe { BlockView::new(&shapes, block) };
        let entries = entries.start..entries.end.min(block.written());
        let Some(need) = self.admit_change(block, entries.len()) else { return false };
        // SAFETY: the block is this heap's.
        let position = unsafe { self.changes_of(block, need) };
        let innermost = self.journal.levels.len() - 1;
        for index in entries {
            let changes = &self.journal.levels[innermost].changes[position];
            if index >= changes.extent || changes.entries.contains_key(&index) {
                continue;
            }
            let old = block.copy_entry(index);
            for &offset in &shape.entry.owned {
                // SAFETY: `entry.owned` lists the owned slots of an entry, and the block still holds this one.
                unsafe { self.pin(old[offset as usize], need) };
            }
            self.journal.levels[innermost].changes[position].entries.insert(index, old);
            self.journal.bytes += RECORD_BYTES + shape.entry.size;
        }
        true
    }

    /// Which loans need the block, if changing this many of its entries in place is sound and worth logging.
    fn admit_change(&mut self, block: BlockView<'_>, entries: usize) -> Option<Need> {
        let shape = block.shape();
        let records = 2 + entries.saturating_mul(1 + shape.entry.owned.len() + shape.entry.size / RECORD_BYTES);
        if !self.journal.has_room(records) {
            return None;
        }
        let pin = self.journal.pins.get_mut(&block.slot())?;
        let Header { refcount, capacity, .. } = block.header();
        let bytes = block.written() * shape.entry.size;
        let max_writes = match *shape.entry.owned {
            [] => bytes.saturating_sub(SMALL_BYTES) / BYTES_FOR_EACH_WRITE,
            _ => bytes / BYTES_FOR_EACH_WRITE + WRITES_BEFORE_NESTED_COPY,
        };
        pin.writes += entries.max(1);
        let has_one_owner = refcount == pin.refcounts + 1;
        if !has_one_owner || pin.writes > max_writes || pin.need.after_fault == FaultRecall::Several {
            return None;
        }
        if pin.reserved == 0 {
            let size = block_size(shape, capacity as usize).ok()?;
            self.memory.charge(shape.account, size).ok()?;
            pin.reserved = size;
        }
        self.meter.charge(records * RECORD_WORK);
        Some(Need { level: pin.need.level.min(self.journal.levels.len() - 1), ..pin.need })
    }

    /// The position of the block's record in the innermost level, which gets one if it has none.
    ///
    /// # Safety
    /// The block must be this heap's.
    unsafe fn changes_of(&mut self, block: BlockView<'_>, need: Need) -> usize {
        let innermost = self.journal.levels.len() - 1;
        if let Some(&position) = self.journal.levels[innermost].positions.get(&block.slot()) {
            return position;
        }
        let slot = block.slot();
        // SAFETY: the view keeps the block alive, and the caller vouches for its heap.
        unsafe { self.pin(slot, need) };
        let Header { len, characters, .. } = block.header();
        let changes = Changes {
            slot,
            len,
            characters,
            extent: block.written(),
            holes: block.holes(),
            entries: HashMap::default(),
        };
        self.journal.levels[innermost].push(changes)
    }

    /// Takes a reference for the journal, on behalf of these loans.
    ///
    /// # Safety
    /// `slot` must be owned.
    pub(super) unsafe fn pin(&mut self, slot: u64, need: Need) {
        // SAFETY: the slot is owned.
        if unsafe { retain(slot) } == 0 {
            return;
        }
        let pin = self.journal.pins.entry(slot).or_insert(Pin { refcounts: 0, need, writes: 0, reserved: 0 });
        pin.refcounts += 1;
        pin.need = pin.need.and(need);
        self.journal.bytes += RECORD_BYTES;
    }

    /// Gives up one of the journal's references.
    ///
    /// # Safety
    /// The record or loan that pinned the block must not use it again.
    pub(super) unsafe fn unpin(&mut self, slot: u64) {
        let Some(pin) = self.journal.pins.get_mut(&slot) else { return };
        pin.refcounts -= 1;
        if pin.refcounts == 0 {
            self.refund_reservation(slot);
            self.journal.pins.remove(&slot);
        }
        self.journal.bytes -= RECORD_BYTES;
        // SAFETY: `pin` took this reference.
        unsafe { self.release(slot) };
    }

    /// Returns to the budget the bytes that a block's pin has set aside.
    fn refund_reservation(&mut self, slot: u64) {
        let Some(pin) = self.journal.pins.get_mut(&slot) else { return };
        let Some(block) = Block::of(slot) else { return };
        // SAFETY: a pinned block is alive, by the journal's invariant.
        let ty = unsafe { block.header_ref().ty() };
        self.memory.refund(self.shapes[ty].account, std::mem::take(&mut pin.reserved));
    }

    /// Starts the level of a new loan, and returns its number. The loan itself counts for `records` records.
    pub(super) fn open_level(&mut self, records: usize) -> usize {
        let bytes = records * RECORD_BYTES;
        self.meter.charge(records * RECORD_WORK);
        self.journal.bytes += bytes;
        self.journal.levels.push(Level { bytes, ..Level::default() });
        self.journal.levels.len() - 1
    }

    /// Keeps the innermost level's changes, and hands the next level the records that it still needs.
    pub(super) fn close_level(&mut self) {
        let Some(level) = self.journal.levels.pop() else { return };
        self.journal.bytes -= level.bytes;
        for mut changes in level.changes {
            self.meter.charge((1 + changes.entries.len()) * RECORD_WORK);
            let slot = changes.slot;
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

    /// Drops a record that was taken out of the journal, and its pins.
    fn discard(&mut self, changes: Changes) {
        let shapes = self.shapes.clone();
        let block = Block::of(changes.slot).expect("a record is of a block");
        // SAFETY: a record pins its block, by the journal's invariant.
        let entry = &shapes[unsafe { block.header_ref().ty() }].entry;
        for old in changes.entries.values() {
            self.journal.bytes -= RECORD_BYTES + entry.size;
            for &offset in &entry.owned {
                // SAFETY: the old entry pinned this block, and is dropped with the record.
                unsafe { self.unpin(old[offset as usize]) };
            }
        }
        // SAFETY: the record pinned its block, and is dropped next.
        unsafe { self.unpin(changes.slot) };
    }

    /// Replaces a value by what it was as a level began. The changed blocks stay as they are for their other owners.
    ///
    /// # Safety
    /// `slot` must be writable and owned, and must stay where it is meanwhile.
    pub(super) unsafe fn undo(&mut self, slot: *mut u64, level: usize) -> Result<(), OutOfMemory> {
        let mut copies: HashMap<u64, u64> = HashMap::default();
        let mut pending = vec![slot];
        while let Some(slot) = pending.pop() {
            // SAFETY: each pending slot is the caller's, or an owned slot of a copy that only this value holds. A copy has
            // the type of the block that it replaces, and stays alive in the first slot that got it.
            unsafe {
                if let Some(&copy) = copies.get(&*slot) {
                    self.replace(slot, retain(copy));
                } else if let Some(copy) = self.old_copy(*slot, level, &mut pending)? {
                    copies.insert(*slot, copy.slot());
                    self.replace(slot, copy.slot());
                }
            }
        }
        Ok(())
    }

    /// A new block with the old entries, if any have changed. The slots in it that may hold changed blocks join `pending`.
    fn old_copy(&mut self, slot: u64, level: usize, pending: &mut Vec<*mut u64>) -> Result<Option<Block>, OutOfMemory> {
        self.meter.charge((self.journal.levels.len() - level) * 4);
        let earliest = self.journal.levels[level..].iter().find_map(|level| level.get(slot));
        let Some(&Changes { len, characters, extent: old_extent, holes, .. }) = earliest else {
            return Ok(None);
        };
        let block = Block::of(slot).expect("a record is of a block");
        let shapes = self.shapes.clone();
        // SAFETY: a record pins its block, by the journal's invariant.
        let header = unsafe { block.header_ref() };
        let ty = header.ty();
        let capacity = header.capacity;
        let shape = &shapes[ty];
        let entry_size = shape.entry.size;
        // A loan from a frame leaves the reserved room to the one that a fault would recall.
        if self.loans[level].is_from_instance() || self.journal.pins[&slot].need.after_fault == FaultRecall::None {
            self.refund_reservation(slot);
        }
        let copy = self.allocate(shape, capacity as usize)?;
        self.meter.charge(old_extent * shape.entry.weight);
        // SAFETY: the copy is new, with the shape and capacity of the block. A pinned block is never resized in place, so
        // `old_extent` entries fit. Those that the block no longer has were logged, and are written below. No search is under
        // way, since the heap is borrowed mutably.
        let first = unsafe {
            copy.header().len = len;
            if shape.form == Form::Sparse {
                *copy.data() = holes;
                // Logged entries have exact hashes, so the rest must too.
                self.unfold_index(RawTable::new(block, entry_size));
            } else {
                copy.header().characters = characters;
            }
            let (present, present_extent) = extent(block, shape);
            let (first, _) = extent(copy, shape);
            first.copy_from_nonoverlapping(present, old_extent.min(present_extent) * entry_size);
            first
        };
        let mut restored: Vec<usize> = Vec::new();
        // Innermost first, so that the earliest record of an entry is the one that stays.
        for changes in self.journal.levels[level..].iter().rev().filter_map(|level| level.get(slot)) {
            for (&index, old) in &changes.entries {
                if index < old_extent {
                    // SAFETY: the entry is inside the copy, and `old` is a whole entry of this shape.
                    unsafe { first.add(index * entry_size).copy_from_nonoverlapping(old.as_ptr().cast(), entry_size) };
                    restored.push(index);
                }
            }
        }
        restored.sort_unstable();
        restored.dedup();
        for index in restored {
            let entry = first.wrapping_add(index * entry_size).cast::<u64>();
            pending.extend(shape.entry.owned.iter().map(|&offset| entry.wrapping_add(offset as usize)));
        }
        // SAFETY: each entry of the copy is written, and the block or the journal keeps what it holds alive.
        unsafe { retain_entries(copy, shape) };
        match shape.form {
            // SAFETY: the copy is a set or map of this shape, which nothing else knows of yet.
            Form::Sparse => unsafe { RawTable::new(copy, entry_size).reindex() },
            _ => self.bookmarks.forget(copy.slot()),
        }
        Ok(Some(copy))
    }
}
