//! `bpvm check`: compiles files and shows what the compiler has to say. Never runs a graph.

use super::{Console, Externs, Refusal, Tier};

#[derive(clap::Args)]
pub struct Check {
    /// Graph files; each is checked as a program of its own, with its imports
    #[arg(required = true, value_name = "FILE")]
    files: Vec<String>,
    /// Say of each Tick whether it runs in lanes, and which nodes prevent that
    #[arg(long)]
    explain: bool,
    #[command(flatten)]
    externs: Externs,
}

impl Check {
    pub fn execute(self, console: &Console) -> Result<(), Refusal> {
        let mut mistakes = Vec::new();
        for file in &self.files {
            match self.externs.inspect(file, Tier::Fast) {
                Ok(compiled) => {
                    console.diagnostics(&compiled.advice);
                    if self.explain {
                        console.print(super::explain::lanes(&compiled.program));
                    }
                }
                Err(diagnostics) => mistakes.push(diagnostics),
            }
        }
        if mistakes.is_empty() { Ok(()) } else { Err(Refusal::Mistakes(mistakes)) }
    }
}
