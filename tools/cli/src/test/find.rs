//! Finds the files that may hold tests, and the tests of a program. Runs nothing.

use std::collections::{BTreeMap, HashSet};
use std::path::PathBuf;

use bpvm_compiler::{Files, Loader};
use bpvm_vm::bytecode::{ClassId, Code, FunctionId, MethodKind};

use crate::search::{self, FoundFile, Origin};
use crate::{Console, Refusal};

const PREFIX: &str = "Test";

/// Each once, in the order of the paths and then of their names. A note names each file that may hold tests and is left out.
pub fn files(paths: &[PathBuf], console: &Console) -> Result<Vec<String>, Refusal> {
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
            // Nobody may ever write to a pipe that the user did not name.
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

/// A folder may also hold RON that is no graph, and parts of programs that do not compile alone. One that cannot be read is
/// left for the compiler to report.
fn may_hold_tests(file: &FoundFile) -> bool {
    let Ok(bytes) = Files.read(&file.path.to_string_lossy()) else { return true };
    // Without its zeros, UTF-16 reads well enough even if it lacks a byte order mark.
    let text = unescaped(&encoding_rs::UTF_8.decode(&bytes).0.replace('\0', ""));
    let is_graph = ["version", "blueprints", "functions"].iter().any(|field| text.contains(field));
    let starts_a_name = |at: usize| !text[..at].ends_with(|before: char| before.is_alphanumeric() || before == '_');
    (is_graph || !file.has_extension(&["ron"])) && text.match_indices(PREFIX).any(|(at, _)| starts_a_name(at))
}

/// Replaces RON's escapes, as far as they can spell a name or the space before it.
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

pub struct Found {
    /// Such as `Door.TestOpens`.
    pub name: String,
    /// With the method's own name, unless it is a function of no blueprint.
    pub class: Option<(ClassId, String)>,
    pub function: FunctionId,
}

/// Those that this file itself declares, by name. An imported file's run when that file is tested.
pub fn tests(code: &Code, file: &str) -> Vec<Found> {
    let of_classes = code.classes.iter().flat_map(|(id, class)| {
        let methods = class.methods.iter().map(|&(method, function)| (&code.methods[method], function));
        methods.filter(|(method, _)| method.kind == MethodKind::Declared && method.name.starts_with(PREFIX)).map(
            move |(method, function)| Found {
                name: format!("{}.{}", class.name, method.name),
                class: Some((id, method.name.clone())),
                function,
            },
        )
    });
    let is_test = |name: &str| name.starts_with(PREFIX) && !name.contains('.');
    let others = code.functions.iter().filter(|(_, function)| function.class.is_none() && is_test(&function.name));
    let others = others.map(|(function, declared)| Found { name: declared.name.clone(), class: None, function });
    let is_own = |found: &Found| {
        let first = code.functions[found.function].sites.items().first().copied();
        let outermost = std::iter::successors(first, |&site| code.sites[site].called_from).last();
        outermost.is_some_and(|site| code.locate(site).file == file)
    };
    let by_name: BTreeMap<_, _> =
        of_classes.chain(others).filter(is_own).map(|found| (found.name.clone(), found)).collect();
    by_name.into_values().collect()
}
