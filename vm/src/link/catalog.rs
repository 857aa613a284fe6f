//! All that graphs can be compiled against and linked to: the library nodes, and what a host adds.

use super::declarations::Declarations;
use super::origins::Origins;
use crate::native::Registry;
use crate::node_table::LibraryNode;
use crate::stdlib;

/// The library nodes, and the host's additions to them.
#[derive(Clone, Default)]
pub struct Catalog {
    pub(super) registry: Registry,
    /// The host's own nodes, classes and types.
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

    /// All the library nodes.
    pub fn nodes(&self) -> &[LibraryNode] {
        self.registry.nodes.nodes()
    }
}

/// What a host adds to the standard nodes.
#[derive(Clone)]
pub struct HostApi {
    /// The text of a graph file that has only `externs`, if the host declares anything.
    pub externs: Option<String>,
    /// The declarations of the game that a mod is being compiled for, as the text of a graph file.
    pub exports: Option<String>,
    /// What is wrong with its declarations. With any, nothing may be compiled.
    pub mistakes: Vec<String>,
    /// Where in its Rust it made each declaration.
    pub origins: Origins,
    /// Whether an extern that the host lacks gets a stand-in, which logs each call and returns defaults.
    pub stand_ins: bool,
    pub(crate) declarations: Declarations,
    /// The [`Host`](crate::Host) that the nodes were written for.
    pub(crate) host_type: std::any::TypeId,
}

impl HostApi {
    pub(crate) fn new(declarations: &Declarations, host_type: std::any::TypeId) -> Self {
        let is_empty = declarations.classes.is_empty()
            && declarations.members.is_empty()
            && declarations.types.is_empty()
            && declarations.dynamic_types.is_empty()
            && declarations.standard.is_empty();
        let types = declarations.named_types();
        let mut origins = declarations.origins.clone();
        types.declared().for_each(|declared| origins.insert(declared.name, declared.at));
        Self {
            mistakes: [declarations.mistakes(), types.clashes].concat(),
            origins,
            externs: (!is_empty).then(|| declarations.render()),
            exports: None,
            stand_ins: false,
            declarations: declarations.clone(),
            host_type,
        }
    }
}

impl Default for HostApi {
    fn default() -> Self {
        Self::new(&Declarations::default(), std::any::TypeId::of::<()>())
    }
}
