//! Joins bpvm's compiler to the importer, the cache and the pictures, as far as their features are on.
//!
//! The library `bpvm` and its command both compile through this crate. A host depends on `bpvm`.
#![deny(missing_docs)]
#![forbid(unsafe_code)]

mod kept;
#[cfg(not(feature = "unreal"))]
mod no_unreal;
mod options;
mod watched;

use bpvm_compiler::driver::Job;
use bpvm_compiler::model::TranslatingLoader;
use bpvm_compiler::pack::load_or_compile;
use bpvm_compiler::{Compiled, Diagnostics, Loader, NodeHelp};
#[cfg(feature = "unreal")]
use bpvm_unreal::UnrealTranslator;
use bpvm_vm::catalog::Catalog;
use bpvm_vm::{Host, Mod, Program};

#[cfg(not(feature = "unreal"))]
use self::no_unreal::UnrealTranslator;
pub use self::options::Options;
pub use self::watched::WatchedFiles;

/// Compiles the graph file or pack at `path`, and all that it imports, against the nodes of `catalog`.
pub fn compile<H: Host>(
    path: &str,
    loader: &mut dyn Loader,
    catalog: &Catalog,
    options: &Options,
) -> Result<Compiled<H>, Diagnostics> {
    let is_watched = loader.expects_edits();
    let build =
        |job: Job, loader: &mut dyn Loader| if is_watched { kept::build(job, loader) } else { job.build(loader) };
    let loader = &mut with_unreal(loader);
    let job = Job { path, catalog, options: &options.for_compiler() };
    #[cfg(feature = "cache")]
    if let Some(cache) = &options.cache {
        return cache.compile_with(job, loader, build);
    }
    load_or_compile(job, loader, |job, loader| Ok(build(job, loader.for_last_reader())?.compiled))
}

/// Compiles the mod at `path`, which may be a pack, against the exports and the host of `game`.
pub fn compile_mod<H: Host>(
    path: &str,
    loader: &mut dyn Loader,
    game: &Program<H>,
    options: &Options,
) -> Result<Mod, Diagnostics> {
    bpvm_compiler::compile_mod(path, &mut with_unreal(loader), game, &options.for_compiler())
}

/// Compiles the graph file or pack at `path` into a pack. The catalog need not have the externs that it uses.
pub fn pack<H: Host>(
    path: &str,
    loader: &mut dyn Loader,
    catalog: &Catalog,
    options: &Options,
) -> Result<Vec<u8>, Diagnostics> {
    bpvm_compiler::pack::pack::<H>(path, &mut with_unreal(loader), catalog, &options.for_compiler())
}

/// Prepares pictures of the graphs in the file at `path`. It fails only if its mistakes leave no graph to draw.
#[cfg(feature = "pictures")]
pub fn draw<H: Host>(
    path: &str,
    loader: &mut dyn Loader,
    catalog: &Catalog,
    options: &Options,
) -> Result<bpvm_picture::Pictures, Diagnostics> {
    bpvm_picture::draw::<H>(path, &mut with_unreal(loader), catalog, &options.for_compiler())
}

/// Describes the events, nodes, methods and variables that the `externs` of these files declare.
pub fn extern_help(paths: &[&str], loader: &mut dyn Loader, catalog: &Catalog) -> Result<Vec<NodeHelp>, Diagnostics> {
    bpvm_compiler::extern_help(paths, &mut with_unreal(loader), catalog)
}

/// Lets a program's files be Unreal's.
fn with_unreal(loader: &mut dyn Loader) -> TranslatingLoader<'_> {
    TranslatingLoader { loader, translator: &UnrealTranslator }
}
