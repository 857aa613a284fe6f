//! A sampling profiler for optimised code. A world only publishes where it is; the clock, the thread, the table and the trace
//! are here.
//!
//! A host depends on `bpvm`, or on this crate and `bpvm-vm` if it ships packs and no compiler.
#![deny(missing_docs)]
#![forbid(unsafe_code)]

mod collector;
mod names;
mod profile;
mod profiler;
mod samples;
mod table;
mod trace;

pub use self::profile::{NodeTiming, Profile, Timing};
pub use self::profiler::Profiler;
