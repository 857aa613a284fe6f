//! The programs that a rename may reach, each with its index. A file may be in several of them.

use std::collections::HashMap;
use std::io;

use bpvm_compiler::driver::Job;
use bpvm_compiler::index::{Index, Place, Symbol, SymbolId, SymbolKind};
use bpvm_compiler::model::{MemoizingLoader, Translator};
use bpvm_compiler::{Diagnostics, Loader, Options};
use bpvm_vm::catalog::Catalog;
use indexmap::IndexSet;

use crate::refusal::Refusal;

/// Programs as they were when they were loaded. Each file is read once.
pub struct Workspace<'a> {
    catalog: &'a Catalog,
    options: Options,
    pub(crate) loader: MemoizingLoader<'a>,
    /// What the loader knows each file by. A file's position here is its number in all the programs.
    identities: IndexSet<String>,
    /// The number of each path that was given or read.
    numbers: HashMap<String, usize>,
    pub(crate) programs: Vec<Program>,
}

pub struct Program {
    pub root: String,
    pub index: Index,
    /// The workspace's number for each of the index's files.
    pub files: Vec<usize>,
}

/// A symbol of one of a workspace's programs.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Target {
    pub(crate) program: usize,
    pub(crate) symbol: SymbolId,
}

/// A file of the workspace, and an offset in its text.
pub type Position = (usize, usize);

/// What a declared symbol is known by in every program.
pub type Declaration = (Position, SymbolKind);

impl<'a> Workspace<'a> {
    /// Loads the program of each root, unless that is only a part of another's. `externs` are files that each reads as if it imported them.
    ///
    /// # Errors
    ///
    /// If the first root, or a file that it imports, cannot be read.
    pub fn load(
        roots: &[String],
        externs: &[String],
        catalog: &'a Catalog,
        loader: &'a mut dyn Loader,
    ) -> Result<Self, Refusal> {
        let mut workspace = Workspace {
            catalog,
            options: Options { externs: externs.to_vec(), ..Options::default() },
            loader: MemoizingLoader::new(loader),
            identities: IndexSet::new(),
            numbers: HashMap::new(),
            programs: Vec::new(),
        };
        for root in roots {
            let number = workspace.add_file(root);
            if workspace.programs.iter().any(|program| program.is_read() && program.files.contains(&number)) {
                continue;
            }
            let program = workspace.index(root, &HashMap::new());
            if !program.is_read() && workspace.programs.is_empty() {
                return Err(Refusal::with_mistakes(format!("the program of `{root}` cannot be read"), &program.index));
            }
            // A file may use what it does not import, and then has mistakes when it stands alone.
            let is_part = |other: &Program| other.files.first().is_some_and(|main| program.files.contains(main));
            workspace.programs.retain(|other| !(program.is_read() && other.index.mistakes.is_some() && is_part(other)));
            workspace.programs.push(program);
        }
        Ok(workspace)
    }

    /// The symbol whose name is at this offset in the decoded text of a file, which is a root or has the path that it was read by.
    ///
    /// # Errors
    ///
    /// If no name that resolves is there.
    pub fn at(&self, file: &str, offset: usize) -> Result<Target, Refusal> {
        let (program, position) = self.program_of(file)?;
        let symbol = self.programs[program].index.symbol_at(position, offset);
        Ok(Target { program, symbol: symbol.ok_or_else(|| Refusal::new("there is no name here that can be renamed"))? })
    }

    /// What a target is.
    pub fn symbol(&self, target: Target) -> &Symbol {
        &self.programs[target.program].index.symbols[target.symbol]
    }

    /// The first program that has a file, and the file's position in that one's index.
    pub(crate) fn program_of(&self, file: &str) -> Result<(usize, usize), Refusal> {
        let number = self.numbers.get(file);
        let position = |program: &Program| program.files.iter().position(|each| Some(each) == number);
        let mut read = self.programs.iter().enumerate().filter(|(_, program)| program.is_read());
        read.find_map(|(at, program)| Some((at, position(program)?))).ok_or_else(|| {
            let own = self.programs.iter().find(|program| program.root == file);
            let mistakes = own.and_then(|program| program.index.mistakes.clone());
            Refusal { message: format!("the program of `{file}` cannot be read"), mistakes }
        })
    }

    /// Indexes the program of `root` as it would be with some files, by their numbers, replaced.
    pub(crate) fn index(&mut self, root: &str, replaced: &HashMap<usize, Vec<u8>>) -> Program {
        let index = self.with_job(root, replaced, |job, loader| job.index(loader));
        let files = index.files.iter().map(|file| self.add_file(&file.path)).collect();
        Program { root: root.to_owned(), index, files }
    }

    /// Like [`Self::index`], for the mistakes of every stage.
    pub(crate) fn mistakes(&mut self, root: &str, replaced: &HashMap<usize, Vec<u8>>) -> Diagnostics {
        self.with_job(root, replaced, |job, loader| job.mistakes(loader))
    }

    fn with_job<T>(
        &mut self,
        path: &str,
        replaced: &HashMap<usize, Vec<u8>>,
        run: impl FnOnce(Job, &mut dyn Loader) -> T,
    ) -> T {
        let job = Job { path, catalog: self.catalog, options: &self.options };
        run(job, &mut Overlay { loader: &mut self.loader, numbers: &self.numbers, replaced })
    }

    fn add_file(&mut self, path: &str) -> usize {
        *self
            .numbers
            .entry(path.to_owned())
            .or_insert_with(|| self.identities.insert_full(self.loader.identify(path)).0)
    }
}

impl Program {
    /// Whether its files could be read, so that its names were looked up.
    pub fn is_read(&self) -> bool {
        !self.index.symbols.is_empty()
    }

    pub fn position(&self, place: Place) -> Position {
        (self.files[place.file], place.start)
    }

    pub fn declaration(&self, symbol: SymbolId) -> Option<Declaration> {
        let symbol = &self.index.symbols[symbol];
        Some((self.position(symbol.place?), symbol.kind))
    }
}

/// Reads through another loader, but has other contents for some files.
struct Overlay<'o> {
    loader: &'o mut dyn Loader,
    numbers: &'o HashMap<String, usize>,
    replaced: &'o HashMap<usize, Vec<u8>>,
}

impl Loader for Overlay<'_> {
    fn read(&mut self, path: &str) -> io::Result<Vec<u8>> {
        match self.numbers.get(path).and_then(|number| self.replaced.get(number)) {
            Some(bytes) => Ok(bytes.clone()),
            None => self.loader.read(path),
        }
    }

    fn resolve(&mut self, from: &str, import: &str) -> String {
        self.loader.resolve(from, import)
    }

    fn identify(&mut self, path: &str) -> String {
        self.loader.identify(path)
    }

    fn translator(&self) -> Option<&'static dyn Translator> {
        self.loader.translator()
    }
}
