//! `bpvm lsp`: runs the language server on the standard streams.

use std::io::{self, BufReader};

use bpvm_lsp::Ending;

use crate::console::Console;
use crate::refusal::Refusal;

#[derive(clap::Args)]
pub struct Lsp {
    /// Use standard input and output, as it does anyway; some editors pass this
    #[arg(long)]
    stdio: bool,
}

impl Lsp {
    pub fn execute(self, console: &Console) -> Result<(), Refusal> {
        let served = bpvm_lsp::serve(BufReader::new(io::stdin()), io::stdout());
        if served.map_err(|error| Refusal::Message(format!("cannot write to the editor: {error}")))? == Ending::Abrupt {
            console.fault("the editor left without asking the server to shut down");
        }
        Ok(())
    }
}
