//! Which files a program has, and which imports which. Reads none of them.

use bpvm_vm::pack::Pack;
use indexmap::IndexMap;

use super::foreign::IMPORTED;
use super::loader::Loader;

/// How many imports a program may have. Repeated imports of one file all count, since each costs file system calls.
const MAX_IMPORTS: usize = 100_000;

/// How many imports the shortest way to a file may take. A cache has an entry for each level.
const MAX_DEPTH: usize = 256;

/// Each file once, in the order in which they are reached: breadth first, from the roots.
#[derive(Clone)]
pub struct Tree {
    /// The files, keyed by what [`Loader::identify`] gives.
    files: IndexMap<String, TreeFile>,
    /// How many of the first files are roots.
    pub roots: usize,
    imports: usize,
}

/// One file of a [`Tree`].
#[derive(Clone)]
pub struct TreeFile {
    pub path: String,
    /// Each import as it is spelled, with the index of the file that it leads to.
    pub imports: Vec<(String, usize)>,
    /// Whether the loader translates it into a graph file.
    pub is_foreign: bool,
    depth: usize,
}

impl Tree {
    pub fn new<'p>(roots: impl IntoIterator<Item = &'p str>, loader: &mut dyn Loader) -> Self {
        let mut tree = Tree { files: IndexMap::new(), roots: 0, imports: 0 };
        for path in roots {
            tree.add(path.to_owned(), 0, loader);
        }
        Tree { roots: tree.len(), ..tree }
    }

    /// Adds an import of the file with index `from`. The error says which limit this passes.
    pub fn import(&mut self, from: usize, import: &str, loader: &mut dyn Loader) -> Result<(), String> {
        let path = loader.resolve(&self[from].path, import);
        if path.len().max(import.len()) > Pack::MAX_PATH {
            return Err(format!("the path of this import is longer than {} bytes", Pack::MAX_PATH));
        }
        let file = self.add(path, self[from].depth + 1, loader);
        self.files[from].imports.push((import.to_owned(), file));
        self.imports += 1;
        if self.len() > Pack::MAX_FILES {
            Err(format!("with this import, the program has more than {} files", Pack::MAX_FILES))
        } else if self.imports > MAX_IMPORTS {
            Err(format!("the program has more than {MAX_IMPORTS} imports"))
        } else if self[file].depth > MAX_DEPTH {
            Err(format!("imports nest more than {MAX_DEPTH} deep"))
        } else {
            Ok(())
        }
    }

    pub fn is_empty(&self) -> bool {
        self.files.is_empty()
    }

    pub fn len(&self) -> usize {
        self.files.len()
    }

    pub fn iter(&self) -> impl Iterator<Item = &TreeFile> {
        self.files.values()
    }

    fn add(&mut self, path: String, depth: usize, loader: &mut dyn Loader) -> usize {
        let entry = self.files.entry(loader.identify(&path));
        let index = entry.index();
        let is_foreign = loader.translator().is_some_and(|translator| translator.accepts(&path));
        entry.or_insert(TreeFile { path, imports: Vec::new(), is_foreign, depth });
        index
    }
}

impl std::ops::Index<usize> for Tree {
    type Output = TreeFile;

    fn index(&self, index: usize) -> &TreeFile {
        &self.files[index]
    }
}

impl TreeFile {
    /// What messages call the file.
    pub fn source_name(&self) -> String {
        format!("{}{}", self.path, if self.is_foreign { IMPORTED } else { "" })
    }

    /// The file's name, without its folder.
    pub fn name(&self) -> &str {
        std::path::Path::new(&self.path).file_name().and_then(|name| name.to_str()).unwrap_or(&self.path)
    }
}
