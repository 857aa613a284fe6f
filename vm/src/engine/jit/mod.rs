//! The native tier: compiles hot functions with Cranelift, and switches between their code and the interpreter.
//!
//! Native code uses the interpreter's frames, and does only the common case of each op. It has two ways to do the rest:
//!
//! - The *slow path* calls [`Machine::step`](super::machine::Machine::step) for one op, and then carries on natively.
//! - A *side exit* makes every native call return at once. The interpreter carries on from that op, with the same
//!   frames.
//!
//! So warnings, faults and limits are written once, and the host's stack holds nothing that the frames cannot. The
//! interpreter returns to native code at an *OSR entry* (on-stack replacement): the start of a function or of a loop.
//!
//! | stage | modules |
//! | --- | --- |
//! | decide what to compile | [`hotness`], [`background`], [`inlining`] |
//! | analyse a function | [`analysis`], from [`control_flow`], [`route`], [`strategy`], [`liveness`], [`facts`], [`clobbers`] and [`invariant_arrays`] |
//! | generate its code | [`translate`], [`tables`], [`compiler`] |
//! | run it | [`enter`], [`ticks`], [`runtime`], [`routines`] |

mod analysis;
mod background;
mod clobbers;
mod compiler;
mod control_flow;
mod enter;
mod facts;
mod hotness;
mod inlining;
mod invariant_arrays;
mod liveness;
mod route;
mod routines;
mod runtime;
mod strategy;
mod tables;
mod ticks;
mod translate;

pub(super) use hotness::Arrival;
pub use hotness::Jit;
