//! Turns bodies over virtual registers into bytecode: places releases, assigns slots, and lays out the ops.

mod coalesce;
mod emit;
mod empty_slots;
mod extend;
mod release;
mod slots;
mod tail_duplicate;

use bpvm_vm::bytecode::Code;

use crate::ir::Functions;
use crate::ir::simplify_cfg::simplify_cfg;

/// Fills in every function's slots and ops. With `optimise` it also shortens jumps, and allows the code to run in lanes.
pub fn generate(functions: Functions, optimise: bool) -> Code {
    let ticks = functions.ticks();
    let Functions { mut code, bodies } = functions;
    for mut body in bodies {
        extend::extend_strings(&mut body);
        coalesce::coalesce(&mut body, &code.types);
        empty_slots::skip_empty_registers(&mut body);
        release::release(&mut body);
        slots::assign(&mut body);
        if optimise {
            simplify_cfg(&mut body);
            let may_run_in_lanes = ticks.contains(&body.function);
            tail_duplicate::duplicate_tails(&mut body, may_run_in_lanes);
        }
        emit::emit(body, &mut code);
    }
    Code { lanes: optimise, ..code }
}
