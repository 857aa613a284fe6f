//! Describes the standard nodes, from the same tables that graphs are checked against.

use bpvm_vm::catalog::Catalog;

use crate::declare::declare;
use crate::declare::library::LibraryNode;
use crate::declare::signature::{Form, Pin, Signature};
use crate::declare::symbols::{Callable, Symbols};
use crate::names::{Name, Names};
use crate::read::standard::STANDARD_MACROS;
use crate::source::Problems;

/// A node of the library.
#[doc(hidden)]
#[derive(Clone, Debug)]
pub struct NodeHelp {
    pub name: String,
    /// A heading of the node reference, such as `Flow`.
    pub category: String,
    /// One line.
    pub help: String,
    /// The exec pins come first. A pure node has none.
    pub inputs: Vec<PinHelp>,
    pub outputs: Vec<PinHelp>,
}

#[doc(hidden)]
#[derive(Clone, Debug)]
pub struct PinHelp {
    pub name: String,
    /// `Exec`, a type, or several that are separated by ` | `. `Wildcard` and `Other` stand for any types.
    pub ty: String,
    /// An expression; without one, the type's default.
    pub default: Option<String>,
    pub by_ref: bool,
}

/// The built-in nodes, the standard macros and the nodes of `catalog`, in that order.
#[doc(hidden)]
pub fn node_help(catalog: &Catalog) -> Vec<NodeHelp> {
    let mut symbols = declare(&[], catalog, &mut Problems::default());
    let nodes = symbols.library.nodes.clone();
    let describe = |(name, &callable): (&Name, &Callable)| {
        let Callable::Library(index) = callable else { return None };
        let (node, signature) = symbols.library_node(index);
        let (category, help) = match node {
            LibraryNode::Builtin(node) => (node.category, node.help),
            LibraryNode::Macro(_) => {
                STANDARD_MACROS.iter().find(|each| each.name == &**name).map(|each| (each.category, each.help()))?
            }
            LibraryNode::Catalog(index) => (&*catalog.nodes()[index].category, &*catalog.nodes()[index].help),
        };
        Some(NodeHelp {
            name: name.to_string(),
            category: category.to_owned(),
            help: help.to_owned(),
            inputs: pins(&symbols, &signature, &signature.exec_inputs, |form| &form.inputs),
            outputs: pins(&symbols, &signature, &signature.exec_outputs, |form| &form.outputs),
        })
    };
    nodes.iter().filter_map(describe).collect()
}

fn pins(symbols: &Symbols, signature: &Signature, exec: &Names<usize>, side: fn(&Form) -> &Vec<Pin>) -> Vec<PinHelp> {
    let exec =
        exec.names().map(|name| PinHelp { name: name.to_owned(), ty: "Exec".to_owned(), default: None, by_ref: false });
    let data = side(signature.form()).iter().enumerate().map(|(index, pin)| {
        let types: indexmap::IndexSet<_> =
            signature.forms.iter().map(|form| symbols.types.spell(side(form)[index].ty)).collect();
        let default = pin.default.as_deref().map(str::trim).or(pin.is_target().then_some("Self"));
        let ty = Vec::from_iter(types).join(" | ");
        PinHelp { name: pin.name.to_string(), ty, default: default.map(String::from), by_ref: pin.by_ref() }
    });
    exec.chain(data).collect()
}
