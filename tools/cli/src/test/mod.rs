//! `bpvm test`: finds and compiles the files, has `bpvm_test_runner` run their tests, and reports the results.

mod coverage;
mod flags;
mod junit;
mod observing;

use std::cell::RefCell;
use std::ffi::OsString;
use std::path::Path;

use bpvm_test_runner::{GraphTests, TestCase, TestRun, TestSuite, Verdict};

pub use self::flags::Test;
use self::junit::JunitReport;
use self::observing::TestObservers;
use crate::compile::Build;
use crate::console::Console;
use crate::refusal::Refusal;

impl Test {
    pub fn execute(self, console: &Console) -> Result<(), Refusal> {
        let report = self.junit.as_deref().map(|path| JunitReport::begin(path, console)).transpose()?;
        let outcome = self.run_all(report.as_ref(), console);
        if let Some(report) = report {
            let written = match &outcome {
                Ok(suites) => report.write(suites, console),
                Err(refusal) => report.write_failure(&refusal.to_string(), console),
            };
            if let Err(message) = written {
                console.fault(message);
            }
        }
        let failed: usize = outcome?.iter().map(|suite| suite.count(Verdict::Failed)).sum();
        if failed > 0 {
            console.fault(format_args!("{} failed", counted(failed)));
        }
        Ok(())
    }

    fn run_all(&self, report: Option<&JunitReport>, console: &Console) -> Result<Vec<TestSuite>, Refusal> {
        if let (Some(JunitReport(report)), Some(page)) = (report, &self.observing.record)
            && report.is_same_file(page)
        {
            return Err(report.refuse("--record names it too"));
        }
        let mut observers = self.observing.start(console)?;
        let files = self.compile(console)?;
        self.check_filters(&files, console)?;
        if files.is_empty() {
            console.note("found no event or function whose name starts with `Test`");
        }
        let suites =
            files.into_iter().map(|file| self.suite(file, &mut observers, console)).collect::<Result<_, _>>()?;
        observers.finish();
        Ok(suites)
    }

    /// Compiles every file first, so that no test runs unless all of them compile.
    fn compile(&self, console: &Console) -> Result<Vec<GraphTests>, Refusal> {
        let mut files = Vec::new();
        let mut mistakes = Vec::new();
        let mut named_without_tests = Vec::new();
        for path in crate::find::test_files(&self.roots, console)? {
            let build = Build {
                tier: self.tier,
                hotness_threshold: self.hotness_threshold,
                stub: self.stub,
                observable: self.observing.is_on(),
                audited: true,
                ..Build::default()
            };
            let externs = self.externs.for_file(&path)?;
            let compiled = match externs.compile(&path, &mut externs.loader(&path), build) {
                Ok(compiled) => compiled,
                Err(Refusal::Mistakes(more)) => {
                    mistakes.extend(more);
                    continue;
                }
                Err(other) => return Err(other),
            };
            console.import_notes(&compiled.import_notes);
            let tests = GraphTests::of(&path, compiled);
            if tests.names().next().is_some() {
                files.push(tests);
            } else if self.roots.iter().any(|root| root.strip_prefix(".").unwrap_or(root) == Path::new(&path)) {
                named_without_tests.push(path);
            }
        }
        if !mistakes.is_empty() {
            return Err(Refusal::Mistakes(mistakes));
        }
        for path in named_without_tests {
            console.note(format_args!("`{path}` declares no test; those of its imports run when they are named"));
        }
        Ok(files)
    }

    /// Warns of filters that match no test, and refuses the run if none matches, so that a typo cannot make it pass.
    fn check_filters(&self, files: &[GraphTests], console: &Console) -> Result<(), Refusal> {
        let matches = |filter: &str| files.iter().flat_map(GraphTests::names).any(|name| name.contains(filter));
        let unmatched: Vec<String> =
            self.filters.iter().filter(|filter| !matches(filter)).map(|filter| format!("`{filter}`")).collect();
        if unmatched.is_empty() {
            return Ok(());
        }
        let message = format!("no test has {} in its name", unmatched.join(" or "));
        if unmatched.len() == self.filters.len() {
            return Err(Refusal::Message(message));
        }
        console.warning(message);
        Ok(())
    }

    fn suite(
        &self,
        mut tests: GraphTests,
        observers: &mut TestObservers,
        console: &Console,
    ) -> Result<TestSuite, Refusal> {
        tests.options = self.options();
        observers.include(tests.path(), tests.program(), &self.externs.for_file(tests.path())?)?;
        console.print(format_args!("running {} of {}", counted(tests.names().count()), tests.path()));
        let observers = RefCell::new(observers);
        let play = |test: &mut TestRun| {
            let name = test.name();
            observers.borrow_mut().attach(test.world(), name);
            test.play(&mut (), |_, _| ());
        };
        let report = |case: &TestCase| {
            observers.borrow_mut().keep_recording(case);
            console.print(case);
            console.flush();
        };
        let suite = tests.run_reporting(play, report);
        console.print(suite.summary(self.show_output));
        Ok(suite)
    }
}

/// Handles a command line that could not be parsed. If it names an existing JUnit report, that is replaced with a
/// failing one, so that CI does not read old results as new.
pub fn invalidate_report(arguments: &[OsString], console: &Console) {
    let arguments: Vec<&OsString> = arguments.iter().skip_while(|argument| *argument != "test").collect();
    let path = arguments.iter().enumerate().rev().find_map(|(index, argument)| match argument.to_str()? {
        "--junit" => arguments.get(index + 1).map(Path::new),
        other => other.strip_prefix("--junit=").map(Path::new),
    });
    if let Some(path) = path.filter(|path| path.is_file()) {
        let _ = JunitReport::begin(path, console);
    }
}

fn counted(tests: usize) -> String {
    format!("{tests} test{}", if tests == 1 { "" } else { "s" })
}
