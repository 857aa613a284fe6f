//! The program that a file is part of, with some version of that file in its place.

use std::io;

use bpvm_compiler::driver::Job;
use bpvm_compiler::{Loader, Options, model};
use bpvm_syntax::{Source, Tree};
use bpvm_vm::catalog::Catalog;
use foldhash::HashMap;

/// The text of a graph file that declares nothing.
pub const EMPTY: &str = "(version: 1)";

/// Files that stand in for the loader's own, by what [`Loader::identify`] calls them.
pub type Snapshot = HashMap<String, Vec<u8>>;

/// Where a file belongs, so that its versions can be compiled. Nothing is read from `path` itself.
pub struct Program<'a> {
    /// The file's own path, to which its imports are relative.
    pub path: &'a str,
    /// The file that imports all the others, if that is known.
    pub main: Option<&'a str>,
    /// Files that declare what the host supplies.
    pub externs: &'a [String],
    /// The nodes that graphs may use.
    pub catalog: &'a Catalog,
    /// Reads the other files. A graph file that is missing, or that has broken syntax, counts as empty.
    pub loader: &'a mut dyn Loader,
}

impl Program<'_> {
    /// Does some work on the program in which the file has this text, and `others` are in place. The compiler calls the file by
    /// [`Self::path`].
    pub(crate) fn with_text<T>(
        &mut self,
        text: &str,
        others: &Snapshot,
        work: impl FnOnce(Job<'_>, &mut dyn Loader) -> T,
    ) -> T {
        let externs = self.externs.iter().cloned().chain(self.main.map(|_| self.path.to_owned())).collect();
        let options = &Options { lints: true, optimise: false, externs, ..Options::default() };
        let identity = self.loader.identify(self.path);
        let path = self.main.filter(|main| self.loader.identify(main) != identity).unwrap_or(self.path);
        work(
            Job { path, catalog: self.catalog, options },
            &mut Overlay { loader: self.loader, path: self.path, text, others },
        )
    }
}

struct Overlay<'o> {
    loader: &'o mut dyn Loader,
    path: &'o str,
    text: &'o str,
    others: &'o Snapshot,
}

impl Loader for Overlay<'_> {
    fn read(&mut self, path: &str) -> io::Result<Vec<u8>> {
        if path == self.path {
            return Ok(self.text.into());
        }
        let read = self.others.get(&self.loader.identify(path)).cloned().map_or_else(|| self.loader.read(path), Ok);
        let source = read.as_ref().ok().and_then(|bytes| Source::decode(bytes).ok());
        let is_broken = || source.is_none_or(|source| !Tree::parse(source.text()).mistakes().is_empty());
        if path.to_lowercase().ends_with(".ron") && is_broken() { Ok(EMPTY.into()) } else { read }
    }

    fn resolve(&mut self, from: &str, import: &str) -> String {
        let path = self.loader.resolve(from, import);
        if self.loader.identify(&path) == self.loader.identify(self.path) { self.path.to_owned() } else { path }
    }

    fn identify(&mut self, path: &str) -> String {
        self.loader.identify(path)
    }

    fn translator(&self) -> Option<&'static dyn model::Translator> {
        self.loader.translator()
    }
}
