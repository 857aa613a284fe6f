//! Makes a pack. Its bytes do not depend on the time, the current folder, line endings or a cache.

use bpvm_vm::Host;
use bpvm_vm::bytecode::{ClassId, Code};
use bpvm_vm::catalog::Catalog;
use bpvm_vm::pack::{CodeHeader, File, Pack};
use indexmap::IndexSet;

use crate::diagnostics::{Diagnostics, Problem, Span};
use crate::driver::{Built, Job, Options};
use crate::model::{IMPORTED, Loader, beside, tidy};

/// Compiles the graph file or pack at `path` into a pack. The catalog need not have the externs that it uses.
#[doc(hidden)]
pub fn pack<H: Host>(
    path: &str,
    loader: &mut dyn Loader,
    catalog: &Catalog,
    options: &Options,
) -> Result<Vec<u8>, Diagnostics> {
    let mut catalog = catalog.clone();
    let options = &Options { lints: false, ..options.clone() };
    catalog.host.stand_ins = true;
    let bytes = super::load::unpacked(Job { path, catalog: &catalog, options }, loader, |job, loader| {
        Ok(seal(&job.build::<H>(loader)?, job))
    })?;
    if bytes.len() > Pack::MAX_BYTES {
        let message = format!("the pack of `{path}` would be larger than {} MiB", Pack::MAX_BYTES >> 20);
        return Err(Problem::new(Span::NOWHERE, message).alone());
    }
    Ok(bytes)
}

fn seal<H: Host>(built: &Built<H>, job: Job) -> Vec<u8> {
    let code = built.compiled.program.code();
    let names = names(built);
    let is_actor =
        |name: &String| code.classes.iter().any(|(id, class)| class.name == *name && code.is_a(id, ClassId::ACTOR));
    let header = CodeHeader {
        is_optimised: job.is_optimised(),
        actor: built.first_blueprint.clone().filter(is_actor),
        files: built.code_files().map(|(name, file)| file.map_or(name, |file| &names[file]).clone()).collect(),
    };
    let files = built.tree.iter().enumerate().map(|(index, found)| File {
        name: &names[index],
        text: &built.source(index).text,
        imports: found.imports.iter().map(|(import, file)| (&**import, *file as u32)).collect(),
    });
    Pack {
        files: files.collect(),
        roots: built.tree.roots as u32,
        host: job.catalog.host.externs.as_deref(),
        build: Code::BUILD,
        compiled: &header.before(code),
    }
    .seal()
}

/// Names each file of the pack uniquely, by its path relative to the main file's folder.
fn names<H: Host>(built: &Built<H>) -> IndexSet<String> {
    let mut paths: Vec<String> = built.tree.iter().take(built.tree.roots).map(|root| root.name().to_owned()).collect();
    for (from, found) in built.tree.iter().enumerate() {
        for (import, file) in &found.imports {
            if *file == paths.len() {
                paths.push(tidy(&beside(&paths[from], import)));
            }
        }
    }
    let mut names = IndexSet::new();
    for (index, path) in paths.iter().enumerate() {
        // A foreign file is packed as the graph that it became, so that a later importer cannot change it.
        let suffix = if built.source(index).name.ends_with(IMPORTED) { IMPORTED } else { "" };
        let mut name = format!("{}{suffix}", path.trim_end_matches(IMPORTED));
        while !names.insert(name.clone()) {
            name = format!("{index}/{name}");
        }
    }
    names
}
