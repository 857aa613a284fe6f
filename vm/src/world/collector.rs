//! The counts that decide when the next garbage collection runs.

use super::marker::Marker;

#[derive(Default)]
pub struct Collector {
    /// Whether a graph or the host has asked for a collection.
    pub is_asked: bool,
    /// Objects constructed since the last collection.
    pub constructed: usize,
    /// The objects that were left after the last collection.
    pub survivors: usize,
    /// The elements of the containers that the last collection scanned, counting each copy of a shared one.
    pub scanned: usize,
    /// The last time at which the world had no garbage.
    pub clean_at: f64,
    pub collections: u64,
    pub(super) marker: Marker,
}
