//! The compiler of bpvm: from node graphs in RON to a verified [`Program`].
//!
//! Each stage is a folder, and a function from one plain data type to the next:
//!
//! | stage | gives |
//! | --- | --- |
//! | `model` | the graph model: what the files say, and where |
//! | `declare` | the symbols: every type, class, function and macro |
//! | `check` | checked graphs, with names resolved, pins typed and expressions turned into nodes |
//! | `expand` | each graph's macros in place, and the order of its pure nodes |
//! | `lower` | control-flow graphs over virtual registers |
//! | `opt` | the same, with fewer ops |
//! | `codegen` | bytecode |
//!
//! `lint` looks for traps in the expanded graphs. `driver` has the options, and runs the stages in turn, unless `pack` has the
//! result already. `incremental` redoes only what an edit concerns.
//! The hidden modules are public for the crates in `tools/`, and change without notice.
#![deny(missing_docs)]
#![forbid(unsafe_code)]

#[doc(hidden)]
pub mod check;
mod codegen;
#[doc(hidden)]
pub mod declare;
#[doc(hidden)]
pub mod diagnostics;
#[doc(hidden)]
pub mod driver;
mod expand;
#[doc(hidden)]
pub mod help;
#[doc(hidden)]
pub mod incremental;
#[doc(hidden)]
pub mod index;
mod ir;
mod lint;
mod lower;
#[doc(hidden)]
pub mod model;
#[doc(hidden)]
pub mod names;
mod opt;
#[doc(hidden)]
pub mod order;
#[doc(hidden)]
pub mod pack;
#[doc(hidden)]
pub mod query;

use bpvm_vm::catalog::Catalog;
use bpvm_vm::{Host, Mod, Program};

#[doc(hidden)]
pub use self::check::launch::{Launch, Launched};
pub use self::diagnostics::{Diagnostic, Diagnostics, Location, Severity};
use self::diagnostics::{Problem, Span};
use self::driver::Job;
pub use self::driver::{Compiled, Options};
#[doc(hidden)]
pub use self::help::{NodeHelp, PinHelp, extern_help, keyword_help, node_help};
#[doc(hidden)]
pub use self::lint::lint_names;
#[cfg(feature = "confine")]
pub use self::model::Confined;
pub use self::model::{Files, Loader};
#[doc(hidden)]
pub use self::model::{ImportNote, import_notes, is_meant_as_graph, read_bounded};

/// Hashes of this crate's source and of the parser's, which tell a cache one build of the compiler from another.
#[doc(hidden)]
pub const BUILD_ID: [&str; 2] = [env!("BPVM_SOURCE_HASH"), bpvm_syntax::BUILD_ID];

/// Compiles the graph file at `path`, and all that it imports, against the nodes of `catalog`. The file may be a pack.
///
/// # Errors
///
/// Every mistake that was found. Nothing of a program with mistakes can run.
#[doc(hidden)]
pub fn compile<H: Host>(
    path: &str,
    loader: &mut dyn Loader,
    catalog: &Catalog,
    options: &Options,
) -> Result<Compiled<H>, Diagnostics> {
    pack::load_or_compile(Job { path, catalog, options }, loader, |job, loader| {
        Ok(job.build(loader.for_last_reader())?.compiled)
    })
}

/// Compiles the mod at `path`, which may be a pack, against the exports and the host of `game`.
#[doc(hidden)]
pub fn compile_mod<H: Host>(
    path: &str,
    loader: &mut dyn Loader,
    game: &Program<H>,
    options: &Options,
) -> Result<Mod, Diagnostics> {
    let refused = |reason: &str| Problem::new(Span::NOWHERE, format!("`{path}` cannot be compiled as a mod: {reason}"));
    let Some(mut catalog) = game.catalog_for_mods().cloned() else {
        return Err(refused("the game has no `exports`").alone());
    };
    catalog.host.exports = game.exports().map(str::to_owned);
    let options = &Options { launch: None, audited: false, ..options.clone() };
    let code = compile::<H>(path, loader, &catalog, options)?.program.code().clone();
    if code.modding.imports.is_none() {
        return Err(refused("it has no name").help("write `mod: \"bats\",` after its `version`").alone());
    }
    Mod::from_code(code).map_err(|error| refused(&error.to_string()).alone())
}
