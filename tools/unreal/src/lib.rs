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

use bpvm_vm::catalog::Catalog;

use self::convert::{Converted, convert};
#[doc(hidden)]
pub use self::loader::{UnrealLoader, source_path};
#[doc(hidden)]
pub use self::report::one_line;
#[doc(hidden)]
pub use self::summary::{Remark, Summary};
use self::write::Layout;
use bpvm_compiler::diagnostics::{Diagnostics, Problems, Sources, Span};
use bpvm_compiler::driver::Job;
use bpvm_compiler::model::ForeignFile;

/// What [`import`] makes of Unreal's text.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Imported {
    /// The text of a graph file.
    pub graph: String,
    /// For people to read: how many nodes there were, the externs, links to nodes that were not copied, and each
    /// approximation.
    pub report: String,
}

/// Turns copied Blueprint nodes and exported Blueprints into one graph file. Each of `files` is a name and its contents.
///
/// ```
/// let text = std::fs::read("../../tests/import/door.t3d")?;
/// let imported = bpvm::import(&[("door.t3d", text)])?;
///
/// // The report lists what the graph needs of the engine, which the host supplies.
/// let mut engine = bpvm::Library::<()>::new();
/// let pins = ["bNewActorEnableCollision", "Target: Actor"];
/// engine.action("SetActorEnableCollision", pins, |_: bool, _: Option<bpvm::Object>| ());
/// let program = bpvm::compile_str("door.ron", &imported.graph, &engine)?;
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
///
/// # Errors
///
/// If a file is no T3D, is damaged, or holds another kind of graph.
pub fn import(files: &[(impl AsRef<str>, impl AsRef<[u8]>)]) -> Result<Imported, Diagnostics> {
    let (graph, summary) = import_with_summary(files)?;
    Ok(Imported { graph, report: summary.to_string() })
}

/// Does what [`import`] does, and gives the text of the graph file with the report as data.
#[doc(hidden)]
pub fn import_with_summary(files: &[(impl AsRef<str>, impl AsRef<[u8]>)]) -> Result<(String, Summary), Diagnostics> {
    let mut sources = Sources::default();
    let mut problems = Problems::default();
    let mut inputs = Vec::new();
    for (path, bytes) in files {
        inputs.push(ForeignFile { path: path.as_ref(), bytes: bytes.as_ref(), imported_at: Span::NOWHERE });
    }
    match convert(&inputs, Layout::OneGraph, &mut sources) {
        Ok(Converted { graphs, mut summary }) => {
            let graph = graphs.concat();
            summary.mistakes = mistakes_in(&graph);
            Ok((graph, summary))
        }
        Err(problem) => {
            problems.report(problem);
            Err(problems.finish(&sources))
        }
    }
}

/// Compiles the result and returns its errors. Unreal lets a Blueprint with errors be copied, and some of them carry
/// over, so the report ends with these.
fn mistakes_in(graph: &str) -> Diagnostics {
    let job = Job { path: "the result", catalog: &Catalog::standard(), options: &bpvm_compiler::Options::default() };
    job.mistakes(&mut [(job.path, graph)].as_slice())
}
