//! The raw pointer to a string or container, its header, and taking references to it.
#![allow(unsafe_code)]

use std::ptr::NonNull;

use crate::bytecode::TypeId;

/// The longest string or container, since graphs see lengths as `Int`s.
pub(super) const MAX_LEN: usize = i32::MAX as usize;

/// The start of every block. Its entries follow.
#[repr(C)]
pub struct Header {
    pub refcount: usize,
    /// The number of elements, or of a string's bytes.
    pub len: u32,
    pub capacity: u32,
    /// The erased type of the value. A name keeps its [hash](Header::name_hash) here instead, once that is known. The top bit
    /// tells the two apart: every hash has it, and no type does.
    pub(super) tag: u32,
    /// The number of a string's characters. It makes `Len` quick, and indexing too when the string is all ASCII. A set or
    /// map uses the field for [notes of its own](super::table).
    pub characters: u32,
}

/// The bit that every hash of a key has.
pub(super) const HASH_BIT: u32 = 1 << 31;

impl Header {
    /// The erased type of the value. A name's block counts as a string's.
    #[inline(always)]
    pub(super) fn ty(&self) -> TypeId {
        if self.tag & HASH_BIT == 0 { TypeId(self.tag) } else { TypeId::STRING }
    }

    /// The hash of a name's text with its case folded, if that has been worked out.
    #[inline(always)]
    pub(super) fn name_hash(&self) -> Option<u32> {
        (self.tag & HASH_BIT != 0).then_some(self.tag)
    }
}

/// A raw pointer to a block. It holds no reference and promises nothing, so whatever reads through it is `unsafe`.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Block(NonNull<Header>);

impl Block {
    /// The block that an owned slot points to, or `None` for an empty value.
    #[inline(always)]
    pub fn of(slot: u64) -> Option<Self> {
        NonNull::new(std::ptr::with_exposed_provenance_mut(slot as usize)).map(Self)
    }

    #[inline(always)]
    pub(super) fn from_storage(storage: NonNull<u8>) -> Self {
        Self(storage.cast())
    }

    #[inline(always)]
    pub(super) fn storage(self) -> NonNull<u8> {
        self.0.cast()
    }

    #[inline(always)]
    pub fn slot(self) -> u64 {
        self.0.as_ptr().expose_provenance() as u64
    }

    /// # Safety
    /// The block must be alive, and nothing else may touch its header while the result is in use.
    #[inline(always)]
    pub unsafe fn header<'a>(self) -> &'a mut Header {
        // SAFETY: a live block starts with a header, and the caller has sole access to it.
        let header = unsafe { &mut *self.0.as_ptr() };
        debug_assert!(header.len <= header.capacity);
        header
    }

    /// The header, for reading. Lanes on several threads may read one block at once.
    ///
    /// # Safety
    /// The block must be alive, and nothing may write its header while the result is in use.
    #[inline(always)]
    pub(super) unsafe fn header_ref<'a>(self) -> &'a Header {
        // SAFETY: a live block starts with a header, and the caller rules out writes.
        let header = unsafe { self.0.as_ref() };
        debug_assert!(header.len <= header.capacity);
        header
    }

    /// The address just after the header.
    #[inline(always)]
    pub fn data<T>(self) -> *mut T {
        self.0.as_ptr().wrapping_add(1).cast()
    }
}

/// The number of a container's elements, or of a string's bytes.
///
/// # Safety
/// `slot` must be owned.
#[inline(always)]
pub unsafe fn len(slot: u64) -> usize {
    // SAFETY: an owned slot keeps its block alive.
    Block::of(slot).map_or(0, |block| unsafe { block.header_ref().len as usize })
}

/// Takes one more reference, and returns the slot.
///
/// # Safety
/// `slot` must be owned, and no other thread may be using its block.
#[inline(always)]
pub unsafe fn retain(slot: u64) -> u64 {
    if let Some(block) = Block::of(slot) {
        // SAFETY: an owned slot keeps its block alive, and the borrow ends here.
        let header = unsafe { block.header() };
        debug_assert!(header.refcount > 0, "retained a block that was freed");
        header.refcount += 1;
    }
    slot
}

/// Calls [`retain`] on the slots at the offsets in `owned`.
///
/// # Safety
/// Each of those slots must be readable, and fit for [`retain`].
#[inline]
pub unsafe fn retain_at(slots: *const u64, owned: &[u32]) {
    for &offset in owned {
        // SAFETY: the caller vouches for the slot at each offset.
        unsafe { retain(*slots.add(offset as usize)) };
    }
}
