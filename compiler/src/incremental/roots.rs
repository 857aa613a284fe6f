//! What is known of each root, which is a graph that gets expanded, and which macros it depends on.

use bpvm_vm::bytecode::{Id, Table};
use foldhash::HashSet;

use crate::check::graph::{Graph, GraphId};
use crate::declare::symbols::MacroId;
use crate::diagnostics::{Problem, Problems};
use crate::expand::Expansion;

#[derive(Default)]
pub struct Root {
    pub is_expandable: bool,
    /// The bodies of the macros in it, at any depth, in the order in which they would be checked.
    pub bodies: Vec<GraphId>,
    /// The macros that it or those bodies place.
    pub macros: Vec<MacroId>,
    /// Whether giving it bodies may report something. Which placing a report names depends on all such roots.
    pub is_faulty: bool,
    pub expansion_problems: Vec<Problem>,
    /// `None` until it has been lowered, which needs a program without other mistakes.
    pub lowering_problems: Option<Vec<Problem>>,
}

impl Root {
    /// Expands a root whose placings have their bodies. `problems` must be recording.
    pub fn expanded(graphs: &Table<GraphId, Graph>, id: GraphId, problems: &mut Problems) -> Self {
        let mut bodies = Vec::new();
        let mut macros = Vec::new();
        let mut seen = HashSet::default();
        let mut pending = vec![id];
        while let Some(graph) = pending.pop() {
            for (placed, body) in graphs[graph].placings() {
                macros.push(placed);
                if let Some(body) = body.filter(|&body| seen.insert(body)) {
                    bodies.push(body);
                    pending.push(body);
                }
            }
        }
        let is_faulty = |&body: &GraphId| graphs[body].trace.source.is_none() && !graphs[body].trace.errors.is_empty();
        Expansion::new(graphs, id, problems);
        Self {
            is_expandable: true,
            is_faulty: bodies.iter().any(is_faulty),
            bodies,
            macros: distinct(macros),
            expansion_problems: problems.take_log(),
            lowering_problems: None,
        }
    }

    /// A root that is too large to expand, or has a macro that contains itself.
    pub fn refused(graph: &Graph) -> Self {
        Self { macros: placed_macros(graph), is_faulty: true, ..Self::default() }
    }
}

/// The macros that a graph itself places.
pub fn placed_macros(graph: &Graph) -> Vec<MacroId> {
    distinct(graph.placings().map(|(id, _)| id).collect())
}

fn distinct(mut macros: Vec<MacroId>) -> Vec<MacroId> {
    macros.sort_unstable();
    macros.dedup();
    macros.shrink_to_fit();
    macros
}

/// The `edited` macros, and all that place one of them at any depth. `placed` has the macros that each of the program's places.
pub fn with_users(mut edited: Vec<MacroId>, placed: &[Vec<MacroId>]) -> HashSet<MacroId> {
    let mut users = vec![Vec::new(); if edited.is_empty() { 0 } else { placed.len() }];
    for (user, inner) in placed.iter().enumerate().take(users.len()) {
        for id in inner.iter().filter(|id| id.index() < placed.len()) {
            users[id.index()].push(MacroId::at(user));
        }
    }
    let mut found = HashSet::default();
    while let Some(id) = edited.pop() {
        if found.insert(id) {
            edited.extend(&users[id.index()]);
        }
    }
    found
}
