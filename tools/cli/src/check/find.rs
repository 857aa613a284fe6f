//! Finds the graph files that the paths of `bpvm check` stand for.

use std::collections::HashSet;
use std::path::Path;

use bpvm_compiler::{Files, Loader};

use crate::Refusal;
use crate::search::{self, FoundFile, Origin};

/// The fields of which a graph file has at least one. Other RON, such as a game's settings, may lie in the same folder.
const FIELDS: [&str; 9] =
    ["imports", "blueprints", "functions", "macros", "structs", "enums", "interfaces", "externs", "graph"];

pub struct Input {
    pub path: String,
    /// Whether the command line names the file itself, and not only its folder.
    pub is_named: bool,
}

/// Each file once, in the order of the paths and then of their names.
pub fn files(paths: &[String]) -> Result<Vec<Input>, Refusal> {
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
    // Nobody may ever write to a pipe that the user did not name.
    let is_special = file.path.metadata().is_ok_and(|found| !found.is_file());
    if file.origin == Origin::Hidden || !file.has_extension(&["ron"]) || is_special {
        return false;
    }
    let Ok(bytes) = Files.read(&file.path.to_string_lossy()) else { return true };
    // Without its zeros, UTF-16 reads well enough even if it lacks a byte order mark.
    let text = encoding_rs::UTF_8.decode(&bytes).0.replace('\0', "");
    FIELDS.iter().any(|field| text.contains(field))
}
