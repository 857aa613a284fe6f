//! Runs the stages in turn, from the files to a linked program.

mod compiled;
mod indexing;
mod library_notes;
mod options;
mod parsed;

use bpvm_vm::bytecode::{FileId, Id};
use bpvm_vm::catalog::Catalog;
use bpvm_vm::internal::{LinkError, VerifyError};
use bpvm_vm::{Host, Program};

pub use self::compiled::Compiled;
pub(crate) use self::library_notes::library_notes;
pub use self::options::Options;
pub use self::parsed::Parsed;
use crate::check::launch::{Launched, Launcher};
use crate::check::{self, Checked};
use crate::declare::imports::Imports;
use crate::declare::symbols::Symbols;
use crate::diagnostics::{Diagnostics, Location, Problem, Problems, SourceFile, Sources, Span};
use crate::expand::Expansion;
use crate::lower::{self, Origins};
use crate::model::standard::STANDARD_FILES;
use crate::model::syntax::File;
use crate::model::{self, Loader, Tree};
use crate::{codegen, declare, ir, lint, opt};

/// All that decides what compiling gives, but for the files.
#[derive(Clone, Copy)]
pub struct Job<'a> {
    pub path: &'a str,
    pub catalog: &'a Catalog,
    pub options: &'a Options,
}

/// Is shown the checked graphs, with or without mistakes, and may refuse them.
type Look<'a> = &'a mut dyn FnMut(&Symbols, &Checked, &Sources) -> Result<(), Problem>;

/// A program, and what it was made from.
pub struct Built<H: Host> {
    pub compiled: Compiled<H>,
    pub tree: Tree,
    /// The main file's.
    pub first_blueprint: Option<String>,
    sources: Sources,
    origins: Origins,
}

/// The tree's files follow the standard ones among the sources.
pub(crate) const MAIN: usize = STANDARD_FILES;

impl<H: Host> Built<H> {
    /// Of one of the tree's files.
    pub fn source(&self, file: usize) -> &SourceFile {
        &self.sources[FileId::at(MAIN + file)]
    }

    /// The name of each of the code's files, and which of the tree's it is, if any.
    pub fn code_files(&self) -> impl Iterator<Item = (&String, Option<usize>)> {
        let in_tree = |source: &FileId| source.index().checked_sub(MAIN).filter(|&file| file < self.tree.len());
        self.compiled.program.code().files.items().iter().zip(self.origins.files.iter().map(in_tree))
    }
}

/// What one compilation leaves for the next.
#[derive(Default)]
pub(crate) struct Memos {
    /// It is valid only for as long as the declarations are the same, spans included.
    pub graphs: check::Memo,
    pub functions: opt::Memo,
}

struct Lowered {
    module: ir::Module,
    origins: Origins,
    launched: Option<Launched>,
    first_blueprint: Option<String>,
    used_variables: Vec<Span>,
}

impl Job<'_> {
    pub fn tree(&self, loader: &mut dyn Loader) -> Tree {
        Tree::new(std::iter::once(self.path).chain(self.options.externs.iter().map(String::as_str)), loader)
    }

    pub fn is_optimised(&self) -> bool {
        self.options.optimise && !self.options.observable
    }

    /// Runs every stage.
    pub fn build<H: Host>(&self, loader: &mut dyn Loader) -> Result<Built<H>, Diagnostics> {
        self.run(loader, &mut |_, _, _| Ok(()))
    }

    /// Runs every stage, and shows the checked graphs to `look`.
    pub fn run<H: Host>(&self, loader: &mut dyn Loader, look: Look) -> Result<Built<H>, Diagnostics> {
        let (mut tree, mut sources, mut problems) =
            (self.tree(loader), model::standard::sources(), Problems::within(self.options.max_size));
        let files = self.read(&mut tree, loader, &mut sources, &mut problems);
        let lowered = files.and_then(|files| self.front_end(&files, &tree, &mut sources, &mut problems, look, None));
        self.back_end(lowered, tree, sources, problems, None)
    }

    /// Runs the stages after reading, on files in which that found no mistakes. Uses and renews the `memos`.
    pub(crate) fn rebuild<H: Host>(
        &self,
        files: &[File],
        tree: Tree,
        mut sources: Sources,
        memos: &mut Memos,
    ) -> Result<Built<H>, Diagnostics> {
        let mut problems = Problems::within(self.options.max_size);
        let look = &mut |_: &Symbols, _: &Checked, _: &Sources| Ok(());
        let lowered = self.front_end(files, &tree, &mut sources, &mut problems, look, Some(&mut memos.graphs));
        self.back_end(lowered, tree, sources, problems, Some(&mut memos.functions))
    }

    /// Runs the stages after lowering, if that has given anything.
    fn back_end<H: Host>(
        &self,
        lowered: Option<Lowered>,
        tree: Tree,
        sources: Sources,
        mut problems: Problems,
        memo: Option<&mut opt::Memo>,
    ) -> Result<Built<H>, Diagnostics> {
        let Some(Lowered { module, origins, launched, first_blueprint, used_variables }) = lowered else {
            return Err(problems.finish(&sources));
        };
        let functions = lower::build_bodies(module);
        let code = match memo {
            _ if !self.is_optimised() => codegen::generate(functions, false),
            // An audit's marks hold sites, which the memo does not renumber.
            Some(memo) if !self.options.audited => {
                codegen::assemble(memo.optimise(functions, self.catalog, codegen::prepare))
            }
            _ => codegen::generate(opt::optimise(functions, self.catalog), true),
        };
        let linked = Program::link(code, self.catalog);
        let linked = linked.map_err(|error| self.refuse(error, &origins, &mut problems));
        let advice = problems.finish(&sources);
        let Ok(program) = linked else { return Err(advice) };
        let main_file = sources[FileId::at(MAIN)].name.clone();
        let notes = sources.items().iter().flat_map(|source| model::import_notes(&source.name, &source.text));
        let used_variables = used_variables
            .into_iter()
            .map(|span| Location::new(span.located(&sources), String::new(), &sources))
            .collect();
        let compiled = Compiled {
            program,
            advice,
            import_notes: notes.collect(),
            used_variables,
            launched,
            main_file,
            was_ready: false,
        };
        Ok(Built { compiled, tree, first_blueprint, sources, origins })
    }

    /// Those that can be found with no host.
    pub fn mistakes(&self, loader: &mut dyn Loader) -> Diagnostics {
        let (mut tree, mut sources, mut problems) =
            (self.tree(loader), model::standard::sources(), Problems::within(self.options.max_size));
        if let Some(files) = self.read(&mut tree, loader, &mut sources, &mut problems) {
            self.front_end(&files, &tree, &mut sources, &mut problems, &mut |_, _, _| Ok(()), None);
        }
        problems.finish(&sources)
    }

    fn read(
        &self,
        tree: &mut Tree,
        loader: &mut dyn Loader,
        sources: &mut Sources,
        problems: &mut Problems,
    ) -> Option<Vec<File>> {
        let host = &self.catalog.host;
        if !host.mistakes.is_empty() {
            host.mistakes.iter().for_each(|mistake| problems.report(Problem::new(Span::NOWHERE, mistake)));
            return None;
        }
        model::read(tree, host, loader, sources, problems)
    }

    /// Runs the stages from declaring to lowering. Gives nothing if there are mistakes.
    ///
    /// `incremental` has the same steps, one graph at a time.
    fn front_end(
        &self,
        files: &[File],
        tree: &Tree,
        sources: &mut Sources,
        problems: &mut Problems,
        look: Look,
        mut memo: Option<&mut check::Memo>,
    ) -> Option<Lowered> {
        let (Job { catalog, options, .. }, main) = (*self, FileId::at(MAIN));
        if let Some(host) = files.last().filter(|_| catalog.host.externs.is_some()) {
            problems.add_notes(library_notes(&host.externs, &catalog.host));
        }
        let mut symbols = declare::declare(files, Imports::new(tree), catalog, problems);
        if problems.has_given_up() {
            return None;
        }
        let launched = options
            .launch
            .as_ref()
            .and_then(|launch| Launcher { symbols: &mut symbols, problems, sources }.launch(launch, (main, &files[0])));
        let (launched, scripts) = launched.unzip();
        let mut checked = check::check(&mut symbols, problems, scripts.unwrap_or_default(), memo.as_deref_mut());
        if problems.has_given_up() {
            return None;
        }
        look(&symbols, &checked, sources).map_err(|problem| problems.give_up(problem)).ok()?;
        if problems.errors() == 0 {
            check::outline(&mut symbols, problems, &mut checked);
        }
        let expansions: Vec<_> =
            checked.roots.iter().map(|&root| Expansion::new(&checked.graphs, root, problems)).collect();
        let mut used_variables = Vec::new();
        if options.lints && problems.errors() == 0 {
            used_variables = lint::lint(&symbols, &checked, &expansions, main, problems);
            model::advise(sources, problems);
        }
        for file in files.iter().filter(|_| memo.is_none()) {
            file.discard_graphs();
        }
        symbols.types.code.is_observable = options.observable;
        symbols.types.code.audit = options.audited.then(Default::default);
        let lowered = (problems.errors() == 0).then(|| lower::lower(symbols, &checked, &expansions, sources, problems));
        if let Some(memo) = memo {
            memo.keep(checked);
        }
        let (module, origins) = lowered?;
        let first_blueprint = files[0].first_blueprint().map(|blueprint| blueprint.key.to_string());
        (problems.errors() == 0).then_some(Lowered { module, origins, launched, first_blueprint, used_variables })
    }

    /// Reports why compiled code did not become a program.
    fn refuse(&self, error: LinkError, origins: &Origins, problems: &mut Problems) {
        let externs = match error {
            LinkError::Unlinked(externs) => externs,
            LinkError::Invalid(error) => {
                let problem = Problem::new(Span::NOWHERE, format!("the code of `{}` was refused: {error}", self.path));
                return problems.report(match error {
                    VerifyError::TooLarge => {
                        problem.help("each class has a copy of all that it inherits; keep wide structs in arrays")
                    }
                    VerifyError::Unsound(_) => problem.note("this is a bug in bpvm, not in the graph"),
                });
            }
        };
        for unlinked in externs {
            // Of two declarations of an extern, the compiler keeps the host's.
            if let Some(mistake) = unlinked.own_mistake {
                problems.report(Problem::new(Span::NOWHERE, mistake));
                continue;
            }
            let (span, note) = &origins.users[&unlinked.site];
            let problem = Problem::new(*span, unlinked.message).note(note);
            problems.report(match self.options.launch {
                Some(_) => problem.help("the command is no host; `--stub` runs with stand-ins that log each call"),
                None => problem,
            });
        }
    }
}
