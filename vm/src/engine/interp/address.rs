//! The address of a value's slots, and the form in which a `Ref` slot holds one. Nothing here reads through an address.
#![forbid(unsafe_code)]

use crate::heap::Packing;
use crate::layout::COLUMN;

/// Where a value's slots are. It is valid until anything changes the containers on the way to it.
#[derive(Clone, Copy)]
pub(in crate::engine) struct Address {
    pub at: *mut u8,
    /// The distance, in slots, from one of the value's slots to the next.
    pub(super) stride: usize,
    pub packing: Packing,
}

impl Address {
    #[inline(always)]
    pub fn of(slot: *const u64, stride: usize) -> Self {
        Self { at: slot.cast_mut().cast(), stride, packing: Packing::Slots }
    }

    /// The address of an array's element.
    #[inline(always)]
    pub fn packed(at: *mut u8, packing: Packing) -> Self {
        Self { at, stride: 1, packing }
    }

    #[inline(always)]
    pub fn slot(self, index: usize) -> *mut u64 {
        self.at.cast::<u64>().wrapping_add(index * self.stride)
    }

    /// The address of the part of the value that starts `slots` slots in.
    #[inline(always)]
    pub fn skip(self, slots: usize) -> Self {
        Self { at: self.slot(slots).cast(), ..self }
    }

    /// The bits for a `Ref` slot: the address, with its lowest bit set if the value is in columns.
    #[inline(always)]
    pub fn to_alias(self) -> u64 {
        self.at.expose_provenance() as u64 | u64::from(self.stride != 1)
    }

    /// The inverse of [`Address::to_alias`]. Zero stands for a missing place.
    #[inline(always)]
    pub fn of_alias(alias: u64) -> Option<Self> {
        let slot = std::ptr::with_exposed_provenance(alias as usize & !1);
        (alias != 0).then_some(Self::of(slot, if alias & 1 == 0 { 1 } else { COLUMN }))
    }
}
