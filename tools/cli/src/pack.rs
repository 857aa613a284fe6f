//! `bpvm pack`: writes a program and its sources as one file. Replaces nothing but a pack.

use std::path::PathBuf;

use crate::compile::{Build, Externs};
use crate::console::Console;
use crate::output::{OutputFile, OutputKind};
use crate::refusal::Refusal;

#[derive(clap::Args)]
pub struct Pack {
    /// A graph file, or a pack to rebuild
    file: String,
    /// Where to write the pack, by custom a name that ends in .bpk
    #[arg(short, long, value_name = "FILE")]
    output: PathBuf,
    #[command(flatten)]
    externs: Externs,
}

impl Pack {
    pub fn execute(mut self, console: &Console) -> Result<(), Refusal> {
        self.externs = self.externs.for_file(&self.file)?;
        let output = OutputFile::check(&self.output, OutputKind::Pack)?;
        let (catalog, options) = self.externs.settings(&Build::default());
        let pack = bpvm_pipeline::pack::<()>(&self.file, &mut self.externs.loader(&self.file), &catalog, &options)?;
        let sources = bpvm_vm::pack::Pack::open(&pack).map_err(|error| Refusal::Message(error.to_string()))?.files;
        let notes: Vec<_> = sources.iter().flat_map(|file| bpvm_compiler::import_notes(file.name, file.text)).collect();
        console.import_notes(&notes);
        output.write(&pack, console).map_err(Refusal::Message)
    }
}
