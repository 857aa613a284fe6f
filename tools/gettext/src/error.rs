//! Why a PO file cannot be used.

use std::fmt;
use std::path::{Path, PathBuf};

/// A PO file that cannot be read, or has a mistake.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct PoError {
    /// The file or folder, unless only bytes were given.
    pub path: Option<PathBuf>,
    /// The line of the mistake, from 1, if it is on one.
    pub line: Option<usize>,
    /// The cause.
    pub message: String,
}

impl PoError {
    pub(crate) fn new(line: Option<usize>, message: impl fmt::Display) -> Self {
        Self { path: None, line, message: message.to_string() }
    }

    /// The same error, in this file.
    #[must_use]
    pub fn in_file(self, path: &Path) -> Self {
        Self { path: Some(path.to_owned()), ..self }
    }
}

impl fmt::Display for PoError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match (&self.path, self.line) {
            (Some(path), Some(line)) => write!(f, "{}:{line}: ", path.display())?,
            (Some(path), None) => write!(f, "{}: ", path.display())?,
            (None, Some(line)) => write!(f, "line {line}: ")?,
            (None, None) => {}
        }
        f.write_str(&self.message)
    }
}

impl std::error::Error for PoError {}
