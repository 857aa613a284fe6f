//! The ways to run a graph, which every test goes through. The native ones are there only with the feature `jit`.
#![allow(dead_code, reason = "each test binary uses a part")]

use std::fmt;

use bpvm::{Diagnostics, Host, Library, Loader, Options, Program};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Tier {
    pub optimise: bool,
    /// Whether the threaded handlers run, if the build has them. Otherwise every op goes to the reference interpreter.
    pub threaded: bool,
    /// In the native tier, how long a function is interpreted first.
    pub hotness_threshold: Option<u32>,
}

pub const PLAIN: Tier = Tier { optimise: false, ..FAST };
pub const FAST: Tier = Tier { optimise: true, threaded: true, hotness_threshold: None };
/// Every function is compiled before it runs.
pub const NATIVE: Tier = Tier { hotness_threshold: Some(0), ..FAST };
/// The interpreter starts, and hands over to native code after a few calls, or in the middle of a loop.
pub const WARMING: Tier = Tier { hotness_threshold: Some(1), ..FAST };

#[cfg(feature = "jit")]
pub const TIERS: [Tier; 4] = [PLAIN, FAST, NATIVE, WARMING];
#[cfg(not(feature = "jit"))]
pub const TIERS: [Tier; 2] = [PLAIN, FAST];

impl Tier {
    pub const fn unthreaded(self) -> Self {
        Self { threaded: false, ..self }
    }

    pub fn is_native(self) -> bool {
        self.hotness_threshold.is_some()
    }

    #[track_caller]
    pub fn compile<H: Host>(
        self,
        path: &str,
        loader: &mut dyn Loader,
        library: &Library<H>,
    ) -> Result<Program<H>, Diagnostics> {
        let mut options = Options::default();
        options.optimise = self.optimise;
        let mut program = bpvm::compile(path, loader, library, &options)?.program;
        if !self.threaded {
            program.disable_threaded_handlers();
        }
        if self.is_native() {
            program.enable_native_after(self.hotness_threshold).unwrap_or_else(|error| panic!("{error}"));
        }
        if self.hotness_threshold == Some(0) && !program.code().functions.is_empty() {
            assert_native(&program);
        }
        Ok(program)
    }

    /// Compiles the text of one file.
    #[track_caller]
    pub fn compile_str<H: Host>(self, text: &str, library: &Library<H>) -> Result<Program<H>, Diagnostics> {
        self.compile("test.ron", &mut [("test.ron", text)].as_slice(), library)
    }
}

#[track_caller]
pub fn assert_native<H: Host>(program: &Program<H>) {
    assert!(program.compiled_natively() > Some(0), "no native code was made");
}

/// As flags of `bpvm run`, which has no native code from plain bytecode.
impl fmt::Display for Tier {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if !self.threaded {
            f.write_str("--no-threaded-handlers ")?;
        }
        match (self.hotness_threshold, self.optimise) {
            (Some(hotness_threshold), _) => write!(f, "--tier native --hotness-threshold {hotness_threshold}"),
            (None, true) => f.write_str("--tier fast"),
            (None, false) => f.write_str("--tier plain"),
        }
    }
}
