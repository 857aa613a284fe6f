//! The second half of lowering: from one control-flow graph for each source graph to one body for each function.
//!
//! It knows nothing of nodes. All that it decides, such as which values become fields, is the same with or without
//! optimisation, so every tier saves the same state.

mod call_graph;
mod entries;
mod frames;
mod recall;
mod sequences;
mod stateful;
mod transient;
mod unresolved;
mod zero_init;

use self::call_graph::CallGraph;
use self::frames::GraphFunctions;
use crate::ir::body::Body;
use crate::ir::{Functions, Module};

/// Gives each function a body with plain jumps, and adds a field for each value that must outlive a call.
pub fn build_bodies(module: Module) -> Functions {
    let Module { mut code, graphs } = module;
    let graphs: Vec<GraphFunctions> = graphs.into_iter().map(|graph| GraphFunctions::new(graph, &mut code)).collect();
    let events = graphs.iter().filter(|graph| graph.has_frame()).flat_map(GraphFunctions::bodies);
    let mut calls = CallGraph::new(&code, graphs.iter().flat_map(GraphFunctions::bodies), events);
    let mut bodies: Vec<Body> = graphs.into_iter().flat_map(|graph| graph.store_frame(&mut calls, &mut code)).collect();
    stateful::keep_saved(&mut code);
    recall::insert_recalls(&mut bodies, &calls, &code);
    Functions { code, bodies }
}
