//! `bpvm exports`: prints what a game offers to mods, as the graph file that they import.

use crate::compile::{Externs, Tier};
use crate::console::Console;
use crate::refusal::Refusal;

#[derive(clap::Args)]
pub struct Exports {
    /// A game's main file, or its pack
    file: String,
    #[command(flatten)]
    externs: Externs,
}

impl Exports {
    pub fn execute(mut self, console: &Console) -> Result<(), Refusal> {
        self.externs = self.externs.for_file(&self.file)?;
        let program = self.externs.inspect(&self.file, Tier::Fast)?.program;
        let missing = || Refusal::Message(format!("no file of `{}` has `exports`, so it takes no mods", self.file));
        console.print(program.exports().ok_or_else(missing)?.trim_end());
        Ok(())
    }
}
