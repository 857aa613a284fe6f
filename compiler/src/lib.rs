//! The compiler of bpvm.

pub mod backend;
pub mod ir;
