//! Keeps a program's texts and its analysis between edits.

use bpvm_vm::catalog::Catalog;
use self_cell::self_cell;

use super::Work;
use super::analysis::Analysis;
use crate::check::Checked;
use crate::declare::symbols::Symbols;
use crate::diagnostics::{Diagnostics, Sources};
use crate::driver::{Job, Options};
use crate::model::syntax::File;
use crate::model::{Editable, Loader};

/// Finds the mistakes of one program again and again, as it is edited.
pub struct Checker {
    path: String,
    catalog: Catalog,
    options: Options,
    kept: Option<Kept>,
    work: Work,
}

/// A program as of the latest check. Its spans stay the same across edits, so they must be
/// [located](crate::diagnostics::Span::located) before they are used as offsets.
pub struct View<'v> {
    pub symbols: &'v Symbols<'v>,
    /// It may also have former bodies of macros, which no root leads to.
    pub checked: &'v Checked,
    pub sources: &'v Sources,
}

struct Kept {
    texts: Editable,
    program: Program,
}

/// What the symbols borrow.
struct Declarations {
    files: Vec<File>,
    catalog: Catalog,
}

self_cell!(
    struct Program {
        owner: Declarations,
        #[covariant]
        dependent: Analysis,
    }
);

impl Checker {
    pub fn new(path: &str, catalog: Catalog, options: Options) -> Self {
        Self { path: path.to_owned(), catalog, options, kept: None, work: Work::default() }
    }

    /// Gives what [`Job::mistakes`] would, for the files as `loader` has them now.
    pub fn check(&mut self, loader: &mut dyn Loader) -> Diagnostics {
        self.work = Work::default();
        if let Some(diagnostics) = self.follow_edits(loader) {
            return diagnostics;
        }
        self.kept = None;
        self.work = Work { is_from_scratch: true, ..Work::default() };
        self.start(loader).unwrap_or_else(|| self.job().mistakes(loader))
    }

    /// What the latest check has had to do.
    pub fn work(&self) -> Work {
        self.work
    }

    /// Shows the program to `look`, unless nothing could be kept of it.
    pub fn look<T>(&self, look: impl FnOnce(View) -> T) -> Option<T> {
        let Kept { texts, program } = self.kept.as_ref()?;
        let Analysis { symbols, checked, .. } = program.borrow_dependent();
        Some(look(View { symbols, checked, sources: &texts.sources }))
    }

    fn job(&self) -> Job<'_> {
        Job { path: &self.path, catalog: &self.catalog, options: &self.options }
    }

    fn follow_edits(&mut self, loader: &mut dyn Loader) -> Option<Diagnostics> {
        let Kept { texts, program } = self.kept.as_mut()?;
        let edits = texts.update(loader)?;
        self.work.graphs_parsed = edits.len();
        program.with_dependent_mut(|_, analysis| {
            analysis.apply(edits, &mut self.work)?;
            analysis.diagnose(texts, &mut self.work)
        })
    }

    fn start(&mut self, loader: &mut dyn Loader) -> Option<Diagnostics> {
        let Self { catalog, options, .. } = self;
        if options.launch.is_some() || options.observable || options.audited || !catalog.host.mistakes.is_empty() {
            return None;
        }
        let (texts, files) = Editable::read(self.job().tree(loader), &self.catalog.host, loader)?;
        let declarations = Declarations { files, catalog: self.catalog.clone() };
        let program = Program::try_new(declarations, |Declarations { files, catalog }| {
            Analysis::new(files, &texts.tree, catalog, &self.options).ok_or(())
        });
        let mut program = program.ok()?;
        let diagnostics = program.with_dependent_mut(|_, analysis| analysis.diagnose(&texts, &mut self.work))?;
        self.kept = Some(Kept { texts, program });
        Some(diagnostics)
    }
}
