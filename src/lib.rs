//! An embeddable virtual machine for Blueprint-style visual scripts.
//!
//! [`compile`] turns graph files into a [`Program`], and a [`World`] runs it, one frame at a time.

pub use bpvm_compiler::{Compiled, Diagnostics, Files, Loader, Options, compile};
pub use bpvm_vm::catalog::Catalog;
pub use bpvm_vm::{Error, Object, Output, Program, Report, Settings, Value, World};
