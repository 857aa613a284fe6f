//! The size of a block and the place of its entries, for any shape.
#![allow(unsafe_code)]

use super::block::{Block, Header, MAX_LEN, retain};
use super::shape::{Form, Packing, Shape};
use super::table::{self, RawTable};
use crate::bytecode::Bits;
use crate::fault::OutOfMemory;

/// The bytes of a block with room for `capacity` entries.
#[inline]
pub(super) fn block_size(shape: &Shape, capacity: usize) -> Result<usize, OutOfMemory> {
    let extra = if shape.form == Form::Sparse { table::overhead(capacity) } else { 0 };
    let entries = capacity.checked_mul(shape.entry.size).filter(|_| capacity <= MAX_LEN);
    entries.and_then(|bytes| bytes.checked_add(size_of::<Header>() + extra)).ok_or(OutOfMemory::Budget)
}

/// The first entry, and how many have been written. That includes the holes of a set or map, which are zeros but for their
/// links.
///
/// # Safety
/// The block must be alive and have this shape.
#[inline]
pub(super) unsafe fn extent(block: Block, shape: &Shape) -> (*mut u8, usize) {
    if shape.form == Form::Sparse {
        // SAFETY: the shape is a set's or map's, and the table is not searched.
        let table = unsafe { RawTable::new(block, shape.entry.size) };
        (table.first_entry(), table.span())
    } else {
        // SAFETY: the block is alive.
        (block.data(), unsafe { block.header_ref().len } as usize)
    }
}

/// Calls `visit` with the slots at these offsets in each written entry.
///
/// # Safety
/// The block must have this shape, and stay alive meanwhile. The offsets must be those of slots in one of its entries.
#[inline]
pub(super) unsafe fn for_each_slot(block: Block, shape: &Shape, offsets: &[u32], mut visit: impl FnMut(u64)) {
    if offsets.is_empty() {
        return;
    }
    debug_assert!(offsets.iter().all(|&offset| (offset as usize) < shape.entry.size / 8));
    // SAFETY: the block is alive and has this shape.
    let (first, written) = unsafe { extent(block, shape) };
    for index in 0..written {
        for &offset in offsets {
            // SAFETY: the entry is written, and the offset is inside it.
            visit(unsafe { *first.add(index * shape.entry.size).cast::<u64>().add(offset as usize) });
        }
    }
}

/// Takes a reference to each block that a block's entries hold, after they were copied into it bit by bit.
///
/// # Safety
/// The block must be alive and have this shape, and the blocks in its entries must be alive.
#[inline]
pub(super) unsafe fn retain_entries(block: Block, shape: &Shape) {
    // SAFETY: `entry.owned` lists exactly the owned slots of an entry.
    unsafe { for_each_slot(block, shape, &shape.entry.owned, |slot| _ = retain(slot)) };
}

impl Packing {
    /// Reads a packed element, or one slot of an element that is not packed.
    ///
    /// # Safety
    /// `at` must point at such an element or slot.
    #[inline(always)]
    pub unsafe fn read(self, at: *const u8) -> u64 {
        // SAFETY: the caller vouches for the width, and entries are aligned to it.
        unsafe {
            match self {
                Self::Byte => u64::from(*at),
                Self::Word => at.cast::<i32>().read().to_slot(),
                Self::Slots => at.cast::<u64>().read(),
            }
        }
    }

    /// # Safety
    /// As for [`Packing::read`], and `at` must be writable.
    #[inline(always)]
    pub unsafe fn write(self, at: *mut u8, slot: u64) {
        // SAFETY: the caller vouches for the width, and entries are aligned to it.
        unsafe {
            match self {
                Self::Byte => *at = slot as u8,
                Self::Word => at.cast::<i32>().write(slot as i32),
                Self::Slots => at.cast::<u64>().write(slot),
            }
        }
    }
}
