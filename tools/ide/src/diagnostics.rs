//! Gathers the mistakes and lints of every program that has a file open, as places in files.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;

use bpvm_compiler::Severity;
use line_index::WideEncoding;

use crate::document::Location;
use crate::files::Files;
use crate::program::Program;
use crate::workspace::Workspace;

/// A mistake or a lint.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Diagnostic {
    /// The bytes that it is about.
    pub range: Range<usize>,
    /// Whether it stops the program from compiling.
    pub is_error: bool,
    /// The name of the lint, if it is one.
    pub lint: Option<&'static str>,
    /// What is wrong, and then any notes and help, each on a line.
    pub message: String,
    /// The other places that have a part in it, with what to say there.
    pub related: Vec<(Location, String)>,
    /// What the compiler suggests writing in the place of `range`.
    pub(crate) replacements: Vec<String>,
}

impl Workspace {
    /// The diagnostics of all the files of the programs that have a file open. A file that has none is left out.
    pub fn diagnostics(&mut self) -> BTreeMap<String, Vec<Diagnostic>> {
        let mut all = BTreeMap::<_, Vec<_>>::new();
        let mut wanted = BTreeSet::new();
        for path in self.files.open_paths() {
            let is_graph = self.graph(&path).is_some();
            match self.project(&path) {
                // Without the project's externs, each use of one would be a further mistake.
                Err(message) if is_graph || path.ends_with(bpvm_project::FILE_NAME) => {
                    all.entry(path).or_default().push(Diagnostic { is_error: true, message, ..Diagnostic::default() });
                }
                _ if is_graph => _ = wanted.insert(self.roots(&path)),
                _ => {}
            }
        }
        self.programs.retain(|roots, _| wanted.contains(roots));
        for roots in wanted {
            let main = roots.main.clone();
            let program = self.programs.entry(roots).or_insert_with_key(Program::new);
            for found in program.diagnostics(&mut self.files).iter() {
                let (path, diagnostic) = place(found, program, &mut self.files);
                let known = all.entry(path.unwrap_or_else(|| main.clone())).or_default();
                if !known.contains(&diagnostic) {
                    known.push(diagnostic);
                }
            }
        }
        all
    }
}

/// Puts a diagnostic at the first of its places that is in a file, if any is.
fn place(found: &bpvm_compiler::Diagnostic, program: &Program, files: &mut Files) -> (Option<String>, Diagnostic) {
    let mut places = found.locations.iter().filter_map(|location| {
        let path = program.path_of(&location.file)?.clone();
        let document = files.document(&path)?;
        let offset = |(line, column): (u32, u32)| document.offset((line - 1, column - 1), Some(WideEncoding::Utf32));
        let range = offset((location.line, location.column))..offset(location.end);
        let text = document.text()[range.clone()].to_owned();
        Some((Location { path, range }, location.label.clone(), text))
    });
    let primary = places.next();
    let related = places.map(|(location, label, _)| (location, label)).collect();
    let mut lines = vec![found.message.clone()];
    let (path, range, text) = match primary {
        Some((Location { path, range }, label, text)) => {
            lines.extend(Some(label).filter(|label| !label.is_empty()));
            (Some(path), range, text)
        }
        None => {
            lines.extend(found.locations.first().map(|at| format!("at {}:{}:{}", at.file, at.line, at.column)));
            (None, 0..0, String::new())
        }
    };
    lines.extend(found.notes.iter().map(|note| format!("note: {note}")));
    lines.extend(found.help.iter().map(|help| format!("help: {help}")));
    // A place may be more than the name, as where a string has escapes.
    let exact = found.replacements.iter().filter(|replacement| replacement.old == text);
    let replacements = exact.map(|replacement| replacement.new.clone()).collect();
    let is_error = found.severity == Severity::Error;
    (path, Diagnostic { range, is_error, lint: found.lint, message: lines.join("\n"), related, replacements })
}
