//! The pins of the standard nodes, from the tables that the result will be checked against.

use bpvm_vm::catalog::Catalog;
use foldhash::HashMap;

use bpvm_compiler::help::{NodeHelp, PinHelp, node_help};

pub struct Standard(HashMap<String, NodeHelp>);

impl Standard {
    pub fn new(catalog: &Catalog) -> Self {
        Standard(node_help(catalog).into_iter().map(|node| (node.name.clone(), node)).collect())
    }

    pub fn names(&self) -> impl Iterator<Item = &str> {
        self.0.keys().map(String::as_str)
    }

    pub fn get(&self, name: &str) -> Option<&NodeHelp> {
        self.0.get(name)
    }

    pub fn is_pure(&self, name: &str) -> bool {
        self.get(name).is_none_or(|node| data(&node.inputs).len() == node.inputs.len())
    }
}

/// The pins that come after the exec pins.
pub fn data(pins: &[PinHelp]) -> &[PinHelp] {
    &pins[pins.iter().take_while(|pin| pin.ty == "Exec").count()..]
}
