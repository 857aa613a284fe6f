//! Counts the temporary storage that an op takes outside the heap toward the [footprint](super::footprint).

use super::ledger::Memory;
use crate::fault::OutOfMemory;

/// Scratch space up to this size is not worth checking.
const SMALL_SCRATCH: usize = 64 << 10;

impl Memory {
    /// Fails unless an op may take this many bytes outside the heap while it runs.
    #[inline]
    pub fn afford_scratch(&self, bytes: usize) -> Result<(), OutOfMemory> {
        if bytes <= SMALL_SCRATCH || self.fits(bytes) { Ok(()) } else { Err(OutOfMemory::Budget) }
    }

    /// Starts counting scratch space that grows, and is still in use while more is asked for.
    #[inline]
    pub fn lease(&self) -> Lease<'_> {
        Lease { memory: self, bytes: 0 }
    }

    /// Fails unless a new string of this many bytes fits. Ask before putting a long one together outside the heap.
    #[inline]
    pub fn afford_text(&self, bytes: usize) -> Result<(), OutOfMemory> {
        self.afford(bytes)?;
        self.admit_text(bytes)?;
        // For a moment it is both outside the heap and in it.
        self.afford_scratch(bytes.saturating_mul(2))
    }
}

/// Counts an op's scratch space toward the footprint until it is dropped.
pub struct Lease<'a> {
    memory: &'a Memory,
    bytes: usize,
}

impl Lease<'_> {
    /// Fails unless lists that have taken this many bytes may grow to twice that.
    #[inline]
    pub fn cover(&mut self, bytes: usize) -> Result<(), OutOfMemory> {
        let wanted = bytes * 2;
        if wanted > self.bytes.max(SMALL_SCRATCH) {
            let leased = &self.memory.footprint.leased;
            if !self.memory.fits(wanted - self.bytes) {
                return Err(OutOfMemory::Budget);
            }
            leased.set(leased.get() + wanted - self.bytes);
            self.bytes = wanted;
        }
        Ok(())
    }
}

impl Drop for Lease<'_> {
    #[inline]
    fn drop(&mut self) {
        let leased = &self.memory.footprint.leased;
        leased.set(leased.get() - self.bytes);
    }
}
