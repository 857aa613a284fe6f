//! The interpreter, which defines what every op does. The other tiers fall back on it.
//!
//! [`step`] has the `match` over all ops, and each other file has the longer bodies of one family of them. Their safety
//! comments use the [engine's invariants](super#invariants).
#![allow(unsafe_code)]

pub(super) mod address;
mod asserts;
mod calls;
pub(super) mod from_host;
mod loans;
mod objects;
mod place;
mod probes;
mod report;
pub(super) mod stack;
pub(super) mod step;
mod to_host;
mod values;
