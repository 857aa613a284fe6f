//! Which files a program has, and which imports which. Reads none of them.

use indexmap::IndexMap;

use super::Loader;

/// Each file once, in the order in which they are reached: breadth first, from the roots.
pub struct Tree {
    /// By their identities.
    files: IndexMap<String, Found>,
    pub roots: usize,
}

pub struct Found {
    pub path: String,
    /// Each as it is spelled, with the index of the file that it leads to.
    pub imports: Vec<(String, usize)>,
}

impl Tree {
    pub fn new<'p>(roots: impl IntoIterator<Item = &'p str>, loader: &mut dyn Loader) -> Self {
        let mut tree = Tree { files: IndexMap::new(), roots: 0 };
        roots.into_iter().for_each(|path| _ = tree.add(path.to_owned(), loader));
        Tree { roots: tree.len(), ..tree }
    }

    pub fn import(&mut self, from: usize, import: &str, loader: &mut dyn Loader) {
        let file = self.add(loader.resolve(&self[from].path, import), loader);
        self.files[from].imports.push((import.to_owned(), file));
    }

    pub fn len(&self) -> usize {
        self.files.len()
    }

    pub fn iter(&self) -> impl Iterator<Item = &Found> {
        self.files.values()
    }

    fn add(&mut self, path: String, loader: &mut dyn Loader) -> usize {
        let entry = self.files.entry(loader.identify(&path));
        let index = entry.index();
        entry.or_insert(Found { path, imports: Vec::new() });
        index
    }
}

impl std::ops::Index<usize> for Tree {
    type Output = Found;

    fn index(&self, index: usize) -> &Found {
        &self.files[index]
    }
}

impl Found {
    /// Without its folder.
    pub fn name(&self) -> &str {
        std::path::Path::new(&self.path).file_name().and_then(|name| name.to_str()).unwrap_or(&self.path)
    }
}
