//! Direct-threaded code: each instruction holds the address of its handler, and each handler ends by calling the next.
//!
//! A handler is specialised, through generics, to its operator and to where its operands live. It does only the common
//! case. Until it has changed anything, it may take the slow path, which hands its op to `Machine::step`.
//!
//! Rust does not promise that those tail calls become jumps, so correctness does not depend on it. Handlers count their
//! dispatches and return to `Machine::run_handlers` every so often, which bounds the host's stack either way.
//!
//! # Invariant
//!
//! **Encoding.** A handler runs only with a [valid cursor](super#invariants), at an instruction that was built for it from
//! the op at that cursor. So each operand word means what the handler's comment says, and holds a slot, offset, label or
//! pointer of that verified op. Only the constructors beside each handler build instructions, and only [`link`] calls them.
#![allow(unsafe_code)]

mod access;
mod arithmetic;
mod calls;
mod control;
mod dispatch;
mod equality;
mod fused;
mod instr;
mod keys;
mod link;
mod operands;
mod places;
mod plan;
mod planner;
mod returns;
mod values;
mod walk;

pub use instr::{Instr, MAX_FUEL_PER_RUN};
pub use link::{Linker, SideTables};

/// Whether this build runs threaded handlers. Without them, the interpreter's `step` runs every op.
pub const HAS_THREADED_HANDLERS: bool = cfg!(threaded);
