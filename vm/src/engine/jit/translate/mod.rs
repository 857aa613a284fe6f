//! Translates one function's bytecode to Cranelift IR, an op at a time.
//!
//! An op changes nothing until all of its guards have passed, so the interpreter can always run it again from its
//! start. [`translator`] has the state, [`ops`] the main loop, and each other module the code for one family of ops.
#![forbid(unsafe_code)]

mod arithmetic;
mod arrays;
mod calls;
mod containers;
mod emit;
mod exits;
mod frame;
mod inline;
mod jumps;
mod objects;
mod ops;
mod places;
mod translator;

use std::mem::offset_of;

use cranelift_codegen::ir::condcodes::IntCC;
use cranelift_codegen::ir::types::I64;
use cranelift_codegen::ir::{InstBuilder, Value};
use cranelift_frontend::FunctionBuilder;

use self::emit::Emitter;
pub use self::emit::word_signature;
pub use self::translator::Environment;
use self::translator::{Activation, Translator};
use super::liveness::Analysis;
use super::runtime::Context;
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
    let callee_depth = callee_depth(&mut emit, depth_left);
    let activation = Activation { frame, this, depth_left, callee_depth, fuel };

    let first = match entry {
        EntryKind::Call => Label(0),
        EntryKind::Loop(header) => header,
    };
    let mut translator = Translator::new(&mut emit, tables, environment, id, first, analysis, activation);
    if let EntryKind::Call = entry {
        translator.clear_slots();
    }
    translator.load_registers(analysis.live_before[first], 0);
    translator.hoist_arrays(first);
    translator.translate_body();
    translator.emit_exit_blocks();
}

/// The `depth_left` to pass to callees: one less than the function's own, or -1 if the host's stack has no room for
/// them.
fn callee_depth(emit: &mut Emitter<'_, '_>, depth_left: Value) -> Value {
    let stack_pointer = emit.ins().get_stack_pointer(I64);
    let limit = emit.context_field(offset_of!(Context, stack_limit));
    let has_room = emit.ins().icmp(IntCC::UnsignedGreaterThan, stack_pointer, limit);
    let zero = emit.word(0);
    let depth_left = emit.ins().select(has_room, depth_left, zero);
    emit.add(depth_left, -1)
}
