//! The subcommands, and what they share: compiling a file for a tier, and refusing to go on.

mod check;
mod console;
mod disasm;
mod explain;
mod inspect;
mod nodes;
mod numbers;
mod run;

use std::fs;
use std::path::Path;

use bpvm::{Compiled, Diagnostics, Files, Loader, Options};
use bpvm_compiler::Launch;
use bpvm_vm::catalog::Catalog;

pub use check::Check;
pub use console::Console;
pub use disasm::Disasm;
pub use inspect::Inspect;
pub use nodes::Nodes;
pub use run::Run;

#[derive(Clone, Copy, PartialEq, Eq, clap::ValueEnum)]
enum Tier {
    /// Unoptimised bytecode: the reference
    Plain,
    /// Optimised bytecode, with simple ticks run for many actors at once
    Fast,
    /// Like fast, and what runs often becomes machine code; needs the cargo feature `jit`
    Native,
}

/// What the command knows of a host.
#[derive(clap::Args)]
struct Externs {
    /// Read a host's declarations from this file, as if it were imported; may repeat
    #[arg(long = "externs", value_name = "FILE")]
    paths: Vec<String>,
}

impl Externs {
    /// For a program that is only looked at, and so needs no host.
    fn inspect(&self, file: &str, tier: Tier) -> Result<Compiled, Diagnostics> {
        self.compile(file, &mut Files, tier, None, true)
    }

    fn compile(
        &self,
        file: &str,
        loader: &mut dyn Loader,
        tier: Tier,
        launch: Option<Launch>,
        stub: bool,
    ) -> Result<Compiled, Diagnostics> {
        let (mut options, mut catalog) = (Options::default(), Catalog::standard());
        options.optimise = tier != Tier::Plain;
        options.launch = launch;
        options.externs.clone_from(&self.paths);
        catalog.host.stand_ins = stub;
        bpvm_compiler::compile(file, loader, &catalog, &options)
    }
}

fn read_save(path: &Path) -> Result<Vec<u8>, Refusal> {
    fs::read(path).map_err(|error| Refusal::Message(format!("cannot read `{}`: {error}", path.display())))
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
