//! Decodes and parses the input files, and turns an error in one into a diagnostic that points at its line.

use crate::report::ReadError;
use crate::t3d::{COPY_NODES, NO_NODES, Node, Object};
use bpvm_compiler::diagnostics::{FileId, Problem, SourceFile, Sources, Span};
use bpvm_compiler::model::{self, ForeignFile};

/// The magic number of Unreal's binary packages (`.uasset` and `.umap`).
const PACKAGE_TAG: [u8; 4] = [0xC1, 0x83, 0x2A, 0x9E];

/// The input files, each with the id under which its decoded text was added to `sources`.
pub struct InputFiles<'a> {
    files: &'a [ForeignFile<'a>],
    ids: Vec<FileId>,
    sources: &'a Sources,
}

impl<'a> InputFiles<'a> {
    pub fn decode(files: &'a [ForeignFile<'a>], sources: &'a mut Sources) -> Result<Self, Problem> {
        let mut ids = Vec::new();
        let mut total = 0;
        for file in files {
            if file.bytes.starts_with(&PACKAGE_TAG) {
                let help = "in Unreal, copy its nodes, or choose Asset Actions > Export, and import that text";
                return Err(file.unreadable("it is a binary `.uasset`, which only Unreal can open").help(help));
            }
            let text = model::text(file.bytes).map_err(|reason| file.unreadable(&reason))?;
            total += file.bytes.len();
            if total > model::MAX_TEXT {
                return Err(
                    file.unreadable(&format!("with it, the files are larger than {} MiB", model::MAX_TEXT >> 20))
                );
            }
            ids.push(sources.push(SourceFile::new(file.path, text)));
        }
        Ok(Self { files, ids, sources })
    }

    /// Returns the path and the root object of each file.
    pub fn parse(&self) -> Result<Vec<(&'a str, Object)>, ReadError> {
        let mut value_count = 0;
        let mut roots = Vec::new();
        for (index, file) in self.files.iter().enumerate() {
            let text = &self.sources[self.ids[index]].text;
            roots.push((file.path, Object::parse(index, text, &mut value_count)?));
        }
        Ok(roots)
    }

    /// Turns an error into a diagnostic. It quotes nothing from a file that holds no Blueprint: an untrusted graph can
    /// import any path, and must not be able to leak that file's contents.
    pub fn explain(&self, error: ReadError) -> Problem {
        let ReadError { origin, message, help, is_content_free } = error;
        let Some(&id) = self.ids.get(origin.file) else { return Problem::new(Span::NOWHERE, message) };
        let file = &self.files[origin.file];
        let text = &*self.sources[id].text;
        let problem = if text.lines().any(opens_blueprint_text) {
            let start = text.split_inclusive('\n').take(origin.line - 1).map(str::len).sum();
            let start = text.len() - text[start..].trim_start_matches([' ', '\t']).len();
            Problem::new(Span::new(id, start..start), message)
        } else if is_content_free {
            file.unreadable(&message)
        } else {
            let place = format!("reading stopped at {}:{}", file.path, origin.line);
            return file.unreadable(NO_NODES).note(place).help(COPY_NODES);
        };
        match help {
            Some(help) => problem.help(help),
            None => problem,
        }
    }
}

/// Whether a line starts a Blueprint, one of its nodes or a copied function.
fn opens_blueprint_text(line: &str) -> bool {
    let line = line.trim_start();
    let mut words = line.split_whitespace();
    let opens_object = words.next() == Some("Begin") && words.next() == Some("Object");
    let class = words.find_map(|word| word.strip_prefix("Class=")).unwrap_or_default();
    let is_node = class.contains("K2Node") || class.ends_with(Node::COMMENT);
    line.starts_with("BPGraph(")
        || opens_object && (is_node || class.ends_with("Blueprint") || class == "BlueprintValues")
}
