//! Checks that the marks and the flow graph of an audited program name only what exists.

use super::rule::{Check, ensure};
use crate::bytecode::{Code, Edge, FlowGraph, Mark};

pub fn flow_graph(code: &Code, graph: &FlowGraph) -> Check {
    let is_sound = |edge: &Edge| match *edge {
        Edge::Block(block) => graph.blocks.get(block).is_some(),
        Edge::Assert(site) => code.sites.get(site).is_some(),
        Edge::Method(class, _) | Edge::Create(class) | Edge::CreateAny(class) => code.classes.get(class).is_some(),
        // These ids are only used as keys of maps, never as indices.
        Edge::Wait(_)
        | Edge::Function(_)
        | Edge::OwnMethod(_)
        | Edge::OwnBroadcast(_)
        | Edge::Broadcast(_)
        | Edge::KeptDelegate(_)
        | Edge::PausedTimer => true,
    };
    ensure(graph.blocks.items().iter().flatten().all(is_sound), "an edge of the flow graph leads nowhere")?;
    ensure(graph.named_classes.iter().all(|&class| code.classes.get(class).is_some()), "no such class")?;
    ensure(graph.entries.values().all(|&block| graph.blocks.get(block).is_some()), "no such block")
}

pub fn mark(code: &Code, mark: Mark, args: usize) -> Check {
    match mark {
        Mark::Waits(site, _) => ensure(code.sites.get(site).is_some(), "no such site"),
        Mark::Binds(_) | Mark::Unbinds(_) | Mark::UnbindsAll(_) | Mark::Keeps(_) => {
            ensure(args >= 2, "the mark lacks its delegate")
        }
        Mark::Asserts(_) | Mark::Cancels(_) | Mark::Resumes(_) | Mark::Finishes => Ok(()),
    }
}
