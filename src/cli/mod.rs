//! The subcommands, and what they share: compiling a file for a tier, and refusing to go on.

mod check;
mod console;
mod disasm;
mod nodes;
mod numbers;
mod pace;
mod run;

use bpvm::{Compiled, Diagnostics, Files, Library, Options};
use bpvm_compiler::Launch;

pub use check::Check;
pub use console::Console;
pub use disasm::Disasm;
pub use nodes::Nodes;
pub use run::Run;

#[derive(Clone, Copy, PartialEq, Eq, clap::ValueEnum)]
enum Tier {
    /// Unoptimised bytecode: the reference
    Plain,
    /// Optimised bytecode, with simple ticks run for many actors at once
    Fast,
}

fn compile(file: &str, tier: Tier, launch: Option<Launch>) -> Result<Compiled, Diagnostics> {
    let mut options = Options::default();
    options.optimise = tier == Tier::Fast;
    options.launch = launch;
    bpvm::compile(file, &mut Files, &Library::new(), &options)
}

/// Why a subcommand did not do its job.
pub enum Refusal {
    Mistakes(Vec<Diagnostics>),
    Message(String),
}

impl From<Diagnostics> for Refusal {
    fn from(diagnostics: Diagnostics) -> Self {
        Self::Mistakes(vec![diagnostics])
    }
}
