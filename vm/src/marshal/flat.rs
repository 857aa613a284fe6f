//! The short way across, for values that are only plain slots: numbers, enums, opaque handles and structs of them.
//!
//! Their types were checked when the node was linked or the handle made, and they own nothing. So each side knows the
//! slots from the Rust type alone, and looks nothing up.
#![allow(missing_docs, reason = "only the expansion of `data!` uses these")]

use crate::error::Error;

/// How many plain slots a type takes, if it takes no others.
#[derive(Clone, Copy)]
pub struct Flat(pub Option<usize>);

impl Flat {
    pub const NO: Self = Self(None);
    pub const EMPTY: Self = Self(Some(0));
    pub const ONE: Self = Self(Some(1));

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

/// Why slots could not be unpacked.
#[cold]
pub(crate) fn no_such_variant() -> Error {
    Error::Mismatch("an enum has no variant of this number".to_owned())
}
