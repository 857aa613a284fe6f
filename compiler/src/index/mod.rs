//! The index of a program's definitions and uses, for tools that navigate or rename.
//!
//! It has no rules of its own: `declare` and `check` note what each name resolves to, and this gives those notes the form of
//! plain data. [`Job::index`](crate::driver::Job::index) makes one, also of a program with mistakes.

mod declarations;
mod describe;
mod families;
mod symbol;
mod uses;

use bpvm_vm::bytecode::Table;

use self::describe::Describer;
pub use self::symbol::{IndexedFile, Origin, Piece, Place, Symbol, SymbolId, SymbolKind, Use};
use crate::declare::symbols::Symbols;
pub use crate::declare::uses::Role;
use crate::diagnostics::{Diagnostics, SourceFile, Sources};
use crate::model::standard::STANDARD_FILES;
use crate::model::syntax::File;
use crate::model::{IMPORTED, Tree};

/// What a program declares, and where each name is written.
#[derive(Clone, Debug, Default)]
pub struct Index {
    /// The files that were read, the main one first. Those of tables are among them.
    pub files: Vec<IndexedFile>,
    /// All that the program and its host declare, and the standard symbols that it uses. An owner comes before its parts.
    pub symbols: Table<SymbolId, Symbol>,
    /// Definitions too, in the order of their places. Two overlap only if they have the same place: a key of `details` may stand
    /// for a variable and a function, and a name in a macro for something else at each placing.
    pub uses: Vec<Use>,
    /// For each table that is a spreadsheet, the column that names its rows.
    pub key_columns: Vec<(SymbolId, usize)>,
    /// The mistakes of reading, declaring and checking, if there are any. Those of later stages are not looked for.
    pub mistakes: Option<Diagnostics>,
}

impl Index {
    /// An index with only the files.
    pub(crate) fn of_files(tree: &Tree, sources: &Sources) -> Self {
        let read = sources.items().iter().skip(STANDARD_FILES).take(tree.len());
        let file = |source: &SourceFile| {
            let foreign = source.name.strip_suffix(IMPORTED);
            let path = foreign.unwrap_or(&source.name).to_owned();
            IndexedFile { path, text: source.text.to_string(), is_translated: foreign.is_some() }
        };
        Index { files: read.map(file).collect(), ..Index::default() }
    }

    /// Adds the symbols of a checked program, and the uses that were noted.
    pub(crate) fn fill(&mut self, symbols: &mut Symbols, files: &[File]) {
        let notes = symbols.uses.take();
        let mut describer = Describer::new(symbols, self);
        declarations::add_all(&mut describer, files);
        families::join(&mut describer);
        uses::add_all(&mut describer, notes);
    }

    /// The position among [`Index::files`] of the file with exactly this path.
    pub fn file(&self, path: &str) -> Option<usize> {
        self.files.iter().position(|file| file.path == path)
    }

    /// The uses in one file, in order.
    pub fn uses_in(&self, file: usize) -> &[Use] {
        let start = self.uses.partition_point(|each| each.place.file < file);
        &self.uses[start..self.uses.partition_point(|each| each.place.file <= file)]
    }

    /// The uses of the name that holds this offset, or ends at it.
    pub fn uses_at(&self, file: usize, offset: usize) -> &[Use] {
        let uses = self.uses_in(file);
        let before = &uses[..uses.partition_point(|each| each.place.start <= offset)];
        let Some(last) = before.last().filter(|last| offset <= last.place.end) else { return &[] };
        &before[before.partition_point(|each| each.place < last.place)..]
    }

    /// The symbol whose name holds this offset, or ends at it.
    pub fn symbol_at(&self, file: usize, offset: usize) -> Option<SymbolId> {
        self.uses_at(file, offset).first().map(|found| found.symbol)
    }

    /// The symbols that must have the same name as this one, itself too.
    pub fn family(&self, symbol: SymbolId) -> impl Iterator<Item = SymbolId> {
        let family = self.symbols[symbol].family;
        self.symbols.ids().filter(move |&id| self.symbols[id].family == family)
    }

    /// The definitions and uses of a symbol's whole family, in order.
    pub fn references(&self, symbol: SymbolId) -> impl Iterator<Item = &Use> {
        let family = self.symbols[symbol].family;
        self.uses.iter().filter(move |each| self.symbols[each.symbol].family == family)
    }

    /// The text at a place.
    pub fn text(&self, place: Place) -> &str {
        &self.files[place.file].text[place.range()]
    }
}
