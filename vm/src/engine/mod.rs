//! Runs verified code, one entry at a time. An *entry* is a call into graphs from outside them: by the host, or by the
//! scheduler for a tick, a wait or a timer.
//!
//! [`interp`] defines every op, as one `match`, and unoptimised builds run nothing else. Optimised ones run [`threaded`]
//! handlers, which do the common case of the common ops and hand all the rest to [`Machine::step`]. So does the native
//! code of `jit`. [`simd`] runs a `Tick` for many actors at once.
//!
//! # Invariants
//!
//! The safety comments in this folder refer to these by name.
//!
//! - **Valid cursor.** The [`Cursor`](machine::Cursor) is at an op of a verified function. Its frame belongs to a live call
//!   of that function and is linked to its caller, and its Self is an instance of the function's class, if it has one. Every
//!   slot of both holds a value of its kind. Pushing a frame establishes this, and every op preserves it.
//! - **Current op.** The cursor is valid, and the arguments that describe an op (its decoded form, slots, places, ids and
//!   input values) come from the op at the cursor. So the rules of [`verify`](crate::verify) hold for them: slots are inside
//!   the frame, fields inside the instance and labels inside the function, and all have the kinds that the op expects.
//! - **Stack room.** Below the running frame, the [stack](crate::world::Stack) has room for the frame's link and for the
//!   inputs and results of any one op (the *scratch area*), or else for the frame of any callee that is not wide. Outside
//!   any call, it has room for an entry's arguments and outputs too.
//!
//! [`registers`] has the accessors through which debug builds check the first two. Safe code gets proofs instead of
//! pointers: a [`CurrentOp`](registers::CurrentOp) to look at the op that is about to run, and an [`IdleMachine`] and a
//! [`PreparedCall`](prepared::PreparedCall) to start an entry.

mod agenda;
mod budget;
mod constants;
mod decode;
mod executable;
mod fuel;
mod host_node;
mod host_state;
mod inputs;
mod interp;
mod intrinsic;
#[cfg(feature = "jit")]
mod jit;
mod lifecycle;
mod linked;
mod machine;
mod prepared;
mod profiling;
mod registers;
mod simd;
mod threaded;
mod ticks;

pub use host_node::{Erased, ErasedFlat, ErasedNode, HostCall, HostCallParts, failed};
pub use host_state::HostState;
pub use interp::from_host::{FlatCallee, ResolvedMethod};
#[cfg(feature = "jit")]
pub use jit::Jit;
pub use linked::Linked;
pub use machine::{IdleMachine, Machine};
pub use simd::{BatchScheduler, Obstacle, Roster};
#[cfg(feature = "testing")]
pub use threaded::HAS_THREADED_HANDLERS;
