//! `bpvm pack`: writes a program and its sources as one file. Replaces nothing but a pack.

use std::fs::File;
use std::io::Read;
use std::path::PathBuf;

use super::{Build, Externs, Refusal};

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
    pub fn execute(self) -> Result<(), Refusal> {
        let refuse = |cause: String| Refusal::Message(format!("cannot write `{}`: {cause}", self.output.display()));
        bpvm::check_save_path(&self.output).map_err(|error| refuse(error.to_string()))?;
        let mut start = Vec::new();
        let _ = File::open(&self.output).and_then(|file| file.take(64).read_to_end(&mut start));
        let is_named = self.output.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("bpk"));
        if !is_named && !start.is_empty() && !bpvm_vm::pack::Pack::is_one(&start) {
            return Err(refuse("it exists, and is not a pack".to_owned()));
        }
        let (catalog, options) = self.externs.settings(&Build::default());
        let pack = bpvm_compiler::pack::<()>(&self.file, &mut self.externs.loader(&self.file), &catalog, &options)?;
        bpvm::write_save(&self.output, &pack).map_err(|error| refuse(error.to_string()))
    }
}
