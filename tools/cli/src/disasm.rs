//! `bpvm disasm`: prints the bytecode of a file's functions and events.

use std::collections::HashSet;

use crate::compile::{Externs, Tier};
use crate::console::Console;
use crate::refusal::Refusal;

#[derive(clap::Args)]
pub struct Disasm {
    /// A graph file
    file: String,
    /// Show only the functions and events whose names hold this text, in any case
    #[arg(value_name = "NAME")]
    filter: Option<String>,
    /// Which tier's bytecode to show
    #[arg(long, value_enum, default_value_t = Tier::Fast)]
    tier: Tier,
    #[command(flatten)]
    externs: Externs,
}

impl Disasm {
    pub fn execute(mut self, console: &Console) -> Result<(), Refusal> {
        self.externs = self.externs.for_file(&self.file)?;
        let compiled = self.externs.inspect(&self.file, self.tier)?;
        console.import_notes(&compiled.import_notes);
        let code = compiled.program.code();
        // No graph calls the functions that give reflection its defaults.
        let hidden: HashSet<_> = code.outline.iter().filter_map(|declared| declared.defaults()).collect();
        let shown = code.functions.iter().filter(|(id, _)| !hidden.contains(id));
        let functions: Vec<_> = shown.map(|(_, function)| function).collect();
        let wanted = self.filter.as_deref().unwrap_or_default().to_lowercase();
        let listings: Vec<String> = functions
            .iter()
            .filter(|function| function.name.to_lowercase().contains(&wanted))
            .map(|function| code.listing(function))
            .collect();
        if !listings.is_empty() {
            console.print(listings.join("\n").trim_end());
        } else if let Some(filter) = self.filter {
            let names: String = functions.iter().map(|function| format!("\n  {}", function.name)).collect();
            let file = self.file;
            return Err(Refusal::Message(format!("no function or event of {file} has `{filter}` in its name{names}")));
        }
        Ok(())
    }
}
