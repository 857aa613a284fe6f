//! The fast path for *flat* values, which are only plain slots: numbers, enums, opaque handles and structs of them.
//!
//! Their types were checked when the node was linked or the method looked up, and they hold no refcounts. So the Rust type
//! alone says what each slot is, and a call looks nothing up.
#![allow(missing_docs, reason = "only the expansion of `data!` uses these")]

use crate::error::Error;

/// How many slots a type takes if it is flat, and `None` if it is not.
#[derive(Clone, Copy)]
pub struct Flat(pub Option<usize>);

impl Flat {
    pub const NO: Self = Self(None);
    pub const EMPTY: Self = Self(Some(0));
    pub const ONE: Self = Self(Some(1));

    /// The two types side by side.
    pub const fn and(self, other: Self) -> Self {
        match (self.0, other.0) {
            (Some(own), Some(other)) => Self(Some(own + other)),
            _ => Self::NO,
        }
    }
}

/// Plain slots, read in order.
pub type Unpacker<'s> = std::slice::Iter<'s, u64>;

/// Plain slots, written in order.
pub struct Packer<'s>(pub(crate) std::slice::IterMut<'s, u64>);

impl Packer<'_> {
    #[inline(always)]
    pub fn put(&mut self, bits: u64) {
        if let Some(slot) = self.0.next() {
            *slot = bits;
        }
    }
}

/// The only reason that unpacking can fail.
#[cold]
pub(crate) fn no_such_variant() -> Error {
    Error::Mismatch("the host's type has no value for this variant or handle".to_owned())
}
