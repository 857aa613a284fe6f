//! The compiler of bpvm.
