//! One program as the compiler knows it. Only this module runs the compiler, and it keeps each result until a file changes.

use std::collections::{BTreeSet, HashMap};
use std::io;
use std::rc::Rc;

use bpvm_compiler::driver::{Job, Parsed};
use bpvm_compiler::incremental::Checker;
use bpvm_compiler::index::Index;
use bpvm_compiler::model::TranslatingLoader;
use bpvm_compiler::query::{Query, Viewpoint};
use bpvm_compiler::{Diagnostics, Files as Disk, Loader, Options};
use bpvm_refactor::{Refusal, Workspace};
use bpvm_unreal::UnrealTranslator;
use bpvm_vm::catalog::Catalog;

use crate::files::{Files, identity};

/// What a query reads in the place of a file that is missing.
const EMPTY_GRAPH: &str = "(version: 1)";

/// The files that a program starts from.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Roots {
    pub main: String,
    pub externs: Vec<String>,
}

pub struct Program {
    main: String,
    catalog: Catalog,
    options: Options,
    /// The identity of each file that has been read, by the compiler's name for it.
    read: HashMap<String, String>,
    checker: Checker,
    diagnostics: Option<Diagnostics>,
    parsed: Option<Parsed>,
    /// The files that have changed since they were parsed.
    changed: BTreeSet<String>,
    index: Option<Rc<Index>>,
}

impl Program {
    pub fn new(roots: &Roots) -> Self {
        let mut catalog = Catalog::standard();
        catalog.host.stand_ins = true;
        let options = Options { lints: true, externs: roots.externs.clone(), ..Options::default() };
        Self {
            checker: Checker::new(&roots.main, catalog.clone(), options.clone()),
            main: roots.main.clone(),
            catalog,
            options,
            read: HashMap::new(),
            diagnostics: None,
            parsed: None,
            changed: BTreeSet::new(),
            index: None,
        }
    }

    /// Drops what may depend on this file.
    pub fn invalidate(&mut self, path: &str) {
        if self.read.values().any(|each| each == path) {
            (self.diagnostics, self.index) = (None, None);
            self.changed.insert(path.to_owned());
        }
    }

    /// The identity of the file that the compiler calls `name`, unless that is no file, as a standard macro is not.
    pub fn path_of(&self, name: &str) -> Option<&String> {
        self.read.get(name)
    }

    /// Its mistakes, or else its lints. After an edit inside a graph, little but that graph is checked again.
    pub fn diagnostics(&mut self, files: &mut Files) -> Diagnostics {
        let loader = Reader { files, read: &mut self.read, fills_gaps: false };
        self.diagnostics.get_or_insert_with(|| loader.lend(|loader| self.checker.check(loader))).clone()
    }

    /// Its definitions and uses.
    pub fn index(&mut self, files: &mut Files) -> Rc<Index> {
        let job = Job { path: &self.main, catalog: &self.catalog, options: &self.options };
        let loader = Reader { files, read: &mut self.read, fills_gaps: true };
        self.index.get_or_insert_with(|| loader.lend(|loader| job.index(loader)).into()).clone()
    }

    /// Loads programs, which all have the same externs, for a refactoring.
    pub fn refactor<T>(
        all: &[Roots],
        files: &mut Files,
        work: impl FnOnce(&mut Workspace) -> Result<T, Refusal>,
    ) -> Result<T, Refusal> {
        let mains: Vec<_> = all.iter().map(|roots| roots.main.clone()).collect();
        let loader = Reader { files, read: &mut HashMap::new(), fills_gaps: false };
        loader.lend(|loader| work(&mut Workspace::load(&mains, &all[0].externs, &Catalog::standard(), loader)?))
    }

    /// Asks what is seen from a place in one of its files.
    pub fn query<T>(
        &mut self,
        files: &mut Files,
        path: &str,
        from: Viewpoint,
        ask: impl FnOnce(&mut Query) -> T,
    ) -> Option<T> {
        for changed in std::mem::take(&mut self.changed) {
            let is_file = |name: &str| self.read.get(name) == Some(&changed);
            let updated = self.parsed.take().zip(files.document(&changed));
            self.parsed =
                updated.and_then(|(mut parsed, document)| parsed.update(&is_file, document.text()).map(|()| parsed));
        }
        if self.parsed.is_none() {
            let job = Job { path: &self.main, catalog: &self.catalog, options: &self.options };
            self.parsed = Reader { files, read: &mut self.read, fills_gaps: true }.lend(|loader| job.parse(loader));
        }
        let is_file = |name: &str| self.read.get(name).is_some_and(|each| each == path);
        self.parsed.as_ref()?.query(&self.catalog, &is_file, from, ask)
    }
}

/// Lets the compiler read the editor's files, and notes which it reads.
struct Reader<'r> {
    files: &'r mut Files,
    read: &'r mut HashMap<String, String>,
    /// Whether a file that cannot be read counts as empty, so that one bad import does not end all completion.
    fills_gaps: bool,
}

impl Reader<'_> {
    fn lend<T>(mut self, work: impl FnOnce(&mut dyn Loader) -> T) -> T {
        work(&mut TranslatingLoader { loader: &mut self, translator: &UnrealTranslator })
    }
}

impl Loader for Reader<'_> {
    fn read(&mut self, name: &str) -> io::Result<Vec<u8>> {
        let path = identity(name);
        let read = self.files.read(&path);
        self.read.insert(name.to_owned(), path);
        match read {
            Ok(bytes) if !bytes.trim_ascii().is_empty() => Ok(bytes),
            _ if self.fills_gaps && !name.ends_with(".values") => Ok(EMPTY_GRAPH.into()),
            read => read,
        }
    }

    fn resolve(&mut self, from: &str, import: &str) -> String {
        Disk.resolve(from, import)
    }

    fn identify(&mut self, path: &str) -> String {
        identity(path)
    }
}
