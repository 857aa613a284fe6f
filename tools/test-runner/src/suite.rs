//! The results of one file's tests, and their report.

use std::fmt;
use std::time::Duration;

use bpvm_vm::internal::Printable;

use crate::case::{TestCase, Verdict};

/// One file, and how its tests went. It displays as the report that `bpvm test` prints.
#[derive(Clone, Debug)]
#[non_exhaustive]
#[must_use = "a graph test that fails does not fail the caller until `assert_passed` is called"]
pub struct TestSuite {
    /// The file's path.
    pub file: String,
    /// The tests, in the order of their names.
    pub cases: Vec<TestCase>,
    /// How many tests the filters left out.
    pub filtered_out: usize,
    /// How long they took, in real time.
    pub time: Duration,
}

impl TestSuite {
    #[doc(hidden)]
    pub fn new(file: &str, cases: Vec<TestCase>, filtered_out: usize, time: Duration) -> Self {
        Self { file: file.to_owned(), cases, filtered_out, time }
    }

    /// How many tests have this verdict.
    pub fn count(&self, verdict: Verdict) -> usize {
        self.cases.iter().filter(|case| case.verdict == verdict).count()
    }

    /// Fails the calling test unless the graphs' tests have passed.
    ///
    /// # Panics
    /// With the report, if a test failed. Also if none ran, so that a wrong file or filter cannot pass.
    #[track_caller]
    pub fn assert_passed(&self) {
        let file = Printable(&self.file);
        assert!(self.count(Verdict::Failed) == 0, "graph tests of `{file}` failed\n\n{self}");
        assert!(self.count(Verdict::Passed) > 0, "no graph test of `{file}` ran\n\n{self}");
    }

    /// The end of the report: the failures and the counts.
    #[doc(hidden)]
    pub fn summary(&self, shows_successes: bool) -> impl fmt::Display {
        Printable(fmt::from_fn(move |f| {
            if shows_successes {
                self.list("successes", Verdict::Passed, f)?;
            }
            self.list("failures", Verdict::Failed, f)?;
            let [passed, failed, ignored] =
                [Verdict::Passed, Verdict::Failed, Verdict::Ignored].map(|each| self.count(each));
            writeln!(
                f,
                "\ntest result: {}. {passed} passed; {failed} failed; {ignored} ignored; {} filtered out; finished in {:.2}s",
                if failed == 0 { Verdict::Passed } else { Verdict::Failed },
                self.filtered_out,
                self.time.as_secs_f64(),
            )
        }))
    }

    fn list(&self, heading: &str, verdict: Verdict, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let cases = || self.cases.iter().filter(|case| case.verdict == verdict);
        if cases().next().is_none() {
            return Ok(());
        }
        writeln!(f, "\n{heading}:")?;
        for case in cases().filter(|case| case.failure.is_some() || !case.output.is_empty()) {
            writeln!(f, "\n---- {} ----", case.name)?;
            for line in case.output.iter().chain(&case.failure) {
                writeln!(f, "{line}")?;
            }
        }
        writeln!(f, "\n{heading}:")?;
        cases().try_for_each(|case| writeln!(f, "    {}", case.name))
    }
}

impl fmt::Display for TestSuite {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        for case in &self.cases {
            writeln!(f, "{case}")?;
        }
        self.summary(false).fmt(f)
    }
}
