//! Runs verified code, one entry from outside at a time.
//!
//! [`interp`] defines every op, as one `match`, and unoptimised builds run nothing else. Optimised ones run [`threaded`]
//! handlers, which do the common case of the common ops and hand all the rest to [`Machine::step`]. So does the native
//! code of `jit`. [`simd`] runs a `Tick` for many actors at once.
//!
//! The `unsafe fn`s here rest on the rules that [`verify`](crate::verify) states, and on a [`Cursor`](machine::Cursor) that
//! is at an op of the function whose frame it names.
#![allow(unsafe_op_in_unsafe_fn)]

mod budget;
mod executable;
mod fuel;
mod host_node;
mod host_state;
mod interp;
mod intrinsic;
#[cfg(feature = "jit")]
mod jit;
mod linked;
mod machine;
mod simd;
mod threaded;
mod ticks;

pub use executable::Executable;
pub use host_node::{Erased, ErasedFlat, HostCall, LinkedExtern, failed};
pub use host_state::HostState;
pub use interp::host::FlatCallee;
#[cfg(feature = "jit")]
pub use jit::Jit;
pub use linked::Linked;
pub use machine::Machine;
pub use simd::{BatchScheduler, Lanes, Obstacle};
#[cfg(feature = "testing")]
pub use threaded::HAS_THREADED_HANDLERS;
pub use ticks::Notified;
