//! Reads a program's files one by one, following their imports. Foreign files are translated last, all together, so that
//! they see one another.

use std::io::ErrorKind;

use bpvm_vm::catalog::HostApi;
use bpvm_vm::pack::Pack;
use foldhash::HashMap;

use super::decode::Decoded;
use super::encoding::{MAX_TEXT, larger_than, text};
use super::foreign::{ForeignFile, Translator};
use super::loader::Loader;
use super::primitives::SharedContents;
use super::recognise::is_meant_as_graph;
use super::table_files::TableFormat;
use super::tree::Tree;
use super::{decode, syntax};
use crate::diagnostics::{Damage, FileId, MAX_PROBLEMS, Problem, Problems, SourceFile, Sources, Span};

/// Parses the files of `tree` in order, and adds their imports to it. What the `host` declares comes last.
///
/// A file with mistakes in its syntax gives what could be recovered, and `problems` is told not to show what follows from them.
/// Gives `None` if any is missing or beyond recovery, since checking the rest would report every name that it declares.
pub fn read(
    tree: &mut Tree,
    host: &HostApi,
    loader: &mut dyn Loader,
    sources: &mut Sources,
    problems: &mut Problems,
) -> Option<Vec<syntax::File>> {
    read_counting(tree, host, loader, sources, problems).map(|(files, _)| files)
}

/// Like [`read`], and also gives how many records the files have.
pub(super) fn read_counting(
    tree: &mut Tree,
    host: &HostApi,
    loader: &mut dyn Loader,
    sources: &mut Sources,
    problems: &mut Problems,
) -> Option<(Vec<syntax::File>, usize)> {
    let mut reader = ProgramReader {
        sources,
        problems,
        bytes: 0,
        records: 0,
        damage: Damage::default(),
        tables: HashMap::default(),
    };
    let mut imported_at = vec![Span::NOWHERE; tree.len()];
    let mut files = Vec::new();
    let mut foreign = Vec::new();
    while let Some(&span) = imported_at.get(files.len()) {
        let index = files.len();
        let path = &tree[index].path;
        let loaded = reader.load(path, span, loader);
        // The path may be half typed.
        if loaded.is_err()
            && reader.damage.covers(span)
            && !reader.tables.contains_key(&index)
            && reader.bytes <= MAX_TEXT
        {
            reader.damage.lose_any_name();
            files.push(Some(syntax::File::default()));
            continue;
        }
        let loaded = loaded.map_err(|problem| reader.problems.report(problem));
        if reader.bytes > MAX_TEXT || reader.records > decode::MAX_RECORDS || reader.problems.is_full() {
            return None;
        }
        let mut file = match loaded {
            Ok(bytes) if reader.tables.contains_key(&index) => reader.table_file(index, path, &bytes, span),
            Ok(bytes) if tree[index].is_foreign => {
                let source = reader.sources.push(SourceFile::new(tree[index].source_name(), ""));
                foreign.push(PendingFile { index, source, bytes, imported_at: span });
                None
            }
            Ok(bytes) => reader.graph_file(path, &bytes, span),
            Err(()) => None,
        };
        for import in file.iter().flat_map(|file| &file.imports) {
            if let Err(limit) = tree.import(index, import, loader) {
                reader.problems.report(Problem::new(import.span, limit));
                return None;
            }
            imported_at.resize(tree.len(), import.span);
        }
        for table in file.iter_mut().flat_map(|file| &mut file.tables).filter_map(|table| table.value.file.as_mut()) {
            if let Err(problem) = reader.add_table_file(table, index, tree, loader) {
                reader.problems.report(problem);
                return None;
            }
            imported_at.resize(tree.len(), table.path.span);
        }
        files.push(file);
    }
    if let Some(translator) = loader.translator()
        && let Err(problem) = reader.translate(translator, &foreign, tree, loader)
    {
        reader.problems.report(problem);
        return None;
    }
    for file in &foreign {
        files[file.index] = reader.parse(file.source);
    }
    // A mod that imports a copy of its game's exports needs no other.
    if let Some(text) = host.exports.as_ref().filter(|_| files.iter().flatten().all(|file| file.exports_of.is_none())) {
        let source = reader.sources.push(SourceFile::new("the game's exports", text.to_owned()));
        files.push(reader.parse(source));
    }
    if let Some(text) = &host.externs {
        let source = reader.sources.push(SourceFile::new("the host's externs", text.to_owned()));
        files.push(reader.parse(source));
    }
    reader.problems.excuse(reader.damage);
    Some((files.into_iter().collect::<Option<_>>()?, reader.records))
}

/// Parses one graph file by itself, and drops its mistakes.
pub fn read_again(source: FileId, sources: &mut Sources) -> Option<syntax::File> {
    let (problems, damage, tables) = (&mut Problems::default(), Damage::default(), HashMap::default());
    ProgramReader { sources, problems, bytes: 0, records: 0, damage, tables }.parse(source)
}

struct ProgramReader<'a> {
    sources: &'a mut Sources,
    problems: &'a mut Problems,
    /// The total size of the files so far.
    bytes: usize,
    records: usize,
    damage: Damage,
    /// The files of tables, by their indices in the tree.
    tables: HashMap<usize, (TableFormat, SharedContents)>,
}

/// A foreign file that waits for the others.
struct PendingFile {
    /// Its index in the tree.
    index: usize,
    /// Empty until it is translated.
    source: FileId,
    bytes: Vec<u8>,
    imported_at: Span,
}

impl ProgramReader<'_> {
    fn load(&mut self, path: &str, imported_at: Span, loader: &mut dyn Loader) -> Result<Vec<u8>, Problem> {
        let refuse = |reason: String| unreadable(path, imported_at, &reason);
        let read = loader.read(path);
        if read.as_ref().is_err_and(|error| error.kind() == ErrorKind::FileTooLarge) {
            // Finding that a file is too large takes as long as reading the largest.
            self.bytes += MAX_TEXT + 1;
        }
        let bytes = read.map_err(|error| refuse(error.to_string()))?;
        let counted = self.count(bytes.len());
        if Pack::is_one(&bytes) {
            return Err(refuse("it is a pack, which is a whole program".to_owned()));
        }
        counted.map_err(refuse)?;
        Ok(bytes)
    }

    /// Adds a file's size to the program's. The error says which limit that passes.
    fn count(&mut self, size: usize) -> Result<(), String> {
        self.bytes += size;
        match size {
            _ if self.bytes <= MAX_TEXT => Ok(()),
            _ if size > MAX_TEXT => Err(larger_than(MAX_TEXT)),
            _ => Err(format!("with it, the program's files are larger than {} MiB", MAX_TEXT >> 20)),
        }
    }

    fn graph_file(&mut self, path: &str, bytes: &[u8], imported_at: Span) -> Option<syntax::File> {
        let text = match text(bytes).and_then(require_content) {
            Ok(text) => text,
            Err(reason) => {
                self.problems.report(unreadable(path, imported_at, &reason));
                return None;
            }
        };
        let source = self.sources.push(SourceFile::new(path, text));
        let decoded = self.decode(source);
        // A stranger's graph can name any file that the process may read, and must not learn what that holds.
        let is_import = imported_at != Span::NOWHERE;
        if is_import && !decoded.problems.is_empty() && !is_meant_as_graph(&self.sources[source].text) {
            self.sources[source] = SourceFile::new(path, "");
            let help = "a graph file is written like `(version: 1, blueprints: {...})`; if this is meant as one, \
                        check it on its own to see its mistakes";
            self.problems.report(unreadable(path, imported_at, "it is not a graph file").help(help));
            return None;
        }
        self.accept(decoded)
    }

    /// Adds the file of a table to the tree as an import of the file `from`, so that packs, caches and watchers see it.
    fn add_table_file(
        &mut self,
        table: &mut syntax::TableFile,
        from: usize,
        tree: &mut Tree,
        loader: &mut dyn Loader,
    ) -> Result<(), Problem> {
        let format = TableFormat::of(&table.path)?;
        let known = tree.len();
        tree.import(from, &table.path, loader).map_err(|limit| Problem::new(table.path.span, limit))?;
        let &(_, index) = tree[from].imports.last().expect("it has just been added");
        if index < known && !self.tables.contains_key(&index) {
            return Err(Problem::new(table.path.span, "this is one of the program's graph files, and not a table"));
        }
        table.contents = self.tables.entry(index).or_insert((format, SharedContents::default())).1.clone();
        Ok(())
    }

    /// Hands a file to the tables that name it. As a part of the program, it declares nothing.
    fn table_file(&mut self, index: usize, path: &str, bytes: &[u8], named_at: Span) -> Option<syntax::File> {
        let help = "save it as CSV in UTF-8";
        let refuse = |reason: String| self.problems.report(unreadable(path, named_at, &reason).help(help));
        let text = text(bytes).map_err(refuse).ok()?;
        let source = self.sources.push(SourceFile::new(path, text));
        let (format, contents) = &self.tables[&index];
        let (decoded, contents) = (format.read(source, &self.sources[source].text, named_at), contents.clone());
        contents.set(self.accept(decoded)?).ok().map(|()| syntax::File::default())
    }

    /// Gives each file's source the graph that it becomes.
    fn translate(
        &mut self,
        translator: &dyn Translator,
        files: &[PendingFile],
        tree: &Tree,
        loader: &mut dyn Loader,
    ) -> Result<(), Problem> {
        if files.is_empty() {
            return Ok(());
        }
        let mut companions = Vec::new();
        for file in files {
            let Some(path) = translator.companion(&tree[file.index].path) else { continue };
            let refuse = |reason: String| unreadable(&path, file.imported_at, &reason);
            match loader.read(&path) {
                Ok(bytes) => {
                    self.count(bytes.len()).map_err(refuse)?;
                    companions.push((path, bytes, file.imported_at));
                }
                Err(error) if error.kind() == ErrorKind::FileTooLarge => return Err(refuse(error.to_string())),
                // A host's loader may give any error for a file that it lacks.
                Err(_) => {}
            }
        }
        let companions =
            companions.iter().map(|(path, bytes, imported_at)| ForeignFile { path, bytes, imported_at: *imported_at });
        let inputs = files.iter().map(|file| ForeignFile {
            path: &tree[file.index].path,
            bytes: &file.bytes,
            imported_at: file.imported_at,
        });
        let inputs: Vec<ForeignFile> = inputs.chain(companions).collect();
        // The original text is kept among the sources only if a problem points into it.
        let convert = |sources: &mut Sources| translator.translate(&inputs, sources);
        let converted = convert(&mut Sources::default()).or_else(|_| convert(self.sources))?;
        for (file, graph) in files.iter().zip(converted) {
            let path = &tree[file.index].path;
            self.bytes -= file.bytes.len();
            self.count(file.bytes.len().max(graph.len()))
                .map_err(|limit| unreadable(path, file.imported_at, &limit))?;
            self.sources[file.source] = SourceFile::new(tree[file.index].source_name(), graph);
        }
        Ok(())
    }

    fn parse(&mut self, source: FileId) -> Option<syntax::File> {
        let decoded = self.decode(source);
        self.accept(decoded)
    }

    /// Reports the mistakes of a file, and gives what was read of it.
    fn accept<T>(&mut self, Decoded { value, problems, damage }: Decoded<T>) -> Option<T> {
        for problem in problems {
            self.problems.report(problem);
        }
        self.damage.extend(damage);
        value
    }

    fn decode(&mut self, source: FileId) -> Decoded<syntax::File> {
        let mut decoded = decode::decode::<syntax::File>(source, &self.sources[source].text, &mut self.records);
        if let Some(file) = &mut decoded.value {
            if file.version.is_none() && !decoded.damage.may_have_lost("version") {
                let problem = Problem::new(Span::new(source, 0..0), "this file has no `version`");
                decoded.problems.push(problem.help("write `version: 1,` as its first field"));
            }
            add_levels_to_blueprints(file, &mut decoded.problems);
        }
        decoded
    }
}

/// From here on, a level is a blueprint that has `actors`.
fn add_levels_to_blueprints(file: &mut syntax::File, mistakes: &mut Vec<Problem>) {
    for blueprint in file.blueprints.iter().filter(|blueprint| blueprint.value.actors.is_some()).take(MAX_PROBLEMS) {
        let message = format!("`{}` is a blueprint, and only a level has `actors`", &*blueprint.key);
        mistakes.push(Problem::new(blueprint.key.span, message).help("move it to the file's `levels`"));
    }
    for level in &mut file.levels {
        level.value.actors.get_or_insert_default();
    }
    file.blueprints.append(&mut file.levels);
}

fn require_content(text: String) -> Result<String, String> {
    if text.trim().is_empty() {
        return Err("it is empty, and a graph file needs at least `(version: 1)`".to_owned());
    }
    Ok(text)
}

fn unreadable(path: &str, imported_at: Span, reason: &str) -> Problem {
    Problem::new(imported_at, format!("cannot read `{path}`: {reason}"))
}
