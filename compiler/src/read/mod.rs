//! From bytes to the graph model: a file and all that it imports. Resolves no name but a file's.

mod broken;
mod decode;
mod disk;
pub mod expression;
pub mod keyword;
mod loader;
pub mod standard;
pub mod syntax;
mod token;
mod tree;

use std::io::ErrorKind;

use bpvm_vm::pack::Pack;
pub use disk::{Confined, Files, read_bounded};
pub use loader::{Loader, Remembering, beside, tidy};
pub use token::tightness;
pub use tree::Tree;

use crate::import;
use crate::source::{Problem, Problems, Source, Sources, Span};

/// The most bytes of a program's files together, and so of any one.
pub const MAX_TEXT: usize = 64 << 20;

/// The most bytes of a name. Names are copied into paths and messages, once for each placing of a macro.
const MAX_NAME: usize = 1_000;

/// Reads the files of a `tree`, which grows by their imports, in its order, and last the text of the `host`'s externs.
///
/// Gives `None` if any is missing or broken, since checking the rest would report every name that it declares.
pub fn read(
    tree: &mut Tree,
    host: Option<&str>,
    loader: &mut dyn Loader,
    sources: &mut Sources,
    problems: &mut Problems,
) -> Option<Vec<syntax::File>> {
    let (mut files, mut imported_at) = (Vec::new(), vec![Span::NOWHERE; tree.len()]);
    let (mut bytes, mut records) = (0, 0);
    for index in 0.. {
        let Some(&span) = imported_at.get(index) else { break };
        let source = load(&tree[index].path, span, loader, sources, &mut bytes);
        let source = source.map_err(|problem| problems.report(problem));
        if bytes > MAX_TEXT || records > decode::MAX_RECORDS || problems.is_full() {
            return None;
        }
        let Some(file) = source.ok().and_then(|source| parse(source, sources, problems, &mut records)) else {
            continue;
        };
        for import in &file.imports {
            tree.import(index, import, loader)
                .map_err(|limit| problems.report(Problem::new(import.span, limit)))
                .ok()?;
            imported_at.resize(tree.len(), import.span);
        }
        files.push(file);
    }
    let complete = files.len() == tree.len();
    if let Some(text) = host {
        files.push(parse(Source::new("the host's externs", text.to_owned()), sources, problems, &mut records)?);
    }
    complete.then_some(files)
}

/// Reports a name that is being declared, unless it is an identifier.
pub fn require_identifier(name: expression::Word, problems: &mut Problems) {
    if !token::is_name(name.text) {
        let problem = Problem::new(name.span, format!("`{}` is not a valid name", name.text));
        problems.report(problem.help("a name has letters, digits and underscores, and does not start with a digit"));
    }
    require_short(name, problems);
}

/// Reports a name that is being declared, if it is too long.
pub fn require_short(name: expression::Word, problems: &mut Problems) {
    if name.text.len() > MAX_NAME {
        problems.give_up(Problem::new(name.span, format!("this name is longer than {MAX_NAME} bytes")));
    }
}

pub fn larger_than(bytes: usize) -> String {
    format!("it is larger than {} MiB", bytes >> 20)
}

/// Adds the file's bytes to the `total`.
fn load(
    path: &str,
    imported_at: Span,
    loader: &mut dyn Loader,
    sources: &mut Sources,
    total: &mut usize,
) -> Result<Source, Problem> {
    let unreadable = |reason: String| Problem::new(imported_at, format!("cannot read `{path}`: {reason}"));
    let read = loader.read(path);
    // Finding that a file is too large takes as long as reading the largest.
    *total += usize::from(read.as_ref().is_err_and(|error| error.kind() == ErrorKind::FileTooLarge)) * (MAX_TEXT + 1);
    let bytes = read.map_err(|error| unreadable(error.to_string()))?;
    let earlier = *total;
    let mut count = |size: usize| {
        *total = earlier + size;
        match size {
            _ if *total <= MAX_TEXT => Ok(()),
            _ if size > MAX_TEXT => Err(unreadable(larger_than(MAX_TEXT))),
            _ => Err(unreadable(format!("with it, the program's files are larger than {} MiB", MAX_TEXT >> 20))),
        }
    };
    let counted = count(bytes.len());
    if Pack::is_one(&bytes) {
        return Err(unreadable("it is a pack, which is a whole program".into()));
    }
    counted?;
    if import::is_unreal(path) {
        // The file is kept only if a problem points into it, so that the graph is the source that comes next.
        let convert = |sources: &mut Sources| import::convert(&[(path, &bytes)], sources);
        let imported = convert(&mut Sources::default()).or_else(|_| convert(sources))?;
        count(bytes.len().max(imported.graph.len()))?;
        return Ok(Source::new(source_name(path), imported.graph));
    }
    match text(&bytes).map_err(unreadable)? {
        text if text.trim().is_empty() => {
            Err(unreadable("it is empty, and a graph file needs at least `(version: 1)`".into()))
        }
        text => Ok(Source::new(path, text)),
    }
}

/// What messages call the file at `path`.
pub fn source_name(path: &str) -> String {
    format!("{path}{}", if import::is_unreal(path) { import::IMPORTED } else { "" })
}

/// The text of a file, with one kind of line end. The error says why there is none.
pub fn text(bytes: &[u8]) -> Result<String, String> {
    if bytes.len() > MAX_TEXT {
        return Err(larger_than(MAX_TEXT));
    }
    match encoding_rs::UTF_8.decode(bytes) {
        (_, encoding, _) if encoding == encoding_rs::UTF_8 && matches!(bytes, [0, 1..=255, ..] | [1..=255, 0, ..]) => {
            Err("it looks like UTF-16 with no byte order mark; save it as UTF-8".to_owned())
        }
        (text, encoding, true) => {
            let line = text.chars().take_while(|&each| each != '\u{FFFD}').filter(|&each| each == '\n').count() + 1;
            Err(format!("line {line} is not valid {}", encoding.name()))
        }
        // Otherwise a string that spans lines would depend on the editor that saved it.
        (text, ..) if text.contains('\r') => Ok(text.replace("\r\n", "\n").replace('\r', "\n")),
        (text, ..) => Ok(text.into_owned()),
    }
}

fn parse(source: Source, sources: &mut Sources, problems: &mut Problems, records: &mut usize) -> Option<syntax::File> {
    let id = sources.push(source);
    let (file, found) = decode::decode::<syntax::File>(id, &sources[id].text, records);
    found.into_iter().for_each(|problem| problems.report(problem));
    if file.as_ref().is_some_and(|file| file.version.is_none()) {
        let problem = Problem::new(Span::new(id, 0..0), "this file has no `version`");
        problems.report(problem.help("write `version: 1,` as its first field"));
    }
    file
}
