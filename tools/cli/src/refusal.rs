//! The error with which a subcommand gives up. It makes the exit status 2.

use bpvm_compiler::Diagnostics;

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

impl std::fmt::Display for Refusal {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self {
            Self::Message(message) => write!(f, "error: {message}"),
            Self::Mistakes(files) => files.iter().try_for_each(|diagnostics| writeln!(f, "{diagnostics}")),
        }
    }
}
