//! Finds a job's program in a cache, or compiles it and puts it there.
//!
//! A key must cover every file, but only parsing a file tells what it imports, and parsing is slow. So the files are
//! hashed one level of imports at a time. The hash of the levels so far is the key of an entry that lists the imports
//! of the last level or, if it has none, holds the program. No entry ever changes, and none holds a folder's name.

use std::ops::Range;

use bpvm_compiler::driver::{Built, Job};
use bpvm_compiler::model::{ImportNote, Loader, MAX_TEXT, MemoizingLoader, Tree, import_notes};
use bpvm_compiler::{Compiled, Diagnostics, Launched};
use bpvm_vm::bytecode::Code;
use bpvm_vm::internal::LinkError;
use bpvm_vm::{Host, Program};
use serde::{Deserialize, Serialize};
use xxhash_rust::xxh3::xxh3_64;

use crate::backend::Backend;

#[derive(Serialize, Deserialize)]
enum CachedValue {
    /// The imports of each file of the level, as that file spells them.
    Imports(Vec<Vec<String>>),
    /// The compiled program. Its bytecode follows this header.
    Program { launched: Option<Launched>, files: Vec<FileName>, notes: Vec<CachedNote> },
}

/// An [`ImportNote`], with its file as an index of the tree.
#[derive(Serialize, Deserialize)]
struct CachedNote {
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
    build: impl FnOnce(Job, &mut dyn Loader) -> Result<Built<H>, Diagnostics>,
) -> Result<Compiled<H>, Diagnostics> {
    let is_cacheable = !job.options.lints && job.catalog.host.mistakes.is_empty();
    if is_cacheable && let Some(compiled) = find(cache, job, loader) {
        return Ok(compiled);
    }
    let built = build(job, loader)?;
    if is_cacheable {
        store(cache, job, &built, loader);
    }
    Ok(built.compiled)
}

fn find<H: Host>(cache: &dyn Backend, job: Job, loader: &mut MemoizingLoader) -> Option<Compiled<H>> {
    let mut tree = job.tree(loader);
    let mut keys = KeyHasher::new(job, &tree);
    loop {
        let key = keys.read_level(&tree, loader)?;
        let value = cache.get(&key)?;
        let linked = match postcard::take_from_bytes(&value) {
            Ok((CachedValue::Imports(lists), [])) if lists.len() == keys.level.len() => {
                for (from, list) in keys.level.clone().zip(lists) {
                    for import in &list {
                        tree.import(from, import, loader).ok()?;
                    }
                }
                keys.descend(&tree);
                continue;
            }
            Ok((CachedValue::Program { launched, files, notes }, code)) => {
                let names = files.into_iter().map(|file| file.resolve(&tree)).collect::<Option<_>>();
                names
                    .and_then(|names| Code::from_bytes(code, names))
                    .map(|code| (Program::link(code, job.catalog), launched, notes))
            }
            _ => None,
        };
        match linked {
            Some((Ok(program), launched, notes)) => {
                let main_file = FileName::InTree(0).resolve(&tree)?;
                let notes = notes.into_iter().map(|note| note.resolve(&tree)).collect::<Option<_>>()?;
                return Some(Compiled::ready(program, launched, main_file, notes));
            }
            // The entry is valid, but the host lacks something. Compiling will report what.
            Some((Err(LinkError::Unlinked(_)), ..)) => {}
            _ => cache.remove(&key),
        }
        return None;
    }
}

fn store<H: Host>(cache: &dyn Backend, job: Job, built: &Built<H>, loader: &mut MemoizingLoader) -> Option<()> {
    let mut keys = KeyHasher::new(job, &built.tree);
    loop {
        let key = keys.read_level(&built.tree, loader)?;
        let spelled = |file: usize| built.tree[file].imports.iter().map(|(import, _)| import.clone()).collect();
        let lists: Vec<Vec<String>> = keys.level.clone().map(spelled).collect();
        if lists.iter().all(Vec::is_empty) {
            let files = built
                .code_files()
                .map(|(name, file)| file.map_or_else(|| FileName::Other(name.clone()), FileName::InTree));
            let entry = CachedValue::Program {
                launched: built.compiled.launched.clone(),
                files: files.collect(),
                notes: CachedNote::all(built),
            };
            cache.put(&key, [postcard::to_stdvec(&entry).ok()?, built.compiled.program.code().to_bytes()].concat());
            return Some(());
        }
        cache.put(&key, postcard::to_stdvec(&CachedValue::Imports(lists)).ok()?);
        keys.descend(&built.tree);
    }
}

impl CachedNote {
    fn all<H: Host>(built: &Built<H>) -> Vec<Self> {
        let of_file = |file| {
            let source = built.source(file);
            import_notes(&source.name, &source.text).map(move |note| Self { file, line: note.line, text: note.text })
        };
        (0..built.tree.len()).flat_map(of_file).collect()
    }

    fn resolve(self, tree: &Tree) -> Option<ImportNote> {
        Some(ImportNote { file: FileName::InTree(self.file).resolve(tree)?, line: self.line, text: self.text })
    }
}

impl FileName {
    fn resolve(self, tree: &Tree) -> Option<String> {
        match self {
            Self::Other(name) => Some(name),
            Self::InTree(file) => (file < tree.len()).then(|| tree[file].source_name()),
        }
    }
}

/// Computes the key of each level of imports in turn. The hash is cryptographic, since some graphs may be untrusted.
struct KeyHasher {
    start: String,
    hasher: blake3::Hasher,
    /// The current level, as a range of the tree's files.
    level: Range<usize>,
    /// The total size of the files that have been hashed.
    bytes: usize,
}

impl KeyHasher {
    fn new(job: Job, tree: &Tree) -> Self {
        let options = job.options;
        // This crate decides the format of an entry, so its own source counts as part of the compiler.
        let compiler = xxh3_64([&bpvm_compiler::BUILD_ID.concat(), env!("BPVM_SOURCE_HASH")].concat().as_bytes());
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
        keys.hash(job.catalog.host.externs.as_deref().unwrap_or_default().as_bytes());
        keys.hash(&(tree.roots as u64).to_le_bytes());
        keys
    }

    /// Hashes the files of the current level and returns its key, unless one cannot be read or they are too large to
    /// compile.
    fn read_level(&mut self, tree: &Tree, loader: &mut MemoizingLoader) -> Option<String> {
        for file in self.level.clone().map(|file| &tree[file]) {
            // A foreign file's name becomes a blueprint's, so it is hashed, as is its translator's build. Other names
            // do not matter.
            let translator = loader.translator().filter(|_| file.is_foreign);
            self.hash(translator.map_or("", |translator| translator.build_id()).as_bytes());
            self.hash(if file.is_foreign { file.name().as_bytes() } else { &[] });
            let contents = loader.look(&file.path).as_ref().ok()?;
            self.bytes += contents.len();
            if self.bytes > MAX_TEXT {
                return None;
            }
            self.hash(contents);
            if let Some(path) = translator.and_then(|translator| translator.companion(&file.path)) {
                let companion = loader.look(&path).as_ref();
                self.hash(&[u8::from(companion.is_ok())]);
                self.hash(companion.map_or(&[], |contents| contents));
                self.bytes += companion.map_or(0, Vec::len);
            }
        }
        Some(format!("{} inputs={}", self.start, self.hasher.finalize()))
    }

    /// Moves to the next level: the files that are first imported by this one.
    fn descend(&mut self, tree: &Tree) {
        let mut next = self.level.end..self.level.end;
        for &(_, file) in self.level.clone().flat_map(|from| &tree[from].imports) {
            self.hash(&(file as u64).to_le_bytes());
            next.end = next.end.max(file + 1);
        }
        self.hash(&[]);
        self.level = next;
    }

    fn hash(&mut self, bytes: &[u8]) {
        self.hasher.update(&(bytes.len() as u64).to_le_bytes()).update(bytes);
    }
}
