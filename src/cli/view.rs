//! `bpvm view`: draws a file's graphs. Never runs them.

use std::fs;
use std::path::PathBuf;

use bpvm::{Files, Severity};

use super::{Build, Console, Externs, Refusal};

#[derive(clap::Args)]
pub struct View {
    /// A graph file
    file: String,
    /// Write the picture to this .svg file, and not to standard output
    #[arg(short, long, value_name = "FILE")]
    output: Option<PathBuf>,
    /// Draw only this graph, such as Door, Door.Open or a standard macro that the file places
    #[arg(long, value_name = "NAME")]
    graph: Option<String>,
    #[command(flatten)]
    externs: Externs,
}

impl View {
    pub fn execute(self, console: &Console) -> Result<(), Refusal> {
        // This also keeps a slip of the hand from replacing a graph file.
        if let Some(path) = &self.output
            && path.extension().is_some_and(|extension| !extension.eq_ignore_ascii_case("svg"))
        {
            return Err(Refusal::Message(format!("a picture is SVG, so `{}` should end in `.svg`", path.display())));
        }
        let (catalog, options) = self.externs.settings(&Build { stub: true, ..Build::default() });
        let pictures = bpvm_compiler::draw::<()>(&self.file, &mut Files, &catalog, &options)?;
        let graph = self.graph.as_deref().map(|name| pictures.find(name)).transpose()?;
        let svg = graph.and_then(|name| pictures.svg(name)).unwrap_or_else(|| pictures.all());
        match &self.output {
            Some(path) => fs::write(path, svg)
                .map_err(|error| Refusal::Message(format!("cannot write `{}`: {error}", path.display())))?,
            None => console.print(svg.trim_end()),
        }
        let problems = pictures.problems();
        if problems.iter().any(|problem| problem.severity == Severity::Error) {
            return Err(problems.clone().into());
        }
        console.diagnostics(problems);
        Ok(())
    }
}
