//! The interpreter, which defines what every op does. The other tiers fall back on it.

mod asserts;
mod calls;
pub(super) mod host;
mod loans;
mod objects;
pub(super) mod place;
mod probes;
mod report;
pub(super) mod stack;
pub(super) mod step;
mod values;
