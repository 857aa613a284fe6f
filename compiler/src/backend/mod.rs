//! Turns control-flow graphs into bytecode.
//!
//! Each entry of a graph becomes a `Body`: blocks of ops over virtual registers, which may be written many times.
//! Every pass takes a body to another with the same meaning, in time that grows with its size alone.

mod body;
mod budget;
mod calls;
mod coalesce;
mod emit;
mod entries;
mod extend;
mod frames;
mod lists;
mod liveness;
mod optimise;
mod order;
mod ranges;
mod recall;
mod release;
mod sequences;
mod sets;
mod slots;
mod stateful;
mod tidy;
mod transient;
mod zero;

use bpvm_vm::bytecode::{Code, FunctionId, MethodId};
use bpvm_vm::catalog::Catalog;
use foldhash::HashSet;

use self::body::Body;
use self::calls::CallGraph;
use self::frames::Unit;
use crate::ir::Module;

/// Fills in every function's slots and ops. With `optimise` the code also allows lanes.
pub fn compile(module: Module, catalog: &Catalog, optimise: bool) -> Code {
    let Module { mut code, graphs } = module;
    let units: Vec<Unit> = graphs.into_iter().map(|graph| Unit::new(graph, &mut code)).collect();
    let events = units.iter().filter(|unit| unit.has_frame()).flat_map(Unit::bodies);
    let mut calls = CallGraph::new(&code, units.iter().flat_map(Unit::bodies), events);
    let mut bodies: Vec<Body> = units.into_iter().flat_map(|unit| unit.store_frame(&mut calls, &mut code)).collect();
    stateful::keep_saved(&mut code);
    recall::insert_recalls(&mut bodies, &calls, &code);
    bodies.iter_mut().for_each(zero::zero_registers);
    if optimise {
        bodies = optimise::optimise(bodies, &mut code, catalog);
    }
    let ticks = ticks(&code);
    for mut body in bodies {
        extend::extend_strings(&mut body);
        coalesce::coalesce(&mut body, &code.types);
        zero::skip_empty_registers(&mut body);
        release::release(&mut body);
        slots::assign(&mut body);
        if optimise {
            tidy::tidy(&mut body);
            let may_run_in_lanes = ticks.contains(&body.function);
            optimise::shortcut(&mut body, may_run_in_lanes);
        }
        emit::emit(body, &mut code);
    }
    Code { lanes: optimise, ..code }
}

fn ticks(code: &Code) -> HashSet<FunctionId> {
    let methods = code.classes.items().iter().flat_map(|class| &class.methods);
    methods.filter(|(method, _)| *method == MethodId::TICK).map(|&(_, function)| function).collect()
}
