//! The results of one file's tests, and their summary.

use std::time::Duration;

use super::case::{TestCase, Verdict};
use crate::console::Console;

/// One file, and how its tests went.
pub struct Suite {
    pub file: String,
    pub cases: Vec<TestCase>,
    pub filtered_out: usize,
    pub time: Duration,
}

impl Suite {
    pub fn count(&self, verdict: Verdict) -> usize {
        self.cases.iter().filter(|case| case.verdict == verdict).count()
    }

    pub fn summarise(&self, shows_successes: bool, console: &Console) {
        if shows_successes {
            self.list("successes", Verdict::Passed, console);
        }
        self.list("failures", Verdict::Failed, console);
        let [passed, failed, ignored] =
            [Verdict::Passed, Verdict::Failed, Verdict::Ignored].map(|each| self.count(each));
        console.print(format_args!(
            "\ntest result: {}. {passed} passed; {failed} failed; {ignored} ignored; {} filtered out; finished in {:.2}s\n",
            if failed == 0 { Verdict::Passed } else { Verdict::Failed },
            self.filtered_out,
            self.time.as_secs_f64(),
        ));
    }

    fn list(&self, heading: &str, verdict: Verdict, console: &Console) {
        let cases = || self.cases.iter().filter(|case| case.verdict == verdict);
        if cases().next().is_none() {
            return;
        }
        console.print(format_args!("\n{heading}:"));
        for case in cases().filter(|case| case.failure.is_some() || !case.output.is_empty()) {
            console.print(format_args!("\n---- {} ----", case.name));
            for line in case.output.iter().chain(&case.failure) {
                console.print(line);
            }
        }
        console.print(format_args!("\n{heading}:"));
        for case in cases() {
            console.print(format_args!("    {}", case.name));
        }
    }
}
