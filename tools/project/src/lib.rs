//! Finds and reads `bpvm.ron`, the file that names a project's main graph and its host's externs.
#![deny(missing_docs)]
#![forbid(unsafe_code)]

mod search;

use std::path::{Path, PathBuf};
use std::{env, fs};

use bpvm_syntax::{Entry, Kind, Node, Source, Tree};

pub use self::search::ron_files;

/// The name of a project's file.
pub const FILE_NAME: &str = "bpvm.ron";

/// A project's file is a few lines. One that is larger than this is not read.
const MAX_BYTES: u64 = 1 << 20;

/// What a project's file says. Its paths are relative to the current folder if they lie in that, and are otherwise absolute.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Project {
    /// The folder that has the file.
    pub root: PathBuf,
    /// The graph file that imports all the others.
    pub main: Option<PathBuf>,
    /// The files that declare what the host supplies.
    pub externs: Vec<PathBuf>,
}

impl Project {
    /// The project whose file is nearest above this file, or in or above this folder. The error is a whole message.
    pub fn around(path: &Path) -> Result<Option<Self>, String> {
        let path = if path.as_os_str().is_empty() { Path::new(".") } else { path };
        // A file that is not saved yet has only its folder.
        let Some(start) = path.ancestors().find_map(|each| each.canonicalize().ok()).or(env::current_dir().ok()) else {
            return Ok(None);
        };
        for folder in start.ancestors() {
            if let Some(project) = Self::read(&folder.join(FILE_NAME))? {
                return Ok(Some(project));
            }
        }
        Ok(None)
    }

    /// Whether this is a project's file. A graph file may have the same name.
    pub fn is_file(path: &Path) -> bool {
        path.file_name().is_some_and(|name| name == FILE_NAME) && !matches!(Self::read(path), Ok(None))
    }

    fn read(file: &Path) -> Result<Option<Self>, String> {
        if !file.metadata().is_ok_and(|found| found.is_file() && found.len() <= MAX_BYTES) {
            return Ok(None);
        }
        let name = shortened(file);
        let unreadable = |reason: String| format!("cannot read `{}`: {reason}", name.display());
        let source =
            Source::decode(&fs::read(file).map_err(|error| unreadable(error.to_string()))?).map_err(unreadable)?;
        let tree = Tree::parse(source.text());
        Self::parse(&tree, file.parent().unwrap_or(file)).map_err(|(offset, message)| {
            let (line, column) = tree.position(offset);
            format!("{message} ({}:{line}:{column})", name.display())
        })
    }

    /// Gives nothing for a graph file, which has a `version`. The error has the offset of its place.
    fn parse(tree: &Tree<'_>, root: &Path) -> Result<Option<Self>, (usize, String)> {
        let fields = tree.value().filter(|value| value.kind() == Kind::Record).and_then(Node::group);
        if fields.is_some_and(|fields| fields.get("version").is_some()) {
            return Ok(None);
        } else if let Some(mistake) = tree.mistakes().first() {
            return Err((mistake.range.start, mistake.kind.to_string()));
        }
        let fields = fields.ok_or((0, format!("a project is written like {EXAMPLE}")))?;
        let at = |node: Node<'_>, message: &str| (node.range().start, message.to_owned());
        let path = |value: Node<'_>| {
            let written = value.string().ok_or_else(|| at(value, "expected a path in double quotes"))?.value();
            Ok(shortened(&root.join(written.replace('\\', "/"))))
        };
        let mut project = Self { root: shortened(root), ..Self::default() };
        for field in fields.entries() {
            let name = field.name().unwrap_or_default();
            match (&*name, field.value()) {
                _ if fields.get(&name).is_some_and(|first| first != field) => {
                    return Err(at(field.node(), &format!("`{name}` is given twice")));
                }
                ("main" | "externs", None) => {}
                ("main", Some(value)) => project.main = Some(path(value)?),
                ("externs", Some(value)) => {
                    let listed = value.group().map(|list| list.entries().filter_map(Entry::value).collect());
                    project.externs = listed.unwrap_or(vec![value]).into_iter().map(path).collect::<Result<_, _>>()?;
                }
                _ => return Err(at(field.node(), &format!("a project has only these fields: {EXAMPLE}"))),
            }
        }
        Ok(Some(project))
    }
}

const EXAMPLE: &str = r#"`(main: "game.ron", externs: ["host.ron"])`"#;

/// The path from the current folder, if it lies in that, so that messages are short.
fn shortened(path: &Path) -> PathBuf {
    let current = env::current_dir().and_then(fs::canonicalize).ok();
    match current.and_then(|current| path.strip_prefix(current).ok()) {
        Some(inside) if inside.as_os_str().is_empty() => PathBuf::from("."),
        inside => inside.unwrap_or(path).to_owned(),
    }
}
