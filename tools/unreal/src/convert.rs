//! Runs the importer's steps in turn, from the bytes of Unreal's files to the texts of graph files.

use bpvm_compiler::diagnostics::{Problem, Sources, Span};
use bpvm_compiler::model::{self, ForeignFile};
use bpvm_vm::catalog::Catalog;

use crate::declare::{Body, Classes, Program};
use crate::input::Texts;
use crate::report::Notes;
use crate::standard::Standard;
use crate::summary::Summary;
use crate::translate;
use crate::unreal::{self, Asset, AssetKind, Node};
use crate::write::{self, Layout};

pub struct Converted {
    /// The texts of graph files, as many as the [`Layout`] says.
    pub graphs: Vec<String>,
    pub summary: Summary,
}

/// Adds the files to `sources`, so that a problem can point into them.
pub fn convert(files: &[ForeignFile], layout: Layout, sources: &mut Sources) -> Result<Converted, Problem> {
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
    let summary = notes.summary(&paths, count, written.externs);
    Ok(Converted { graphs: written.texts, summary })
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
