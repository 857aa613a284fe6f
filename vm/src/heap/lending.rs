//! Makes passing an element by reference cost no more than what the callee does to it.
//!
//! The language copies such an element in, and copies it back unless there is a fault. Both copies would share the element's
//! blocks, so that the callee's first write would copy them whole. A *loan* takes the blocks out of the element instead, and
//! the [journal](super::journal) logs what the callee does to them. If something looks at the element before the call
//! returns, or the call faults, the loan is *recalled*: the element gets its old value back.
#![allow(unsafe_code)]

use super::array::ArrayMut;
use super::block::{Block, retain};
use super::entries::BlockView;
use super::journal::{FaultRecall, Need, SMALL_BYTES};
use super::loan::{Hop, Lender, Loan, Path};
use super::shape::Form;
use super::sparse::SparseMut;
use super::store::Heap;
use super::view::View;
use crate::fault::OutOfMemory;

/// A value with no more blocks than this, all small, is copied and not lent.
const FEW_BLOCKS: usize = 16;

impl Heap {
    #[inline(always)]
    pub fn has_loans(&self) -> bool {
        !self.loans.is_empty()
    }

    /// Whether copying the blocks at these offsets, and those in them, could take longer than lending them.
    ///
    /// # Safety
    /// The slots at the offsets must be readable and owned.
    pub unsafe fn is_worth_lending(&self, slots: *const u64, owned: &[u32]) -> bool {
        let mut blocks_left = FEW_BLOCKS;
        // SAFETY: the caller vouches for the slot at each offset, and no block changes while the heap is borrowed.
        let mut blocks =
            owned.iter().filter_map(|&offset| unsafe { BlockView::of(&self.shapes, *slots.add(offset as usize)) });
        !blocks.all(|block| is_small(block, &mut blocks_left))
    }

    /// Empties the slots at these offsets from the end of a path, and says whether it did.
    ///
    /// # Safety
    /// The root must be writable and owned, and the path must lead from it to slots that are owned at these offsets. A root
    /// in an object must stay so until the loan ends, since safe methods may recall the loan at any time.
    pub unsafe fn lend(&mut self, path: Path, owned: &[u32], lender: Lender) -> bool {
        // SAFETY: the caller vouches for the root.
        let Some(root) = Block::of(unsafe { *path.root }) else { return false };
        // SAFETY: an owned slot keeps its block alive.
        let root_type = unsafe { root.header_ref().ty() };
        let records = 2 + path.hops.len() / 8;
        if !self.journal.has_room(records + owned.len()) {
            return false;
        }
        // SAFETY: the caller vouches for the path.
        let Ok(Some(slots)) = (unsafe { self.unshare(path.root, &path.hops) }) else { return false };
        let level = self.open_level(records);
        let after_fault = if lender.is_instance { FaultRecall::Level(level) } else { FaultRecall::None };
        let mut taken = Vec::new();
        for &offset in owned {
            // SAFETY: the slot is owned, and `unshare` made it writable. The pin keeps its block alive for `taken`.
            unsafe {
                let slot = slots.add(offset as usize);
                if *slot != 0 {
                    taken.push((offset as usize, *slot));
                    self.pin(*slot, Need { level, after_fault });
                    self.replace(slot, 0);
                }
            }
        }
        let root_address = path.root.expose_provenance();
        self.loans.push(Loan { root_address, hops: path.hops, root_type, taken, is_recalled: false, lender });
        true
    }

    /// Forgets the latest loan, and so the old value of its element.
    pub fn end_loan(&mut self) {
        let Some(loan) = self.loans.pop() else { return };
        self.close_level();
        for &(_, slot) in &loan.taken {
            // SAFETY: the loan pinned this block, and is dropped next.
            unsafe { self.unpin(slot) };
        }
    }

    /// Whether a loan was made from the container in this slot. The latest `spared` loans do not count.
    pub fn has_loan_from(&self, root: *mut u64, spared: usize) -> bool {
        self.meter.charge(self.loans.len());
        self.loans.iter().rev().skip(spared).any(|loan| loan.root() == root && !loan.is_recalled)
    }

    /// Recalls the loans that conflict with a path, except for the latest `spared` ones.
    ///
    /// # Safety
    /// The path's root must be writable and owned.
    pub unsafe fn recall(&mut self, path: &Path, spared: usize) -> Result<(), OutOfMemory> {
        for level in (0..self.loans.len().saturating_sub(spared)).rev() {
            if self.loans[level].root() == path.root && self.loans[level].conflicts_with(path) {
                // SAFETY: the loan has the same root as the path.
                unsafe { self.recall_at(level)? };
            }
        }
        Ok(())
    }

    /// Recalls every loan that a host could see.
    pub fn recall_from_instances(&mut self) -> Result<(), OutOfMemory> {
        self.meter.charge(self.loans.len());
        for level in (0..self.loans.len()).rev() {
            if self.loans[level].lender.is_instance {
                // SAFETY: `lend` requires a root in an object to stay writable and owned.
                unsafe { self.recall_at(level)? };
            }
        }
        Ok(())
    }

    /// Recalls and ends the loans of the innermost of `entries` nested calls from the host, after a fault dropped its frames.
    #[cold]
    pub fn cancel_loans(&mut self, entries: u32) {
        while let Some(loan) = self.loans.last().filter(|loan| loan.lender.entries >= entries) {
            if loan.lender.is_instance {
                // The budget has room set aside for this. If the allocator refuses, the element keeps the callee's changes.
                // SAFETY: `lend` requires a root in an object to stay writable and owned.
                let _ = unsafe { self.recall_at(self.loans.len() - 1) };
            }
            self.end_loan();
        }
    }

    /// Lets an observer see lent blocks in their elements, with the changes so far. Returns the slots that it filled.
    ///
    /// # Safety
    /// Those slots hold no reference, so the caller must pass them to [`Heap::hide_loans`] before the world changes.
    pub unsafe fn show_loans(&mut self) -> Vec<*mut u64> {
        let mut shown = Vec::new();
        for loan in self.loans.iter().rev().filter(|loan| loan.lender.is_instance && !loan.is_recalled) {
            // SAFETY: `lend` requires a root in an object to stay owned, and an object's slot keeps its type. So the same hops
            // lead to slots of the types that the blocks were taken from.
            unsafe {
                let slots = loan.hops.iter().try_fold(loan.root(), |slot, hop| self.hop(*slot, *hop));
                let Some(slots) = slots else { continue };
                for &(offset, block) in &loan.taken {
                    let slot = slots.add(offset);
                    if *slot == 0 {
                        *slot = block;
                        shown.push(slot);
                    }
                }
            }
        }
        shown
    }

    /// Empties the slots that [`Heap::show_loans`] filled.
    ///
    /// # Safety
    /// `shown` must come from that, and the world must not have changed since.
    pub unsafe fn hide_loans(&mut self, shown: Vec<*mut u64>) {
        for slot in shown {
            // SAFETY: the slot has not moved, and holds no reference to release.
            unsafe { *slot = 0 };
        }
    }

    /// Gives the element of one loan its old value back.
    ///
    /// # Safety
    /// The loan's root must be writable and owned, though it may have another type by now.
    unsafe fn recall_at(&mut self, level: usize) -> Result<(), OutOfMemory> {
        let loan = &self.loans[level];
        let root = loan.root();
        // SAFETY: the root is owned, so it keeps its block alive.
        if loan.is_recalled || unsafe { Block::of(*root).is_none_or(|block| block.header_ref().ty() != loan.root_type) }
        {
            return Ok(());
        }
        let hops = loan.hops.clone();
        let taken = loan.taken.clone();
        // SAFETY: the root has the type for which `lend` was given these hops.
        let Some(slots) = (unsafe { self.unshare(root, &hops)? }) else { return Ok(()) };
        let mut outcome = Ok(());
        for (offset, block) in taken {
            // SAFETY: the same hops from a root of the same type lead to slots of the same types, which `unshare` made
            // writable. The loan's pin has kept the block alive.
            unsafe {
                self.replace(slots.add(offset), retain(block));
                outcome = outcome.and(self.undo(slots.add(offset), level));
            }
        }
        self.loans[level].is_recalled = outcome.is_ok();
        outcome
    }

    /// Copies the shared blocks along some hops, and returns the slot that they lead to, which may then be written.
    ///
    /// # Safety
    /// `slot` must be a writable slot of a container, and each hop but the last must lead to the slot of another.
    unsafe fn unshare(&mut self, mut slot: *mut u64, hops: &[Hop]) -> Result<Option<*mut u64>, OutOfMemory> {
        let shapes = self.shapes.clone();
        for &hop in hops {
            // SAFETY: `slot` is the caller's, or is in an element that the last round made writable. Either way it is a
            // container's, and blocks are typed.
            unsafe {
                let Some(block) = Block::of(*slot) else { return Ok(None) };
                if self.hop(*slot, hop).is_none() {
                    return Ok(None);
                }
                let ty = block.header_ref().ty();
                let element = match shapes[ty].form {
                    Form::Sparse => SparseMut::new(self, &shapes, ty, &mut *slot).value_at(hop.position)?,
                    _ => ArrayMut::new(self, &shapes, ty, &mut *slot).element(hop.position)?.cast(),
                };
                slot = element.add(hop.offset);
            }
        }
        Ok(Some(slot))
    }

    /// The slot that a hop leads to, if the container has its position.
    ///
    /// # Safety
    /// `container` must be the owned slot of a container.
    unsafe fn hop(&self, container: u64, hop: Hop) -> Option<*mut u64> {
        let block = Block::of(container)?;
        // SAFETY: an owned slot keeps its block alive, and blocks are typed.
        let view = unsafe { View::single(&self.shapes, block.header_ref().ty(), container) };
        let element: *mut u64 = if view.shape().form == Form::Sparse {
            view.sparse().at(hop.position)?;
            view.sparse().value_slots(hop.position).cast_mut()
        } else if hop.position < view.len() {
            block.data::<u8>().wrapping_add(hop.position * view.shape().entry.size).cast()
        } else {
            return None;
        };
        Some(element.wrapping_add(hop.offset))
    }
}

/// Whether a value has only small blocks, and at most `blocks_left` of them, which it counts down.
fn is_small(block: BlockView<'_>, blocks_left: &mut usize) -> bool {
    if *blocks_left == 0 || block.written() * block.shape().entry.size > SMALL_BYTES {
        return false;
    }
    *blocks_left -= 1;
    let mut all_are_small = true;
    block.for_each_inner(|inner| all_are_small = all_are_small && is_small(inner, blocks_left));
    all_are_small
}
