//! All that graphs can be compiled against and linked to: the library nodes, and what a host adds.

use super::declarations::Declarations;
use crate::native::Registry;
use crate::node_table::LibraryNode;
use crate::stdlib;

/// A set of library nodes.
#[derive(Clone, Default)]
pub struct Catalog {
    pub(super) registry: Registry,
    pub host: HostApi,
}

impl Catalog {
    /// The standard nodes.
    pub fn standard() -> Self {
        let mut catalog = Self::default();
        stdlib::register(&mut catalog.registry);
        catalog
    }

    /// The node with exactly this name.
    pub fn get(&self, name: &str) -> Option<&LibraryNode> {
        self.registry.nodes.get(name)
    }

    pub fn nodes(&self) -> &[LibraryNode] {
        self.registry.nodes.nodes()
    }
}

/// What a host adds to the standard nodes.
#[derive(Clone)]
pub struct HostApi {
    /// The text of a graph file that has only `externs`, if the host declares anything.
    pub externs: Option<String>,
    /// What is wrong with its declarations. With any, nothing may be compiled.
    pub mistakes: Vec<String>,
    /// Whether an extern that it lacks gets a stand-in, which logs each call and gives defaults.
    pub stand_ins: bool,
    pub(crate) declarations: Declarations,
    pub(crate) host_type: std::any::TypeId,
}

impl Default for HostApi {
    fn default() -> Self {
        Declarations::default().to_api(std::any::TypeId::of::<()>())
    }
}
