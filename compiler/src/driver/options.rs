//! What a caller can choose about a compilation.

use crate::check::launch::Launch;
use crate::diagnostics::MAX_SIZE;

/// How to compile. A host sets these through `bpvm::Options`, which also has those of the tools.
#[derive(Clone, Debug)]
pub struct Options {
    /// Whether to optimise, which changes nothing that a graph or its host can see. It is on by default.
    pub optimise: bool,
    /// Whether to let an [observer](bpvm_vm::World::observe) see each node run. That is several times slower, and nothing
    /// is optimised.
    pub observable: bool,
    /// Whether to look for likely mistakes, and give them as [advice](crate::Compiled::advice). It is off by default.
    pub lints: bool,
    /// How large the program may grow as it is compiled, which bounds the memory and time that that takes. An ordinary node is
    /// about 13. It is 8,000,000 by default, and at most.
    pub max_size: usize,
    /// Whether to add what `bpvm test` needs to follow the waits of a test.
    #[doc(hidden)]
    pub audited: bool,
    #[doc(hidden)]
    pub launch: Option<Launch>,
    /// Files to read as if the program imported them.
    #[doc(hidden)]
    pub externs: Vec<String>,
}

impl Default for Options {
    fn default() -> Self {
        Options {
            optimise: true,
            observable: false,
            lints: false,
            max_size: MAX_SIZE,
            audited: false,
            launch: None,
            externs: Vec::new(),
        }
    }
}
