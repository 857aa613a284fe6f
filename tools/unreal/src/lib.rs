//! The importer: converts T3D, the text that Unreal's editor copies and exports, to a graph file.
//!
//! `convert` runs these steps in order:
//!
//! | step | result |
//! | --- | --- |
//! | `input` | the files, decoded to text |
//! | `t3d` | blueprints as Unreal holds them: graphs of nodes with typed, linked pins |
//! | `declare` | the program's classes, types and signatures |
//! | `translate` | a `draft` of each graph, in bpvm's nodes. The `kismet` table covers Unreal's function libraries |
//! | `write` | the text of the graph file |
//!
//! Throughout the crate, a *node* is one of Unreal's, and an *item* is one of the bpvm nodes that it becomes.
#![deny(missing_docs)]
#![forbid(unsafe_code)]

mod api;
mod convert;
mod declare;
mod draft;
mod input;
mod kismet;
#[cfg(test)]
mod kismet_tests;
mod loader;
mod naming;
mod report;
mod standard;
mod summary;
mod t3d;
mod translate;
mod types;
mod write;

#[doc(hidden)]
pub use self::api::import_with_summary;
pub use self::api::{Imported, import};
#[doc(hidden)]
pub use self::loader::{UnrealTranslator, source_path, values_path};
#[doc(hidden)]
pub use self::report::one_line;
#[doc(hidden)]
pub use self::summary::{Remark, Summary};
