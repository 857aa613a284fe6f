//! Looks up the pins of bpvm's standard nodes, in the same tables that the compiler checks the result against.

use bpvm_vm::catalog::Catalog;
use foldhash::HashMap;

use bpvm_compiler::help::{NodeHelp, PinHelp, node_help};

/// The standard nodes, by name.
pub struct StandardNodes(HashMap<String, NodeHelp>);

impl StandardNodes {
    pub fn new(catalog: &Catalog) -> Self {
        StandardNodes(node_help(catalog).into_iter().map(|node| (node.name.clone(), node)).collect())
    }

    pub fn names(&self) -> impl Iterator<Item = &str> {
        self.0.keys().map(String::as_str)
    }

    pub fn get(&self, name: &str) -> Option<&NodeHelp> {
        self.0.get(name)
    }

    /// Whether the node has no exec inputs. An unknown name counts as pure.
    pub fn is_pure(&self, name: &str) -> bool {
        self.get(name).is_none_or(|node| data_pins(&node.inputs).len() == node.inputs.len())
    }
}

/// The data pins of one side of a node. They always follow the exec pins.
pub fn data_pins(pins: &[PinHelp]) -> &[PinHelp] {
    &pins[pins.iter().take_while(|pin| pin.ty == "Exec").count()..]
}
