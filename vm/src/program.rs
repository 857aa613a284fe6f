//! A verified program, ready to run.

use std::sync::Arc;

use crate::catalog::Catalog;
use crate::code::Code;

/// Compiled graphs. Cloning one is cheap, and any number of worlds, on any threads, may share it.
#[derive(Clone)]
pub struct Program(Arc<Code>);

/// Why code was refused.
#[derive(Debug)]
pub struct VerifyError(String);

impl std::fmt::Display for VerifyError {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str(&self.0)
    }
}

impl Program {
    #[doc(hidden)]
    pub fn link(code: Code, _catalog: &Catalog) -> Result<Self, VerifyError> {
        Ok(Self(Arc::new(code)))
    }

    #[doc(hidden)]
    pub fn code(&self) -> &Code {
        &self.0
    }
}
