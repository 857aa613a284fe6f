//! Gathers all that the translator needs to know about a function.
#![forbid(unsafe_code)]

use super::facts::Facts;
use super::invariant_arrays::{InvariantLoop, invariant_loops};
use super::liveness::Registers;
use super::route::Route;
use super::strategy::Strategy;
use crate::bytecode::{FunctionId, Label, Table};
use crate::engine::linked::Linked;

pub struct Analysis {
    pub routes: Table<Label, Option<Route>>,
    pub strategies: Table<Label, Strategy>,
    pub registers: Registers,
    pub facts: Facts,
    /// In the order of their ops.
    pub invariant_loops: Vec<InvariantLoop>,
}

impl Analysis {
    /// Analyses a function that is entered at the op `first`. Returns `None` if its loops nest too deeply for that.
    pub fn of(program: &Linked, id: FunctionId, first: Label) -> Option<Self> {
        let function = &program.code.functions[id];
        let routes = Route::of_all(program, id);
        let strategies = strategies(program, id, &routes);
        let registers = Registers::of(program, function)?;
        let facts = Facts::of(program, function, first, &routes, &strategies, registers.promoted)?;
        let invariant_loops = invariant_loops(program, function, &strategies);
        Some(Self { routes, strategies, registers, facts, invariant_loops })
    }
}

pub fn strategies(program: &Linked, id: FunctionId, routes: &Table<Label, Option<Route>>) -> Table<Label, Strategy> {
    let ops = program.code.functions[id].ops.iter();
    ops.map(|(label, op)| Strategy::of(program, op, routes[label].as_ref())).collect()
}
