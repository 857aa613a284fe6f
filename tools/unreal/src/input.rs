//! From the bytes of the files to their objects, and from a refusal back to its place in a file.

use super::report::Refusal;
use super::unreal::{COPY_NODES, NO_NODES, Node, Object};
use bpvm_compiler::diagnostics::{FileId, Problem, Source, Sources, Span};
use bpvm_compiler::model::{self, ForeignFile};

/// How a package of Unreal's begins.
const PACKAGE_TAG: [u8; 4] = [0xC1, 0x83, 0x2A, 0x9E];

/// The files, as text among the sources.
pub struct Texts<'a> {
    files: &'a [ForeignFile<'a>],
    ids: Vec<FileId>,
    sources: &'a Sources,
}

impl<'a> Texts<'a> {
    pub fn decode(files: &'a [ForeignFile<'a>], sources: &'a mut Sources) -> Result<Self, Problem> {
        let (mut ids, mut total) = (Vec::new(), 0);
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
            ids.push(sources.push(Source::new(file.path, text)));
        }
        Ok(Self { files, ids, sources })
    }

    /// The path and the objects of each.
    pub fn parse(&self) -> Result<Vec<(&'a str, Object)>, Refusal> {
        let mut values = 0;
        let parse = |(index, file): (usize, &ForeignFile<'a>)| {
            let text = &self.sources[self.ids[index]].text;
            Ok((file.path, Object::parse(index, text, &mut values)?))
        };
        self.files.iter().enumerate().map(parse).collect()
    }

    /// Quotes nothing from a file that holds no Blueprint, since a stranger's graph can name any file.
    pub fn explain(&self, refusal: Refusal) -> Problem {
        let Refusal { origin, message, help, is_generic } = refusal;
        let Some(&id) = self.ids.get(origin.file) else { return Problem::new(Span::NOWHERE, message) };
        let (file, text) = (&self.files[origin.file], &*self.sources[id].text);
        let problem = if text.lines().any(opens_blueprint_text) {
            let start = text.split_inclusive('\n').take(origin.line - 1).map(str::len).sum();
            let start = text.len() - text[start..].trim_start_matches([' ', '\t']).len();
            Problem::new(Span::new(id, start..start), message)
        } else if is_generic {
            file.unreadable(&message)
        } else {
            let place = format!("reading stopped at {}:{}", file.path, origin.line);
            return file.unreadable(NO_NODES).note(place).help(COPY_NODES);
        };
        help.into_iter().fold(problem, Problem::help)
    }
}

/// Whether a line starts a Blueprint, one of its nodes or a copied function.
fn opens_blueprint_text(line: &str) -> bool {
    let line = line.trim_start();
    let mut words = line.split_whitespace();
    let opens_object = words.next() == Some("Begin") && words.next() == Some("Object");
    let class = words.find_map(|word| word.strip_prefix("Class=")).unwrap_or_default();
    let is_node = class.contains("K2Node") || class.ends_with(Node::COMMENT);
    line.starts_with("BPGraph(") || opens_object && (is_node || class.ends_with("Blueprint"))
}
