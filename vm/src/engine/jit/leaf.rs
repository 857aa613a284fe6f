//! Decides which functions may be inlined into native code.
#![forbid(unsafe_code)]

use super::control_flow::has_loop;
use super::liveness::Analysis;
use super::strategy::Strategy;
use crate::bytecode::FunctionId;
use crate::engine::linked::Linked;

const MAX_OPS: usize = 32;

/// A small function with no loop, call or slow path, whose slots all fit in registers. It needs no frame.
pub struct Leaf {
    pub function: FunctionId,
    pub analysis: Analysis,
}

impl Leaf {
    pub fn of(program: &Linked, id: FunctionId) -> Option<Self> {
        let function = &program.code.functions[id];
        if function.ops.len() > MAX_OPS {
            return None;
        }
        let analysis = Analysis::of(program, function)?;
        let is_all_inline = analysis.strategies.items().iter().all(|&strategy| strategy == Strategy::Inline);
        let fits_registers = analysis.promoted.count_ones() as usize == function.slots.len();
        (is_all_inline && fits_registers && !has_loop(function)).then_some(Self { function: id, analysis })
    }
}
