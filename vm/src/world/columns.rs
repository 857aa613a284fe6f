//! The blocks that hold the instances of classes in columns, a lane to each.
//!
//! The budget counts an instance as if it were a row, so that it is the same in every tier. Empty lanes count only
//! toward the world's footprint.

use std::alloc::Layout;
use std::ptr::NonNull;

use crate::bytecode::{ClassId, Table};
use crate::heap::{Memory, OutOfMemory};
use crate::layout::{COLUMN, LANES};

/// One slot of each of a block's instances.
#[repr(C, align(64))]
struct Column([u64; COLUMN]);

pub struct Columns {
    classes: Table<ClassId, Blocks>,
}

/// Those of one class. A lane_id is a block's index times [`LANES`], plus a lane.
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

    /// Gives the first slot of an empty lane, and its lane_id. The class has so many slots.
    #[inline]
    pub fn take_lane(
        &mut self,
        memory: &mut Memory,
        class: ClassId,
        width: usize,
    ) -> Result<(NonNull<u64>, u32), OutOfMemory> {
        let lane_id = match self.classes[class].free_lanes.pop() {
            Some(lane_id) => lane_id,
            None => self.add_block(memory, class, width)?,
        };
        // SAFETY: a lane is inside the block's first column.
        Ok((unsafe { self.block(class, lane_id as usize / LANES).add(lane_id as usize % LANES) }, lane_id))
    }

    #[inline]
    pub fn free_lane(&mut self, class: ClassId, lane_id: u32) {
        self.classes[class].free_lanes.push(lane_id);
    }

    /// Gives back the blocks of each class that has no instances.
    pub fn release_unused(&mut self, memory: &mut Memory) {
        for class in self.classes.ids() {
            let blocks = &mut self.classes[class];
            if blocks.free_lanes.len() == blocks.all.len() * LANES {
                for (block, layout) in std::mem::take(blocks).all {
                    // SAFETY: it was reserved with this layout, and no lane_id in it is taken.
                    unsafe { memory.unreserve(block.cast(), layout) };
                }
            }
        }
    }

    /// Gives its first lane_id, and leaves the others free.
    fn add_block(&mut self, memory: &mut Memory, class: ClassId, width: usize) -> Result<u32, OutOfMemory> {
        let layout = Layout::array::<Column>(width).map_err(|_| OutOfMemory::Budget)?;
        let block = memory.reserve(layout).or_else(|_| {
            self.release_unused(memory);
            memory.reserve(layout)
        });
        let block = block?.cast::<Column>();
        // SAFETY: the block has so many columns. Kernels read its empty lanes too.
        unsafe { block.write_bytes(0, width) };
        let blocks = &mut self.classes[class];
        let first = (blocks.all.len() * LANES) as u32;
        blocks.all.push((block, layout));
        blocks.free_lanes.extend((first + 1..first + LANES as u32).rev());
        Ok(first)
    }
}
