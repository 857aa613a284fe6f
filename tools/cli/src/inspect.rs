//! `bpvm inspect`: prints a save as RON. Needs no graphs.

use std::path::PathBuf;

use crate::console::Console;
use crate::disk::read_save;
use crate::refusal::Refusal;

#[derive(clap::Args)]
pub struct Inspect {
    /// A file from `bpvm run --save`, or from a host
    save: PathBuf,
}

impl Inspect {
    pub fn execute(self, console: &Console) -> Result<(), Refusal> {
        let text = bpvm_vm::internal::inspect(&read_save(&self.save)?)
            .map_err(|error| Refusal::Message(format!("cannot inspect `{}`: {error}", self.save.display())))?;
        console.print(text);
        Ok(())
    }
}
