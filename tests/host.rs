//! The tests that use bpvm as a library. They share one binary, which is quicker to build than many.

mod api;
mod generated;
#[cfg(feature = "jit")]
mod native;
mod runaway;
mod saving;
mod support;
