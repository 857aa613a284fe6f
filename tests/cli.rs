//! The tests that run the command `bpvm`, and those of the source tree. They share one binary, which is quicker to build
//! than many.

mod command;
mod import;
mod layers;
mod library;
mod pictures;
mod support;
