//! The most that a world may hold, and what it says when that is passed.

use super::footprint;
use crate::fault::OutOfMemory;
use crate::heap::block::MAX_LEN;

/// The most that a world may hold.
#[derive(Clone, Copy)]
pub struct Limits {
    pub bytes: usize,
    pub objects: usize,
    /// The limit on waits. Timers have the same limit, counted apart.
    pub waits: usize,
    /// The bytes of one string.
    pub text: usize,
    /// The bytes of the [footprint](super::footprint).
    pub footprint: usize,
    /// The bytes of the footprint that storage outside the heap may take.
    pub holdings: usize,
    /// The bytes that the stack's wide frames may take.
    pub wide_frames: usize,
}

impl Limits {
    /// `first_segment` is the size in bytes of the stack's first segment, which is set aside whole.
    pub fn new(budget: usize, max_objects: usize, max_waits: usize, max_string: usize, first_segment: usize) -> Self {
        let margin = footprint::margin(budget) - first_segment;
        Self {
            bytes: budget,
            objects: max_objects.min(u32::MAX as usize),
            waits: max_waits,
            text: max_string.min(MAX_LEN),
            footprint: budget.saturating_add(margin),
            holdings: margin,
            wide_frames: Self::stack_bytes(budget),
        }
    }

    /// Under this budget, the most bytes that the stack takes for narrow frames. Wide ones may take as many again.
    pub fn stack_bytes(budget: usize) -> usize {
        budget.clamp(32 << 20, 1 << 30)
    }

    pub fn describe(&self, lack: OutOfMemory) -> String {
        let cause = match lack {
            OutOfMemory::Budget => format!("the budget is {} bytes", self.bytes),
            OutOfMemory::Allocator => "the allocator has no more to give".to_owned(),
            OutOfMemory::Objects => format!("a world may have {} objects", self.objects),
            OutOfMemory::Waits => format!("a world may have {} waits", self.waits),
            OutOfMemory::Timers => format!("a world may have {} timers", self.waits),
            OutOfMemory::Text => format!("a string may have {} bytes", self.text),
        };
        format!("out of memory: {cause}")
    }
}
