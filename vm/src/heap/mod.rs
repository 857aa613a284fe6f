//! Strings and containers: refcounted blocks that are copied on write. Knows nothing of objects, which it sees as bits.
//!
//! # Invariants
//!
//! The safety comments in this folder refer to these by name.
//!
//! - **Owned slots.** A slot of a string, name or container is *owned*. It is zero for an empty value, or else the address
//!   of a live [`Block`] of its type, from its own world's [`Heap`], to which it holds one reference. The verifier proves
//!   that a slot has one [`Kind`](crate::bytecode::Kind) for life, so bytecode cannot break this.
//! - **Typed blocks.** A block's header names its type. The entries that it has written are valid values, laid out as the
//!   [`Shape`] of that type says.
//! - **Copy on write.** The contents of a block change only while it has a single owner, so values form no cycles. The
//!   references that the undo [`journal`] holds do not count as owners.
//!
//! # Where `unsafe` stops
//!
//! A caller vouches once for a raw slot, by making one of these types, and then uses its safe methods.
//!
//! | type | gives |
//! | --- | --- |
//! | [`View`], [`ArrayView`], [`SparseView`] | reading a value |
//! | [`BlockView`](entries::BlockView), [`BlockStack`] | following references from block to block |
//! | [`ArrayMut`], [`Elements`], [`SparseMut`], [`Bindings`] | changing an array, a set or map, or a dispatcher |
//! | [`Memory`], [`MemoryMut`] | storage within the budget |
//!
//! [`Block`] and [`RawMap`] are the raw forms, for the engines' fast paths.
#![deny(unsafe_code, unsafe_op_in_unsafe_fn)]

mod array;
mod bindings;
mod block;
mod bookmarks;
mod caseless;
mod compare;
mod elements;
mod entries;
mod hash;
mod index;
mod journal;
mod keys;
mod lending;
mod loan;
mod memory;
mod meter;
mod raw_map;
mod search;
mod shape;
mod short;
mod sparse;
mod store;
mod table;
mod text;
mod undo;
mod view;

pub use array::ArrayMut;
pub use bindings::Bindings;
#[cfg(feature = "jit")]
pub use block::Header;
pub use block::{Block, len, retain, retain_at};
pub use compare::{Case, Comparer, Sameness};
pub use elements::Elements;
pub use entries::{BlockStack, Reference};
pub use keys::{BitsKey, FOLDING_WORK, Key, NameKey, PairKey, PlainKey, TextKey, fold_case, same_name, same_text};
pub use loan::{Hop, Lender, Path};
pub use memory::{Account, Allocator, Holding, Lease, Limits, Memory, MemoryMut};
pub use meter::Meter;
pub use raw_map::RawMap;
pub use shape::{EntryLayout, Form, KeyForm, Packing, Shape, Shapes};
pub use short::{copy_slots, push_ascii_word, push_text};
pub use sparse::SparseMut;
pub use store::Heap;
pub use view::{ArrayView, SparseView, View};

pub use crate::fault::OutOfMemory;
