//! Holds an editor's files, and finds the program that each belongs to.

use std::cmp::Reverse;
use std::collections::{BTreeSet, HashMap, HashSet};
use std::path::{Path, PathBuf};
use std::rc::Rc;

use bpvm_compiler::query::{Query, Viewpoint};
use bpvm_project::{Project, ron_files};

use crate::document::Document;
use crate::files::{Files, identity};
use crate::program::{Program, Roots};

/// How many files and folders are looked at in a search of one folder, which may be as large as a user's home.
const MAX_SEARCHED: usize = 100_000;

/// The files that an editor has open, and the programs that they are in. Its methods take a file's [`identity`].
#[derive(Default)]
pub struct Workspace {
    pub(crate) files: Files,
    pub(crate) programs: HashMap<Roots, Program>,
    pub(crate) folders: Vec<String>,
    /// The project around each folder that has been asked about, or the mistake in its file.
    projects: HashMap<PathBuf, Result<Option<Project>, String>>,
    /// The RON files under each folder that has been searched.
    listings: HashMap<String, Rc<[String]>>,
    /// The open files that were graphs when last seen, and so stay graphs while their syntax is broken.
    graphs: HashSet<String>,
}

impl Workspace {
    /// Adds a folder to search for symbols, and for the importers of a file that is in no project.
    pub fn add_folder(&mut self, folder: &str) {
        self.folders.push(folder.to_owned());
    }

    /// Undoes [`Workspace::add_folder`].
    pub fn remove_folder(&mut self, folder: &str) {
        self.folders.retain(|each| each != folder);
    }

    /// Gives a file this text, whatever is on disk, until it is closed.
    pub fn open(&mut self, path: &str, text: &str) {
        if let Some(document) = Document::decode(text.as_bytes()) {
            self.files.open(path, document);
            self.invalidate(path);
        }
    }

    /// Lets a file be read from disk again.
    pub fn close(&mut self, path: &str) {
        self.files.close(path);
        self.graphs.remove(path);
        self.invalidate(path);
    }

    /// Says that a file may have been written, made or deleted on disk.
    pub fn touch(&mut self, path: &str) {
        self.files.forget(path);
        self.forget_listings();
        self.invalidate(path);
    }

    /// Looks for changes on disk to the files and projects that have been read. Returns whether there are any.
    pub fn poll(&mut self) -> bool {
        let stale = self.files.stale();
        for path in &stale {
            self.touch(path);
        }
        let known = self.projects.len();
        self.projects.retain(|folder, project| Project::around(folder) == *project);
        !stale.is_empty() || self.projects.len() < known
    }

    /// Forgets all that the compiler has worked out, which a panic may have left half done.
    pub fn reset(&mut self) {
        self.programs.clear();
    }

    /// A file's text, if it can be read.
    pub fn document(&mut self, path: &str) -> Option<Rc<Document>> {
        self.files.document(path)
    }

    /// A file's text, unless it is RON of some other kind. A file that a graph imports is a graph.
    pub fn graph(&mut self, path: &str) -> Option<Rc<Document>> {
        let document = self.document(path)?;
        let is_broken_graph = || self.graphs.contains(path) && !document.tree().mistakes().is_empty();
        if document.is_graph() || is_broken_graph() {
            self.graphs.insert(path.to_owned());
            return Some(document);
        }
        self.graphs.remove(path);
        let is_ron = Path::new(path).extension().is_some_and(|extension| extension.eq_ignore_ascii_case("ron"));
        (is_ron && self.roots(path).main != path).then_some(document)
    }

    /// The project that a file is in. The error is a whole message.
    pub(crate) fn project(&mut self, path: &str) -> Result<Option<Project>, String> {
        let Some(folder) = Path::new(path).parent().filter(|folder| folder.is_absolute()) else { return Ok(None) };
        self.projects.entry(folder.to_owned()).or_insert_with(|| Project::around(folder)).clone()
    }

    /// The program that a file is checked in: its project's if that has it, or else the largest that has it.
    pub(crate) fn roots(&mut self, path: &str) -> Roots {
        let project = self.project(path).ok().flatten();
        let externs: Vec<_> = project.iter().flat_map(|project| &project.externs).map(|path| absolute(path)).collect();
        if let Some(main) = project.as_ref().and_then(|project| project.main.as_deref()).map(absolute)
            && self.reached_from([&main].into_iter().chain(&externs)).contains(path)
        {
            return Roots { main, externs };
        }
        Roots { main: self.importers(path).into_iter().next().unwrap_or(path.to_owned()), externs }
    }

    /// The graph files that import a file, directly or not, and the file itself. Those that have the most files come first.
    pub(crate) fn importers(&mut self, path: &str) -> Vec<String> {
        let of_project = self.project(path).ok().flatten().map(|project| absolute(&project.root));
        let of_workspace = || self.folders.iter().filter(|folder| Path::new(path).starts_with(folder)).min().cloned();
        let own =
            || Some(Path::new(path).parent().filter(|folder| folder.is_absolute())?.to_string_lossy().into_owned());
        let mut importers = HashMap::<String, Vec<String>>::new();
        for file in
            of_project.or_else(of_workspace).or_else(own).map(|folder| self.files_under(&folder)).unwrap_or_default()
        {
            for import in self.files.imports(&file).iter() {
                importers.entry(import.clone()).or_default().push(file.clone());
            }
        }
        let mut above =
            Vec::from_iter(closure([path.to_owned()], |file| importers.get(file).cloned().unwrap_or_default()));
        above.retain(|file| file == path || self.document(file).is_some_and(|document| document.is_graph()));
        above.sort_by_cached_key(|file| Reverse(self.reached_from([file]).len()));
        above
    }

    /// The program that a file is checked in, and the files to read it from.
    pub(crate) fn program(&mut self, path: &str) -> (&mut Program, &mut Files) {
        let roots = self.roots(path);
        (self.programs.entry(roots).or_insert_with_key(Program::new), &mut self.files)
    }

    /// Asks the compiler what is seen from a place in a file.
    pub(crate) fn query<T>(&mut self, path: &str, from: Viewpoint, ask: impl FnOnce(&mut Query) -> T) -> Option<T> {
        let (program, files) = self.program(path);
        program.query(files, path, from, ask)
    }

    /// The RON files under a folder, whether they are saved or only open.
    pub(crate) fn files_under(&mut self, folder: &str) -> BTreeSet<String> {
        let saved = self.listings.entry(folder.to_owned()).or_insert_with(|| list(folder));
        let open = self.files.open_paths().into_iter().filter(|path| Path::new(path).starts_with(folder));
        saved.iter().cloned().chain(open).collect()
    }

    /// Makes the next search of each folder read the disk. Polling finds no new files, and not every editor reports them.
    pub(crate) fn forget_listings(&mut self) {
        self.listings.clear();
    }

    fn invalidate(&mut self, path: &str) {
        for program in self.programs.values_mut() {
            program.invalidate(path);
        }
    }

    /// These files, and all that they import.
    pub(crate) fn reached_from<'p>(&mut self, roots: impl IntoIterator<Item = &'p String>) -> BTreeSet<String> {
        closure(roots.into_iter().cloned(), |file| self.files.imports(file).to_vec())
    }
}

/// The identity of a path from a project's file, which may be relative to the current folder.
fn absolute(path: &Path) -> String {
    identity(&std::path::absolute(path).unwrap_or_default().to_string_lossy())
}

/// These files, and all that `next` leads to from them.
fn closure(start: impl IntoIterator<Item = String>, mut next: impl FnMut(&str) -> Vec<String>) -> BTreeSet<String> {
    let mut pending = Vec::from_iter(start);
    let mut reached = BTreeSet::new();
    while let Some(file) = pending.pop() {
        if reached.insert(file.clone()) {
            pending.extend(next(&file));
        }
    }
    reached
}

fn list(folder: &str) -> Rc<[String]> {
    ron_files(Path::new(folder), MAX_SEARCHED).map(|path| identity(&path.to_string_lossy())).collect()
}
