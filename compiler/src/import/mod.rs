//! From the text that Unreal's editor copies and exports, T3D, to a graph file.
//!
//! | step | gives |
//! | --- | --- |
//! | `unreal` | blueprints as Unreal holds them: graphs of nodes with typed, linked pins |
//! | `declare` | the program's classes, types and signatures |
//! | `translate` | a `draft` of each graph, in bpvm's nodes; `kismet` says which those are for Unreal's libraries |
//! | `write` | the text |

mod declare;
mod draft;
mod input;
mod kismet;
mod naming;
mod notes;
mod report;
mod standard;
mod translate;
mod types;
mod unreal;
mod write;

use std::fmt::Write;

use bpvm_vm::catalog::Catalog;

use self::declare::{Body, Classes, Program};
pub use self::input::Input;
use self::input::Texts;
pub use self::notes::{ImportNote, advise, import_notes};
use self::report::Notes;
pub use self::report::one_line;
use self::standard::Standard;
use self::unreal::{Asset, AssetKind, Node};
pub use self::write::Layout;
use crate::diagnostics::{Diagnostics, Problem, Problems, Sources, Span};
use crate::model;
use crate::stages::Job;

/// How a comment starts that says where the result differs from Unreal.
const NOTE: &str = "// Note: ";

/// What the name of a file gains when it is imported in order to be compiled.
pub const IMPORTED: &str = " (as imported)";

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
/// let text = std::fs::read("tests/import/door.t3d").or_else(|_| std::fs::read("../tests/import/door.t3d"))?;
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
    let (mut sources, mut problems) = (Sources::default(), Problems::default());
    let inputs = files.iter().map(|(path, bytes)| Input {
        path: path.as_ref(),
        bytes: bytes.as_ref(),
        imported_at: Span::NOWHERE,
    });
    match convert(&inputs.collect::<Vec<_>>(), Layout::OneGraph, &mut sources) {
        Ok(Converted { graphs, report }) => Ok(checked(Imported { graph: graphs.concat(), report })),
        Err(problem) => {
            problems.report(problem);
            Err(problems.finish(&sources))
        }
    }
}

/// Whether a file that is to be read as a graph file is Unreal's.
pub fn is_unreal(path: &str) -> bool {
    let extension = std::path::Path::new(path).extension().unwrap_or_default();
    ["t3d", "copy", "uasset", "umap"].iter().any(|each| extension.eq_ignore_ascii_case(each))
}

pub struct Converted {
    /// The texts of graph files, as many as the [`Layout`] says.
    pub graphs: Vec<String>,
    pub report: String,
}

/// Adds the files to `sources`, so that a problem can point into them.
pub fn convert(files: &[Input], layout: Layout, sources: &mut Sources) -> Result<Converted, Problem> {
    let texts = Texts::decode(files, sources)?;
    let objects = texts.parse().map_err(|refusal| texts.explain(refusal))?;
    let mut notes = Notes::default();
    let mut assets = unreal::assets(&objects, &mut notes).map_err(|refusal| texts.explain(refusal))?;
    if assets.is_empty() {
        return Err(Problem::new(Span::NOWHERE, "there is nothing to import"));
    }
    let classes = Classes::survey(&mut assets, &mut notes);
    let standard = Standard::new(&Catalog::standard());
    // A function keeps its name unless that hides a standard node which the translation turns out to need.
    let mut needed = Vec::new();
    let (written, notes) = loop {
        let mut notes = notes.clone();
        let mut program = Program::declare(&assets, &classes, &standard, &needed, &mut notes);
        let bodies = translate_all(&assets, &mut program, &standard, &mut notes);
        let written = write::write(&assets, &bodies, &program, layout.graphs_for(files.len()), &mut notes);
        if notes.is_full() || written.texts.iter().map(String::len).sum::<usize>() > model::MAX_TEXT {
            let message =
                format!("the imported graph or its report would be larger than {} MiB", model::MAX_TEXT >> 20);
            return Err(Problem::new(Span::NOWHERE, message));
        }
        let hidden: Vec<&String> =
            written.standard.iter().filter(|node| program.hides(node) && !needed.contains(*node)).collect();
        if hidden.is_empty() {
            break (written, notes);
        }
        needed.extend(hidden.into_iter().cloned());
    };
    let count =
        assets.iter().flat_map(Asset::nodes).filter(|node| !matches!(node.class, Node::COMMENT | Node::SPLIT)).count();
    let paths: Vec<&str> = files.iter().map(|file| file.path).collect();
    let report = notes.report(&paths, &format!("Nodes translated: {count}"), &written.externs);
    Ok(Converted { graphs: written.texts, report })
}

/// The bodies of each asset's graphs.
fn translate_all<'t>(
    assets: &'t [Asset],
    program: &mut Program<'t>,
    standard: &Standard,
    notes: &mut Notes,
) -> Vec<Vec<Body>> {
    let mut bodies = |(index, asset): (usize, &Asset)| {
        let graphs = usize::from(asset.kind != AssetKind::Class)..asset.graphs.len();
        graphs.filter_map(|graph| translate::translate(assets, (index, graph), program, standard, notes)).collect()
    };
    assets.iter().enumerate().map(&mut bodies).collect()
}

/// Unreal lets a Blueprint with mistakes be copied, and some of those carry over. The report then ends with them.
fn checked(mut imported: Imported) -> Imported {
    let job = Job { path: "the result", catalog: &Catalog::standard(), options: &crate::Options::default() };
    let mistakes = job.mistakes(&mut [(job.path, &*imported.graph)].as_slice());
    if !mistakes.is_empty() {
        _ = write!(imported.report, "The result has mistakes, which must be mended by hand:\n{mistakes}");
    }
    imported
}
