//! The virtual machine of bpvm. It knows no graphs, files or clock.

#[doc(hidden)]
pub mod catalog;
#[doc(hidden)]
pub mod code;
mod exec;
mod library;
mod program;

pub use program::{Program, VerifyError};
