//! Translates one function's bytecode to Cranelift IR, an op at a time.
//!
//! An op changes nothing until all of its guards have passed, so the interpreter can always run it again from its
//! start. [`translator`] has the state, [`ops`] the main loop, and each other module the code for one family of ops.
#![forbid(unsafe_code)]

mod arithmetic;
mod arrays;
mod calls;
mod containers;
mod dispatch;
mod emit;
mod equality;
mod exits;
mod frame;
mod inline;
mod jumps;
mod maps;
mod nodes;
mod objects;
mod ops;
mod places;
mod translator;

use cranelift_codegen::ir::types::I64;
use cranelift_frontend::FunctionBuilder;

use self::emit::Emitter;
pub use self::emit::word_signature;
pub use self::translator::Environment;
use self::translator::{Activation, Translator};
use super::analysis::Analysis;
use super::tables::ClassTables;
use crate::bytecode::{FunctionId, Label};

/// Where native code takes over a function.
#[derive(Clone, Copy)]
pub enum EntryKind {
    /// At its first op, with only the arguments in the frame.
    Call,
    /// At a loop header. Each hot loop gets its own copy of the function, since a second way into a loop would slow it
    /// down.
    Loop(Label),
}

impl EntryKind {
    pub fn first(self) -> Label {
        match self {
            Self::Call => Label(0),
            Self::Loop(header) => header,
        }
    }
}

/// Writes the body of a [`NativeCode`](super::runtime::NativeCode).
pub fn translate(
    builder: &mut FunctionBuilder<'_>,
    environment: Environment<'_>,
    tables: &mut ClassTables,
    id: FunctionId,
    entry: EntryKind,
    analysis: &Analysis,
) {
    let prologue = builder.create_block();
    builder.append_block_params_for_function_params(prologue);
    builder.switch_to_block(prologue);
    builder.seal_block(prologue);
    let &[context, frame, this, initial_fuel, depth_left] = builder.block_params(prologue) else {
        unreachable!("native code has five parameters")
    };
    let fuel = builder.declare_var(I64);
    builder.def_var(fuel, initial_fuel);
    let mut emit = Emitter::new(builder, context);
    let activation = Activation { frame, this, depth_left, fuel };

    let first = entry.first();
    let mut translator = Translator::new(&mut emit, tables, environment, id, first, analysis, activation);
    if let EntryKind::Call = entry {
        translator.clear_slots();
    }
    translator.load_registers(analysis.registers.live_before[first]);
    translator.hoist_arrays(first);
    translator.translate_body();
    translator.emit_exit_blocks();
}
