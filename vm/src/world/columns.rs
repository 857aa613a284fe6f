//! The blocks that hold the instances of classes in columns, one instance in each lane.
//!
//! The budget counts an instance as if it were a row, so that it is the same in every tier. Empty lanes count only
//! toward the world's footprint.
#![allow(unsafe_code)]

use std::alloc::Layout;
use std::ptr::NonNull;

use crate::bytecode::{ClassId, Table};
use crate::heap::{MemoryMut, OutOfMemory};
use crate::layout::{COLUMN, LANES};

/// One slot of each of a block's instances.
#[repr(C, align(64))]
struct Column([u64; COLUMN]);

pub struct Columns {
    classes: Table<ClassId, Blocks>,
}

/// The blocks of one class. A lane id is a block's index times [`LANES`], plus a lane.
#[derive(Default)]
struct Blocks {
    all: Vec<(NonNull<Column>, Layout)>,
    free_lanes: Vec<u32>,
}

impl Columns {
    pub fn new(classes: usize) -> Self {
        Self { classes: (0..classes).map(|_| Blocks::default()).collect() }
    }

    /// The first column of one of a class's blocks.
    pub fn block(&self, class: ClassId, block: usize) -> NonNull<u64> {
        self.classes[class].all[block].0.cast()
    }

    /// Takes an empty lane for an instance of `width` slots. Returns the address of its first slot, and the lane id.
    #[inline]
    pub(super) fn take_lane(
        &mut self,
        memory: MemoryMut<'_>,
        class: ClassId,
        width: usize,
    ) -> Result<(NonNull<u64>, u32), OutOfMemory> {
        let lane_id = match self.classes[class].free_lanes.pop() {
            Some(lane_id) => lane_id,
            None => self.add_block(memory, class, width)?,
        };
        let block = self.block(class, lane_id as usize / LANES);
        // SAFETY: a block has at least the column of handles, and a column has more than `LANES` slots.
        let first_slot = unsafe { block.add(lane_id as usize % LANES) };
        Ok((first_slot, lane_id))
    }

    /// # Safety
    /// The lane was taken for this class, and its instance is gone.
    #[inline]
    pub(super) unsafe fn free_lane(&mut self, class: ClassId, lane_id: u32) {
        self.classes[class].free_lanes.push(lane_id);
    }

    /// Frees the blocks of each class that has no instances.
    pub fn release_unused(&mut self, mut memory: MemoryMut<'_>) {
        for class in self.classes.ids() {
            let blocks = &mut self.classes[class];
            if blocks.free_lanes.len() == blocks.all.len() * LANES {
                for (block, layout) in std::mem::take(blocks).all {
                    // SAFETY: `add_block` reserved the block with this layout. Every lane of the class is in the free
                    // list, so no instance points into it.
                    unsafe { memory.unreserve(block.cast(), layout) };
                }
            }
        }
    }

    /// Returns the id of the new block's first lane, and puts the others in the free list.
    fn add_block(&mut self, mut memory: MemoryMut<'_>, class: ClassId, width: usize) -> Result<u32, OutOfMemory> {
        let layout = Layout::array::<Column>(width).map_err(|_| OutOfMemory::Budget)?;
        let block = memory.reserve(layout).or_else(|_| {
            self.release_unused(memory.reborrow());
            memory.reserve(layout)
        });
        let block = block?.cast::<Column>();
        // Kernels read empty lanes too, so they must be initialised.
        // SAFETY: the block was just reserved with room for `width` columns.
        unsafe { block.write_bytes(0, width) };
        let blocks = &mut self.classes[class];
        let first = (blocks.all.len() * LANES) as u32;
        blocks.all.push((block, layout));
        blocks.free_lanes.extend((first + 1..first + LANES as u32).rev());
        Ok(first)
    }
}
