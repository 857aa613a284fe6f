//! A program's parsed files, which an editor keeps so as to ask about any of its graphs.

use bpvm_vm::bytecode::{FileId, Id};
use bpvm_vm::catalog::Catalog;

use super::{Job, MAIN};
use crate::declare::declare;
use crate::declare::imports::Imports;
use crate::diagnostics::{Problems, SourceFile, Sources};
use crate::model::syntax::File;
use crate::model::{self, Loader, Tree};
use crate::query::{Query, Viewpoint};

/// The files of a program that may have mistakes.
pub struct Parsed {
    files: Vec<File>,
    tree: Tree,
    sources: Sources,
}

impl Job<'_> {
    /// Gives nothing if a file cannot be read at all.
    pub fn parse(&self, loader: &mut dyn Loader) -> Option<Parsed> {
        let (mut tree, mut sources) = (self.tree(loader), model::standard::sources());
        let files = model::read(&mut tree, &self.catalog.host, loader, &mut sources, &mut Problems::default())?;
        Some(Parsed { files, tree, sources })
    }
}

impl Parsed {
    /// Parses again the one graph file whose name `is_file` accepts. If that fails, as it does when the file's imports change, the
    /// whole program must be parsed anew.
    pub fn update(&mut self, is_file: &dyn Fn(&str) -> bool, text: &str) -> Option<()> {
        let index = self.tree.iter().position(|file| is_file(&file.path) && !file.is_foreign)?;
        let source = FileId::at(MAIN + index);
        let name = self.sources.get(source).map(|source| source.name.clone()).filter(|name| is_file(name))?;
        self.sources[source] = SourceFile::new(name, text.to_owned());
        let old = std::mem::replace(&mut self.files[index], model::read_again(source, &mut self.sources)?);
        let new = &self.files[index];
        let imports = |file: &File| file.imports.iter().map(|import| import.to_string()).collect::<Vec<_>>();
        let is_whole =
            |file: &File| file.version.is_some() && file.tables.iter().all(|table| table.value.file.is_none());
        (imports(&old) == imports(new) && is_whole(&old) && is_whole(new)).then_some(())
    }

    /// Asks what is seen from a place in the file whose name `is_file` accepts.
    pub fn query<T>(
        &self,
        catalog: &Catalog,
        is_file: &dyn Fn(&str) -> bool,
        viewpoint: Viewpoint,
        ask: impl FnOnce(&mut Query) -> T,
    ) -> Option<T> {
        let (file, _) = self.sources.iter().find(|(_, source)| is_file(&source.name))?;
        let mut symbols = declare(&self.files, Imports::new(&self.tree), catalog, &mut Problems::default());
        Some(ask(&mut Query::new(&mut symbols, &mut Problems::default(), file, viewpoint)))
    }
}
