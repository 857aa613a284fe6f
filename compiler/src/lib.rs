//! The compiler of bpvm: from node graphs in RON to a verified [`Program`].
//!
//! Each stage is a folder, and a function from one plain data type to the next:
//!
//! | stage | gives |
//! | --- | --- |
//! | `read` | the graph model: what the files say, and where |
//! | `declare` | the symbols: every type, class, function and macro |
//! | `check` | checked graphs, with names resolved, pins typed and expressions turned into nodes |
//! | `expand` | each graph's macros in place, and the order of its pure nodes |
//! | `lower` | control-flow graphs over virtual registers |
//! | `opt` | the same, with fewer ops |
//! | `codegen` | bytecode |
//!
//! `picture` draws the checked graphs, and `lint` looks for traps in the expanded ones. `import` comes before them all:
//! it writes a graph file for Unreal's text. `stages` runs them in turn, unless `pack` or `cache` has the result already.
#![deny(missing_docs)]

mod cache;
mod check;
mod codegen;
mod declare;
mod diagnostics;
mod expand;
mod help;
mod import;
mod ir;
mod lint;
mod lower;
mod model;
mod names;
mod opt;
mod order;
mod pack;
mod picture;
mod stages;
mod write;

use bpvm_vm::catalog::Catalog;
use bpvm_vm::{Host, Program};

pub use self::cache::{Cache, CacheStats};
#[doc(hidden)]
pub use self::cache::{Holding, Retention};
#[doc(hidden)]
pub use self::check::launch::{Launch, Launched};
pub use self::diagnostics::{Diagnostic, Diagnostics, Location, Severity};
#[doc(hidden)]
pub use self::help::{NodeHelp, PinHelp, extern_help, node_help};
#[doc(hidden)]
pub use self::import::{ImportNote, import_notes, one_line};
pub use self::import::{Imported, import};
use self::model::Remembering;
pub use self::model::{Confined, Files, Loader};
#[doc(hidden)]
pub use self::model::{is_meant_as_graph, read_bounded, source_path};
pub use self::pack::pack;
pub use self::picture::{Pictures, draw};
use self::stages::Job;
#[doc(hidden)]
pub use self::write::Destination;

/// How to compile.
///
/// ```
/// let mut options = bpvm::Options::default();
/// options.optimise = false;
/// bpvm::compile("a.ron", &mut [("a.ron", "(version: 1)")].as_slice(), &bpvm::Library::<()>::new(), &options)?;
/// # Ok::<(), bpvm::Diagnostics>(())
/// ```
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Options {
    /// Whether to optimise, which changes nothing that a graph or its host can see. It is on by default.
    pub optimise: bool,
    /// Whether to let an [observer](bpvm_vm::World::observe) see each node run. That is several times slower, and nothing
    /// is optimised.
    pub observable: bool,
    /// Whether to look for likely mistakes, and give them as [`Compiled::advice`]. It is off by default.
    pub lints: bool,
    /// Where to look for the program before compiling it, and to keep it afterwards. There is none by default. It is not used
    /// with `lints`, which need the graphs.
    pub cache: Option<Cache>,
    /// How large the program may grow as it is compiled, which bounds the memory and time that that takes. An ordinary node is
    /// about 13. It is 8,000,000 by default, and at most.
    pub max_size: usize,
    /// Whether to add what `bpvm test` needs to follow the waits of a test.
    #[doc(hidden)]
    pub audited: bool,
    #[doc(hidden)]
    pub launch: Option<Launch>,
    /// Files to read as if the program imported them.
    #[doc(hidden)]
    pub externs: Vec<String>,
}

impl Default for Options {
    fn default() -> Self {
        Options {
            optimise: true,
            observable: false,
            lints: false,
            cache: None,
            max_size: diagnostics::MAX_SIZE,
            audited: false,
            launch: None,
            externs: Vec::new(),
        }
    }
}

/// A program with no mistakes.
///
/// ```
/// let files = [("a.ron", "(version: 1)")];
/// let compiled = bpvm::compile("a.ron", &mut files.as_slice(), &bpvm::Library::<()>::new(), &Default::default())?;
/// eprint!("{}", compiled.advice.render(false));
/// let world = bpvm::World::new(&compiled.program);
/// # Ok::<(), bpvm::Diagnostics>(())
/// ```
#[non_exhaustive]
pub struct Compiled<H: Host = ()> {
    /// The program, ready to run.
    pub program: Program<H>,
    /// What may not do what its author meant. Empty unless [`Options::lints`] is set.
    pub advice: Diagnostics,
    /// Where the program's Unreal files differ from what they did in Unreal, also if it came from a cache or a pack.
    #[doc(hidden)]
    pub import_notes: Vec<ImportNote>,
    /// With [`Options::lints`], where the variables of imported files that it uses are declared.
    #[doc(hidden)]
    pub used_variables: Vec<Location>,
    #[doc(hidden)]
    pub launched: Option<Launched>,
    /// What the program's locations call the main file.
    #[doc(hidden)]
    pub main_file: String,
    /// Whether it came from a cache or a pack's bytecode.
    #[doc(hidden)]
    pub was_ready: bool,
}

impl<H: Host> Compiled<H> {
    fn ready(
        program: Program<H>,
        launched: Option<Launched>,
        main_file: String,
        import_notes: Vec<ImportNote>,
    ) -> Self {
        let (advice, used_variables) = Default::default();
        Compiled { program, advice, import_notes, used_variables, launched, main_file, was_ready: true }
    }
}

impl<H: Host> std::fmt::Debug for Compiled<H> {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        formatter.debug_struct("Compiled").field("program", &self.program).field("advice", &self.advice).finish()
    }
}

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
    let mut loader = Remembering::new(loader);
    let Some(bytes) = pack::find(path, &mut loader) else {
        return cache::compile(Job { path, catalog, options }, &mut loader);
    };
    pack::load(&bytes, Job { path, catalog, options }, &mut loader)
}
