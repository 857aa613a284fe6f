//! Turns bodies over virtual registers into bytecode: places releases, assigns slots, and lays out the ops.

mod coalesce;
mod emit;
mod empty_slots;
mod extend;
mod release;
mod slots;
mod tail_duplicate;

use bpvm_vm::bytecode::{Code, Types};

use crate::ir::Functions;
use crate::ir::body::Body;
use crate::ir::simplify_cfg::simplify_cfg;

/// Fills in every function's slots and ops. With `optimise` it also shortens jumps, and allows the code to run in lanes.
pub fn generate(functions: Functions, optimise: bool) -> Code {
    let ticks = functions.ticks();
    let Functions { mut code, bodies } = functions;
    for mut body in bodies {
        assign_slots(&mut body, &code.types);
        if optimise {
            let is_tick = ticks.contains(&body.function);
            shorten_jumps(&mut body, is_tick);
        }
        emit::emit(body, &mut code);
    }
    Code { lanes: optimise, ..code }
}

/// The part of [`generate`] that concerns one optimised body alone.
pub fn prepare(body: &mut Body, types: &Types, is_tick: bool) {
    assign_slots(body, types);
    shorten_jumps(body, is_tick);
}

/// The rest of [`generate`], for bodies that have been [prepared](prepare).
pub fn assemble(Functions { mut code, bodies }: Functions) -> Code {
    for body in bodies {
        emit::emit(body, &mut code);
    }
    Code { lanes: true, ..code }
}

fn assign_slots(body: &mut Body, types: &Types) {
    extend::extend_strings(body);
    coalesce::coalesce(body, types);
    empty_slots::skip_empty_registers(body);
    release::release(body);
    slots::assign(body);
}

fn shorten_jumps(body: &mut Body, may_run_in_lanes: bool) {
    simplify_cfg(body);
    tail_duplicate::duplicate_tails(body, may_run_in_lanes);
}
