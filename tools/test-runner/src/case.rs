//! The result of one test.

use std::fmt;
use std::time::Duration;

/// How one test went. It displays as its line of a report.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct TestCase {
    /// Such as `Door.TestOpens`.
    pub name: String,
    /// Whether it passed.
    pub verdict: Verdict,
    /// Its last printed lines and warnings, up to its failure.
    pub output: Vec<String>,
    /// Why it failed, and at which nodes.
    pub failure: Option<String>,
    /// How long it took, in real time.
    pub time: Duration,
}

/// Whether a test passed.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Verdict {
    /// It ran, and nothing failed it.
    Passed,
    /// [`TestCase::failure`] says why.
    Failed,
    /// It has parameters, so it did not run.
    Ignored,
}

impl Verdict {
    #[doc(hidden)]
    pub const WHY_IGNORED: &str = "it has parameters";
}

impl fmt::Display for Verdict {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Passed => f.write_str("ok"),
            Self::Failed => f.write_str("FAILED"),
            Self::Ignored => write!(f, "ignored, {}", Self::WHY_IGNORED),
        }
    }
}

impl TestCase {
    #[doc(hidden)]
    pub fn not_run(name: &str, verdict: Verdict, failure: Option<String>) -> Self {
        Self { name: name.to_owned(), verdict, output: Vec::new(), failure, time: Duration::ZERO }
    }
}

impl fmt::Display for TestCase {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        bpvm_vm::internal::Printable(format_args!("test {} ... {}", self.name, self.verdict)).fmt(f)
    }
}
