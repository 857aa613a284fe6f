//! Hashes and compares *flat* keys, which hold no container, with code that is specialised to their [`KeyForm`].
//!
//! A name keeps the hash of its folded text in its block's header, and all copies of a name share one block. So hashing a name is
//! a load, and comparing two is nearly always a comparison of their addresses or of their hashes. That has the speed of interning,
//! with no table that could keep a name alive.
#![allow(unsafe_code)]

use std::hash::{BuildHasher, Hasher};

use super::block::{Block, HASH_BIT, Header};
use super::index::Guess;
use super::shape::KeyForm;
use super::store::Heap;
use super::table::RawTable;
use super::view::{SparseView, View};
use crate::bytecode::TypeId;

/// The work of folding the case of one byte.
pub const FOLDING_WORK: usize = 16;
/// The most bytes of text that a fast path reads, since it charges nothing for them.
pub(super) const SHORT_KEY: usize = 64;

/// The code for one [`KeyForm`]. Each method gives `None` if its work would have to be charged, and so needs the slow path.
///
/// # Safety
/// Each method requires that its keys are live values of one type, of which `form` is the form and `width` the number of slots.
/// That form must be the implementation's own.
#[allow(clippy::missing_safety_doc)]
pub trait Key {
    /// The number of slots in each such key, or `None` if that depends on the type.
    const WIDTH: Option<usize> = Some(1);
    /// Whether the key's one slot is owned. No other slot of a flat key is.
    const IS_OWNED: bool = false;
    /// Whether a table of such keys may have a [folded](super::caseless) index.
    const MAY_BE_FOLDED: bool = false;
    /// Whether a search first tries the table's [hint](RawTable::hint). That takes as long as hashing one integer, and a table
    /// that may be folded has no room for one.
    const USES_HINT: bool = !Self::MAY_BE_FOLDED;
    /// Whether it is only for maps of [plain pairs](super::EntryLayout::is_plain_pair).
    const IS_PAIR: bool = false;

    unsafe fn hash(heap: &Heap, form: KeyForm, width: usize, key: *const u64) -> Option<u32>;
    unsafe fn is_same(form: KeyForm, width: usize, a: *const u64, b: *const u64) -> Option<bool>;

    /// A quicker test, which may miss that two keys are the same.
    #[inline(always)]
    unsafe fn is_plainly_same(form: KeyForm, width: usize, a: *const u64, b: *const u64) -> bool {
        // SAFETY: the caller's promise is the same.
        unsafe { Self::is_same(form, width, a, b) == Some(true) }
    }
}

/// [`KeyForm::Bits`].
pub struct BitsKey<const IS_PAIR: bool = false>;
/// The key of a [plain pair](super::EntryLayout::is_plain_pair). The entries' size is then a constant.
pub type PairKey = BitsKey<true>;
/// [`KeyForm::Name`].
pub struct NameKey;
/// [`KeyForm::Text`].
pub struct TextKey;
/// [`KeyForm::Plain`].
pub struct PlainKey;

impl<const IS_PAIR: bool> Key for BitsKey<IS_PAIR> {
    const USES_HINT: bool = false;
    const IS_PAIR: bool = IS_PAIR;

    #[inline(always)]
    unsafe fn hash(heap: &Heap, _: KeyForm, _: usize, key: *const u64) -> Option<u32> {
        // SAFETY: the key has one slot.
        Some(shortened(heap.hasher.hash_one(unsafe { *key })))
    }

    #[inline(always)]
    unsafe fn is_same(_: KeyForm, _: usize, a: *const u64, b: *const u64) -> Option<bool> {
        // SAFETY: each key has one slot.
        Some(unsafe { *a == *b })
    }
}

impl Key for NameKey {
    const IS_OWNED: bool = true;

    #[inline(always)]
    unsafe fn hash(_: &Heap, _: KeyForm, _: usize, key: *const u64) -> Option<u32> {
        // SAFETY: the key is a live name.
        unsafe { Block::of(*key).map_or(Some(HASH_OF_NONE), |block| block.header_ref().name_hash()) }
    }

    #[inline(always)]
    unsafe fn is_same(_: KeyForm, _: usize, a: *const u64, b: *const u64) -> Option<bool> {
        // SAFETY: both keys are live names.
        unsafe { if *a == *b { Some(true) } else { same_spelling(*a, *b) } }
    }

    #[inline(always)]
    unsafe fn is_plainly_same(_: KeyForm, _: usize, a: *const u64, b: *const u64) -> bool {
        // SAFETY: each key has one slot.
        unsafe { *a == *b }
    }
}

impl Key for TextKey {
    const IS_OWNED: bool = true;
    const MAY_BE_FOLDED: bool = true;

    #[inline(always)]
    unsafe fn hash(heap: &Heap, _: KeyForm, _: usize, key: *const u64) -> Option<u32> {
        // SAFETY: the key is a live string.
        let bytes = unsafe { bytes(*key) };
        if bytes.len() > SHORT_KEY {
            return None;
        }
        Some(shortened(heap.hasher.hash_one(bytes)))
    }

    #[inline(always)]
    unsafe fn is_same(_: KeyForm, _: usize, a: *const u64, b: *const u64) -> Option<bool> {
        // SAFETY: both keys are live strings.
        unsafe { same_text(*a, *b) }
    }
}

impl PlainKey {
    /// A slot of a key, as bits that are equal exactly when the values are the same key.
    ///
    /// # Safety
    /// `slot` must be below the key's width.
    #[inline(always)]
    unsafe fn canonical(form: KeyForm, key: *const u64, slot: usize) -> u64 {
        // SAFETY: the key has that slot.
        let bits = unsafe { *key.add(slot) };
        let is_float = matches!(form, KeyForm::Plain { floats } if floats >> slot & 1 != 0);
        if is_float { canonical_float(f64::from_bits(bits)) } else { bits }
    }
}

impl Key for PlainKey {
    const WIDTH: Option<usize> = None;

    #[inline(always)]
    unsafe fn hash(heap: &Heap, form: KeyForm, width: usize, key: *const u64) -> Option<u32> {
        let mut hasher = heap.hasher.build_hasher();
        for slot in 0..width {
            // SAFETY: the slot is below the width.
            hasher.write_u64(unsafe { Self::canonical(form, key, slot) });
        }
        Some(shortened(hasher.finish()))
    }

    #[inline(always)]
    unsafe fn is_same(form: KeyForm, width: usize, a: *const u64, b: *const u64) -> Option<bool> {
        // SAFETY: each slot is below the width.
        Some((0..width).all(|slot| unsafe { Self::canonical(form, a, slot) == Self::canonical(form, b, slot) }))
    }
}

/// The hash of the name `None`, which has no block.
const HASH_OF_NONE: u32 = HASH_BIT;

/// Whether two names are equal, or `None` if only folding long or non-ASCII text can tell.
///
/// # Safety
/// Both must be live names.
#[inline(always)]
pub unsafe fn same_name(a: u64, b: u64) -> Option<bool> {
    if a == b {
        return Some(true);
    }
    let (Some(first), Some(second)) = (Block::of(a), Block::of(b)) else { return Some(false) };
    // SAFETY: the names keep their blocks alive.
    match unsafe { (first.header_ref().name_hash(), second.header_ref().name_hash()) } {
        (Some(first), Some(second)) if first != second => Some(false),
        // SAFETY: both are live names.
        _ => unsafe { same_spelling(a, b) },
    }
}

/// Like [`same_name`], by reading the texts.
///
/// # Safety
/// Both must be live names.
#[inline(never)]
unsafe fn same_spelling(a: u64, b: u64) -> Option<bool> {
    let is_short_ascii = |header: &Header| header.len == header.characters && header.len as usize <= SHORT_KEY;
    // SAFETY: the names keep their blocks alive.
    unsafe {
        let is_simple = |name| Block::of(name).is_none_or(|block| is_short_ascii(block.header_ref()));
        (is_simple(a) && is_simple(b)).then(|| bytes(a).eq_ignore_ascii_case(bytes(b)))
    }
}

/// Whether two strings are equal, or `None` if that takes reading long text.
///
/// # Safety
/// Both must be live strings.
#[inline(always)]
pub unsafe fn same_text(a: u64, b: u64) -> Option<bool> {
    if a == b {
        return Some(true);
    }
    // SAFETY: the caller vouches for both.
    let [a, b] = [a, b].map(|text| unsafe { bytes(text) });
    if a.len() == b.len() && a.len() > SHORT_KEY { None } else { Some(a == b) }
}

/// # Safety
/// `text` must be a string or name that outlives the result unchanged.
#[inline(always)]
unsafe fn bytes<'a>(text: u64) -> &'a [u8] {
    // SAFETY: the bytes follow the header of a live block.
    Block::of(text)
        .map_or(&[], |block| unsafe { std::slice::from_raw_parts(block.data(), block.header_ref().len as usize) })
}

/// The position of a key whose hash is known. The outer `None` says that the slow path is needed.
///
/// # Safety
/// As for the methods of [`Key`], and the table's keys must have the same type.
#[inline(always)]
pub(super) unsafe fn search<K: Key>(
    table: RawTable<'_>,
    form: KeyForm,
    width: usize,
    key: *const u64,
    hash: u32,
) -> Option<Option<usize>> {
    if K::MAY_BE_FOLDED && table.is_folded() {
        return None;
    }
    // SAFETY: a guess is the position of a live entry, whose key has the type of `key`.
    unsafe {
        match table.guess(hash) {
            Guess::At(position) if K::is_plainly_same(form, width, key, table.key(position)) => Some(Some(position)),
            Guess::Absent => Some(None),
            _ if K::WIDTH == Some(1) => search_by_slot::<K>(table, *key, hash),
            _ => search_fully::<K>(table, form, width, key, hash),
        }
    }
}

/// Runs [`search_fully`] for a key of one slot, which is passed by value. A handler that lent one of its own variables to a call
/// could not end with a jump.
///
/// # Safety
/// As for [`search`].
#[cold]
#[inline(never)]
unsafe fn search_by_slot<K: Key>(table: RawTable<'_>, key: u64, hash: u32) -> Option<Option<usize>> {
    // SAFETY: the caller's promise is the same. The code for a key of one slot does not read the form.
    unsafe { search_fully::<K>(table, KeyForm::Other, 1, &key, hash) }
}

/// # Safety
/// As for [`search`].
#[cold]
#[inline(never)]
unsafe fn search_fully<K: Key>(
    table: RawTable<'_>,
    form: KeyForm,
    width: usize,
    key: *const u64,
    hash: u32,
) -> Option<Option<usize>> {
    // SAFETY: the table shows only the keys of live entries, which have the type of `key`.
    table.search(hash, |other| unsafe { K::is_same(form, width, key, other) }.ok_or(())).ok()
}

impl Heap {
    /// The hash of a flat key. Gives `None` for any other key, and for a long string.
    #[inline(always)]
    pub(super) fn hash_flat(&self, key: View<'_>) -> Option<u32> {
        let form = key.shape().key;
        let slots = key.slots();
        // SAFETY: a view's slots are a live value of its shape, and each arm is that of the shape's form.
        unsafe {
            match form {
                KeyForm::Bits => <BitsKey>::hash(self, form, 1, slots.as_ptr()),
                KeyForm::Name => Some(self.hash_name(slots[0])),
                KeyForm::Text => TextKey::hash(self, form, 1, slots.as_ptr()),
                KeyForm::Plain { .. } => PlainKey::hash(self, form, slots.len(), slots.as_ptr()),
                KeyForm::Other => None,
            }
        }
    }

    /// The hash of a name, which its block keeps from now on.
    ///
    /// # Safety
    /// `name` must be a live name of this heap.
    #[inline]
    pub(super) unsafe fn hash_name(&self, name: u64) -> u32 {
        let Some(block) = Block::of(name) else { return HASH_OF_NONE };
        // SAFETY: the block is alive, and holds UTF-8. A heap is not `Sync`, and nothing keeps a borrow of a header.
        unsafe {
            block.header_ref().name_hash().unwrap_or_else(|| {
                let text = str::from_utf8_unchecked(bytes(name));
                let hash = shortened(self.hash_folded(text, block.header_ref().characters as usize));
                block.header().tag = hash;
                hash
            })
        }
    }

    /// The hash of a text of this many characters, with its case folded. It charges the meter for the bytes that it reads.
    #[inline(never)]
    pub(super) fn hash_folded(&self, text: &str, characters: usize) -> u64 {
        if characters == text.len() {
            self.meter.charge(2 * text.len());
            self.hash_letters(text.bytes().map(|byte| char::from(byte.to_ascii_lowercase())))
        } else {
            // Folding takes longest for characters of several bytes.
            self.meter.charge((2 * text.len() - characters) * FOLDING_WORK / 2);
            self.hash_letters(fold_case(text))
        }
    }

    #[inline(always)]
    fn hash_letters(&self, letters: impl Iterator<Item = char>) -> u64 {
        let mut hasher = self.hasher.build_hasher();
        for letter in letters {
            hasher.write_u32(letter.into());
        }
        // No character is this, so it marks the end.
        hasher.write_u32(u32::MAX);
        hasher.finish()
    }
}

impl View<'_> {
    /// Runs [`same_name`]. Panics unless both are names.
    #[inline(always)]
    pub fn is_same_name(self, other: View<'_>) -> Option<bool> {
        assert!(self.ty() == TypeId::NAME && other.ty() == TypeId::NAME);
        // SAFETY: both views are of live names.
        unsafe { same_name(self.get(), other.get()) }
    }
}

impl SparseView<'_> {
    /// Runs [`search`] for the key's form. Panics unless the key has the type of this container's.
    #[inline(always)]
    pub(super) fn search_flat(self, key: View<'_>, hash: u32) -> Option<Option<usize>> {
        let form = key.shape().key;
        let slots = key.slots();
        assert!(form == self.entry().key && slots.len() == self.entry().item_width);
        let Some(table) = self.table() else { return Some(None) };
        // SAFETY: the key is live, and it and the table's keys have this form and width.
        unsafe {
            match form {
                KeyForm::Bits => search::<BitsKey>(table, form, 1, slots.as_ptr(), hash),
                KeyForm::Name => search::<NameKey>(table, form, 1, slots.as_ptr(), hash),
                KeyForm::Text => search::<TextKey>(table, form, 1, slots.as_ptr(), hash),
                KeyForm::Plain { .. } => search::<PlainKey>(table, form, slots.len(), slots.as_ptr(), hash),
                KeyForm::Other => None,
            }
        }
    }
}

/// The characters by which text compares when case is ignored.
pub fn fold_case(text: &str) -> impl Iterator<Item = char> + Clone {
    text.chars().flat_map(char::to_lowercase)
}

/// The bits of a `Float` as a key. Both zeros are one key, and so are all not-a-numbers.
#[inline(always)]
pub(super) fn canonical_float(number: f64) -> u64 {
    // Adding zero turns -0 into 0.
    if number.is_nan() { u64::MAX } else { (number + 0.0).to_bits() }
}

/// Shortens a hash for the index. The result is never zero, which marks a hole.
#[inline(always)]
pub(super) fn shortened(hash: u64) -> u32 {
    (hash >> 32) as u32 ^ hash as u32 | HASH_BIT
}
