//! Follows the edits of a program's files, for as long as each is inside a graph and changes nothing that the graph declares.

mod file;
mod interface;

use std::io;

use bpvm_vm::bytecode::{FileId, Id};
use bpvm_vm::catalog::HostApi;
use foldhash::HashMap;

use self::file::EditableFile;
use self::interface::each_graph;
use super::encoding::{MAX_TEXT, text};
use super::foreign::Translator;
use super::loader::Loader;
use super::program::read_counting;
use super::standard::{self, STANDARD_FILES};
use super::syntax::{File, Graph};
use super::tree::Tree;
use crate::diagnostics::{Damage, MAX_PROBLEMS, MAX_SIZE, Problem, Problems, Sources, Span};

/// A program's texts, as of the latest look at them.
pub struct Editable {
    pub tree: Tree,
    pub sources: Sources,
    /// All that the loader was asked for.
    inputs: Vec<Input>,
    /// How many records have been read, including those that have since been replaced.
    records: usize,
}

/// The new nodes of one graph.
pub struct Edit {
    /// The span of the name of the blueprint, function, macro or state.
    pub owner: Span,
    pub nodes: Graph,
}

struct Input {
    path: String,
    contents: Contents,
}

enum Contents {
    /// A file that has no graphs of its own, or the reason why it could not be read.
    Fixed(Result<Vec<u8>, String>),
    Graphs(EditableFile),
}

impl Editable {
    /// Reads a program. Gives `None` if reading finds mistakes outside its graphs, or too many to show.
    pub fn read(mut tree: Tree, host: &HostApi, loader: &mut dyn Loader) -> Option<(Self, Vec<File>)> {
        let mut sources = standard::sources();
        let mut problems = Problems::recording(MAX_SIZE, 0);
        let mut recorder = Recorder { loader, inputs: Vec::new() };
        let (mut files, records) = read_counting(&mut tree, host, &mut recorder, &mut sources, &mut problems)?;
        let mut inputs = recorder.inputs;
        let mut flaws: Vec<Span> = problems.take_log().iter().map(Problem::span).collect();
        // Without one of its files, a program's sources are not in step with its tree.
        if flaws.len() >= MAX_PROBLEMS
            || inputs[..tree.len()].iter().any(|input| matches!(input.contents, Contents::Fixed(Err(_))))
        {
            return None;
        }
        // The files of the tree are read first, in order.
        for (index, (input, file)) in inputs.iter_mut().zip(&mut files).take(tree.len()).enumerate() {
            let id = FileId::at(STANDARD_FILES + index);
            let mut has_graphs = false;
            each_graph(file, &mut |_, _, _| has_graphs = true);
            if has_graphs && !tree[index].is_foreign {
                let own: Vec<Span> = flaws.extract_if(.., |span| span.file == id).collect();
                input.contents = Contents::Graphs(EditableFile::new(id, &sources[id].text, file, &own)?);
                sources[id].index_lines();
            }
        }
        flaws.is_empty().then_some((Self { tree, sources, inputs, records }, files))
    }

    /// Reads the files again, and gives the graphs that have been edited.
    ///
    /// Gives `None` if anything else has. The program must then be read anew.
    pub fn update(&mut self, loader: &mut dyn Loader) -> Option<Vec<Edit>> {
        let mut edits = Vec::new();
        let mut size = 0;
        for Input { path, contents } in &mut self.inputs {
            let read = loader.read(path).map_err(|error| error.to_string());
            size += read.as_ref().map_or(0, Vec::len);
            match contents {
                Contents::Fixed(known) if *known == read => {}
                Contents::Fixed(_) => return None,
                Contents::Graphs(file) => {
                    file.update(&mut self.sources[file.id], decoded(read.ok()?)?, &mut self.records, &mut edits)?;
                }
            }
        }
        let translated = self.tree.iter().enumerate().filter(|(_, file)| file.is_foreign);
        size += translated.map(|(index, _)| self.sources[FileId::at(STANDARD_FILES + index)].text.len()).sum::<usize>();
        (size <= MAX_TEXT && self.problems().count() < MAX_PROBLEMS).then_some(edits)
    }

    /// The mistakes in the syntax and shape of the graphs.
    pub fn problems(&self) -> impl Iterator<Item = &Problem> {
        self.files().flat_map(EditableFile::problems)
    }

    /// What those mistakes have damaged. Its spans are [located](Span::located).
    pub fn damage(&self) -> Damage {
        let mut damage = Damage::default();
        for file in self.files() {
            file.add_damage(&self.sources[file.id], &mut damage);
        }
        damage
    }

    fn files(&self) -> impl Iterator<Item = &EditableFile> {
        self.inputs
            .iter()
            .filter_map(|input| if let Contents::Graphs(file) = &input.contents { Some(file) } else { None })
    }
}

impl Edit {
    /// Puts the edited graphs into the files that were read.
    pub fn apply_all(edits: Vec<Edit>, files: &mut [File]) {
        let mut edits: HashMap<Span, Graph> = edits.into_iter().map(|edit| (edit.owner, edit.nodes)).collect();
        for file in files {
            each_graph(file, &mut |owner, _, graph| {
                if let Some(nodes) = edits.remove(&owner) {
                    *graph = nodes;
                }
            });
        }
    }
}

/// Like [`text`], but does not copy a file that needs no decoding.
fn decoded(bytes: Vec<u8>) -> Option<String> {
    match String::from_utf8(bytes) {
        Ok(plain) if !plain.starts_with('\u{FEFF}') && !plain.contains('\r') => Some(plain),
        Ok(other) => text(other.as_bytes()).ok(),
        Err(other) => text(other.as_bytes()).ok(),
    }
}

/// A loader that remembers what it has read.
struct Recorder<'l> {
    loader: &'l mut dyn Loader,
    inputs: Vec<Input>,
}

impl Loader for Recorder<'_> {
    fn read(&mut self, path: &str) -> io::Result<Vec<u8>> {
        let read = self.loader.read(path);
        let contents = Contents::Fixed(read.as_ref().cloned().map_err(io::Error::to_string));
        self.inputs.push(Input { path: path.to_owned(), contents });
        read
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
