//! `bpvm import`: turns Unreal's Blueprint text into a graph file. Never replaces a file unasked.

use std::io::{self, IsTerminal};
use std::path::{Path, PathBuf};

use bpvm_compiler::read_bounded;

use crate::console::Console;
use crate::disk::read_named;
use crate::output::{OutputFile, OutputKind};
use crate::refusal::Refusal;

/// Stands for standard input or output, in place of a file.
const STREAM: &str = "-";

#[derive(clap::Args)]
pub struct Import {
    /// Files of copied nodes or exported assets; standard input if there is none, or for -
    #[arg(value_name = "FILE")]
    files: Vec<String>,
    /// Write the graph to this file, and not to standard output
    #[arg(short, long, value_name = "FILE")]
    output: Option<PathBuf>,
    /// Replace the output file if it exists, and is a graph file
    #[arg(long, requires = "output")]
    force: bool,
}

impl Import {
    pub fn execute(self, console: &Console) -> Result<(), Refusal> {
        let path = self.output.as_deref().filter(|path| path.as_os_str() != STREAM);
        let output = path.map(|path| self.check_output(path)).transpose()?;
        let imported = bpvm_unreal::import(&self.read()?)?;
        let graph = imported.graph.as_bytes();
        match output {
            None => console.print(imported.graph.trim_end()),
            Some(output) if self.force => output.write(graph, console).map_err(Refusal::Message)?,
            Some(output) => output.write_new(graph, console).map_err(Refusal::Message)?,
        }
        console.print_stderr(imported.report.trim_end());
        Ok(())
    }

    fn read(&self) -> Result<Vec<(String, Vec<u8>)>, Refusal> {
        let mut paths: Vec<&str> = self.files.iter().map(String::as_str).collect();
        if paths.is_empty() {
            paths.push(STREAM);
        }
        // A terminal cuts long lines, and Unreal's are long, so pasting into one would not do.
        if paths.contains(&STREAM) && io::stdin().is_terminal() {
            return Err(Refusal::Message(
                "there is nothing to import: paste the nodes into a file and name it, or pipe them in".to_owned(),
            ));
        }
        let mut files = Vec::new();
        for &path in &paths {
            let (name, bytes) =
                if path == STREAM { ("<stdin>", read_bounded(io::stdin())) } else { (path, read_named(path)) };
            let bytes = bytes.map_err(|error| Refusal::Message(format!("cannot read `{name}`: {error}")))?;
            files.push((name.to_owned(), bytes));
        }
        for path in paths.iter().filter(|&&path| path != STREAM).map(|path| bpvm_unreal::values_path(path)) {
            if Path::new(&path).is_file() && !paths.contains(&path.as_str()) {
                let bytes =
                    read_named(&path).map_err(|error| Refusal::Message(format!("cannot read `{path}`: {error}")))?;
                files.push((path, bytes));
            }
        }
        Ok(files)
    }

    fn check_output(&self, path: &Path) -> Result<OutputFile, Refusal> {
        let name = path.display();
        let is_output = |file: &String| OutputFile::unchecked(path, OutputKind::Graph).is_same_file(Path::new(file));
        if self.files.iter().any(is_output) {
            return Err(Refusal::Message(format!("`{name}` is being imported, so it cannot be the output too")));
        }
        let output = OutputFile::check(path, OutputKind::Graph)?;
        if !self.force && output.is_file() && path.metadata().is_ok_and(|old| old.len() > 0) {
            return Err(Refusal::Message(format!("`{name}` exists; `--force` replaces it")));
        }
        Ok(output)
    }
}
