//! Runs the stages that resolve names, and keeps what they found.

use super::Job;
use crate::check::{self, Checked};
use crate::declare::imports::Imports;
use crate::declare::symbols::Symbols;
use crate::declare::{self, uses::Uses};
use crate::diagnostics::{Problems, Sources};
use crate::index::Index;
use crate::model::{self, Loader};

impl Job<'_> {
    /// The program's definitions and uses, as far as its names resolve. It has no symbols if a file cannot be read.
    pub fn index(&self, loader: &mut dyn Loader) -> Index {
        self.index_and_look(loader, &mut |_, _, _| {})
    }

    /// Like [`Job::index`], and shows the checked graphs to `look`, if there are any.
    pub fn index_and_look(
        &self,
        loader: &mut dyn Loader,
        look: &mut dyn FnMut(&mut Symbols, &Checked, &Sources),
    ) -> Index {
        let mut tree = self.tree(loader);
        let mut sources = model::standard::sources();
        let mut problems = Problems::within(self.options.max_size);
        let files = model::read(&mut tree, &self.catalog.host, loader, &mut sources, &mut problems);
        let mut index = Index::of_files(&tree, &sources);
        if let Some(files) = &files {
            let imports = Imports::new(&tree);
            let mut symbols = declare::declare_noting(files, imports, self.catalog, Uses::recording(), &mut problems);
            if !problems.has_given_up() {
                let checked = check::check(&mut symbols, &mut problems, Vec::new(), None);
                index.fill(&mut symbols, files);
                look(&mut symbols, &checked, &sources);
            }
        }
        index.mistakes = (problems.errors() > 0).then(|| problems.finish(&sources));
        index
    }
}
