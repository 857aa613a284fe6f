//! The interpreter, which defines what every op does. The other tiers fall back on it.
//!
//! [`step`] has the `match` over all ops, and each other file has the longer bodies of one family of them. Their safety
//! comments use the [engine's invariants](super#invariants). A family that needs no raw slots forbids `unsafe`: `step`
//! reads its operands, hands it the values and stores its result.

pub(super) mod address;
mod asserts;
mod calls;
mod fire;
pub(super) mod from_host;
mod gates;
mod hooks;
mod later_calls;
mod loans;
mod objects;
mod place;
mod probes;
mod report;
pub(super) mod stack;
pub(super) mod step;
mod to_host;
mod values;
