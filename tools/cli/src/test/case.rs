//! The result of one test.

use std::collections::VecDeque;
use std::fmt;
use std::time::Duration;

pub struct TestCase {
    pub name: String,
    pub verdict: Verdict,
    /// Its printed lines and warnings, up to its failure.
    pub output: VecDeque<String>,
    pub failure: Option<String>,
    pub time: Duration,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Verdict {
    Passed,
    Failed,
    Ignored,
}

impl Verdict {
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
    pub fn not_run(name: &str, verdict: Verdict, failure: Option<String>) -> Self {
        Self { name: name.to_owned(), verdict, output: VecDeque::new(), failure, time: Duration::ZERO }
    }
}
