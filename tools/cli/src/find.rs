//! Chooses the files that `bpvm check`, `bpvm fmt` and `bpvm test` work on, among those that their paths stand for.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use bpvm_compiler::{Files, Loader};
use bpvm_project::Project;
use bpvm_test_runner::TEST_PREFIX;

use crate::console::Console;
use crate::refusal::Refusal;
use crate::search::{self, FoundFile, Origin};

/// The fields of which a graph file has at least one. Other RON, such as a game's settings, may lie in the same folder.
const FIELDS: [&str; 9] =
    ["imports", "blueprints", "functions", "macros", "structs", "enums", "interfaces", "externs", "graph"];

pub struct Input {
    pub path: String,
    /// Whether the command line names the file itself, and not only its folder.
    pub is_named: bool,
}

/// The files for `bpvm check` or `bpvm fmt`, each once, in the order of the paths and then of their names.
pub fn graph_files(paths: &[String]) -> Result<Vec<Input>, Refusal> {
    let mut inputs = Vec::new();
    for path in paths {
        // A file that cannot be read is left for the compiler to report, beside the other files' mistakes.
        if !Path::new(path).is_dir() {
            inputs.push(Input { path: path.clone(), is_named: true });
            continue;
        }
        let found = search::files(&[path.into()])?;
        let graphs: Vec<_> = found.iter().filter(|file| is_graph(file)).collect();
        if graphs.is_empty() {
            return Err(Refusal::Message(format!("there is no graph file in `{path}`")));
        }
        inputs.extend(graphs.iter().map(|file| Input { path: file.path.to_string_lossy().into(), is_named: false }));
    }
    let named: HashSet<_> = inputs.iter().filter(|each| each.is_named).map(|each| Files.identify(&each.path)).collect();
    let mut seen = HashSet::new();
    inputs.retain(|input| {
        let identity = Files.identify(&input.path);
        (input.is_named || !named.contains(&identity)) && seen.insert(identity)
    });
    Ok(inputs)
}

fn is_graph(file: &FoundFile) -> bool {
    // Reading a pipe that the user did not name could block for ever.
    let is_special = file.path.metadata().is_ok_and(|found| !found.is_file());
    if file.origin == Origin::Hidden || !file.has_extension(&["ron"]) || is_special || Project::is_file(&file.path) {
        return false;
    }
    let Some(text) = text_of(file) else { return true };
    FIELDS.iter().any(|field| text.contains(field))
}

/// The files for `bpvm test`, each once, in the order of the paths and then of their names. Prints a note for each file
/// that may hold tests and is left out.
pub fn test_files(paths: &[PathBuf], console: &Console) -> Result<Vec<String>, Refusal> {
    let identity = |file: &FoundFile| file.path.canonicalize().unwrap_or_else(|_| file.path.clone());
    let mut files = Vec::new();
    let mut seen = HashSet::new();
    let mut left_out = Vec::new();
    for file in search::files(paths)? {
        let is_graph = file.has_extension(&["ron"]);
        let why = match file.origin {
            Origin::Named => None,
            Origin::BrokenLink if !is_graph => Some("it is a link that leads nowhere"),
            _ if !(is_graph || file.has_extension(&["t3d", "copy", "bpk"])) || !may_hold_tests(&file) => continue,
            Origin::Hidden => Some("a search passes over hidden files and `target`; name it to test it"),
            _ if !is_graph => Some("a search takes only `.ron` files; name it to test it"),
            _ => None,
        };
        if let Some(why) = why {
            left_out.push((file, why));
        } else if file.origin != Origin::Named && file.path.metadata().is_ok_and(|found| !found.is_file()) {
            // Reading a pipe that the user did not name could block for ever.
            return Err(Refusal::Message(format!("cannot read `{}`: it is not a regular file", file.path.display())));
        } else if seen.insert(identity(&file)) {
            files.push(file.path.to_string_lossy().into_owned());
        }
    }
    for (file, why) in left_out.iter().filter(|(file, _)| !seen.contains(&identity(file))) {
        console.note(format_args!("left out `{}`: {why}", file.path.display()));
    }
    Ok(files)
}

/// Guesses from its text whether a file has tests. This avoids compiling RON that is no graph, and parts of programs
/// that do not compile alone. An unreadable file counts as having tests, so that the compiler reports it.
fn may_hold_tests(file: &FoundFile) -> bool {
    let Some(text) = text_of(file) else { return true };
    let text = unescaped(&text);
    let is_graph = ["version", "blueprints", "functions"].iter().any(|field| text.contains(field));
    let starts_a_name = |at: usize| !text[..at].ends_with(|before: char| before.is_alphanumeric() || before == '_');
    (is_graph || !file.has_extension(&["ron"])) && text.match_indices(TEST_PREFIX).any(|(at, _)| starts_a_name(at))
}

/// Decodes RON's escapes, well enough to find a test's name and the space before it.
fn unescaped(text: &str) -> String {
    let mut pieces = text.split('\\');
    let mut plain = pieces.next().unwrap_or_default().to_owned();
    for piece in pieces {
        let coded = piece.strip_prefix("u{").and_then(|rest| rest.split_once('}'));
        let coded = coded.or_else(|| piece.strip_prefix('x')?.split_at_checked(2));
        let (digits, rest) = coded.unwrap_or(("", piece.strip_prefix(['n', 'r', 't']).unwrap_or(piece)));
        plain.push(u32::from_str_radix(digits, 16).ok().and_then(char::from_u32).unwrap_or(' '));
        plain.push_str(rest);
    }
    plain
}

/// The file's text, to search for words. There is none if the file cannot be read, or should be RON and is not text. Such a
/// file is left for the compiler to report, so that it is not skipped in silence.
fn text_of(file: &FoundFile) -> Option<String> {
    let bytes = Files.read(&file.path.to_string_lossy()).ok()?;
    let text = encoding_rs::UTF_8.decode(&bytes).0;
    let is_damaged = file.origin != Origin::Hidden && file.has_extension(&["ron"]) && text.contains('\0');
    if is_damaged { None } else { Some(text.into_owned()) }
}
