//! Says which files a file imports, directly or through others. Knows nothing of the names in them.

use std::cell::OnceCell;
use std::path::{Component, Path};

use bpvm_vm::bytecode::{FileId, Id};
use petgraph::algo::kosaraju_scc;
use petgraph::graph::{DiGraph, NodeIndex};

use crate::model::standard::STANDARD_FILES;
use crate::model::{IMPORTED, Tree};

/// The main file's position among the program's files.
const MAIN: usize = 0;

#[derive(Default)]
pub struct Imports {
    paths: Vec<String>,
    /// For each file, whether it was translated from another format, now or when it was packed.
    translated: Vec<bool>,
    /// An edge leads from a file to one that it imports.
    graph: DiGraph<(), ()>,
    /// How many files the program was started from: the main one, and then those of `--externs`.
    roots: usize,
    /// For each file, one bit for each file that it reaches. A program of one file never needs them.
    reached: OnceCell<Vec<Vec<u64>>>,
}

impl Imports {
    pub fn new(tree: &Tree) -> Self {
        let mut graph = DiGraph::new();
        for _ in tree.iter() {
            graph.add_node(());
        }
        for (from, file) in tree.iter().enumerate() {
            for &(_, to) in &file.imports {
                graph.add_edge(NodeIndex::new(from), NodeIndex::new(to), ());
            }
        }
        let paths = tree.iter().map(|file| file.path.clone()).collect();
        let translated = tree.iter().map(|file| file.source_name().ends_with(IMPORTED)).collect();
        Imports { paths, translated, graph, roots: tree.roots, reached: OnceCell::new() }
    }

    /// Whether `user` is `owner` or imports it. The main file and the host's declarations count as imported by every file.
    /// An argument of the command counts as a part of the main file, which reaches all the others.
    pub fn sees(&self, user: FileId, owner: FileId) -> bool {
        match (self.position(user), self.position(owner)) {
            (Some(user), Some(owner)) => {
                user == owner
                    || user == MAIN
                    || owner == MAIN
                    || self.are_translated([user, owner])
                    || self.reaches(user, owner)
            }
            _ => true,
        }
    }

    /// Whether the file was read for `--externs`, and so stands in for the host.
    pub fn is_of_host(&self, file: FileId) -> bool {
        self.position(file).is_some_and(|file| (MAIN + 1..self.roots).any(|root| self.reaches(root, file)))
    }

    /// The main file's name, with no folder and no extension.
    pub fn main_name(&self) -> &str {
        self.paths.get(MAIN).and_then(|path| Path::new(path).file_stem()?.to_str()).unwrap_or_default()
    }

    pub fn path(&self, file: FileId) -> &str {
        self.position(file).map_or("", |file| &self.paths[file])
    }

    /// What `user` has to write in its `imports` to import `owner`.
    pub fn spelling(&self, user: FileId, owner: FileId) -> String {
        let folder: Vec<_> = Path::new(self.path(user)).parent().into_iter().flat_map(Path::components).collect();
        let target: Vec<_> = Path::new(self.path(owner)).components().collect();
        let shared = folder.iter().zip(&target).take_while(|(a, b)| a == b).count();
        let up = folder[shared..].iter().filter(|&&part| part != Component::CurDir).map(|_| "..".into());
        let down = target[shared..].iter().map(|part| part.as_os_str().to_string_lossy());
        if Path::new(self.path(owner)).has_root() && shared == 0 {
            return self.path(owner).to_owned();
        }
        up.chain(down).collect::<Vec<_>>().join("/")
    }

    /// Among the sources, the program's files come straight after the standard ones.
    fn position(&self, file: FileId) -> Option<usize> {
        file.index().checked_sub(STANDARD_FILES).filter(|&position| position < self.paths.len())
    }

    /// Foreign files are translated together, and have no way to import one another.
    fn are_translated(&self, files: [usize; 2]) -> bool {
        files.iter().all(|&file| self.translated[file])
    }

    fn reaches(&self, from: usize, to: usize) -> bool {
        let reached = self.reached.get_or_init(|| self.transitive_closure());
        reached[from][to / 64] >> (to % 64) & 1 == 1
    }

    fn transitive_closure(&self) -> Vec<Vec<u64>> {
        let mut reached: Vec<Vec<u64>> = vec![Vec::new(); self.paths.len()];
        // Files that import one another come as one group, after all the groups that they import.
        for group in kosaraju_scc(&self.graph) {
            let mut bits = vec![0; self.paths.len().div_ceil(64)];
            for &file in &group {
                bits[file.index() / 64] |= 1 << (file.index() % 64);
                for imported in self.graph.neighbors(file) {
                    for (word, more) in bits.iter_mut().zip(&reached[imported.index()]) {
                        *word |= more;
                    }
                }
            }
            for file in &group {
                reached[file.index()].clone_from(&bits);
            }
        }
        reached
    }
}
