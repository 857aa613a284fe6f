//! Inputs that begin with `=`, which are one wire's expression in the graph `wire.ron`.

use std::borrow::Cow;
use std::sync::LazyLock;

use bpvm_compiler::PinHelp;

use crate::repository::CATALOG;

pub const GRAPH: &str = include_str!("wire.ron");

/// A call of each pure node, on variables of [`GRAPH`].
pub static CALLS: LazyLock<Vec<String>> = LazyLock::new(|| {
    let nodes = CATALOG.with(bpvm_compiler::node_help);
    let pure = nodes.iter().filter(|node| node.inputs.iter().chain(&node.outputs).all(|pin| pin.ty != "Exec"));
    pure.map(|node| format!("{}({})", node.name, node.inputs.iter().map(argument).collect::<Vec<_>>().join(", ")))
        .collect()
});

/// The graph has a variable named after each type.
fn argument(pin: &PinHelp) -> String {
    match pin.ty.split(|letter: char| !letter.is_alphanumeric()).next().unwrap_or_default() {
        "Wildcard" | "Other" => "MyInt".to_owned(),
        ty => format!("My{ty}"),
    }
}

/// The text of the graph file that an input stands for.
pub fn expand(input: &[u8]) -> Cow<'_, [u8]> {
    let Some(wire) = input.strip_prefix(b"=") else { return input.into() };
    let wire = String::from_utf8_lossy(wire).replace('\\', "\\\\").replace('"', "\\\"");
    GRAPH.replace("WIRE", &wire).into_bytes().into()
}
