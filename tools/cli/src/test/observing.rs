//! The flags that watch tests node by node, and the one observer that serves them.

use std::path::PathBuf;
use std::rc::Rc;

use bpvm_debugger::Recorder;
use bpvm_picture::Pictures;
use bpvm_test_runner::{TestCase, Verdict};
use bpvm_vm::{Program, World};

use super::coverage::Coverage;
use crate::compile::Externs;
use crate::console::Console;
use crate::output::{OutputFile, OutputKind};
use crate::record_limit::RecordLimit;
use crate::refusal::Refusal;
use crate::trace::Trace;

#[derive(clap::Args)]
#[command(next_help_heading = "Debugging (these run unoptimised code)")]
pub struct TestDebugFlags {
    /// Say how many nodes of each graph ran, and which did not
    #[arg(long)]
    coverage: bool,
    /// Write each step of each test to standard error
    #[arg(long)]
    trace: bool,
    /// Write a web page that steps through the first test that fails, or else the last that ran
    #[arg(long = "record", id = "record", value_name = "FILE")]
    pub record: Option<PathBuf>,
    #[command(flatten)]
    record_limit: RecordLimit,
}

impl TestDebugFlags {
    pub fn is_on(&self) -> bool {
        self.coverage || self.trace || self.record.is_some()
    }

    pub fn start<'a>(&'a self, console: &'a Console) -> Result<TestObservers<'a>, Refusal> {
        let page = self.record.as_deref().map(|path| OutputFile::check(path, OutputKind::Recording)).transpose()?;
        let coverage = self.coverage.then(Coverage::default);
        Ok(TestObservers { flags: self, console, coverage, page, pictures: None, recorder: None, kept: None })
    }
}

pub struct TestObservers<'a> {
    flags: &'a TestDebugFlags,
    console: &'a Console,
    coverage: Option<Coverage>,
    page: Option<OutputFile>,
    /// The pictures of the file whose tests are running.
    pictures: Option<Rc<Pictures>>,
    /// The recorder of the running test.
    recorder: Option<Recorder>,
    /// The recording to write: that of the first test that failed, or else of the latest.
    kept: Option<TestRecording>,
}

struct TestRecording {
    test: String,
    has_failed: bool,
    recorder: Recorder,
    pictures: Rc<Pictures>,
}

impl TestObservers<'_> {
    /// Prepares to observe the tests of a file.
    pub fn include(&mut self, file: &str, program: &Program, externs: &Externs) -> Result<(), Refusal> {
        if let Some(coverage) = &self.coverage {
            coverage.include(program);
        }
        if self.is_recording() {
            self.pictures = Some(externs.draw(file)?.into());
        }
        Ok(())
    }

    /// Starts observing a test's world.
    pub fn attach(&mut self, world: &mut World, test: &str) {
        if !self.flags.is_on() {
            return;
        }
        if self.flags.trace {
            self.console.print_stderr(format_args!("---- {test} ----"));
        }
        self.recorder = self.is_recording().then(|| self.flags.record_limit.recorder());
        let recorder = self.recorder.clone();
        let coverage = self.coverage.clone();
        let mut trace = self.flags.trace.then(|| Trace::new(self.console.clone()));
        world.observe(move |seen| {
            if let Some(coverage) = &coverage {
                coverage.observe(seen);
            }
            if let Some(trace) = &mut trace {
                trace.observe(seen);
            }
            if let Some(recorder) = &recorder {
                recorder.observe(seen);
            }
        });
    }

    /// Keeps the recording of a test that has just ended, if it was recorded.
    pub fn keep_recording(&mut self, case: &TestCase) {
        if let (Some(recorder), Some(pictures)) = (self.recorder.take(), self.pictures.clone()) {
            let has_failed = case.verdict == Verdict::Failed;
            self.kept = Some(TestRecording { test: case.name.clone(), has_failed, recorder, pictures });
        }
    }

    fn is_recording(&self) -> bool {
        self.page.is_some() && !self.kept.as_ref().is_some_and(|kept| kept.has_failed)
    }

    pub fn finish(self) {
        let console = self.console;
        if let Some(coverage) = &self.coverage {
            console.print(coverage);
        }
        let Some(page) = &self.page else { return };
        let Some(TestRecording { test, recorder, pictures, .. }) = &self.kept else {
            return console.note("no test ran, so nothing was recorded");
        };
        if let Err(message) = page.write(recorder.page(pictures).as_bytes(), console) {
            return console.fault(message);
        }
        console.note(format_args!("recorded `{test}`"));
        RecordLimit::explain_cuts(recorder, console);
    }
}
