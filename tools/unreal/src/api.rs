//! The entry points that a host calls: from the bytes of Unreal's files to one graph file and a report.

use bpvm_compiler::diagnostics::{Diagnostics, Problems, Sources, Span};
use bpvm_compiler::driver::Job;
use bpvm_compiler::model::ForeignFile;
use bpvm_vm::catalog::Catalog;

use crate::convert::{Converted, convert};
use crate::summary::Summary;
use crate::write::Layout;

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
/// They may include the `.values` files that `export_blueprints.py` writes beside exports.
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
