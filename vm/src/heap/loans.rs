//! Makes passing an element by reference cost no more than what the callee does to it.
//!
//! The language copies such an element in, and copies it back unless there is a fault. Both copies would share the element's
//! blocks, so that the callee's first write would copy them whole. A *loan* takes the blocks out of the element instead, and
//! the [journal](super::journal) logs what the callee does to them. If something looks at the element before the call
//! returns, or the call faults, the loan is *recalled*: the element gets its old value back.

use super::journal::{Claim, Need, SMALL_BYTES};
use super::{ArrayMut, Block, Form, Heap, OutOfMemory, SparseMut, View, extent, for_each_slot, retain};
use crate::bytecode::TypeId;

/// A value with no more blocks than this, all small, is copied and not lent.
const FEW_BLOCKS: usize = 16;

/// From a container to a slot of one of its elements, or of a map's value.
#[derive(Clone, Copy)]
pub struct Hop {
    pub position: usize,
    pub offset: usize,
}

/// The way to some slots inside a container. Positions stay good while the container grows or is copied.
pub struct Path {
    /// The slot of the outermost container.
    pub root: *mut u64,
    pub hops: Vec<Hop>,
    /// How many slots it ends at, or `None` if the next hop is missing.
    pub width: Option<usize>,
}

pub struct Loan {
    path: Path,
    /// Of the block at the root. Forged bytecode may leave a loan open until its root is a slot of another type.
    root_type: TypeId,
    /// The slots that were emptied, by their offsets from the path's end. Each block is pinned.
    taken: Vec<(usize, u64)>,
    is_recalled: bool,
    lender: Lender,
}

// SAFETY: the pointer leads into the world that owns the loan, and no loan outlasts an entry from outside.
unsafe impl Send for Loan {}

#[derive(Clone, Copy)]
pub struct Lender {
    /// How many entries from outside are under way.
    pub entries: u32,
    /// Whether the root is in an instance, and not in a frame. It then lasts as long as the entry, and a host can see it.
    pub is_instance: bool,
}

impl Loan {
    pub(super) fn is_from_instance(&self) -> bool {
        self.lender.is_instance
    }

    /// Whether an op that follows this path, from the same root, could tell that the slots were emptied, or could move them.
    fn conflicts_with(&self, other: &Path) -> bool {
        for (index, own) in self.path.hops.iter().enumerate() {
            let Some(hop) = other.hops.get(index) else { return other.width.is_some() };
            let width = other.width.filter(|_| index + 1 == other.hops.len()).unwrap_or(1);
            let reached = hop.offset..hop.offset + width;
            let overlaps = if index + 1 == self.path.hops.len() {
                self.taken.iter().any(|(offset, _)| reached.contains(&(own.offset + offset)))
            } else {
                reached.contains(&own.offset)
            };
            if hop.position != own.position || !overlaps {
                return false;
            }
        }
        true
    }
}

impl Heap {
    #[inline(always)]
    pub fn has_loans(&self) -> bool {
        !self.loans.is_empty()
    }

    /// Whether copying the blocks at these offsets, and those in them, could take longer than lending them.
    ///
    /// # Safety
    /// The slots at the offsets are owned.
    pub unsafe fn is_worth_lending(&self, slots: *const u64, owned: &[u32]) -> bool {
        let mut blocks_left = FEW_BLOCKS;
        !owned.iter().all(|&offset| self.is_small(*slots.add(offset as usize), &mut blocks_left))
    }

    unsafe fn is_small(&self, slot: u64, blocks_left: &mut usize) -> bool {
        let Some(block) = Block::of(slot) else { return true };
        let shape = &self.shapes[block.header().ty];
        if *blocks_left == 0 || extent(block, shape).1 * shape.entry.size > SMALL_BYTES {
            return false;
        }
        *blocks_left -= 1;
        let mut is_small = true;
        for_each_slot(block, shape, &shape.entry.owned, |inner| {
            is_small = is_small && self.is_small(inner, blocks_left)
        });
        is_small
    }

    /// Empties the slots at these offsets from the end of a path, and says whether it did.
    ///
    /// # Safety
    /// The root is owned, and the path leads from it to slots that are owned at these offsets.
    pub unsafe fn lend(&mut self, path: Path, owned: &[u32], lender: Lender) -> bool {
        let Some(root_type) = Block::of(*path.root).map(|block| block.header().ty) else { return false };
        let records = 2 + path.hops.len() / 8;
        if !self.journal.has_room(records + owned.len()) {
            return false;
        }
        let Ok(Some(slots)) = self.unshare(path.root, &path.hops) else { return false };
        let level = self.open_level(records);
        let after_fault = if lender.is_instance { Claim::Level(level) } else { Claim::None };
        let mut taken = Vec::new();
        for &offset in owned {
            let slot = slots.add(offset as usize);
            if *slot != 0 {
                taken.push((offset as usize, *slot));
                self.pin(*slot, Need { level, after_fault });
                self.replace(slot, 0);
            }
        }
        self.loans.push(Loan { path, root_type, taken, is_recalled: false, lender });
        true
    }

    /// Forgets the latest loan, and so the old value of its element.
    pub fn end_loan(&mut self) {
        let Some(loan) = self.loans.pop() else { return };
        // SAFETY: the loan opened the innermost level, and pinned these blocks.
        unsafe {
            self.close_level();
            loan.taken.iter().for_each(|&(_, slot)| self.unpin(slot));
        }
    }

    /// Whether a loan, other than so many of the latest, was made from the container in this slot.
    pub fn has_loan_from(&self, root: *mut u64, spared: usize) -> bool {
        self.meter.charge(self.loans.len());
        self.loans.iter().rev().skip(spared).any(|loan| loan.path.root == root && !loan.is_recalled)
    }

    /// Recalls the loans, other than so many of the latest, that conflict with a path.
    ///
    /// # Safety
    /// Its root is owned.
    pub unsafe fn recall(&mut self, path: &Path, spared: usize) -> Result<(), OutOfMemory> {
        for level in (0..self.loans.len().saturating_sub(spared)).rev() {
            if self.loans[level].path.root == path.root && self.loans[level].conflicts_with(path) {
                self.recall_at(level)?;
            }
        }
        Ok(())
    }

    /// Recalls all that a host could see.
    pub fn recall_from_instances(&mut self) -> Result<(), OutOfMemory> {
        self.meter.charge(self.loans.len());
        for level in (0..self.loans.len()).rev() {
            if self.loans[level].lender.is_instance {
                // SAFETY: an instance's slot keeps its kind, and is not freed during an entry.
                unsafe { self.recall_at(level)? };
            }
        }
        Ok(())
    }

    /// Recalls and ends the loans of the innermost of so many entries, whose frames are gone.
    #[cold]
    pub fn cancel_loans(&mut self, entries: u32) {
        while let Some(loan) = self.loans.last().filter(|loan| loan.lender.entries >= entries) {
            if loan.lender.is_instance {
                // The budget has room set aside for this. If the allocator refuses, the element keeps the callee's changes.
                // SAFETY: as in `recall_from_instances`.
                let _ = unsafe { self.recall_at(self.loans.len() - 1) };
            }
            self.end_loan();
        }
    }

    /// Lets an observer see lent blocks in their elements, with the changes so far. [`Heap::hide_loans`] must follow.
    pub unsafe fn show_loans(&mut self) -> Vec<*mut u64> {
        let mut shown = Vec::new();
        for loan in self.loans.iter().rev().filter(|loan| loan.lender.is_instance && !loan.is_recalled) {
            // SAFETY: as in `recall_from_instances`. The slots have the types of their blocks, as in `recall_at`.
            unsafe {
                let slots = loan.path.hops.iter().try_fold(loan.path.root, |slot, hop| self.hop(*slot, *hop));
                let Some(slots) = slots else { continue };
                for &(offset, block) in loan.taken.iter().filter(|&&(offset, _)| *slots.add(offset) == 0) {
                    *slots.add(offset) = block;
                    shown.push(slots.add(offset));
                }
            }
        }
        shown
    }

    /// # Safety
    /// [`Heap::show_loans`] gave the slots, and the world has not changed since.
    pub unsafe fn hide_loans(&mut self, shown: Vec<*mut u64>) {
        shown.into_iter().for_each(|slot| *slot = 0);
    }

    /// The loan's root is an owned slot.
    unsafe fn recall_at(&mut self, level: usize) -> Result<(), OutOfMemory> {
        let loan = &self.loans[level];
        let root = loan.path.root;
        if loan.is_recalled || Block::of(*root).is_none_or(|block| block.header().ty != loan.root_type) {
            return Ok(());
        }
        let (hops, taken) = (loan.path.hops.clone(), loan.taken.clone());
        let Some(slots) = self.unshare(root, &hops)? else { return Ok(()) };
        let mut outcome = Ok(());
        for (offset, block) in taken {
            // The same hops from a root of the same type lead to slots of the same types.
            self.replace(slots.add(offset), retain(block));
            outcome = outcome.and(self.undo(slots.add(offset), level));
        }
        self.loans[level].is_recalled = outcome.is_ok();
        outcome
    }

    /// The slot that the hops lead to, which may be written.
    unsafe fn unshare(&mut self, mut slot: *mut u64, hops: &[Hop]) -> Result<Option<*mut u64>, OutOfMemory> {
        let shapes = self.shapes.clone();
        for &hop in hops {
            let Some(block) = Block::of(*slot).filter(|_| self.hop(*slot, hop).is_some()) else { return Ok(None) };
            let ty = block.header().ty;
            let element = match shapes[ty].form {
                Form::Sparse => SparseMut::new(self, &shapes, ty, &mut *slot).value_at(hop.position)?,
                _ => ArrayMut::new(self, &shapes, ty, &mut *slot).element(hop.position)?.cast(),
            };
            slot = element.add(hop.offset);
        }
        Ok(Some(slot))
    }

    /// The slot that a hop leads to, if the container has its position.
    unsafe fn hop(&self, container: u64, hop: Hop) -> Option<*mut u64> {
        let block = Block::of(container)?;
        let view = View::single(&self.shapes, block.header().ty, container);
        let element = match view.shape().form {
            Form::Sparse => view.sparse().at(hop.position).map(|_| view.sparse().value_slots(hop.position).cast_mut()),
            _ => (hop.position < view.len())
                .then(|| block.data::<u8>().add(hop.position * view.shape().entry.size).cast()),
        };
        element.map(|element| element.add(hop.offset))
    }
}
