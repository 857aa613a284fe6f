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
//! | `backend` | bytecode |
//!
//! `picture` draws the checked graphs, and `lint` looks for traps in the expanded ones. `import` comes before them all:
//! it writes a graph file for Unreal's text.
#![deny(missing_docs)]

#[doc(hidden)]
pub mod backend;
mod check;
mod declare;
mod expand;
mod help;
mod import;
#[doc(hidden)]
pub mod ir;
mod lint;
mod lower;
mod names;
mod order;
mod picture;
mod read;
mod source;

use bpvm_vm::catalog::Catalog;
use bpvm_vm::code::{FileId, Id};
use bpvm_vm::internal::LinkError;
use bpvm_vm::{Host, Program};

use self::check::Checked;
use self::check::launch::Launcher;
#[doc(hidden)]
pub use self::check::launch::{Launch, Launched};
use self::declare::symbols::Symbols;
use self::expand::Expansion;
#[doc(hidden)]
pub use self::help::{NodeHelp, PinHelp, extern_help, node_help};
pub use self::import::{Imported, import};
use self::lower::Users;
pub use self::picture::{Pictures, draw};
pub use self::read::{Files, Loader};
pub use self::source::{Diagnostic, Diagnostics, Location, Severity};
use self::source::{Problem, Problems, Sources, Span};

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
    #[doc(hidden)]
    pub launch: Option<Launch>,
    /// Files to read as if the program imported them.
    #[doc(hidden)]
    pub externs: Vec<String>,
}

impl Default for Options {
    fn default() -> Self {
        Options { optimise: true, observable: false, lints: false, launch: None, externs: Vec::new() }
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
    #[doc(hidden)]
    pub launched: Option<Launched>,
}

impl<H: Host> std::fmt::Debug for Compiled<H> {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        formatter.debug_struct("Compiled").field("program", &self.program).field("advice", &self.advice).finish()
    }
}

/// Compiles the graph file at `path`, and all that it imports, against the nodes of `catalog`.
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
    compile_and_look(path, loader, catalog, options, &mut |_, _, _| {})
}

/// Is shown the checked graphs, with or without mistakes.
type Look<'a> = &'a mut dyn FnMut(&Symbols, &Checked, &Sources);

fn compile_and_look<H: Host>(
    path: &str,
    loader: &mut dyn Loader,
    catalog: &Catalog,
    options: &Options,
    look: Look,
) -> Result<Compiled<H>, Diagnostics> {
    let (mut sources, mut problems) = (read::standard::sources(), Problems::default());
    let linked = front_end(path, loader, catalog, options, &mut sources, &mut problems, look).and_then(
        |(module, users, launched)| {
            let program =
                Program::link(backend::compile(module, catalog, options.optimise && !options.observable), catalog);
            Some((program.map_err(|error| refuse(error, &users, path, options, &mut problems)).ok()?, launched))
        },
    );
    let diagnostics = problems.finish(&sources);
    match linked {
        Some((program, launched)) => Ok(Compiled { program, advice: diagnostics, launched }),
        None => Err(diagnostics),
    }
}

/// Reports why compiled code did not become a program.
fn refuse(error: LinkError, users: &Users, path: &str, options: &Options, problems: &mut Problems) {
    let LinkError::Unlinked(externs) = error else {
        let problem = Problem::new(Span::NOWHERE, format!("the code compiled from `{path}` was refused: {error:?}"));
        return problems.report(problem.note("this is a bug in bpvm, not in the graph"));
    };
    for unlinked in externs {
        let (span, note) = &users[&unlinked.site];
        let problem = Problem::new(*span, unlinked.message).note(note);
        problems.report(match options.launch {
            Some(_) => problem.help("the command is no host; `--stub` runs with stand-ins that log each call"),
            None => problem,
        });
    }
}

/// Runs the stages up to lowering. Gives nothing if there are mistakes.
fn front_end(
    path: &str,
    loader: &mut dyn Loader,
    catalog: &Catalog,
    options: &Options,
    sources: &mut Sources,
    problems: &mut Problems,
    look: Look,
) -> Option<(ir::Module, Users, Option<Launched>)> {
    if !catalog.host.mistakes.is_empty() {
        catalog.host.mistakes.iter().for_each(|mistake| problems.report(Problem::new(Span::NOWHERE, mistake)));
        return None;
    }
    let root = FileId::at(sources.len());
    let paths: Vec<&str> = std::iter::once(path).chain(options.externs.iter().map(String::as_str)).collect();
    let files = read::read(&paths, catalog.host.externs.as_deref(), loader, sources, problems)?;
    let mut symbols = declare::declare(&files, catalog, problems);
    let launched = options
        .launch
        .as_ref()
        .and_then(|launch| Launcher { symbols: &mut symbols, problems, sources }.launch(launch, (root, &files[0])));
    let (launched, scripts) = launched.unzip();
    let checked = check::check(&mut symbols, problems, scripts.unwrap_or_default());
    look(&symbols, &checked, sources);
    let expansions: Vec<_> =
        checked.roots.iter().map(|&root| Expansion::new(&checked.graphs, root, problems)).collect();
    if options.lints && problems.errors() == 0 {
        lint::lint(&symbols, &checked, &expansions, root, problems);
        import::advise(sources, problems);
    }
    symbols.types.code.is_observable = options.observable;
    let (module, users) =
        (problems.errors() == 0).then(|| lower::lower(symbols, &checked, &expansions, sources, problems))?;
    (problems.errors() == 0).then_some((module, users, launched))
}
