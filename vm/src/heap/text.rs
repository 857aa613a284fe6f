//! Strings and names: blocks of UTF-8.

use super::{Account, Block, Header, Heap, OutOfMemory};
use crate::bytecode::TypeId;

/// The elements of work in making a string and freeing it, whatever its length.
const BLOCK_WORK: usize = 24;

/// # Safety
/// The slot is a string or name that outlives `'a` unchanged.
#[inline]
pub unsafe fn read<'a>(slot: u64) -> &'a str {
    Block::of(slot).map_or("", |block| {
        str::from_utf8_unchecked(std::slice::from_raw_parts(block.data(), block.header().len as usize))
    })
}

#[inline]
fn characters(text: &str) -> u32 {
    (if text.is_ascii() { text.len() } else { text.chars().count() }) as u32
}

impl Heap {
    /// A new string, with one count.
    #[inline]
    pub fn text(&mut self, text: &str) -> Result<u64, OutOfMemory> {
        if text.is_empty() {
            return Ok(0);
        }
        // It took work to put the text together, even if it is refused.
        self.meter.charge(BLOCK_WORK + text.len());
        self.memory.admit_text(text.len())?;
        let block = Block(self.memory.allocate(Account::Strings, size_of::<Header>() + text.len())?.cast());
        let len = text.len() as u32;
        // SAFETY: the block is new, with room for the header and the text.
        unsafe {
            block.0.write(Header { refcount: 1, len, capacity: len, ty: TypeId::STRING, characters: characters(text) });
            block.data::<u8>().copy_from_nonoverlapping(text.as_ptr(), text.len());
            self.written(block);
        }
        Ok(block.slot())
    }

    /// A new name, with one count. `None`, however it is spelled, is the empty slot.
    pub fn name(&mut self, text: &str) -> Result<u64, OutOfMemory> {
        self.text(if text.eq_ignore_ascii_case("none") { "" } else { text })
    }

    /// Adds to a string, in place if the slot is its only owner.
    ///
    /// # Safety
    /// The slot is a string, and `text` is not inside it.
    #[inline]
    pub unsafe fn append(&mut self, slot: *mut u64, text: &str) -> Result<(), OutOfMemory> {
        let Some(mut block) = Block::of(*slot) else {
            *slot = self.text(text)?;
            return Ok(());
        };
        if text.is_empty() {
            return Ok(());
        }
        let len = block.header().len as usize;
        let needed = len + text.len();
        self.meter.charge(text.len());
        self.memory.admit_text(needed)?;
        if needed > block.header().capacity as usize || (block.header().refcount > 1 && !self.log_append(block)) {
            let shapes = self.shapes.clone();
            // Near the end of the budget, a string that fits is worth more than room to grow.
            block = self
                .reallocate(slot, &shapes[TypeId::STRING], needed + needed / 2 + 16)
                .or_else(|_| self.reallocate(slot, &shapes[TypeId::STRING], needed))?;
        }
        block.data::<u8>().add(len).copy_from_nonoverlapping(text.as_ptr(), text.len());
        block.header().len = needed as u32;
        block.header().characters += characters(text);
        self.written(block);
        Ok(())
    }

    #[cold]
    unsafe fn log_append(&mut self, block: Block) -> bool {
        self.has_loans() && self.log_change(block, &self.shapes.clone()[TypeId::STRING], 0..0)
    }

    #[inline(always)]
    unsafe fn written(&self, block: Block) {
        let Header { len, characters, .. } = *block.header();
        if len != characters {
            self.bookmarks.forget(block.slot());
        }
    }
}
