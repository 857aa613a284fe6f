//! Compares and merges graph files by node, pin and member, and not by line.
//!
//! Both read a file as an *outline*: nested lists of named parts, whatever its layout. [`merge`] edits our text as little as it can,
//! and then has the compiler look for mistakes that neither side has. This crate writes no files.
//!
//! ```
//! use bpvm_merge::{Diff, Program, Three};
//!
//! let file = |variables: &str| format!(r#"(version: 1, blueprints: {{"Door": (variables: [{variables}])}})"#);
//! let files = Three { base: r#""Gold: Int = 1""#, ours: r#""Gold: Float = 1""#, theirs: r#""Gold: Int = 5""# }.map(file);
//! let catalog = &bpvm_vm::catalog::Catalog::standard();
//! let program = &mut Program { path: "door.ron", main: None, externs: &[], catalog, loader: &mut bpvm_compiler::Files };
//!
//! let merged = bpvm_merge::merge(files.as_ref().map(String::as_bytes), program, 7);
//! assert_eq!(merged.bytes, file(r#""Gold: Float = 5""#).as_bytes());
//!
//! let Diff::Parts(comparison) = bpvm_merge::diff(files.base.as_bytes(), &merged.bytes, program) else { panic!() };
//! assert_eq!(comparison.changes[0].to_string(), "changed blueprint Door, variable Gold: Int = 1 -> Float = 5");
//! ```
#![deny(missing_docs)]
#![forbid(unsafe_code)]

mod align;
mod analysis;
mod audit;
mod bindings;
mod blame;
mod changes;
mod diff;
mod drawing;
mod evidence;
mod follow;
mod lineage;
mod lines;
mod markers;
mod merge;
mod merger;
mod neighbours;
mod order;
mod outline;
mod path;
mod program;
mod reach;
mod report;
mod rows;
mod shape;
mod splice;
mod three;
mod unresolved;
mod version;
mod words;

pub use self::changes::{Action, Change};
pub use self::diff::{Comparison, Diff, diff};
pub use self::merge::{Merged, merge, merge_among};
pub use self::merger::Conflict;
pub use self::neighbours::Neighbour;
pub use self::path::{Path, Step};
pub use self::program::Program;
pub use self::shape::Part;
pub use self::three::Three;
