//! Finds a job's program in a cache, or compiles it and puts it there.
//!
//! A key must cover every file, but only parsing a file tells what it imports, and parsing is slow. So the files are taken
//! a level of imports at a time. The key of all that is known so far leads to the imports of the latest level, or, if
//! that has none, to the program. No entry ever changes, and none holds a folder's name.

use std::ops::Range;

use bpvm_vm::bytecode::Code;
use bpvm_vm::internal::LinkError;
use bpvm_vm::{Host, Program};
use serde::{Deserialize, Serialize};
use xxhash_rust::xxh3::xxh3_64;

use super::backend::Backend;
use bpvm_compiler::driver::{Built, Job};
use bpvm_compiler::model::{ImportNote, Loader, MAX_TEXT, MemoizingLoader, Tree, import_notes};
use bpvm_compiler::{Compiled, Diagnostics, Launched};

#[derive(Serialize, Deserialize)]
enum Entry {
    /// For each file of the level, as it spells them.
    Imports(Vec<Vec<String>>),
    /// The code's bytes follow.
    Program { launched: Option<Launched>, files: Vec<FileName>, notes: Vec<Note> },
}

/// An [`ImportNote`], with its file as an index of the tree.
#[derive(Serialize, Deserialize)]
struct Note {
    file: usize,
    line: usize,
    text: String,
}

#[derive(Serialize, Deserialize)]
enum FileName {
    InTree(usize),
    Other(String),
}

pub fn compile<H: Host>(
    cache: &dyn Backend,
    job: Job,
    loader: &mut MemoizingLoader,
) -> Result<Compiled<H>, Diagnostics> {
    let is_cacheable = !job.options.lints && job.catalog.host.mistakes.is_empty();
    if is_cacheable && let Some(compiled) = find(cache, job, loader) {
        return Ok(compiled);
    }
    let built = job.build(loader)?;
    if is_cacheable {
        store(cache, job, &built, loader);
    }
    Ok(built.compiled)
}

fn find<H: Host>(cache: &dyn Backend, job: Job, loader: &mut MemoizingLoader) -> Option<Compiled<H>> {
    let mut tree = job.tree(loader);
    let mut keys = Keys::new(job, &tree);
    loop {
        let key = keys.read_level(&tree, loader)?;
        let value = cache.get(&key)?;
        let linked = match postcard::take_from_bytes(&value) {
            Ok((Entry::Imports(lists), [])) if lists.len() == keys.level.len() => {
                for (from, list) in keys.level.clone().zip(lists) {
                    list.iter().try_for_each(|import| tree.import(from, import, loader)).ok()?;
                }
                keys.descend(&tree);
                continue;
            }
            Ok((Entry::Program { launched, files, notes }, code)) => {
                let names = files.into_iter().map(|file| file.spell(&tree)).collect::<Option<_>>();
                names
                    .and_then(|names| Code::from_bytes(code, names))
                    .map(|code| (Program::link(code, job.catalog), launched, notes))
            }
            _ => None,
        };
        match linked {
            Some((Ok(program), launched, notes)) => {
                let main_file = FileName::InTree(0).spell(&tree)?;
                let notes = notes.into_iter().map(|note| note.spell(&tree)).collect::<Option<_>>()?;
                return Some(Compiled::ready(program, launched, main_file, notes));
            }
            // The entry is sound, and compiling will say where the host falls short.
            Some((Err(LinkError::Unlinked(_)), ..)) => {}
            _ => cache.remove(&key),
        }
        return None;
    }
}

fn store<H: Host>(cache: &dyn Backend, job: Job, built: &Built<H>, loader: &mut MemoizingLoader) -> Option<()> {
    let mut keys = Keys::new(job, &built.tree);
    loop {
        let key = keys.read_level(&built.tree, loader)?;
        let spelled = |file: usize| built.tree[file].imports.iter().map(|(import, _)| import.clone()).collect();
        let lists: Vec<Vec<String>> = keys.level.clone().map(spelled).collect();
        if lists.iter().all(Vec::is_empty) {
            let files = built
                .code_files()
                .map(|(name, file)| file.map_or_else(|| FileName::Other(name.clone()), FileName::InTree));
            let entry = Entry::Program {
                launched: built.compiled.launched.clone(),
                files: files.collect(),
                notes: Note::all(built),
            };
            cache.put(&key, [postcard::to_stdvec(&entry).ok()?, built.compiled.program.code().to_bytes()].concat());
            return Some(());
        }
        cache.put(&key, postcard::to_stdvec(&Entry::Imports(lists)).ok()?);
        keys.descend(&built.tree);
    }
}

impl Note {
    fn all<H: Host>(built: &Built<H>) -> Vec<Self> {
        let of_file = |file| {
            let source = built.source(file);
            import_notes(&source.name, &source.text).map(move |note| Self { file, line: note.line, text: note.text })
        };
        (0..built.tree.len()).flat_map(of_file).collect()
    }

    fn spell(self, tree: &Tree) -> Option<ImportNote> {
        Some(ImportNote { file: FileName::InTree(self.file).spell(tree)?, line: self.line, text: self.text })
    }
}

impl FileName {
    fn spell(self, tree: &Tree) -> Option<String> {
        match self {
            Self::Other(name) => Some(name),
            Self::InTree(file) => (file < tree.len()).then(|| tree[file].source_name()),
        }
    }
}

/// Gives the key of each level in turn. The hash is cryptographic, since a stranger may write some of the graphs.
struct Keys {
    start: String,
    hasher: blake3::Hasher,
    /// Of the tree's files.
    level: Range<usize>,
    /// Of the files so far.
    bytes: usize,
}

impl Keys {
    fn new(job: Job, tree: &Tree) -> Self {
        let options = job.options;
        // This crate decides the format of an entry, so its own source counts as part of the compiler.
        let compiler = xxh3_64([bpvm_compiler::BUILD_ID, env!("BPVM_SOURCE_HASH")].concat().as_bytes());
        let start = format!(
            "vm={} compiler={compiler:016x} optimised={} observable={} audited={} size={} launch={:?}",
            Code::BUILD,
            job.is_optimised(),
            options.observable,
            options.audited,
            options.max_size,
            options.launch
        );
        let mut keys = Self { start, hasher: blake3::Hasher::new(), level: 0..tree.roots, bytes: 0 };
        keys.absorb(job.catalog.host.externs.as_deref().unwrap_or_default().as_bytes());
        keys.absorb(&(tree.roots as u64).to_le_bytes());
        keys
    }

    /// There is no key if a file cannot be read, or the files are too large to compile.
    fn read_level(&mut self, tree: &Tree, loader: &mut MemoizingLoader) -> Option<String> {
        for file in self.level.clone().map(|file| &tree[file]) {
            // Only a foreign file's name matters, since it becomes a blueprint's. So does the build that translates it.
            let translator = loader.translator().filter(|_| file.is_foreign);
            self.absorb(translator.map_or("", |translator| translator.build_id()).as_bytes());
            self.absorb(if file.is_foreign { file.name().as_bytes() } else { &[] });
            let contents = loader.look(&file.path).as_ref().ok()?;
            self.bytes = Some(self.bytes + contents.len()).filter(|&bytes| bytes <= MAX_TEXT)?;
            self.absorb(contents);
        }
        Some(format!("{} inputs={}", self.start, self.hasher.finalize()))
    }

    /// Goes on to the files that this level's are the first to import.
    fn descend(&mut self, tree: &Tree) {
        let mut next = self.level.end..self.level.end;
        for &(_, file) in self.level.clone().flat_map(|from| &tree[from].imports) {
            self.absorb(&(file as u64).to_le_bytes());
            next.end = next.end.max(file + 1);
        }
        self.absorb(&[]);
        self.level = next;
    }

    fn absorb(&mut self, bytes: &[u8]) {
        self.hasher.update(&(bytes.len() as u64).to_le_bytes()).update(bytes);
    }
}
