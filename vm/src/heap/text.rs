//! Makes and extends strings and names, which are blocks of UTF-8.
#![allow(unsafe_code)]

use super::block::{Block, Header};
use super::keys::SHORT_KEY;
use super::memory::Account;
use super::short::{copy_bytes, is_ascii};
use super::store::Heap;
use super::view::View;
use crate::bytecode::TypeId;
use crate::fault::{OutOfMemory, Stop};

/// The work of making a string and freeing it, whatever its length.
const BLOCK_WORK: usize = 24;

impl Heap {
    /// A new string, with one reference.
    #[inline]
    pub fn text(&mut self, text: &str) -> Result<u64, OutOfMemory> {
        if text.is_empty() {
            return Ok(0);
        }
        // It took work to put the text together, even if it is refused.
        self.meter.charge(BLOCK_WORK + text.len());
        self.memory.admit_text(text.len())?;
        let storage = self.memory.allocate(Account::Strings, size_of::<Header>() + text.len())?;
        let block = Block::from_storage(storage);
        let len = text.len() as u32;
        let header = Header { refcount: 1, len, capacity: len, tag: TypeId::STRING.0, characters: characters(text) };
        self.forget_bookmark(block, &header);
        // SAFETY: the storage is new, with room for the header and the text.
        unsafe {
            storage.cast().write(header);
            copy_bytes(block.data(), text.as_bytes());
        }
        Ok(block.slot())
    }

    /// A new name, with one reference. The name `None`, in any case, is the empty slot.
    pub fn name(&mut self, text: &str) -> Result<u64, OutOfMemory> {
        let name = self.text(if text.eq_ignore_ascii_case("none") { "" } else { text })?;
        if text.len() <= SHORT_KEY {
            // The fast paths need the hash, and do not work it out themselves.
            // SAFETY: the slot is a new name.
            unsafe { self.hash_name(name) };
        }
        Ok(name)
    }

    /// Adds to a string, in place if the slot is its only owner.
    ///
    /// # Safety
    /// `slot` must be a writable slot of a string, and `text` must not rely on its reference to stay alive.
    #[inline]
    pub unsafe fn append(&mut self, slot: *mut u64, text: &str) -> Result<(), OutOfMemory> {
        // SAFETY: the caller vouches for the slot.
        let Some(mut block) = Block::of(unsafe { *slot }) else {
            let new = self.text(text)?;
            // SAFETY: the slot is writable, and owned nothing.
            unsafe { *slot = new };
            return Ok(());
        };
        if text.is_empty() {
            return Ok(());
        }
        // SAFETY: an owned slot keeps its block alive.
        let &Header { refcount, len, capacity, .. } = unsafe { block.header_ref() };
        let needed = len as usize + text.len();
        self.meter.charge(text.len());
        self.memory.admit_text(needed)?;
        // SAFETY: the block is a live string, and only bytes past its end are written below.
        if needed > capacity as usize || (refcount > 1 && !unsafe { self.log_append(block) }) {
            let shapes = self.shapes.clone();
            let shape = &shapes[TypeId::STRING];
            // Near the end of the budget, a string that fits is worth more than room to grow.
            // SAFETY: the slot is a string, both capacities are above its length, and a failure leaves it as it was.
            block = unsafe {
                self.reallocate(slot, shape, needed + needed / 2 + 16)
                    .or_else(|_| self.reallocate(slot, shape, needed))?
            };
        }
        // SAFETY: the block now has room for `needed` bytes, and may be changed in place.
        let header = unsafe {
            copy_bytes(block.data::<u8>().add(len as usize), text.as_bytes());
            block.header()
        };
        debug_assert!(header.ty() == TypeId::STRING);
        // A restored string may have shared its block with a name, whose hash no longer holds.
        header.tag = TypeId::STRING.0;
        header.len = needed as u32;
        header.characters += characters(text);
        self.forget_bookmark(block, header);
        Ok(())
    }

    /// The offset in bytes of the character at a position, which is at most the string's length.
    #[inline]
    pub fn byte_offset(&self, string: View<'_>, position: usize) -> Result<usize, Stop> {
        let text = string.text();
        let characters = string.len();
        if position == 0 || characters == text.len() {
            Ok(position)
        } else if position == characters {
            Ok(text.len())
        } else {
            self.bookmarks.byte_offset(string, position, &self.meter)
        }
    }

    /// Says whether the journal lets this shared string grow in place.
    ///
    /// # Safety
    /// The block must be a live string, and the caller must not change the bytes that it has.
    #[cold]
    unsafe fn log_append(&mut self, block: Block) -> bool {
        if !self.has_loans() {
            return false;
        }
        let shapes = self.shapes.clone();
        // SAFETY: the block has this shape, and no entry of it changes.
        unsafe { self.log_change(block, &shapes[TypeId::STRING], 0..0) }
    }

    /// Drops the stale bookmark of a block that has new text. ASCII text never uses one.
    #[inline(always)]
    fn forget_bookmark(&self, block: Block, header: &Header) {
        if header.len != header.characters {
            self.bookmarks.forget(block.slot());
        }
    }
}

#[inline]
fn characters(text: &str) -> u32 {
    (if is_ascii(text) { text.len() } else { text.chars().count() }) as u32
}
