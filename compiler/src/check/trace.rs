//! Notes what checking one graph has led to besides the graph itself, so that it can later be checked again on its own.

use std::collections::BTreeSet;
use std::ops::Range;

use bpvm_vm::bytecode::{ClassId, FieldId, Id};

use super::details;
use super::graph::Graph;
use crate::declare::symbols::{Home, MacroId, RoutineId, RoutineKind, Symbols};
use crate::diagnostics::Problems;

/// A graph that a file spells out.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Written {
    Events(ClassId),
    Function(RoutineId),
    /// A state, by its machine's variable and its own number.
    State(FieldId, usize),
    /// A macro, apart from any placing.
    Macro(MacroId),
}

#[derive(Default)]
pub struct Trace {
    /// `None` for a graph that the compiler made, and for a macro's body at a placing.
    pub source: Option<Written>,
    /// Which errors are its own, as [`Problems::errors`] counts them.
    pub errors: Range<usize>,
    /// The indices of the standard members that it uses.
    pub members: BTreeSet<usize>,
    /// The hidden events that it has added, in order.
    pub hidden_events: Vec<RoutineId>,
}

/// Runs the check of one graph, holds the result to the `details` of what it uses, and gives it its trace.
pub fn traced<'a>(
    symbols: &mut Symbols<'a>,
    problems: &mut Problems,
    source: Option<Written>,
    check: impl FnOnce(&mut Symbols<'a>, &mut Problems) -> Graph,
) -> Graph {
    let first_error = problems.errors();
    let first_routine = symbols.routines.len();
    let mut hidden_events: Vec<RoutineId> = symbols.spare_events.iter().rev().copied().collect();
    symbols.standard.recent.clear();

    let graph = check(symbols, problems);
    // A macro's graph does not say whose it is, so its own check does this.
    if !matches!(source, None | Some(Written::Macro(_))) {
        details::check(symbols, problems, &graph, graph.class(&symbols.types.code).map_or(Home::Program, Home::Class));
    }

    let added = (first_routine..symbols.routines.len()).map(RoutineId::at);
    hidden_events.extend(added.filter(|&id| matches!(symbols.routines[id].kind, RoutineKind::Event)));
    let members = std::mem::take(&mut symbols.standard.recent);
    Graph { trace: Trace { source, errors: first_error..problems.errors(), members, hidden_events }, ..graph }
}
