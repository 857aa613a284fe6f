//! The options that a host sees: the compiler's, and those of the tools around it.

#[cfg(feature = "cache")]
use bpvm_cache::Cache;
use bpvm_compiler::Launch;

/// How to compile.
///
/// ```
/// let mut options = bpvm::Options::default();
/// options.optimise = false;
/// bpvm::compile("a.ron", &mut [("a.ron", "(version: 1)")].as_slice(), &bpvm::Library::<()>::new(), &options)?;
/// # Ok::<(), bpvm::Diagnostics>(())
/// ```
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Options {
    /// Whether to optimise, which changes nothing that a graph or its host can see. It is on by default.
    pub optimise: bool,
    /// Whether to let an [observer](bpvm_vm::World::observe) see each node run. That is several times slower, and nothing
    /// is optimised.
    pub observable: bool,
    /// Whether to look for likely mistakes, and give them as [`Compiled::advice`](bpvm_compiler::Compiled::advice). It is off by default.
    pub lints: bool,
    /// Where to look for the program before compiling it, and to keep it afterwards. There is none by default. It is not used
    /// with `lints`, which need the graphs.
    #[cfg(feature = "cache")]
    pub cache: Option<Cache>,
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
        let bpvm_compiler::Options { optimise, observable, lints, max_size, audited, launch, externs } =
            Default::default();
        Options {
            optimise,
            observable,
            lints,
            #[cfg(feature = "cache")]
            cache: None,
            max_size,
            audited,
            launch,
            externs,
        }
    }
}

impl Options {
    pub(crate) fn for_compiler(&self) -> bpvm_compiler::Options {
        let Options { optimise, observable, lints, max_size, audited, launch, externs, .. } = self.clone();
        bpvm_compiler::Options { optimise, observable, lints, max_size, audited, launch, externs }
    }
}
