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
mod kismet;
mod naming;
mod report;
mod standard;
mod translate;
mod types;
mod unreal;
mod write;

use std::fmt::Write;

use bpvm_vm::catalog::Catalog;

use self::declare::{Classes, Program};
pub use self::report::one_line;
use self::report::{Notes, Origin, Refusal};
use self::standard::Standard;
use self::unreal::{Asset, AssetKind, Node, Object};
use self::write::Written;
use crate::read;
use crate::source::{Diagnostics, FileId, Problem, Problems, Source, Sources, Span};
use crate::stages::Job;

/// How a package of Unreal's begins.
const PACKAGE_TAG: [u8; 4] = [0xC1, 0x83, 0x2A, 0x9E];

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
    let files: Vec<(&str, &[u8])> = files.iter().map(|(path, bytes)| (path.as_ref(), bytes.as_ref())).collect();
    match convert(&files, &mut sources) {
        Ok(imported) => Ok(checked(imported)),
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

/// Gives the notes in files that were imported unasked as advice, since nobody has seen their report.
pub fn advise(sources: &Sources, problems: &mut Problems) {
    for id in sources.ids().filter(|&id| sources[id].name.ends_with(IMPORTED)) {
        let mut end = 0;
        for line in sources[id].text.split_inclusive('\n') {
            end += line.len();
            if let Some(note) = line.trim_start().strip_prefix(NOTE) {
                let span = Span::new(id, end - line.trim_start().len()..end - 1);
                problems.report(Problem::new(span, note.trim_end_matches(['.', '\n'])).lint("import-note"));
            }
        }
    }
}

/// Adds the files to `sources`, so that a problem can point into them.
pub fn convert(files: &[(&str, &[u8])], sources: &mut Sources) -> Result<Imported, Problem> {
    let (mut ids, mut total) = (Vec::new(), 0);
    for &(path, bytes) in files {
        let unreadable = |reason: &str| Problem::new(Span::NOWHERE, format!("cannot read `{path}`: {reason}"));
        if bytes.starts_with(&PACKAGE_TAG) {
            let help = "in Unreal, copy its nodes, or choose Asset Actions > Export, and import that text";
            return Err(unreadable("it is a binary `.uasset`, which only Unreal can open").help(help));
        }
        let text = read::text(bytes).map_err(|reason| unreadable(&reason))?;
        total += bytes.len();
        if total > read::MAX_TEXT {
            return Err(unreadable(&format!("with it, the files are larger than {} MiB", read::MAX_TEXT >> 20)));
        }
        ids.push(sources.push(Source::new(path, text)));
    }
    let refuse = |Refusal { origin: Origin { file, line, .. }, message, help }| {
        let Some(&id) = ids.get(file) else { return Problem::new(Span::NOWHERE, message) };
        let text: &str = &sources[id].text;
        let start = text.split_inclusive('\n').take(line - 1).map(str::len).sum();
        let start = text.len() - text[start..].trim_start_matches([' ', '\t']).len();
        let problem = Problem::new(Span::new(id, start..start), message);
        help.into_iter().fold(problem, Problem::help)
    };
    let mut values = 0;
    let parse =
        |(file, &id): (usize, &FileId)| Ok((files[file].0, Object::parse(file, &sources[id].text, &mut values)?));
    let objects: Vec<(&str, Object)> = ids.iter().enumerate().map(parse).collect::<Result<_, _>>().map_err(refuse)?;
    let mut notes = Notes::default();
    let mut assets = unreal::assets(&objects, &mut notes).map_err(refuse)?;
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
        let written = translate_all(&assets, &mut program, &standard, &mut notes);
        if notes.is_full() || written.text.len() > read::MAX_TEXT {
            let message = format!("the imported graph or its report would be larger than {} MiB", read::MAX_TEXT >> 20);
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
    let paths: Vec<&str> = files.iter().map(|&(path, _)| path).collect();
    let report = notes.report(&paths, &format!("Nodes translated: {count}"), &written.externs);
    Ok(Imported { graph: written.text, report })
}

fn translate_all<'t>(
    assets: &'t [Asset],
    program: &mut Program<'t>,
    standard: &Standard,
    notes: &mut Notes,
) -> Written {
    let mut bodies = |(index, asset): (usize, &Asset)| {
        let graphs = usize::from(asset.kind != AssetKind::Class)..asset.graphs.len();
        graphs.filter_map(|graph| translate::translate(assets, (index, graph), program, standard, notes)).collect()
    };
    let bodies: Vec<Vec<_>> = assets.iter().enumerate().map(&mut bodies).collect();
    write::write(assets, &bodies, program, notes)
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
