//! `bpvm test`: runs each event or function whose name starts with `Test`, in a world of its own and in simulated time.

mod coverage;
mod discover;
mod junit;
mod observing;
mod trial;

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use bpvm_vm::{Program, Settings};

use self::discover::Found;
use self::junit::JunitReport;
use self::observing::{Observers, Observing};
use self::trial::{Trial, Verdict};
use super::limits::Faults;
use super::numbers::{duration, frame_rate, whole_number};
use super::{Build, Console, Externs, Refusal, Tier};

#[derive(clap::Args)]
#[command(allow_negative_numbers = true)]
pub struct Test {
    /// Graph files, and folders to search for them
    #[arg(value_name = "PATH", default_value = ".")]
    roots: Vec<PathBuf>,
    /// Run only the tests whose names hold this text; may repeat
    #[arg(long = "filter", value_name = "TEXT")]
    filters: Vec<String>,
    /// Also write the results as JUnit XML
    #[arg(long, value_name = "FILE")]
    junit: Option<PathBuf>,
    /// Show what the tests that pass have printed, too
    #[arg(long)]
    show_output: bool,
    /// The most simulated seconds that a test runs for
    #[arg(long, value_name = "S", default_value_t = 3600.0, value_parser = duration)]
    seconds: f64,
    /// Frames for each simulated second
    #[arg(long, value_name = "N", default_value_t = 60.0, value_parser = frame_rate)]
    fps: f64,
    /// The seed of each world's random numbers
    #[arg(long, value_name = "N", default_value_t = Settings::default().seed)]
    #[arg(value_parser = whole_number(0..=u64::MAX))]
    seed: u64,
    /// How to execute the graphs [default: native if it is available, else fast]
    #[arg(long, value_enum)]
    tier: Option<Tier>,
    #[arg(long, hide = true)]
    hotness_threshold: Option<u32>,
    #[command(flatten)]
    externs: Externs,
    /// Stand in for the host: each extern gives defaults
    #[arg(long)]
    stub: bool,
    #[command(flatten)]
    observing: Observing,
    #[command(flatten)]
    faults: Faults,
}

/// One file, and how its tests went.
struct Suite {
    file: String,
    trials: Vec<Trial>,
    filtered_out: usize,
    time: Duration,
}

/// A file that has tests.
struct TestFile {
    path: String,
    program: Program,
    tests: Vec<Found>,
}

impl Test {
    pub fn execute(self, console: &Console) -> Result<(), Refusal> {
        let report = self.junit.as_deref().map(|path| JunitReport::begin(path, console)).transpose()?;
        let outcome = self.run_all(report.as_ref(), console);
        let written = report.map_or(Ok(()), |report| match &outcome {
            Ok(suites) => report.write(suites, console),
            Err(refusal) => report.write_failure(&refusal.to_string(), console),
        });
        if let Err(message) = written {
            console.fault(message);
        }
        match outcome?.iter().map(|suite| suite.count(Verdict::Failed)).sum() {
            0 => {}
            failed => console.fault(format_args!("{} failed", counted(failed))),
        }
        Ok(())
    }

    fn run_all(&self, report: Option<&JunitReport>, console: &Console) -> Result<Vec<Suite>, Refusal> {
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

    /// Every file, so that nothing runs unless all can.
    fn compile(&self, console: &Console) -> Result<Vec<TestFile>, Refusal> {
        let mut files = Vec::new();
        let mut mistakes = Vec::new();
        let mut named_in_vain = Vec::new();
        for path in crate::find::test_files(&self.roots, console)? {
            let build = Build {
                tier: self.tier,
                hotness_threshold: self.hotness_threshold,
                stub: self.stub,
                observable: self.observing.is_on(),
                audited: true,
                ..Build::default()
            };
            let compiled = match self.externs.compile(&path, &mut self.externs.loader(&path), build) {
                Ok(compiled) => compiled,
                Err(Refusal::Mistakes(more)) => {
                    mistakes.extend(more);
                    continue;
                }
                Err(other) => return Err(other),
            };
            console.import_notes(&compiled.import_notes);
            let tests = discover::tests(compiled.program.code(), &compiled.main_file);
            if !tests.is_empty() {
                files.push(TestFile { path, program: compiled.program, tests });
            } else if self.roots.iter().any(|root| root.strip_prefix(".").unwrap_or(root) == Path::new(&path)) {
                named_in_vain.push(path);
            }
        }
        if !mistakes.is_empty() {
            return Err(Refusal::Mistakes(mistakes));
        }
        for path in named_in_vain {
            console.note(format_args!("`{path}` declares no test; those of its imports run when they are named"));
        }
        Ok(files)
    }

    /// A misspelt filter must not make a run green.
    fn check_filters(&self, files: &[TestFile], console: &Console) -> Result<(), Refusal> {
        let matches = |filter: &str| files.iter().flat_map(|file| &file.tests).any(|test| test.name.contains(filter));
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

    fn suite(&self, file: TestFile, observers: &mut Observers, console: &Console) -> Result<Suite, Refusal> {
        let TestFile { path, program, mut tests } = file;
        let start = Instant::now();
        let all = tests.len();
        tests.retain(|test| self.filters.is_empty() || self.filters.iter().any(|filter| test.name.contains(filter)));
        observers.include(&path, &program, &self.externs)?;
        console.print(format_args!("running {} of {path}", counted(tests.len())));
        let mut trials = Vec::new();
        for test in &tests {
            let trial = Trial::run(test, &program, self, observers);
            observers.keep_recording(&trial);
            console.print(format_args!("test {} ... {}", trial.name, trial.verdict));
            console.flush();
            trials.push(trial);
        }
        let suite = Suite { file: path, trials, filtered_out: all - tests.len(), time: start.elapsed() };
        suite.summarise(self.show_output, console);
        Ok(suite)
    }
}

/// For a command line that could not be parsed. If it asks for a JUnit report, an old one must not pass for that.
pub fn void_report(arguments: &[OsString], console: &Console) {
    let arguments: Vec<&OsString> = arguments.iter().skip_while(|argument| *argument != "test").collect();
    let path = arguments.iter().enumerate().rev().find_map(|(index, argument)| match argument.to_str()? {
        "--junit" => arguments.get(index + 1).map(Path::new),
        other => other.strip_prefix("--junit=").map(Path::new),
    });
    if let Some(path) = path.filter(|path| path.is_file()) {
        let _ = JunitReport::begin(path, console);
    }
}

impl Suite {
    fn count(&self, verdict: Verdict) -> usize {
        self.trials.iter().filter(|trial| trial.verdict == verdict).count()
    }

    fn summarise(&self, shows_successes: bool, console: &Console) {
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
        let trials = || self.trials.iter().filter(|trial| trial.verdict == verdict);
        if trials().next().is_none() {
            return;
        }
        console.print(format_args!("\n{heading}:"));
        for trial in trials().filter(|trial| trial.failure.is_some() || !trial.output.is_empty()) {
            console.print(format_args!("\n---- {} ----", trial.name));
            trial.output.iter().chain(&trial.failure).for_each(|line| console.print(line));
        }
        console.print(format_args!("\n{heading}:"));
        trials().for_each(|trial| console.print(format_args!("    {}", trial.name)));
    }
}

fn counted(tests: usize) -> String {
    format!("{tests} test{}", if tests == 1 { "" } else { "s" })
}
