//! Runs the importer's steps in turn, from the bytes of Unreal's files to the texts of graph files.

use bpvm_compiler::diagnostics::{Problem, Sources, Span};
use bpvm_compiler::model::{self, ForeignFile};
use bpvm_vm::catalog::Catalog;

use crate::declare::{self, Body, Classes, Program};
use crate::input::InputFiles;
use crate::report::Notes;
use crate::standard::StandardNodes;
use crate::summary::Summary;
use crate::t3d::{self, Asset, AssetKind, Node};
use crate::translate;
use crate::write::{self, Layout};

pub struct Converted {
    /// The texts of graph files, as many as the [`Layout`] says.
    pub graphs: Vec<String>,
    pub summary: Summary,
}

/// Adds the files to `sources`, so that a problem can point into them.
pub fn convert(files: &[ForeignFile], layout: Layout, sources: &mut Sources) -> Result<Converted, Problem> {
    let texts = InputFiles::decode(files, sources)?;
    let objects = texts.parse().map_err(|error| texts.explain(error))?;
    let mut notes = Notes::default();
    let mut assets = t3d::assets(&objects, &mut notes).map_err(|error| texts.explain(error))?;
    if assets.is_empty() {
        return Err(Problem::new(Span::NOWHERE, "there is nothing to import"));
    }
    let classes = Classes::infer(&mut assets, &mut notes);
    let standard = StandardNodes::new(&Catalog::standard());
    // A function keeps its Unreal name unless that would shadow a standard node that the result uses. Which nodes it
    // uses is known only after writing, so repeat with those names reserved until nothing is shadowed.
    let mut needed = Vec::new();
    let (written, notes) = loop {
        let mut notes = notes.clone();
        let mut program = declare::declare(&assets, &classes, &standard, &needed, &mut notes);
        let bodies = translate_all(&assets, &mut program, &standard, &mut notes);
        let written = write::write(&assets, &bodies, &program, layout.graphs_for(files.len()), &mut notes);
        if notes.is_over_budget() || written.texts.iter().map(String::len).sum::<usize>() > model::MAX_TEXT {
            let message =
                format!("the imported graph or its report would be larger than {} MiB", model::MAX_TEXT >> 20);
            return Err(Problem::new(Span::NOWHERE, message));
        }
        let hidden: Vec<&String> =
            written.standard.iter().filter(|node| program.shadows(node) && !needed.contains(*node)).collect();
        if hidden.is_empty() {
            break (written, notes);
        }
        needed.extend(hidden.into_iter().cloned());
    };
    let count =
        assets.iter().flat_map(Asset::nodes).filter(|node| !matches!(node.class, Node::COMMENT | Node::SPLIT)).count();
    let paths: Vec<&str> = files.iter().map(|file| file.path).collect();
    let summary = notes.summary(&paths, count, written.externs);
    Ok(Converted { graphs: written.texts, summary })
}

/// Translates every graph, and returns the bodies grouped by asset.
fn translate_all<'t>(
    assets: &'t [Asset],
    program: &mut Program<'t>,
    standard: &StandardNodes,
    notes: &mut Notes,
) -> Vec<Vec<Body>> {
    let mut bodies_by_asset = Vec::new();
    for (asset_index, asset) in assets.iter().enumerate() {
        // Graph 0 is the event graph, which only a class can run.
        let first_graph = if asset.kind == AssetKind::Class { 0 } else { 1 };
        let mut bodies = Vec::new();
        for graph_index in first_graph..asset.graphs.len() {
            if let Some(body) = translate::translate(assets, asset_index, graph_index, program, standard, notes) {
                bodies.push(body);
            }
        }
        bodies_by_asset.push(bodies);
    }
    bodies_by_asset
}
