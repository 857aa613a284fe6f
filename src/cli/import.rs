//! `bpvm import`: turns Unreal's Blueprint text into a graph file. Never replaces a file unasked.

use std::fs::File;
use std::io::{self, ErrorKind, IsTerminal, Write};
use std::path::Path;

use bpvm::{Files, Loader};
use bpvm_compiler::read_bounded;

use super::disk::read_named;
use super::{Console, Refusal};

/// Stands for standard input or output, in place of a file.
const STREAM: &str = "-";

#[derive(clap::Args)]
pub struct Import {
    /// Files of copied nodes or exported assets; standard input if there is none, or for -
    #[arg(value_name = "FILE")]
    files: Vec<String>,
    /// Write the graph to this file, and not to standard output
    #[arg(short, long, value_name = "FILE")]
    output: Option<String>,
    /// Replace the output file if it exists
    #[arg(long, requires = "output")]
    force: bool,
}

impl Import {
    pub fn execute(self, console: &Console) -> Result<(), Refusal> {
        let imported = bpvm::import(&self.read()?)?;
        match self.output.as_deref() {
            None | Some(STREAM) => console.print(imported.graph.trim_end()),
            Some(path) => self.write(path, imported.graph.as_bytes())?,
        }
        console.aside(imported.report.trim_end());
        Ok(())
    }

    fn read(&self) -> Result<Vec<(&str, Vec<u8>)>, Refusal> {
        let paths = self.files.iter().map(String::as_str).chain(self.files.is_empty().then_some(STREAM));
        // A terminal cuts long lines, and Unreal's are long, so pasting into one would not do.
        if paths.clone().any(|path| path == STREAM) && io::stdin().is_terminal() {
            return Err(Refusal::Message(
                "there is nothing to import: paste the nodes into a file and name it, or pipe them in".to_owned(),
            ));
        }
        paths
            .map(|path| {
                let (name, bytes) =
                    if path == STREAM { ("<stdin>", read_bounded(io::stdin())) } else { (path, read_named(path)) };
                Ok((name, bytes.map_err(|error| Refusal::Message(format!("cannot read `{name}`: {error}")))?))
            })
            .collect()
    }

    fn write(&self, path: &str, graph: &[u8]) -> Result<(), Refusal> {
        let output = Files.identify(path);
        if self.files.iter().any(|file| Files.identify(file) == output) {
            return Err(Refusal::Message(format!("`{path}` is being imported, so it cannot be the output too")));
        }
        let written = if self.force { bpvm::write_save(path, graph) } else { create(Path::new(path), graph) };
        written.map_err(|error| {
            Refusal::Message(match error.kind() {
                ErrorKind::AlreadyExists => format!("`{path}` exists; `--force` replaces it"),
                _ => format!("cannot write `{path}`: {error}"),
            })
        })
    }
}

/// The file appears whole or not at all, and the step that names it fails if the name is taken.
fn create(path: &Path, contents: &[u8]) -> io::Result<()> {
    let folder = path.parent().unwrap_or(path);
    // A temporary file of the usual kind would be readable only by its owner.
    let mut file = tempfile::Builder::new().make_in(folder, |path| File::create_new(path))?;
    file.write_all(contents)?;
    file.as_file().sync_all()?;
    file.persist_noclobber(path)?;
    Ok(())
}
