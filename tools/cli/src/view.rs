//! `bpvm view`: draws a file's graphs. Never runs them.

use std::ffi::OsStr;
use std::path::PathBuf;

use bpvm_compiler::Severity;
use bpvm_debugger::Recorder;

use crate::compile::Externs;
use crate::console::Console;
use crate::output::{OutputFile, OutputKind};
use crate::refusal::Refusal;

#[derive(clap::Args)]
pub struct View {
    /// A graph file
    file: String,
    /// Write the picture to this .svg file, and not to standard output; or a page to pan, zoom and search to this .html file
    #[arg(short, long, value_name = "FILE")]
    output: Option<PathBuf>,
    /// Draw only this graph, such as Door, Door.Open or a standard macro that the file places
    #[arg(long, value_name = "NAME")]
    graph: Option<String>,
    #[command(flatten)]
    externs: Externs,
}

impl View {
    pub fn execute(mut self, console: &Console) -> Result<(), Refusal> {
        self.externs = self.externs.for_file(&self.file)?;
        let extension = self.output.as_ref().and_then(|path| path.extension()).map(OsStr::to_ascii_lowercase);
        let is_page = extension.as_ref().is_some_and(|extension| extension == "html");
        if let Some(path) = &self.output
            && extension.is_some_and(|extension| !is_page && extension != "svg")
        {
            let path = path.display();
            return Err(Refusal::Message(format!(
                "`{path}` should end in `.svg` for a picture, or `.html` for a page"
            )));
        }
        if is_page && self.graph.is_some() {
            return Err(Refusal::Message("a page holds every graph, so --graph is only for a picture".to_owned()));
        }
        let kind = if is_page { OutputKind::Page } else { OutputKind::Picture };
        let output = self.output.as_deref().map(|path| OutputFile::check(path, kind)).transpose()?;
        let pictures = self.externs.draw(&self.file)?;
        let graph = self.graph.as_deref().map(|name| pictures.find(name)).transpose()?;
        let text = if is_page {
            Recorder::default().page(&pictures)
        } else {
            graph.and_then(|name| pictures.svg(name)).unwrap_or_else(|| pictures.all())
        };
        match output {
            Some(output) => output.write(text.as_bytes(), console).map_err(Refusal::Message)?,
            None => console.print(text.trim_end()),
        }
        let problems = pictures.problems();
        if problems.iter().any(|problem| problem.severity == Severity::Error) {
            return Err(problems.clone().into());
        }
        console.diagnostics(problems);
        Ok(())
    }
}
