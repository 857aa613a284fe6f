//! Pairs the descriptions of library nodes with their native functions.

use super::call::NativeFn;
use crate::node_table::NodeTable;

/// Library nodes, and the functions that run the native ones.
#[derive(Clone, Default)]
pub struct Registry {
    pub nodes: NodeTable,
    /// Indexed by [`Body::Native`](crate::node_table::Body::Native).
    pub natives: Vec<NativeFn>,
}
