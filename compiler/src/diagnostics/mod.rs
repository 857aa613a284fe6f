//! Errors and warnings, and the source text that they point at.
//!
//! A stage builds a [`Problem`] and reports it to [`Problems`]. At the end, those become the [`Diagnostics`] that the user
//! sees, which no longer refer to the compiler's files.

mod collector;
mod damage;
mod patches;
mod problem;
mod report;
mod source;

pub use bpvm_vm::bytecode::FileId;

pub use self::collector::{MAX_PROBLEMS, MAX_SIZE, Problems};
pub use self::damage::Damage;
pub use self::patches::{Anchor, Patch};
pub use self::problem::{Problem, Replacement, Severity};
pub use self::report::{Diagnostic, Diagnostics, Location};
pub use self::source::{SourceFile, Sources, Span};
