//! Why a rename is not made.

use std::fmt;

use bpvm_compiler::Diagnostics;
use bpvm_compiler::diagnostics::SourceFile;
use bpvm_compiler::index::{Index, Origin, Place, Symbol};

/// Why a rename is not made. It displays as its message, and then any mistakes.
#[derive(Clone, Debug)]
pub struct Refusal {
    /// The cause, and the place if there is one.
    pub message: String,
    /// The mistakes that the program has, or would have.
    pub mistakes: Option<Diagnostics>,
}

impl Refusal {
    pub(crate) fn new(message: impl Into<String>) -> Self {
        Refusal { message: message.into(), mistakes: None }
    }

    /// A refusal that the mistakes of this index explain.
    pub(crate) fn with_mistakes(message: impl Into<String>, index: &Index) -> Self {
        Refusal { message: message.into(), mistakes: index.mistakes.clone() }
    }
}

impl fmt::Display for Refusal {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.message)?;
        self.mistakes.iter().try_for_each(|mistakes| write!(f, "\n{mistakes}"))
    }
}

impl std::error::Error for Refusal {}

/// Such as "the variable `Guard.Health`".
pub fn describe(symbol: &Symbol) -> String {
    let whose = match symbol.origin {
        Origin::Program => "",
        Origin::Game => "game's ",
        Origin::Host => "host's ",
        Origin::Standard => "standard ",
    };
    format!("the {whose}{} `{}`", symbol.kind.word(), symbol.path)
}

/// Such as `guard.ron:3:14`.
pub fn locate(index: &Index, place: Place) -> String {
    let file = &index.files[place.file];
    let (line, column) = SourceFile::new("", file.text.clone()).position(place.start);
    format!("{}:{line}:{column}", file.path)
}
