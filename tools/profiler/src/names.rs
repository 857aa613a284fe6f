//! Names events and nodes in the terms of the graph files, so that their times add up across worlds and reloads.

use std::cmp::Ordering;
use std::fmt;

use bpvm_vm::Location;
use bpvm_vm::bytecode::{Code, FunctionId, Op};
use bpvm_vm::internal::OpId;

/// What started a call into graphs: an event, a function that the host called, or the rest of a chain after a wait.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct EventName {
    pub blueprint: String,
    /// Such as `Door.Tick`.
    pub name: String,
}

impl EventName {
    pub fn of(code: &Code, entry: FunctionId) -> Self {
        let function = &code.functions[entry];
        let blueprint = function.class.map_or("(no blueprint)", |class| &code.classes[code.written_class(class)].name);
        Self { blueprint: blueprint.to_owned(), name: function.name.clone() }
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct NodeName(pub Location);

impl NodeName {
    /// The node that an op came from. An op of a standard macro, or of a standard function that was inlined, counts for the
    /// node that uses that.
    pub fn of(code: &Code, (function, label): OpId) -> Self {
        let site = code.functions[function].sites[label];
        let mut outward =
            std::iter::successors(Some(site), |&site| code.sites[site].placed_at.or(code.sites[site].called_from));
        Self(code.locate(outward.find(|&site| !code.sites[site].is_standard).unwrap_or(site)))
    }

    fn key(&self) -> impl Ord {
        let Location { file, line, column, graph, node, .. } = &self.0;
        (file, line, column, graph, node)
    }
}

impl Ord for NodeName {
    fn cmp(&self, other: &Self) -> Ordering {
        self.key().cmp(&other.key())
    }
}

impl PartialOrd for NodeName {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl fmt::Display for NodeName {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} of {}", self.0.node, self.0.graph)
    }
}

/// The name of the host's node that an op calls, if it calls one.
pub fn host_node(code: &Code, (function, label): OpId) -> Option<&str> {
    let Op::Host { node, .. } = code.functions[function].ops[label] else { return None };
    Some(&code.externs[node].name)
}
